"""Fields and particles."""

import numpy as np
from job import Array, Buffer, Job, Launch, Output, uniform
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


def life(rng: Generator) -> Job:
    width, height = 2000, 1200
    cells = rng.integers(0, 2, (height, width), np.int8)
    block = sum(np.roll(cells, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    alive = Output((block == 3) | (block == 4) & (cells == 1), np.int8)
    return [Launch("advance", (width, height), None, [Buffer(cells), alive])]


def orbits(rng: Generator) -> Job:
    count, steps, h = 8192, 200, 0.002
    starts = rng.uniform(-10, 10, (count, 3))

    def slope(p: Array) -> Array:
        x, y, z = p
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    p = starts.T
    for _ in range(steps):
        a = slope(p)
        b = slope(p + h / 2 * a)
        c = slope(p + h / 2 * b)
        p = p + h / 6 * (a + 2 * b + 2 * c + slope(p + h * c))
    arguments = Buffer(starts), Output(p.T, np.float64, 1e-9), steps
    return [Launch("integrate", (count,), None, arguments)]


def interpolation(rng: Generator) -> Job:
    count, side = 1 << 19, 48
    wind = uniform(rng, side, side, side)
    particles = rng.uniform(0, side - 1.01, (count, 4)).astype(np.float32)
    fractions, cells = np.modf(particles[:, :3])
    expected = particles[:, 0].astype(float)
    for corner in np.ndindex(2, 2, 2):
        i, j, k = (cells.astype(int) + corner).T
        expected += np.where(corner, fractions, 1 - fractions).prod(axis=1) * wind[k, j, i]
    arguments = Buffer(particles), Buffer(wind), Output(expected, np.float32, 1e-6), side
    return [Launch("drift", (count,), (128,), arguments)]


ALL = [wave_3d, lattice_flow, springs, life, orbits, interpolation]
