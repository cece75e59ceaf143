"""Reads each client's output: most of them exit with 0 whatever has happened."""

import re

from jobs import Finished, Verdict

# PyOpenCL's tests may skip only for these reasons: features that the driver does not advertise,
# another vendor's platform, and a Fortran package that has no wheel.
ALLOWED_SKIPS = re.compile(r"cl_ext_buffer_device_address|AMD-specific|pyfmmlib")


def passes_if(*conditions: object) -> Verdict:
    return Verdict.PASS if all(conditions) else Verdict.FAIL


def own_program(finished: Finished) -> Verdict:
    return passes_if(finished.status == 0, finished.output.endswith("all correct\n"))


def clinfo(finished: Finished) -> Verdict:
    """A failed query is printed in place of its answer; the multiple comes from a built kernel."""
    built = re.search(r"work group size multiple \(kernel\) +\d+$", finished.output, re.M)
    failed = re.search(r"<.*(error|mismatch).*>", finished.output)
    return passes_if(finished.status == 0, built, not failed)


def clpeak(count: int, finished: Finished) -> Verdict:
    """It checks no result, and leaves out the figures of what fails."""
    figures = re.findall(r": +(\d+\.\d+|inf)(?: us)?$", finished.output, re.M)
    return passes_if(finished.status == 0, len(figures) >= count, *map(float, figures))


def pytest(finished: Finished) -> Verdict:
    skips = re.findall(r"^SKIPPED \S+ \S+ (.*)", finished.output, re.M)
    passed = re.search(r"^\d+ passed", finished.output, re.M)
    return passes_if(finished.status == 0, passed, *map(ALLOWED_SKIPS.search, skips))


def clblast(finished: Finished) -> Verdict:
    """A kernel that does not build counts as skipped, and is shown as a backslash."""
    output = re.sub(r"\x1b\[\d+m", "", finished.output)
    passed = [int(count) for count in re.findall(r"(\d+) test\(s\) passed", output)]
    failed = re.search(r"[1-9]\d* test\(s\) failed|^ +[:.o\\-]*\\[:.o\\-]*$", output, re.M)
    return passes_if(finished.status == 0, passed, *passed, not failed)


def hashcat(line: str, finished: Finished) -> Verdict:
    """It only warns of a kernel that fails its self-test."""
    found = re.search(line, finished.output)
    return passes_if(finished.status == 0, found, "self-test failed" not in finished.output)
