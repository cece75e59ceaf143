"""Adds vectors in a tree, with reduce_cl: spark-submit vector_add.py"""

import numpy as np
from lanecl.spark import Kernel, Launch, reduce_cl
from numpy.typing import NDArray
from pyspark import RDD, SparkContext

Vector = NDArray[np.float32]

SOURCE = """
kernel void add(global const float *a, global const float *b, global float *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
"""


def prepare(pair: tuple[Vector, Vector]) -> Launch:
    a, b = (np.asarray(vector, np.float32) for vector in pair)
    if a.shape != b.shape:
        raise ValueError(f"vectors of shapes {a.shape} and {b.shape} have no sum")
    return Launch(a.size, [a, b, np.empty_like(a)])


ADD: Kernel[tuple[Vector, Vector], Vector] = Kernel(
    SOURCE, "add", prepare, lambda _, arguments: arguments[2]
)


def total(vectors: RDD[Vector]) -> Vector:
    return reduce_cl(vectors, ADD)


if __name__ == "__main__":
    with SparkContext(appName="Vector add") as spark:
        print(total(spark.range(64, numSlices=8).map(lambda n: np.full(1 << 20, n, np.float32))))
