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


def block_match(rng: Generator) -> Job:
    across, down = 80, 45
    frame, last = rng.integers(0, 256, (2, 8 * down + 8, 8 * across + 8), np.uint8)
    places = sliding_window_view(last, (8 * down, 8 * across))
    differences = np.abs(places.astype(np.int16) - frame[:-8, :-8])
    least = differences.reshape(81, down, 8, across, 8).sum((2, 4)).min(axis=0)
    arguments = Buffer(frame), Buffer(last), Output(least, np.uint32), frame.shape[1]
    return [Launch("search", (across, down), None, arguments)]


def tone_map(rng: Generator) -> Job:
    pixels, exposure = 1280 * 720, 1.5
    radiance = rng.exponential(1, (pixels, 3)).astype(np.float32)
    colour = exposure * radiance.astype(float)
    mapped = (colour / (1 + colour @ [[0.2126], [0.7152], [0.0722]])) ** (1 / 2.2)
    picture = Output(np.minimum(255 * mapped, 255), np.uint8, 0.51 / 255)
    return [Launch("expose", (pixels,), None, [Buffer(radiance), picture, exposure])]


ALL = [median, bilateral, max_pool, block_match, tone_map]
