"""Real OpenCL programs, run unchanged."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from jobs import Finished, Job, Verdict

from . import install, verdicts
from .install import PROGRAMS, Installation

# Each test of clpeak, and how many figures it prints.
CLPEAK_TESTS = {
    "kernel-latency": 1, "global-bandwidth": 5, "compute-sp": 5, "compute-dp": 5,
    "compute-integer": 5, "compute-intfast": 5, "transfer-bandwidth": 8,
}  # fmt: skip
PYOPENCL_TESTS = "algorithm array arrays_in_structs clmath clrandom enqueue_copy wrapper"
CLBLAST_TESTS = "axpy gemm"
SLOW_CLBLAST_TESTS = """
    amax asum axpybatched col2im convgemm copy dot dotc dotu gbmv gemmbatched gemmstridedbatched
    gemv ger gerc geru had hbmv hemm hemv her her2 her2k herk hpmv hpr hpr2 im2col nrm2 omatcopy
    sbmv scal spmv spr spr2 swap symm symv syr syr2 syr2k syrk tbmv tpmv trmm trmv trsm trsv
"""
PASSWORD, MASK = "lane42", "lan?l?d?d"


def job(
    client: Installation,
    test: str,
    command: Sequence[str | Path],
    judge: Callable[[Finished], Verdict] = verdicts.own_program,
    needs: Sequence[Path] = (),
    **environment: str,
) -> Job:
    environment["LD_LIBRARY_PATH"] = str(client / "lib")
    return Job(f"clients/{client.name}", test, command, judge, environment, needs, client.ensure)


def jobs(slow: bool) -> Iterator[Job]:
    yield job(install.CLINFO, "all", [install.CLINFO / "usr/bin/clinfo"], verdicts.clinfo)
    for test, figures in CLPEAK_TESTS.items():
        if slow or test == "kernel-latency":
            program = install.CLPEAK / "usr/bin/clpeak"
            yield job(
                install.CLPEAK, test, [program, f"--{test}"], partial(verdicts.clpeak, figures)
            )
    for test in PYOPENCL_TESTS.split():
        pytest = [install.PYOPENCL / "bin/pytest", install.PYOPENCL / f"test/test_{test}.py"]
        options = ["-q", "-rsf", "-p", "no:cacheprovider"]
        yield job(install.PYOPENCL, test, [*pytest, *options], verdicts.pytest, PYOPENCL_TEST="0")
    for test in CLBLAST_TESTS.split() + (SLOW_CLBLAST_TESTS.split() if slow else []):
        program = install.CLBLAST / f"usr/bin/clblast_test_x{test}"
        yield job(install.CLBLAST, f"x{test}", [program, "-q"], verdicts.clblast)
    yield from hashcat_jobs(slow)
    yield job(install.CLFFT, "transforms", [install.CLFFT / "fft"])
    yield job(
        install.OPENCV,
        "operations",
        [install.OPENCV / "bin/python", PROGRAMS / "opencv_operations.py"],
        OPENCV_OPENCL_DEVICE=":CPU:",
        OPENCV_OPENCL_RUNTIME=str(install.OPENCV / "count_launches.so"),
    )
    tinygrad = [install.TINYGRAD / "bin/python", PROGRAMS / "tinygrad_operations.py"]
    yield job(install.TINYGRAD, "operations", tinygrad, DEV="CL")
    for crate in "opencl3", "ocl":
        yield job(install.CRATES, crate, [install.CRATES / f"target/debug/examples/{crate}"])
    yield job(install.OPENCL_HPP, "bindings", [install.OPENCL_HPP / "bindings"])


def hashcat_jobs(slow: bool) -> Iterator[Job]:
    def run(test: str, algorithm: str, options: str, mask: str, line: str) -> Job:
        digest = hashlib.new(algorithm, PASSWORD.encode()).hexdigest()
        # A copy outside /usr/bin takes its files from its own folder, and keeps its cache there.
        program = str(install.HASHCAT / "usr/bin/hashcat")
        start = ["sh", "-c", 'cp "$0" . && exec ./hashcat "$@"', program]
        arguments = [*options.split(), "-a", "3", "-D", "1", "--potfile-disable", digest, mask]
        files = "OpenCL", "modules", "tunings", "hashcat.hcstat2"
        needs = [install.HASHCAT / f"usr/share/hashcat/{name}" for name in files]
        judge = partial(verdicts.hashcat, line)
        return job(install.HASHCAT, test, [*start, *arguments], judge, needs)

    found = rf"[0-9a-f]{{32}}:{PASSWORD}\n"
    yield run("md5", "md5", "-m 0 -O", MASK, found)
    if slow:
        yield run("md5-any-length", "md5", "-m 0", MASK, found)
        yield run("sha1", "sha1", "-m 100 -O", MASK, found)
        yield run("sha256", "sha256", "-m 1400 -O", MASK, found)
        yield run("sha512", "sha512", "-m 1700 -O", MASK, found)
        yield run("sha3", "sha3_256", "-m 17400 -O", MASK, found)
        yield run("md5-rate", "md5", "-m 0 -O -w 3 --speed-only", "?b" * 7, r"Speed.* [1-9].*H/s")
