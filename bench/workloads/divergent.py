"""Kernels whose neighbouring work-items take different paths and touch scattered memory."""

import numpy as np
from job import Buffer, Job, Launch, Output
from numpy.random import Generator


def julia(_rng: Generator) -> Job:
    size, limit, c_real, c_imaginary = 1024, 300, -0.8, 0.156
    step = 3 / size
    imaginary, real = (np.mgrid[:size, :size].reshape(2, -1) * step - 1.5).astype(np.float32)
    counts, alive = np.zeros(size * size, int), np.arange(size * size)
    for _ in range(limit):
        inside = real * real + imaginary * imaginary < 4
        alive, real, imaginary = alive[inside], real[inside], imaginary[inside]
        counts[alive] += 1
        real, imaginary = (
            real * real - imaginary * imaginary + c_real,
            2 * real * imaginary + c_imaginary,
        )
    result = Output(counts, np.uint16)
    return [Launch("julia", (size, size), (16, 16), [result, step, c_real, c_imaginary, limit])]


def index_lookup(rng: Generator) -> Job:
    index = rng.integers(1, 4, 100_000).cumsum().astype(np.int32)
    keys = rng.integers(0, index[-1], 2**19, np.int32)
    at = np.searchsorted(index, keys)
    rows = Output(np.where(index[at] == keys, at, -1), np.int32)
    return [Launch("probe", keys.shape, None, [Buffer(index), Buffer(keys), rows, index.size])]


def lennard_jones(rng: Generator) -> Job:
    side, cutoff_squared = 32, 6.25
    cells = np.mgrid[:side, :side, :side].reshape(3, -1).T
    # On a grid of 1/64 the squared distances are exact, and so is the cut-off.
    positions = np.zeros((len(cells), 4), np.float32)
    positions[:, :3] = cells * 1.125 + rng.integers(-6, 7, cells.shape) / 64
    steps = np.mgrid[-2:3, -2:3, -2:3].reshape(3, -1).T
    around = cells + steps[steps.any(axis=1), None]
    present = ((around >= 0) & (around < side)).all(axis=2) & (rng.random(around.shape[:2]) < 0.8)
    order = np.argsort(~present, axis=0, kind="stable")
    neighbours = np.take_along_axis(around % side @ [side * side, side, 1], order, axis=0)
    counts = present.sum(axis=0)
    expected = np.zeros(positions.shape)
    for k, others in enumerate(neighbours):
        offsets = (positions - positions[others]).astype(float)
        squared = (offsets**2).sum(axis=1)
        acts = (k < counts) & (squared < cutoff_squared)
        expected += offsets * (acts * (48 * squared**-7 - 24 * squared**-4))[:, None]
    lists = Buffer(neighbours.astype(np.int32)), Buffer(counts.astype(np.int32))
    forces = Output(expected, np.float32, 1e-5)
    return [
        Launch("forces", (len(cells),), (128,), [Buffer(positions), *lists, forces, cutoff_squared])
    ]


def group_by(rng: Generator) -> Job:
    rows, groups, least = 2**21, 1000, 300
    regions = rng.integers(0, groups, rows, np.uint16)
    amounts = rng.integers(0, 1000, rows, np.int32)
    chosen = amounts >= least
    counts = Output(np.bincount(regions[chosen]), np.int32)
    sums = Output(np.bincount(regions[chosen], amounts[chosen]), np.int32)
    table = Buffer(regions), Buffer(amounts)
    return [
        Launch("clear", (groups,), None, [counts, sums]),
        Launch("aggregate", (rows,), (256,), [*table, counts, sums, least]),
    ]


ALL = [julia, index_lookup, lennard_jones, group_by]
