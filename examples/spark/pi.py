"""Estimates pi from random darts, with map_cl: spark-submit pi.py [TASKS]"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from lanecl.spark import Kernel, Launch, map_cl
from pyspark import SparkContext

SOURCE = """
// Marsaglia's xorshift128, as a fraction of 1.
float next(uint4 *state) {
    uint t = state->x ^ (state->x << 11);
    *state = (uint4)(state->yzw, state->w ^ (state->w >> 19) ^ t ^ (t >> 8));
    return (int)(state->w >> 8) * 0x1p-24f;
}

kernel void throw_darts(global const uint4 *seeds, global uint *hits, uint darts) {
    uint4 state = seeds[get_global_id(0)];
    uint inside = 0;
    for (uint dart = 0; dart < darts; dart++) {
        float x = next(&state), y = next(&state);
        inside += x * x + y * y < 1.0f;
    }
    hits[get_global_id(0)] = inside;
}
"""
THROWERS = 4096
DARTS_EACH = 1 << 18
DARTS_PER_TASK = THROWERS * DARTS_EACH


def prepare(task: int) -> Launch:
    seeds = np.random.default_rng(task).integers(1, 1 << 32, (THROWERS, 4), np.uint32)
    return Launch(THROWERS, [seeds, np.empty(THROWERS, np.uint32), np.uint32(DARTS_EACH)])


def finish(task: int, arguments: Sequence[Any]) -> int:
    _, hits, _ = arguments
    return int(hits.sum())


HITS = Kernel(SOURCE, "throw_darts", prepare, finish)


def estimate(spark: SparkContext, tasks: int, hits: Kernel[int, int] = HITS) -> float:
    return 4 * map_cl(spark.range(tasks), hits).sum() / (tasks * DARTS_PER_TASK)


if __name__ == "__main__":
    with SparkContext(appName="Pi") as spark:
        print(estimate(spark, int(sys.argv[1]) if len(sys.argv) > 1 else 16))
