"""Times OpenCL drivers side by side, checking every result. Needs numpy and pyopencl."""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path

import report
from contest import BUILT_DRIVER, Contender, any_failed, run_all
from workloads import WORKLOADS

VENDORS = Path("/etc/OpenCL/vendors")


def driver(name: str, path: Path) -> Contender:
    library = path.read_text().strip() if path.suffix == ".icd" else str(path.resolve())
    return Contender(name, library)


def default_drivers() -> list[Contender]:
    paths = {"lanecl": BUILT_DRIVER} if BUILT_DRIVER.exists() else {}
    for path in sorted(VENDORS.glob("*.icd"), key=lambda path: (path.stem != "lanecl", path)):
        paths.setdefault(path.stem, path)
    return [driver(name, path) for name, path in paths.items()]


def driver_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--driver",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "PATH"),
        help="a library or .icd file; the first is compared with the best of the others "
        "(default: this checkout's release build and every installed driver)",
    )
    parser.add_argument(
        "--env",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "VARIABLE", "VALUE"),
        help="an environment variable for one driver",
    )
    return parser


def make_parser() -> argparse.ArgumentParser:
    parser = driver_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", default=["*"], metavar="PATTERN", help="workloads or kinds to run"
    )
    parser.add_argument("--repeat", type=int, default=1, help="processes per driver and workload")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    return parser


def choose_drivers(
    parser: argparse.ArgumentParser, options: argparse.Namespace
) -> dict[str, Contender]:
    try:
        listed = [driver(name, Path(path)) for name, path in options.driver] or default_drivers()
    except OSError as error:
        parser.error(str(error))
    drivers = {contender.name: contender for contender in listed}
    if not drivers:
        parser.error("no driver found: run `cargo build --release` or give --driver")
    if len(drivers) < len(listed):
        parser.error("two drivers have the same name")
    for name, variable, value in options.env:
        if name not in drivers:
            parser.error(f"--env names {name}, but the drivers are {', '.join(drivers)}")
        drivers[name].environment[variable] = value
    return drivers


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    drivers = choose_drivers(parser, options)
    workloads = [
        name
        for name, workload in WORKLOADS.items()
        if any(fnmatch(word, pattern) for word in (name, workload.kind) for pattern in options.only)
    ]
    if not workloads:
        parser.error(f"--only matches none of {', '.join(WORKLOADS)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    subject, *rivals = drivers
    if options.chart and not rivals:
        parser.error("--chart needs two drivers")

    rows = run_all(list(drivers.values()), workloads, options.repeat)
    steady = {
        w: {name: t.steady if t else None for name, t in row.items()} for w, row in rows.items()
    }
    first = {
        w: {name: t.first if t else None for name, t in row.items()} for w, row in rows.items()
    }
    for title, times in ("Steady state", steady), ("From source to the first result", first):
        ratios = {"Speed-up": report.speedups(times, subject, rivals)} if rivals else {}
        print(f"\n{title}\n\n{report.table(times, ratios)}")
    if options.chart:
        title = f"Steady speed of {subject} over the best of {', '.join(rivals)}"
        options.chart.write_text(report.chart(title, report.speedups(steady, subject, rivals)))
    return any_failed(rows)


if __name__ == "__main__":
    sys.exit(main())
