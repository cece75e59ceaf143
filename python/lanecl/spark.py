"""OpenCL kernels as the functions of Spark's map, mapPartitions and treeReduce."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyspark import RDD, TaskContext

import lanecl

__all__ = ["BuildError", "Done", "Kernel", "Launch", "map_cl", "map_cl_partition", "reduce_cl"]

T = TypeVar("T")
R = TypeVar("R")

Argument = NDArray[Any] | np.generic | cl.LocalMemory


class BuildError(Exception):
    """A kernel does not build. The message holds the compiler's log."""


@dataclass(frozen=True)
class Launch:
    """One run of a kernel. An array stands for a buffer, and the kernel works in its memory."""

    size: int | tuple[int, ...]
    arguments: Sequence[Argument]
    local_size: int | tuple[int, ...] | None = None


@dataclass(frozen=True)
class Done(Generic[R]):
    """A result that needs no launch, such as that of an input too small to be worth one."""

    result: R


@dataclass(frozen=True)
class Kernel(Generic[T, R]):
    """A function from T to R: `prepare`, then the kernel `name` of `source`, then `finish`.

    `finish` is given the input, and the launch's arguments as the kernel left them.
    """

    source: str
    name: str
    prepare: Callable[[T], Launch | Done[R]]
    finish: Callable[[T, Sequence[Any]], R]
    options: str = ""
    platform: Callable[[], cl.Platform] = lanecl.platform

    def __call__(self, data: T) -> R:
        launch = self.prepare(data)
        if isinstance(launch, Done):
            return launch.result
        return self.finish(data, self._built().run(launch))

    def _built(self) -> _Built:
        task = TaskContext.get()
        cores = task.cpus() if task else None
        if cores:
            # The driver reads this once. It spares each worker an idle thread for every core.
            os.environ.setdefault("LANECL_THREADS", str(cores))
        return _build(_context(self.platform(), cores), self.source, self.name, self.options)


def map_cl(rdd: RDD[T], kernel: Kernel[T, R]) -> RDD[R]:
    """Applies the kernel to each element."""
    kernel._built()
    return rdd.map(kernel)


def map_cl_partition(rdd: RDD[T], kernel: Kernel[list[T], Sequence[R]]) -> RDD[R]:
    """Applies the kernel to the list of each partition's elements, unless that is empty."""

    def apply(elements: Iterable[T]) -> Iterable[R]:
        partition = list(elements)
        return kernel(partition) if partition else ()

    kernel._built()
    return rdd.mapPartitions(apply)


def reduce_cl(rdd: RDD[T], kernel: Kernel[tuple[T, T], T], depth: int = 2) -> T:
    """Combines pairs of elements in a tree. The kernel must be associative and commutative."""
    kernel._built()
    return rdd.treeReduce(lambda left, right: kernel((left, right)), depth)


@lru_cache
def _context(platform: cl.Platform, cores: int | None) -> cl.Context:
    """On as much of the device as Spark gave this task."""
    device = platform.get_devices()[0]
    if cores and cores < device.max_compute_units:
        partition: list[Any] = [cl.device_partition_property.EQUALLY, cores]
        device = device.create_sub_devices(partition)[0]
    return cl.Context([device])


@lru_cache(maxsize=256)
def _build(context: cl.Context, source: str, name: str, options: str) -> _Built:
    """Spark keeps its Python workers between tasks, and with them this cache."""
    try:
        # A build is quicker than PyOpenCL's disk cache, whose lock all workers would wait for.
        program = cl.Program(context, source).build(options, cache_dir=False)  # type: ignore[arg-type]
    except cl.Error as error:
        raise BuildError(f"the source of kernel {name} does not build: {error}") from None
    kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
    if name not in kernels:
        raise BuildError(f"the source has no kernel {name}; it has {sorted(kernels)}")
    return _Built(context, kernels[name])


class _Built:
    def __init__(self, context: cl.Context, kernel: cl.Kernel) -> None:
        self._context = context
        self._queue = cl.CommandQueue(context)
        self._kernel = kernel
        self._arguments_lock = threading.Lock()

    def run(self, launch: Launch) -> list[Argument]:
        """Gives the arguments, in which a contiguous copy replaces each strided array."""
        arguments = [_checked(index, value) for index, value in enumerate(launch.arguments)]
        values: list[Any] = [
            self._buffer(it) if isinstance(it, np.ndarray) else it for it in arguments
        ]
        size = _dimensions(launch.size)
        local_size = None if launch.local_size is None else _dimensions(launch.local_size)
        if 0 in size:
            return arguments
        with self._arguments_lock:
            event = self._kernel(self._queue, size, local_size, *values)
        event.wait()
        # OpenCL promises the results in host memory only once a buffer has been mapped.
        for value in values:
            if isinstance(value, cl.Buffer):
                view, _ = cl.enqueue_map_buffer(
                    self._queue, value, cl.map_flags.READ, 0, (value.size,), np.dtype(np.uint8)
                )
                view.base.release().wait()
        return arguments

    def _buffer(self, array: NDArray[Any]) -> cl.Buffer | None:
        if array.nbytes == 0:
            return None
        access = cl.mem_flags.READ_WRITE if array.flags.writeable else cl.mem_flags.READ_ONLY
        return cl.Buffer(self._context, access | cl.mem_flags.USE_HOST_PTR, hostbuf=array)


def _checked(index: int, value: object) -> Argument:
    if isinstance(value, np.generic | cl.LocalMemory):
        return value
    if not isinstance(value, np.ndarray):
        raise TypeError(
            f"argument {index} is of type {type(value).__name__}: pass a NumPy array, "
            "a NumPy scalar such as numpy.int32(1), or pyopencl.LocalMemory"
        )
    if value.dtype.hasobject or not value.dtype.isnative:
        raise TypeError(f"argument {index} is an array of {value.dtype}, which no kernel can read")
    return np.require(value, requirements=["C_CONTIGUOUS", "ALIGNED"])


def _dimensions(size: int | tuple[int, ...]) -> tuple[int, ...]:
    return size if isinstance(size, tuple) else (size,)
