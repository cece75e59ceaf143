"""The committed results: every test passes, but for those that the files in expected/ list."""

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

from jobs import SuiteError, Verdict


class Expectations:
    def __init__(self, folder: Path) -> None:
        self._rules: list[tuple[str, Verdict]] = []
        for file in sorted(folder.rglob("*.toml")):
            suite = file.relative_to(folder).with_suffix("")
            for verdict, entries in tomllib.loads(file.read_text()).items():
                for entry in entries:
                    if verdict not in (Verdict.SKIP, Verdict.FAIL) or not entry.get("reason"):
                        raise SuiteError(f"{file}: an entry is a skip or a fail, with a reason")
                    self._rules += [
                        (f"{suite}/{test}", Verdict(verdict)) for test in entry["tests"]
                    ]

    def of(self, name: str) -> Verdict:
        listed = (verdict for pattern, verdict in self._rules if fnmatchcase(name, pattern))
        return next(listed, Verdict.PASS)
