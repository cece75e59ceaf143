"""Runs a job on the first device of the OpenCL driver that this process sees."""

import re
import uuid
from typing import Any

import numpy as np
import pyopencl as cl
from job import KERNELS, Argument, Array, Buffer, Image, Job, Local, Output


class Device:
    def __init__(self, name: str, job: Job, platform: str = "") -> None:
        chosen = next(p for p in cl.get_platforms() if p.name.startswith(platform))
        self.context = cl.Context(chosen.get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)
        # A source that no driver has seen before defeats their caches.
        self.source = f"typedef int unique_{uuid.uuid4().hex};\n"
        self.source += (KERNELS / f"{name}.cl").read_text()
        self.job = job
        self.buffers: dict[Buffer, Any] = {}
        self.arguments = [[self.convert(a) for a in launch.arguments] for launch in job]
        self.kernels: list[Any] = []

    def convert(self, argument: Argument) -> Any:
        match argument:
            case Buffer():
                if argument not in self.buffers:
                    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
                    data = np.ascontiguousarray(argument.data)
                    self.buffers[argument] = cl.Buffer(self.context, flags, hostbuf=data)
                return self.buffers[argument]
            case Image():
                return cl.image_from_array(self.context, argument.data, 4, norm_int=True)
            case Local():
                return cl.LocalMemory(argument.size)
            case int():
                return np.int32(argument)
            case float():
                return np.float32(argument)

    def build(self) -> None:
        options = re.findall(r"^// Build with: (.*)", self.source, re.MULTILINE)
        program = cl.Program(self.context, self.source).build(" ".join(options))
        self.kernels = [cl.Kernel(program, launch.kernel) for launch in self.job]
        for kernel, arguments in zip(self.kernels, self.arguments, strict=True):
            for index, argument in enumerate(arguments):
                kernel.set_arg(index, argument)

    def run(self) -> None:
        for kernel, launch in zip(self.kernels, self.job, strict=True):
            cl.enqueue_nd_range_kernel(self.queue, kernel, launch.size, launch.group)
        self.queue.finish()

    def take(self, output: Output) -> Array:
        result = np.empty_like(output.data)
        cl.enqueue_copy(self.queue, result, self.buffers[output])
        cl.enqueue_copy(self.queue, self.buffers[output], output.data)
        return result
