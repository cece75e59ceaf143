"""The hook that compiles the driver and the command, and puts them into the Python wheel."""

import json
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DriverHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = compile_with_cargo(self.root)
        files = {
            built["liblanecl.so"]: "lanecl/liblanecl.so",
            # The loader inside PyOpenCL's wheel also reads the .icd files beside it.
            str(Path(self.root, "icd/pyopencl.icd")): "pyopencl/.libs/lanecl.icd",
        }
        build_data["force_include"].update(files)
        build_data["shared_scripts"][built["lanecl"]] = "lanecl"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"


def compile_with_cargo(root: str) -> dict[str, str]:
    """The path of each file that Cargo made, by its name."""
    if not shutil.which("cargo"):
        raise RuntimeError("building LaneCL needs Rust, and there is no `cargo` on the PATH")
    command = ["cargo", "build", "--release", "--locked", "--package", "lanecl-cli"]
    command.append("--message-format=json-render-diagnostics")
    messages = map(json.loads, subprocess.check_output(command, cwd=root).splitlines())
    return {Path(path).name: path for it in messages for path in it.get("filenames", [])}
