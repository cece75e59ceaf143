"""Measures what coalescing work-items gains over switching context between them.

Seven kernels with barriers run from the same source, on as many threads, in three ways: with one
context per work-item, coalesced into loops on one lane, and coalesced into loops and SIMD lanes.
"""

import argparse
import os
import sys
from pathlib import Path

import report
from contest import BUILT_DRIVER, Contender, any_failed, run_all
from workloads.barrier import CLASSICS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", type=Path, default=BUILT_DRIVER, help="liblanecl.so")
    parser.add_argument("--repeat", type=int, default=1, help="processes per way and workload")
    options = parser.parse_args()
    if not options.library.exists():
        parser.error(f"{options.library} does not exist: run `cargo build --release`")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")

    library = str(options.library.resolve())
    threads = {"LANECL_THREADS": str(len(os.sched_getaffinity(0)))}
    contenders = [
        Contender("switching", None),
        Contender("one lane", library, threads | {"LANECL_LANES": "1"}),
        Contender("all lanes", library, threads),
    ]
    rows = run_all(contenders, [make.__name__ for make in CLASSICS], options.repeat)
    times = {
        w: {name: t.steady if t else None for name, t in row.items()} for w, row in rows.items()
    }
    gains = {
        f"Gain, {contender.name}": report.speedups(times, contender.name, ["switching"])
        for contender in contenders[1:]
    }
    print(report.table(times, gains))
    return any_failed(rows)


if __name__ == "__main__":
    sys.exit(main())
