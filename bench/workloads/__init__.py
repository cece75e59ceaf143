"""The workloads. Each is a function that makes a job for the kernel file of the same name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from job import Job

from . import algebra, barrier, collective, compute, discrete, divergent, memory, physics, pictures

Maker = Callable[[np.random.Generator], Job]


@dataclass(frozen=True)
class Workload:
    kind: str
    make: Maker


KINDS: dict[str, Sequence[Maker]] = {
    "barrier": barrier.ALL,
    "compute": compute.ALL,
    "divergent": divergent.ALL,
    "memory": memory.ALL,
    "algebra": algebra.ALL,
    "discrete": discrete.ALL,
    "physics": physics.ALL,
    "pictures": pictures.ALL,
    "collective": collective.ALL,
}
WORKLOADS = {make.__name__: Workload(kind, make) for kind in KINDS for make in KINDS[kind]}
