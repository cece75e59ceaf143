"""lanecl.spark and its examples, on a cluster of two executors on loopback."""

import math
import os
import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from lanecl.spark import BuildError, Done, Kernel, Launch, map_cl, map_cl_partition, reduce_cl
from pyspark import SparkConf, SparkContext
from pyspark.find_spark_home import _find_spark_home

EXAMPLES = Path(__file__).parents[2] / "examples" / "spark"
sys.path.insert(0, str(EXAMPLES))

import pi  # noqa: E402
import vector_add  # noqa: E402
import word_count  # noqa: E402

SQUARE = "kernel void square(global long *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"
SQUARES = Kernel(
    SQUARE,
    "square",
    lambda values: Launch(len(values), [np.asarray(values, np.int64)]),
    lambda _, arguments: arguments[0].tolist(),
)


@pytest.fixture(scope="module")
def spark():
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=_find_spark_home(), PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.app.name": "tests",
        "spark.ui.enabled": "false",
        "spark.task.maxFailures": "1",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.cores.max": "2",
    }
    with SparkContext(conf=SparkConf().setAll(settings.items())) as context:
        for example in EXAMPLES.glob("*.py"):
            context.addPyFile(str(example))
        yield context


def test_pi(spark):
    # Six standard deviations.
    tolerance = 6 * 1.65 / math.sqrt(2 * pi.DARTS_PER_TASK)
    assert pi.estimate(spark, 2) == pytest.approx(math.pi, abs=tolerance)


def test_vector_add(spark):
    vectors = np.random.default_rng(1).integers(0, 1000, (20, 1001)).astype(np.float32)
    total = vector_add.total(spark.parallelize(list(vectors), 9))
    assert np.array_equal(total, vectors.sum(axis=0))


def test_word_count(spark):
    choose = random.Random(1)
    words = ["".join(choose.choices("abé", k=choose.randint(1, 7))) for _ in range(3000)]
    lines = [choose.choice([" ", "\t", "  "]).join(choose.choices(words, k=9)) for _ in range(4000)]
    short = ["a short partition", ""]
    rdd = spark.parallelize(lines, 2).union(spark.parallelize(short, 1))
    assert word_count.count(rdd) == Counter(" ".join(lines + short).split())


def test_partitions_keep_their_order_and_may_be_empty(spark):
    rdd = spark.parallelize([3, 1, 2], 4)
    assert map_cl_partition(rdd, SQUARES).collect() == [9, 1, 4]


def test_each_worker_builds_once_and_takes_one_core(spark):
    def observe(*_):
        built = SQUARES._built()
        executor = Path.cwd()
        return executor, os.getpid(), id(built), built._queue.device.max_compute_units

    seen = set(map_cl(spark.parallelize([[1]] * 16, 8), replace(SQUARES, finish=observe)).collect())
    executors, workers, _, cores = map(set, zip(*seen, strict=True))
    assert len(executors) == 2
    assert len(seen) == len(workers) < 8
    assert cores == {1}


@pytest.mark.parametrize("operation", [map_cl, map_cl_partition, reduce_cl])
def test_a_build_error_is_raised_at_once_with_its_log(spark, operation):
    with pytest.raises(BuildError, match="misspelt"):
        operation(spark.range(2), replace(SQUARES, source=SQUARE.replace("*= x", "*= misspelt")))


def test_a_build_error_on_a_worker_comes_with_its_log(spark, tmp_path):
    header = tmp_path / "square.h"
    header.write_text(SQUARE)
    kernel = replace(SQUARES, source='#include "square.h"', options=f'-I "{tmp_path}"')
    squares = map_cl(spark.parallelize([[1]], 1), kernel)
    header.write_text("#error only on the worker")
    with pytest.raises(Exception, match="(?s)BuildError.*only on the worker"):
        squares.collect()


def test_a_wrong_name_lists_the_kernels():
    with pytest.raises(BuildError, match=r"no kernel cube; it has \['square'\]"):
        replace(SQUARES, name="cube")([1])


def test_strided_and_empty_arrays():
    assert SQUARES(np.arange(6)[::2]) == [0, 4, 16]
    assert SQUARES([]) == []


def test_done_skips_the_launch():
    assert replace(SQUARES, source="unbuilt", prepare=lambda _: Done([7]))([1]) == [7]


def test_local_memory_and_two_dimensions():
    source = """kernel void mirror(global int *x, local int *row) {
        size_t i = get_local_id(0), n = get_local_size(0), at = get_global_id(1) * n + i;
        row[i] = x[at];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[at] = row[n - 1 - i];
    }"""
    kernel = Kernel(
        source,
        "mirror",
        lambda x: Launch((3, 2), [x, cl.LocalMemory(12)], local_size=(3, 1)),
        lambda _, arguments: arguments[0].tolist(),
    )
    assert kernel(np.arange(6, dtype=np.int32).reshape(2, 3)) == [[2, 1, 0], [5, 4, 3]]


@pytest.mark.parametrize("argument", [1, [1], np.array([None]), np.array([1], ">i8")])
def test_an_argument_without_a_layout_is_refused(argument):
    with pytest.raises(TypeError, match="argument 0"):
        replace(SQUARES, prepare=lambda _: Launch(1, [argument]))(None)


def test_a_fault_is_an_exception():
    source = "kernel void square(global long *x) { *(global long *)x[0] = 1; }"
    with pytest.raises(cl.Error):
        replace(SQUARES, source=source)([8])
