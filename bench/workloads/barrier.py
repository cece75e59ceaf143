"""Kernels whose work-items cooperate through local memory and barriers."""

import numpy as np
from job import Buffer, Job, Launch, Local, Output, uniform
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

TILE = (16, 16)
WIDTH, HEIGHT = 1280, 720


def matrix_multiply(rng: Generator) -> Job:
    n = 640
    a, b = uniform(rng, n, n), uniform(rng, n, n)
    c = Output(a.astype(float) @ b, np.float32, 1e-5)
    return [Launch("multiply", (n, n), TILE, [Buffer(a), Buffer(b), c, n])]


def histogram(rng: Generator) -> Job:
    groups, bins = 240, 256
    data = rng.integers(0, bins, 8_000_000, np.uint8)
    partial = Buffer(np.zeros(groups * bins, np.uint32))
    totals = Output(np.bincount(data), np.uint32)
    return [
        Launch("count", (groups * bins,), (bins,), [Buffer(data), partial, data.size // 4]),
        Launch("merge", (bins * bins,), (bins,), [partial, totals, groups]),
    ]


def transpose(rng: Generator) -> Job:
    image = uniform(rng, HEIGHT, WIDTH)
    result = Output(image.T, np.float32)
    return [Launch("transpose", (WIDTH, HEIGHT), TILE, [Buffer(image), result, WIDTH, HEIGHT])]


def dct(rng: Generator) -> Job:
    image = uniform(rng, HEIGHT, WIDTH)
    sample, frequency = np.mgrid[:8, :8]
    basis = np.cos((sample + 0.5) * frequency * np.pi / 8) / np.where(frequency, 2, np.sqrt(8))
    blocks = image.reshape(HEIGHT // 8, 8, WIDTH // 8, 8)
    spectrum = np.einsum("ajbi,jv,iu->avbu", blocks, basis, basis, optimize=True)
    result = Output(spectrum.reshape(image.shape), np.float32, 1e-5)
    table = Buffer(basis.astype(np.float32))
    return [Launch("dct", (WIDTH, HEIGHT), (8, 8), [Buffer(image), result, table, WIDTH])]


def convolution(rng: Generator) -> Job:
    image = uniform(rng, HEIGHT, WIDTH)
    taps = np.exp(-(np.linspace(-2, 2, 17) ** 2))
    across = sliding_window_view(np.pad(image, 8), 17, axis=1) @ taps
    result = Output(sliding_window_view(across, 17, axis=0) @ taps, np.float32, 1e-5)
    between, table = Buffer(np.zeros_like(image)), Buffer(taps.astype(np.float32))
    return [
        Launch("blur_rows", (WIDTH, HEIGHT), TILE, [Buffer(image), between, table, WIDTH]),
        Launch("blur_columns", (WIDTH, HEIGHT), TILE, [between, result, table, WIDTH, HEIGHT]),
    ]


def bitonic_sort(rng: Generator) -> Job:
    levels, block_levels = 18, 9
    data = rng.integers(0, 2**32, 2**levels, np.uint32)
    keys = Output(np.sort(data), np.uint32)
    size, group = (data.size // 2,), (2**block_levels // 2,)
    job = [Launch("merge_local", size, group, [Buffer(data), keys, 2, 2**block_levels])]
    for level in range(block_levels + 1, levels + 1):
        run = 2**level
        for gap_level in reversed(range(block_levels, level)):
            job.append(Launch("merge_global", size, group, [keys, run, 2**gap_level]))
        job.append(Launch("merge_local", size, group, [keys, keys, run, run]))
    return job


def box_filter(rng: Generator) -> Job:
    image = rng.integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    padded = np.pad(image, ((3, 3), (3, 3), (0, 0)), "edge").astype(np.uint16)
    across = sum(padded[:, i : i + WIDTH] for i in range(7))
    means = sliding_window_view(across, 7, axis=0).sum(axis=-1) // 49
    result = Output(means, np.uint8)
    return [Launch("box_filter", (WIDTH, HEIGHT), TILE, [Buffer(image), result, WIDTH, HEIGHT])]


def softmax(rng: Generator) -> Job:
    rows, columns, group = 2048, 1000, 128
    scores = 4 * uniform(rng, rows, columns)
    powers = np.exp(scores.astype(float))
    weights = Output(powers / powers.sum(axis=1, keepdims=True), np.float32, 1e-5)
    scratch = Local(4 * group)
    return [
        Launch("softmax", (rows * group,), (group,), [Buffer(scores), weights, columns, scratch])
    ]


def summed_area(rng: Generator) -> Job:
    image = rng.integers(0, 256, (HEIGHT, WIDTH), np.uint8)
    table = Output(image.cumsum(axis=0).cumsum(axis=1), np.uint32)
    return [
        Launch("scan_rows", (HEIGHT * 256,), (256,), [Buffer(image), table, WIDTH]),
        Launch("scan_columns", (WIDTH,), (64,), [table, WIDTH, HEIGHT]),
    ]


# These are written in the part of OpenCL C that is also C, so that the baseline can run them.
CLASSICS = [matrix_multiply, histogram, transpose, dct, convolution, bitonic_sort, box_filter]
ALL = [*CLASSICS, softmax, summed_area]
