"""The game of life on a torus, with PyOpenCL, checked against NumPy."""

import sys

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

SIZE = 512
GENERATIONS = 50
SOURCE = """
kernel void advance(global uchar *next, global const uchar *cells, int size) {
    int x = get_global_id(0), y = get_global_id(1), crowd = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            crowd += cells[(y + dy + size) % size * size + (x + dx + size) % size];
    next[y * size + x] = crowd == 3 || (crowd == 4 && cells[y * size + x]);
}
"""


def with_opencl(context: cl.Context, start: NDArray[np.uint8]) -> NDArray[np.uint8]:
    queue = cl.CommandQueue(context)
    advance = cl.Kernel(cl.Program(context, SOURCE).build(), "advance")
    cells, spare = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=start) for _ in range(2))
    for _ in range(GENERATIONS):
        advance(queue, (SIZE, SIZE), None, spare, cells, np.int32(SIZE))
        cells, spare = spare, cells
    end = np.empty_like(start)
    cl.enqueue_copy(queue, end, cells)
    return end


def with_numpy(cells: NDArray[np.uint8]) -> NDArray[np.uint8]:
    for _ in range(GENERATIONS):
        rows = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
        crowd = rows + np.roll(rows, 1, 1) + np.roll(rows, -1, 1)
        cells = ((crowd == 3) | (crowd == 4) & (cells == 1)).astype(np.uint8)
    return cells


if __name__ == "__main__":
    context = cl.Context(cl.get_platforms()[0].get_devices())
    start = np.random.default_rng(1).integers(0, 2, (SIZE, SIZE), np.uint8)
    end = with_opencl(context, start)
    is_right = np.array_equal(end, with_numpy(start))
    verdict = "correct" if is_right else "WRONG"
    print(f"{end.sum()} cells live on {context.devices[0].platform.name}: {verdict}")
    sys.exit(not is_right)
