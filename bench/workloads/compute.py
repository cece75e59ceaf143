"""Kernels that are bound by arithmetic."""

import numpy as np
from job import Array, Buffer, Job, Launch, Output, uniform
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator


def gravity(rng: Generator) -> Job:
    count, softening = 4096, 0.01
    bodies = np.abs(uniform(rng, count, 4))
    positions, masses = bodies[:, :3].astype(float), bodies[:, 3]
    expected = np.zeros((count, 4))
    for i, here in enumerate(positions):
        offsets = positions - here
        expected[i, :3] = masses * ((offsets**2).sum(axis=1) + softening) ** -1.5 @ offsets
    result = Output(expected, np.float32, 1e-4)
    return [Launch("accelerate", (count,), (128,), [Buffer(bodies), result, count, softening])]


def asian_option(rng: Generator) -> Job:
    paths, steps, drift, volatility, strike = 65536, 64, 2e-4, 0.025, 100.0
    seeds = rng.integers(0, 2**32, paths, np.uint32)
    state = seeds.copy()

    def next_uniform() -> Array:
        state[:] = state * np.uint32(747796405) + np.uint32(2891336453)
        mixed = (state ^ state >> 15) * np.uint32(2246822519)
        return np.asarray(((mixed >> 8) + 1) / 2**24)

    normals = []
    for _ in range(steps // 2):
        radius, angle = np.sqrt(-2 * np.log(next_uniform())), 2 * np.pi * next_uniform()
        normals += [radius * np.cos(angle), radius * np.sin(angle)]
    prices = 100 * np.exp(np.cumsum(drift + volatility * np.array(normals), axis=0))
    payoffs = Output(np.maximum(prices.mean(axis=0) - strike, 0), np.float32, 1e-4)
    return [
        Launch(
            "simulate", (paths,), None, [Buffer(seeds), payoffs, steps, drift, volatility, strike]
        )
    ]


def kmeans(rng: Generator) -> Job:
    count, features, clusters = 100_000, 24, 32
    # Small whole numbers make every distance exact, so no driver can round to another winner.
    points = rng.integers(0, 100, (features, count)).astype(np.float32)
    centres = rng.integers(0, 100, (clusters, features)).astype(np.float32)
    distances = (centres**2).sum(axis=1, keepdims=True) - 2 * centres @ points
    nearest = Output(distances.argmin(axis=0), np.int32)
    size = -(-count // 256) * 256
    inputs = Buffer(points), Buffer(centres)
    return [Launch("assign", (size,), (256,), [*inputs, nearest, count, features, clusters])]


def conv_layer(rng: Generator) -> Job:
    size, channels, filters = 56, 64, 64
    image = uniform(rng, channels, size + 2, size + 2)
    weights = uniform(rng, filters, channels, 3, 3) / 8
    windows = sliding_window_view(image.astype(float), (3, 3), axis=(1, 2))
    sums = np.einsum("cyxji,fcji->fyx", windows, weights, optimize=True)
    gates = np.tanh(np.sqrt(2 / np.pi) * (sums + 0.044715 * sums**3))
    result = Output(sums * (1 + gates) / 2, np.float32, 1e-5)
    inputs = Buffer(image), Buffer(weights)
    return [Launch("convolve", (size, size, filters), None, [*inputs, result, size, channels])]


def chacha20(rng: Generator) -> Job:
    blocks = 131072
    state = rng.integers(0, 2**32, 16, np.uint32)
    plain = rng.integers(0, 2**32, (blocks, 16), np.uint32)
    start = np.repeat(state[:, None], blocks, axis=1)
    start[12] = np.arange(blocks)
    x = start.copy()
    for round_number in range(20):
        for column in range(4):
            a, b, c, d = (4 * row + (column + row * (round_number % 2)) % 4 for row in range(4))
            for to, addend, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                x[to] += x[addend]
                x[mixed] ^= x[to]
                x[mixed] = x[mixed] << bits | x[mixed] >> (32 - bits)
    cipher = Output(plain ^ (x + start).T, np.uint32)
    return [Launch("encrypt", (blocks,), (64,), [Buffer(state), Buffer(plain), cipher])]


def great_circle(rng: Generator) -> Job:
    places, depots = (rng.uniform(-1.2, 1.2, (count, 2)) for count in (8192, 128))
    north, east = np.sin((depots[:, None] - places) / 2).transpose(2, 0, 1)
    haversine = north**2 + np.cos(depots[:, :1]) * np.cos(places[:, 0]) * east**2
    km = Output(12742 * np.arcsin(np.sqrt(haversine)), np.float64, 1e-13)
    size = (len(places), len(depots))
    return [Launch("distances", size, None, [Buffer(places), Buffer(depots), km])]


ALL = [gravity, asian_option, kmeans, conv_layer, chacha20, great_circle]
