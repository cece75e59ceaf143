"""Dense linear algebra."""

import numpy as np
from job import Buffer, Job, Launch, Output, uniform
from numpy.random import Generator


def matrix_vector(rng: Generator) -> Job:
    rows, columns = 2048, 1500
    a, x = uniform(rng, rows, columns), uniform(rng, columns)
    y = Output(a.astype(float) @ x, np.float32, 1e-5)
    return [Launch("multiply", (rows,), (64,), [Buffer(a), Buffer(x), y, columns])]


def blocked_product(rng: Generator) -> Job:
    size = 512
    a, b = uniform(rng, size, size), uniform(rng, size, size)
    c, quads = Output(a.astype(float) @ b, np.float32, 1e-5), size // 4
    return [Launch("multiply", (quads, quads), (16, 8), [Buffer(a), Buffer(b), c, quads])]


def elimination(rng: Generator) -> Job:
    size = 320
    matrix = uniform(rng, size, size) + 40 * np.eye(size, dtype=np.float32)
    expected = matrix.astype(float)
    for k in range(size - 1):
        factors = expected[k + 1 :, k] / expected[k, k]
        expected[k + 1 :, k + 1 :] -= np.outer(factors, expected[k, k + 1 :])
    result = Output(expected, np.float32, 1e-5)
    steps = [Launch("eliminate", (size, size), None, [result, size, k]) for k in range(size - 1)]
    return [Launch("copy", (size * size,), None, [Buffer(matrix), result]), *steps]


def half_polynomial(rng: Generator) -> Job:
    points, terms = (uniform(rng, count).astype(np.float16) for count in (1 << 20, 24))
    values = Output(np.polyval(terms.astype(float), points.astype(float)), np.float16, 1e-2)
    arguments = Buffer(points), Buffer(terms), values, len(terms)
    return [Launch("evaluate", points.shape, None, arguments)]


ALL = [matrix_vector, blocked_product, elimination, half_polynomial]
