"""Fields and particles."""

import numpy as np
from job import Buffer, Job, Launch, Output, uniform
from numpy.random import Generator


def wave_3d(rng: Generator) -> Job:
    side = 112
    field = uniform(rng, side, side, side)
    expected = -7.5 * field.astype(float)
    for distance, weight in (1, 4 / 3), (-1, 4 / 3), (2, -1 / 12), (-2, -1 / 12):
        expected += weight * sum(np.roll(field, distance, axis) for axis in range(3))
    result = Output(expected, np.float32, 1e-5)
    return [Launch("laplacian", (side, side), (16, 4), [Buffer(field), result, side])]


def lattice_flow(rng: Generator) -> Job:
    width, height = 640, 400
    dx, dy = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    weights = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)
    cells = (weights * (1 + uniform(rng, height, width, 9) / 10)).astype(np.float32)
    moved = [np.roll(cells[..., i], (dy[i], dx[i]), (0, 1)) for i in range(9)]
    speeds = np.stack(moved, axis=2).astype(float)
    density = speeds.sum(axis=2, keepdims=True)
    ux, uy = ((speeds * d).sum(axis=2, keepdims=True) / density for d in (dx, dy))
    along = 3 * (dx * ux + dy * uy)
    rest = weights * density * (1 + along + along**2 / 2 - 1.5 * (ux**2 + uy**2))
    result = Output(speeds + 1.25 * (rest - speeds), np.float32, 1e-5)
    return [Launch("stream", (width, height), None, [Buffer(cells), result, width, height])]


def springs(rng: Generator) -> Job:
    size, count = 100_000, 12
    points = uniform(rng, size, 4) * np.array([1, 1, 1, 0], np.float32)
    neighbours = (np.arange(size)[:, None] + rng.integers(1, 500, (size, count))) % size
    offsets = points[neighbours].astype(float) - points[:, None]
    lengths = np.linalg.norm(offsets, axis=2, keepdims=True)
    forces = Output((offsets * (1 - 0.5 / lengths)).sum(axis=1), np.float32, 1e-5)
    inputs = Buffer(points), Buffer(neighbours.astype(np.int32))
    return [Launch("pull", (size,), None, [*inputs, forces, count])]


ALL = [wave_3d, lattice_flow, springs]
