"""Runs outside test suites on the driver, and compares with the results that are expected."""

import argparse
import os
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import clients
import suites
from expectations import Expectations
from jobs import Job, Runner, SuiteError, Verdict

LIBRARY = Path(__file__).resolve().parent.parent / "target/release/liblanecl.so"


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 conformance", description=__doc__)
    add = parser.add_argument_group("suites").add_argument
    add("--cts", type=existing, metavar="DIR", help="the build folder of the Khronos CTS")
    add("--piglit", action="store_true", help="the cl profile of the installed piglit")
    add("--book", type=existing, metavar="DIR", help="a folder of samples with a `run` script")
    add("--cases", type=existing, metavar="DIR", help="a folder of pytest cases")
    add("--clients", action="store_true", help="real programs, installed on first use")
    add = parser.add_argument
    add(
        "patterns", nargs="*", metavar="PATTERN", help="only these, as in cts/basic or 'cts/*/sin*'"
    )
    add("--library", type=existing, default=str(LIBRARY), help="default: the release build")
    add("--slow", action="store_true", help="also the slow cases and clients")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="tests at a time")
    add("--timeout", type=positive, default=1200, metavar="SECONDS", help="for each test")
    add("--logs", type=Path, metavar="DIR", help="keep each test's output here")
    add("--list", action="store_true", help="name the tests and run none")
    arguments = parser.parse_intermixed_args()
    if not any(getattr(arguments, name) for name in ("cts", "piglit", "book", "cases", "clients")):
        parser.error("name at least one suite")
    return arguments


def matches(name: str, pattern: str) -> bool:
    return (
        name == pattern
        or fnmatchcase(name, pattern)
        or fnmatchcase(name, f"{pattern.rstrip('/')}/*")
    )


def may_match(patterns: Sequence[str], suite: str) -> bool:
    """Whether a test of this suite could match, going by the patterns' first parts."""
    return any(
        all(map(fnmatchcase, suite.split("/"), pattern.rstrip("/").split("/")))
        for pattern in patterns
    )


def gather(arguments: argparse.Namespace, runner: Runner) -> list[Job]:
    patterns = arguments.patterns or ["*"]
    sources: list[tuple[object, Callable[[], list[Job]]]] = [
        (arguments.book, lambda: suites.book(arguments.book)),
        (arguments.cases, lambda: suites.cases(arguments.cases, arguments.slow, runner)),
        (arguments.clients, lambda: list(clients.jobs(arguments.slow))),
        (arguments.piglit, lambda: suites.piglit(runner)),
        (arguments.cts, lambda: suites.cts(arguments.cts, partial(may_match, patterns), runner)),
    ]
    jobs = [job for wanted, find in sources if wanted for job in find()]
    for pattern in arguments.patterns:
        if not any(matches(job.name, pattern) for job in jobs):
            raise SuiteError(f"no test matches {pattern}; --list names them")
    return [job for job in jobs if any(matches(job.name, pattern) for pattern in patterns)]


def run_and_report(jobs: Sequence[Job], runner: Runner, logs: Path | None) -> bool:
    """Tells whether every result was as expected."""
    expectations = Expectations(Path(__file__).parent / "expected")
    counts: dict[str, Counter[Verdict]] = {job.suite: Counter() for job in jobs}
    seconds = dict.fromkeys(counts, 0.0)
    surprises: list[str] = []
    as_expected: Counter[Verdict] = Counter()
    for number, (job, outcome) in enumerate(runner.run_all(jobs), 1):
        counts[job.suite][outcome.verdict] += 1
        seconds[job.suite] += outcome.cpu_seconds
        expected = expectations.of(job.name)
        line = f"{outcome.verdict:7} {job.name} ({outcome.cpu_seconds:.2f} s)"
        if outcome.verdict == expected:
            as_expected[expected] += 1
        else:
            surprises.append(f"{line}, expected {expected}")
            ending = outcome.output.splitlines()[-12:]
            line = "\n    | ".join([surprises[-1], *(text[:200] for text in ending)])
        print(f"[{number}/{len(jobs)}] {line}", flush=True)
        if logs:
            log = logs / f"{job.name}.log"
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(outcome.output)

    print(f"\n{'suite':28}", *(f"{verdict:>7}" for verdict in Verdict), "  CPU s")
    for suite, count in counts.items():
        print(
            f"{suite:28}", *(f"{count[verdict]:7}" for verdict in Verdict), f"{seconds[suite]:7.0f}"
        )
    if surprises:
        print("\nUnexpected:", *sorted(surprises), sep="\n")
    if known := as_expected[Verdict.FAIL]:
        print(f"\nKnown failures, with their reasons in conformance/expected: {known}")
    passed, skipped = as_expected[Verdict.PASS], as_expected[Verdict.SKIP]
    print(f"\n{passed} passed, {len(surprises)} failed, {skipped} skipped")
    return not surprises


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="lanecl-conformance-") as scratch:
        runner = Runner(arguments.library, Path(scratch), arguments.jobs, arguments.timeout)
        try:
            jobs = gather(arguments, runner)
            if arguments.list:
                print(*(job.name for job in jobs), sep="\n")
                return 0
            return 0 if run_and_report(jobs, runner, arguments.logs) else 1
        except (SuiteError, OSError) as error:
            print(f"conformance: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130
        finally:
            runner.stop()


if __name__ == "__main__":
    sys.exit(main())
