"""Looks for slow corners: times many small kernels and transfers on OpenCL drivers side by side."""

import json
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import report
from contest import Contender, start
from probes import PROBES
from run import choose_drivers, driver_parser

PROBE = Path(__file__).parent / "probe.py"
TOLERANCES = {probe.name: probe.tolerance for probe in PROBES}


def measure(contender: Contender, patterns: list[str]) -> Any:
    print(f"timing {contender.name}", file=sys.stderr)
    with tempfile.NamedTemporaryFile() as output:
        start(contender, [str(PROBE), output.name, *patterns])
        return json.load(output)


def agree(row: str, ours: list[float], theirs: list[float]) -> bool:
    tolerance = TOLERANCES.get(row.rsplit(", ", 1)[0])
    if not tolerance:
        return tolerance is None or ours == theirs
    return bool(np.allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max()))


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="rows to run")
    options = parser.parse_args()
    drivers = choose_drivers(parser, options)
    results = {name: measure(contender, options.only) for name, contender in drivers.items()}
    subject, *rivals = drivers
    rows = dict.fromkeys(row for result in results.values() for row in result)
    if not rows:
        parser.error("--only matches no row")
    times = {row: {name: results[name].get(row, [None])[0] for name in drivers} for row in rows}
    ratios = report.speedups(times, subject, rivals)
    worst_first = sorted(rows, key=lambda row: ratios[row] or math.inf)
    print(report.table({row: times[row] for row in worst_first}, {"Speed-up": ratios}, decimals=3))

    def is_suspect(row: str) -> bool:
        ours, others = results[subject].get(row), [results[name].get(row) for name in rivals]
        verdicts = [ours and agree(row, ours[1], theirs[1]) for theirs in others if theirs]
        return not ours or (bool(verdicts) and not any(verdicts))

    suspects = list(filter(is_suspect, rows))
    for row in suspects:
        print(f"{subject} has no result that another driver shares: {row}")
    return bool(suspects)


if __name__ == "__main__":
    sys.exit(main())
