"""Runs a job with one context per work-item, switching at each barrier. Needs x86-64 and `cc`."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from job import KERNELS, Argument, Array, Buffer, Job, Launch, Output

RUNTIME = Path(__file__).parent / "switching.c"
FLAGS = ["-O3", "-march=native", "-shared", "-fPIC", "-fno-semantic-interposition", "-Wl,-z,now"]
MAX_ARGUMENTS = 6


class Baseline:
    def __init__(self, name: str, job: Job) -> None:
        self.name = name
        self.job = job
        arguments = (argument for launch in job for argument in launch.arguments)
        self.buffers = {a: np.array(a.data, order="C") for a in arguments if isinstance(a, Buffer)}
        self.threads = len(os.sched_getaffinity(0))
        # A work-item's stack has no room for a signal handler.
        self.pool = ThreadPoolExecutor(
            self.threads,
            initializer=signal.pthread_sigmask,
            initargs=(signal.SIG_BLOCK, signal.valid_signals()),
        )
        self.libraries: list[ctypes.CDLL] = []

    def build(self) -> None:
        """Loads a copy per thread, so that local memory is plain static data."""
        with tempfile.TemporaryDirectory() as folder:
            built = Path(folder) / "kernels.so"
            source = f'-DKERNELS="{self.name}.cl"'
            subprocess.run(["cc", *FLAGS, "-I", KERNELS, source, RUNTIME, "-o", built], check=True)
            copies = (shutil.copy(built, f"{built}.{thread}") for thread in range(self.threads))
            self.libraries = [ctypes.CDLL(copy) for copy in copies]

    def word(self, argument: Argument) -> int:
        if isinstance(argument, Buffer):
            return self.buffers[argument].ctypes.data
        if isinstance(argument, int):
            return argument
        raise TypeError("the baseline takes only buffers and integers")

    def launch(self, launch: Launch) -> None:
        if launch.group is None:
            raise ValueError("the baseline needs a group size")
        size, group = ((ctypes.c_size_t * 2)(*(*s, 1)[:2]) for s in (launch.size, launch.group))
        words = (ctypes.c_size_t * MAX_ARGUMENTS)(*map(self.word, launch.arguments))
        claimed = ctypes.byref(ctypes.c_size_t())

        def work(library: ctypes.CDLL) -> None:
            library.run_groups(getattr(library, launch.kernel), words, size, group, claimed)

        list(self.pool.map(work, self.libraries))

    def run(self) -> None:
        for launch in self.job:
            self.launch(launch)

    def take(self, output: Output) -> Array:
        result = self.buffers[output].copy()
        self.buffers[output][...] = output.data
        return result
