"""For each outside suite: how to list its tests, run one, and read its result."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jobs import Finished, Job, Runner, SuiteError, Verdict

# Each suite of the CTS that we run: its program's name after "test_", and its arguments.
CTS_SUITES: dict[str, list[str]] = {
    **{
        name: [name]
        for name in (
            "generic_address_space", "workgroups", "subgroups", "spirv_new", "c11_atomics",
            "computeinfo", "api", "basic", "compiler", "buffers", "events", "printf", "profiling",
            "atomics", "geometrics", "device_partition", "mem_host_flags", "multiples",
            "allocations", "relationals", "commonfns", "contractions", "cl_get_info",
            "kernel_image_methods", "cl_copy_images", "cl_fill_images", "cl_read_write_images",
            "samplerless_reads", "image_streams", "svm", "device_timer", "non_uniform_work_group",
        )
    },
    "image_streams_linear": ["image_streams", "CL_FILTER_LINEAR"],
    **{
        name: [name, "-w"]
        for name in (
            "vectors", "integer_ops", "select", "half", "thread_dimensions", "bruteforce",
            "conversions",
        )
    },
}  # fmt: skip
CTS_RESULTS = "results.json"


def cts(build: Path, is_wanted: Callable[[str], bool], runner: Runner) -> list[Job]:
    """Only the suites that are wanted need to have been built."""
    programs = {path.name: path for path in build.rglob("test_*") if path.is_file()}
    jobs = []
    for suite, (name, *options) in CTS_SUITES.items():
        if not is_wanted(f"cts/{suite}"):
            continue
        program = programs.get(f"test_{name}")
        if not program:
            raise SuiteError(f"{build} holds no program test_{name}")
        tests = [line.strip() for line in runner.ask(program, "--list") if line.startswith("\t")]
        if not tests:
            raise SuiteError(f"{program} lists no tests")
        data = [path for path in program.parent.iterdir() if path.is_dir()]
        environment = {"CL_CONFORMANCE_RESULTS_FILENAME": CTS_RESULTS}
        jobs += [
            Job(f"cts/{suite}", test, [program, *options, test], judge_cts, environment, data)
            for test in tests
        ]
    return jobs


def judge_cts(finished: Finished) -> Verdict:
    """The exit status does not tell a skip from a pass."""
    report = finished.folder / CTS_RESULTS
    if finished.status != 0 or not report.exists():
        return Verdict.FAIL
    return overall(set(json.loads(report.read_text())["results"].values()))


def overall(words: set[str]) -> Verdict:
    if words == {"skip"}:
        return Verdict.SKIP
    return Verdict.PASS if words - {"skip"} == {"pass"} else Verdict.FAIL


def piglit(runner: Runner) -> list[Job]:
    jobs = []
    # piglit names its programs from the working directory.
    for line in runner.ask("piglit", "print-cmd", "cl", folder=Path("/")):
        name, command = line.split(" ::: ")
        program, *arguments = shlex.split(command)
        jobs.append(
            Job("piglit", name.replace("@", "/"), [Path("/", program), *arguments], judge_piglit)
        )
    return jobs


def judge_piglit(finished: Finished) -> Verdict:
    """A test fails with any of its subtests."""
    reports = [
        json.loads(text) for text in re.findall(r"^PIGLIT: (\{.*\})$", finished.output, re.M)
    ]
    results = {report["result"] for report in reports if "result" in report}
    subtests = {word for report in reports for word in report.get("subtest", {}).values()}
    return overall(results | subtests) if results else Verdict.FAIL


def book(folder: Path) -> list[Job]:
    """Its hosts were written for a GPU."""
    names = sorted(script.parent.name for script in folder.glob("*/check.py"))
    if not names:
        raise SuiteError(f"{folder} holds no samples")
    return [
        Job(
            "book",
            name,
            [sys.executable, folder / "run", name],
            partial(judge_sample, name),
            {"LANECL_LENIENT": "1"},
        )
        for name in names
    ]


def judge_sample(name: str, finished: Finished) -> Verdict:
    """The script also runs the samples whose names only start with this one."""
    passed = re.search(rf"^ok +{re.escape(name)} ", finished.output, re.M)
    return Verdict.PASS if passed else Verdict.FAIL


def cases(folder: Path, slow: bool, runner: Runner) -> list[Job]:
    pytest = [sys.executable, "-m", "pytest", "-q", f"--rootdir={folder}"]
    listing = runner.ask(*pytest, "--collect-only", "-m", "" if slow else "not slow", folder)
    tests = [line for line in listing if "::" in line]
    return [
        Job("cases", test.replace(".py::", "/"), [*pytest, f"{folder}/{test}"], judge_case)
        for test in tests
    ]


def judge_case(finished: Finished) -> Verdict:
    if finished.status != 0:
        return Verdict.FAIL
    return Verdict.PASS if re.search(r"^1 passed", finished.output, re.M) else Verdict.SKIP
