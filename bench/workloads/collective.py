"""Sub-group and work-group functions, with one group for each row."""

import numpy as np
from job import Buffer, Job, Launch, Local, Output, uniform
from numpy.random import Generator

ROWS, WIDTH = 8192, 256
RANGE = (ROWS * WIDTH,), (WIDTH,)


def sub_group_sums(rng: Generator) -> Job:
    rows = rng.integers(0, 1000, (ROWS, WIDTH), np.int32)
    sums = Output(rows.sum(axis=1), np.int32)
    return [Launch("sum_rows", *RANGE, [Buffer(rows), sums, Local(4 * WIDTH)])]


def sub_group_scan(rng: Generator) -> Job:
    rows = rng.integers(0, 1000, (ROWS, WIDTH), np.int32)
    sums = Output(rows.cumsum(axis=1), np.int32)
    return [Launch("scan_rows", *RANGE, [Buffer(rows), sums, Local(4 * WIDTH)])]


def group_normalise(rng: Generator) -> Job:
    rows = uniform(rng, ROWS, WIDTH)
    expected = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    return [Launch("normalise", *RANGE, [Buffer(rows), Output(expected, np.float32, 1e-5)])]


def group_scan(rng: Generator) -> Job:
    rows = rng.integers(0, 1000, (ROWS, WIDTH), np.int32)
    return [Launch("scan_rows", *RANGE, [Buffer(rows), Output(rows.cumsum(axis=1), np.int32)])]


ALL = [sub_group_sums, sub_group_scan, group_normalise, group_scan]
