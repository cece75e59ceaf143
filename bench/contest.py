"""Measures contenders side by side, each measurement in a fresh process."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

MEASURE = Path(__file__).parent / "measure.py"
BUILT_DRIVER = Path(__file__).resolve().parent.parent / "target/release/liblanecl.so"
TIMEOUT_SECONDS = 300
# No kernel caches, and no idle threads of numpy spinning beside the driver's.
QUIET = {"PYOPENCL_NO_CACHE": "1", "POCL_KERNEL_CACHE": "0", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Contender:
    name: str
    # What an .icd file would name, or None for the context-switching baseline.
    library: str | None
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Timing:
    """Medians in seconds: from source to the end of the first run, and of a later run."""

    first: float
    steady: float


# By contender; None stands for a failure.
Row = dict[str, Timing | None]


def start(contender: Contender, arguments: list[str]) -> str:
    """What a Python script prints when the contender is its only driver."""
    with tempfile.TemporaryDirectory() as vendors:
        if contender.library is not None:
            (Path(vendors) / "driver.icd").write_text(f"{contender.library}\n")
        environment = os.environ | QUIET | contender.environment | {"OCL_ICD_VENDORS": vendors}
        return subprocess.check_output(
            [sys.executable, *arguments], env=environment, text=True, timeout=TIMEOUT_SECONDS
        )


def measure(contender: Contender, workload: str) -> tuple[float, list[float]]:
    way = ["--baseline"] if contender.library is None else []
    result = json.loads(start(contender, [str(MEASURE), workload, *way]).splitlines()[-1])
    return result["first"], result["steady"]


def compare(contenders: Sequence[Contender], workload: str, repeat: int) -> Row:
    """Contenders take turns, so that a noisy moment does not hit one alone."""
    rounds: dict[str, list[tuple[float, list[float]]]] = {c.name: [] for c in contenders}
    for _ in range(repeat):
        for contender in [c for c in contenders if c.name in rounds]:
            try:
                rounds[contender.name].append(measure(contender, workload))
            except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
                print(f"{workload} on {contender.name}: {error}", file=sys.stderr)
                del rounds[contender.name]
    row: Row = dict.fromkeys(c.name for c in contenders)
    for name, results in rounds.items():
        first = median(first for first, _ in results)
        row[name] = Timing(first, median(time for _, times in results for time in times))
    return row


def run_all(
    contenders: Sequence[Contender], workloads: Sequence[str], repeat: int
) -> dict[str, Row]:
    rows = {}
    for number, workload in enumerate(workloads, 1):
        print(f"[{number}/{len(workloads)}] {workload}", file=sys.stderr)
        rows[workload] = compare(contenders, workload, repeat)
    return rows


def any_failed(rows: dict[str, Row]) -> bool:
    return any(timing is None for row in rows.values() for timing in row.values())
