"""Times one workload in this process and prints the result as JSON. `run.py` starts it."""

import argparse
import json
import time
from collections.abc import Callable
from typing import Protocol

import numpy as np
from baseline import Baseline
from device import Device
from job import Array, Job, Output, outputs
from workloads import WORKLOADS

WARM_UP_SECONDS = 0.1
TIMED_SECONDS = 0.25
LEAST_RUNS = 3


class Runner(Protocol):
    def build(self) -> None: ...

    def run(self) -> None: ...

    def take(self, output: Output) -> Array:
        """Reads a result and overwrites it with garbage."""


def seconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(runner: Runner, job: Job) -> dict[str, object]:
    def repeat(duration: float) -> list[float]:
        times: list[float] = []
        while len(times) < LEAST_RUNS or sum(times) < duration:
            times.append(seconds(runner.run))
        return times

    def verify() -> None:
        for output in outputs(job):
            output.check(runner.take(output))

    first = seconds(runner.build) + seconds(runner.run)
    verify()
    repeat(WARM_UP_SECONDS)
    steady = repeat(TIMED_SECONDS)
    # A driver may have changed its code on the way, so the last code must prove itself afresh.
    verify()
    runner.run()
    verify()
    return {"first": first, "steady": steady}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--baseline", action="store_true", help="use no driver")
    options = parser.parse_args()
    job = WORKLOADS[options.workload].make(np.random.default_rng(1))
    runner = (Baseline if options.baseline else Device)(options.workload, job)
    print(json.dumps(measure(runner, job)))


if __name__ == "__main__":
    main()
