"""Filters and layers that look at a window of a picture."""

import numpy as np
from job import Buffer, Job, Launch, Output, uniform
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator


def median(rng: Generator) -> Job:
    width, height = 1600, 1200
    image = rng.integers(0, 256, (height, width), np.uint8)
    windows = sliding_window_view(np.pad(image, 1, "edge"), (3, 3)).reshape(height, width, 9)
    result = Output(np.sort(windows)[..., 4], np.uint8)
    return [Launch("filter", (width, height), (16, 16), [Buffer(image), result, width, height])]


def bilateral(rng: Generator) -> Job:
    width, height, reach = 512, 384, 3
    image = uniform(rng, height, width)
    side, steps = 2 * reach + 1, np.arange(-reach, reach + 1) ** 2
    windows = sliding_window_view(np.pad(image, reach, constant_values=100), (side, side))
    weights = np.exp(-(steps + steps[:, None]) / 8 - 4 * (windows - image[..., None, None]) ** 2)
    result = Output((weights * windows).sum((2, 3)) / weights.sum((2, 3)), np.float32, 1e-5)
    return [Launch("blur", (width, height), None, [Buffer(image), result, width, height, reach])]


def max_pool(rng: Generator) -> Job:
    channels, side = 192, 110
    planes = uniform(rng, channels, side, side)
    padded = np.pad(planes, ((0, 0), (0, 1), (0, 1)), "edge")
    expected = sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2].max((3, 4))
    arguments = Buffer(planes), Output(expected, np.float32), side, side // 2, expected.size
    return [Launch("pool", (65536,), (256,), arguments)]


ALL = [median, bilateral, max_pool]
