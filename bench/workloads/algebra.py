"""Linear algebra, and layers of networks that are made of it."""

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


def sparse_rows(rng: Generator) -> Job:
    rows = 16384
    lengths = rng.integers(20, 150, rows)
    first = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = rng.integers(0, rows, first[-1], np.int32)
    values, x = uniform(rng, first[-1]), uniform(rng, rows)
    y = Output(np.add.reduceat(values.astype(float) * x[columns], first[:-1]), np.float32, 1e-5)
    inputs = map(Buffer, (first, columns, values, x))
    return [Launch("multiply", (32 * rows,), (128,), [*inputs, y])]


def covariance(rng: Generator) -> Job:
    rows, columns = 300, 250
    data = rng.uniform(-1, 1, (rows, columns))
    result = Output(data.T @ data, np.float64, 1e-12)
    return [Launch("pairs", (256,), (32,), [Buffer(data), result, rows, columns])]


def quantised_layer(rng: Generator) -> Job:
    neurons, batch, size = 512, 64, 768
    weights, inputs = (rng.integers(-128, 128, (n, size), np.int8) for n in (neurons, batch))
    outputs = Output(np.maximum(inputs.astype(float) @ weights.T, 0), np.int32)
    arguments = Buffer(weights), Buffer(inputs), outputs, size
    return [Launch("dense", (neurons, batch), None, arguments)]


def attention(rng: Generator) -> Job:
    length, depth = 1024, 32
    queries, keys, values = (uniform(rng, length, depth) for _ in range(3))
    weights = np.exp(queries.astype(float) @ keys.T)
    result = Output(weights @ values / weights.sum(axis=1, keepdims=True), np.float32, 1e-4)
    inputs = map(Buffer, (queries, keys, values))
    return [Launch("attend", (length,), (64,), [*inputs, result, length])]


ALL = [
    matrix_vector,
    blocked_product,
    elimination,
    half_polynomial,
    sparse_rows,
    covariance,
    quantised_layer,
    attention,
]
