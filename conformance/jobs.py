"""Runs tests in parallel: each in a process and an empty folder of its own, for a limited time."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

KEPT_OUTPUT_BYTES = 1 << 20
GRACE_SECONDS = 2


class SuiteError(Exception):
    """A suite cannot be run at all."""


class Verdict(StrEnum):
    PASS = "pass"
    SKIP = "skip"
    FAIL = "fail"
    CRASH = "crash"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Finished:
    """A process that has ended by itself, and the folder that was made for it."""

    status: int
    output: str
    folder: Path


@dataclass(frozen=True)
class Job:
    suite: str
    test: str
    command: Sequence[str | Path]
    judge: Callable[[Finished], Verdict]
    environment: Mapping[str, str] = field(default_factory=dict)
    # What the test expects to find in its working directory.
    needs: Sequence[Path] = ()
    # Called before any test starts.
    install: Callable[[], None] | None = None

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.test}"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    output: str
    cpu_seconds: float


class Runner:
    def __init__(self, library: Path, scratch: Path, parallel: int, timeout: int) -> None:
        vendors = scratch / "vendors"
        vendors.mkdir()
        (vendors / "lanecl.icd").write_bytes(bytes(library) + b"\n")
        self._environment = {
            **os.environ,
            "OCL_ICD_VENDORS": f"{vendors}/",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        for name in "OCL_ICD_FILENAMES", "LANECL_LENIENT":
            self._environment.pop(name, None)
        self._scratch, self._timeout = scratch, timeout
        self._threads = ThreadPoolExecutor(parallel)
        self._stopped = threading.Event()

    def ask(self, *command: str | Path, folder: Path | None = None) -> list[str]:
        """The lines that a command prints, such as a list of tests."""
        done = subprocess.run(
            command,
            cwd=folder or self._scratch,
            env=self._environment,
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise SuiteError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout.splitlines()

    def run_all(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Gives the outcomes as they come."""
        for job in jobs:
            if job.install:
                job.install()
        futures = {self._threads.submit(self._run, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def stop(self) -> None:
        """Ends the tests that are running, and starts no more."""
        self._stopped.set()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, job: Job) -> Outcome:
        with (
            tempfile.TemporaryDirectory(dir=self._scratch) as name,
            tempfile.TemporaryFile() as log,
        ):
            folder = Path(name)
            for path in job.needs:
                (folder / path.name).symlink_to(path)
            process = subprocess.Popen(
                job.command,
                cwd=folder,
                env={**self._environment, "XDG_CACHE_HOME": name, **job.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            in_time = self._await_or_end(process.pid)
            _, code, usage = os.wait4(process.pid, 0)
            status = process.returncode = os.waitstatus_to_exitcode(code)
            log.seek(max(0, log.seek(0, os.SEEK_END) - KEPT_OUTPUT_BYTES))
            output = log.read().decode(errors="replace")
            if not in_time:
                verdict = Verdict.TIMEOUT
            elif status < 0:
                verdict, output = Verdict.CRASH, f"{output}\n{signal.strsignal(-status)}"
            else:
                verdict = job.judge(Finished(status, output, folder))
        return Outcome(verdict, output, usage.ru_utime + usage.ru_stime)

    def _await_or_end(self, leader: int) -> bool:
        """Tells whether the process ended in time. Nothing of its group runs afterwards."""
        deadline = time.monotonic() + self._timeout
        in_time = has_ended(leader, lambda: self._stopped.is_set() or time.monotonic() > deadline)
        if not in_time:
            # On an interrupt, a suite's script ends the children that it put in other groups.
            os.killpg(leader, signal.SIGINT)
            grace = time.monotonic() + GRACE_SECONDS
            has_ended(leader, lambda: time.monotonic() > grace)
        os.killpg(leader, signal.SIGKILL)
        return in_time


def has_ended(child: int, give_up: Callable[[], bool]) -> bool:
    """Waits for a child without reaping it, so that its number cannot pass to another process."""
    pause = 0.002
    while not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if give_up():
            return False
        time.sleep(pause)
        pause = min(1.5 * pause, 0.05)
    return True
