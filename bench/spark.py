"""Times the Pi example on two Spark executors: on every OpenCL platform, and with NumPy."""

import argparse
import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyspark import SparkConf, SparkContext
from pyspark.find_spark_home import _find_spark_home

EXAMPLE = Path(__file__).parents[1] / "examples" / "spark" / "pi.py"
sys.path.insert(0, str(EXAMPLE.parent))

import pi  # noqa: E402

# NumPy is fastest on arrays that stay in the cache.
CHUNK = 1 << 15


def numpy_hits(task: int) -> int:
    generator = np.random.Generator(np.random.SFC64(task))
    hits = 0
    for _ in range(pi.DARTS_PER_TASK // CHUNK):
        x, y = generator.random((2, CHUNK), np.float32)
        hits += int(np.count_nonzero(x * x + y * y < 1))
    return hits


def numpy_estimate(spark: SparkContext, tasks: int) -> float:
    return 4 * spark.range(tasks).map(numpy_hits).sum() / (tasks * pi.DARTS_PER_TASK)


def platform_named(name: str) -> cl.Platform:
    return next(platform for platform in cl.get_platforms() if platform.name == name)


def seconds(job: Callable[[], float], tasks: int) -> float:
    began = time.perf_counter()
    estimate = job()
    elapsed = time.perf_counter() - began
    if abs(estimate - math.pi) > 10 / math.sqrt(tasks * pi.DARTS_PER_TASK):
        sys.exit(f"{estimate} is too far from pi")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=_find_spark_home(), PYSPARK_PYTHON=sys.executable
    )
    settings = SparkConf().set("spark.ui.enabled", "false").set("spark.cores.max", "2")
    settings.set("spark.scheduler.minRegisteredResourcesRatio", "1")
    with SparkContext(
        "local-cluster[2,1,1024]", "Pi", pyFiles=[str(EXAMPLE)], conf=settings
    ) as spark:
        # Part of the start-up: the workers import their modules, and the JVMs warm up.
        for _ in range(10):
            spark.range(2).map(lambda _: pi.THROWERS * len(cl.get_platforms())).sum()
        print(f"{'seconds':30} {'first':>7} {'best later':>11}")
        for name in (platform.name for platform in cl.get_platforms()):
            kernel = replace(pi.HITS, platform=partial(platform_named, name))
            job = partial(pi.estimate, spark, options.tasks, kernel)
            first, *later = (seconds(job, options.tasks) for _ in range(1 + options.repeats))
            print(f"{name:30} {first:7.2f} {min(later):11.2f}", flush=True)
        job = partial(numpy_estimate, spark, options.tasks)
        print(f"{'NumPy':30} {seconds(job, options.tasks):7.2f}")


if __name__ == "__main__":
    main()
