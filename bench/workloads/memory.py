"""Kernels that stream through buffers and images and do little with each element."""

import math

import numpy as np
from job import Buffer, Image, Job, Launch, Output, uniform
from numpy.random import Generator

WIDTH, HEIGHT = 1920, 1080


def triad(rng: Generator) -> Job:
    b, c = uniform(rng, 2, 2**23)
    a = Output(b + 3 * c, np.float32, 1e-6)
    return [Launch("triad", b.shape, None, [Buffer(b), Buffer(c), a, 3.0])]


def heat(rng: Generator) -> Job:
    n, rate = 160, 0.1
    now = uniform(rng, n, n, n)
    around = sum(np.roll(now, shift, axis) for axis in range(3) for shift in (-1, 1))
    inner = (slice(1, -1),) * 3
    expected = now.copy()
    expected[inner] += rate * (around - 6 * now)[inner]
    result = Output(expected, np.float32, 1e-5)
    return [Launch("diffuse", now.shape, (32, 4, 2), [Buffer(now), result, n, rate])]


def edges(rng: Generator) -> Job:
    colour = rng.integers(0, 64, (HEIGHT, WIDTH, 4), np.uint8)
    grey = colour @ np.array([77, 150, 29, 0]) >> 8
    across, down = grey[:, 2:] - grey[:, :-2], grey[2:] - grey[:-2]
    across = across[:-2] + 2 * across[1:-1] + across[2:]
    down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    strength = Output(np.pad(np.minimum(abs(across) + abs(down), 255), 1), np.uint8)
    between = Output(grey, np.uint8)
    return [
        Launch("to_grey", (grey.size,), None, [Buffer(colour), between]),
        Launch("sobel", (WIDTH, HEIGHT), (32, 8), [between, strength, WIDTH, HEIGHT]),
    ]


def rotate_image(rng: Generator) -> Job:
    photo = rng.integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    cosine, sine = math.cos(0.3), math.sin(0.3)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    middle_x, middle_y = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
    u = middle_x + cosine * (x - middle_x) - sine * (y - middle_y)
    v = middle_y + sine * (x - middle_x) + cosine * (y - middle_y)
    expected = np.zeros(photo.shape)
    for row in np.floor(v), np.floor(v) + 1:
        for column in np.floor(u), np.floor(u) + 1:
            texels = photo[
                row.clip(0, HEIGHT - 1).astype(int), column.clip(0, WIDTH - 1).astype(int)
            ]
            expected += texels * ((1 - abs(v - row)) * (1 - abs(u - column)))[..., None]
    # The specification leaves the precision of filtering open.
    turned = Output(expected, np.uint8, 2 / 255)
    return [Launch("turn", (WIDTH, HEIGHT), None, [Image(photo), turned, cosine, sine])]


ALL = [triad, heat, edges, rotate_image]
