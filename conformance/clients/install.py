"""Installs the clients in the user's cache folder, without root and without any OpenCL driver."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jobs import SuiteError

PROGRAMS = Path(__file__).resolve().parent / "programs"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanecl-clients"


@dataclass(frozen=True)
class Installation:
    """What a shell script makes in a folder that holds copies of `sources`."""

    name: str
    script: str
    sources: tuple[str, ...] = ()

    def __truediv__(self, path: str) -> Path:
        return CACHE / self.name / path

    def ensure(self) -> None:
        """Installs afresh unless this script has finished on these sources."""
        texts = [self.script, *((PROGRAMS / source).read_text() for source in self.sources)]
        digest = hashlib.sha256(repr(texts).encode()).hexdigest()
        stamp = self / "installed"
        if stamp.exists() and stamp.read_text() == digest:
            return
        print(f"Installing {self.name} in {stamp.parent}", flush=True)
        shutil.rmtree(stamp.parent, ignore_errors=True)
        stamp.parent.mkdir(parents=True)
        for source in self.sources:
            (self / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROGRAMS / source, self / source)
        done = subprocess.run(
            ["sh", "-euc", self.script],
            cwd=stamp.parent,
            env={**os.environ, "PYTHON": sys.executable},
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise SuiteError(f"cannot install {self.name}:\n{done.stdout}{done.stderr}")
        stamp.write_text(digest)


def unpack(packages: str) -> str:
    """Installing Debian's packages would also install the driver that hashcat depends on."""
    return f"""
        apt-get download {packages}
        for package in *.deb; do dpkg-deb -x "$package" .; rm "$package"; done
        mkdir lib
        find "$PWD/usr" -name 'lib*.so*' -exec ln -s -t lib {{}} +
    """


def pip(requirements: str) -> str:
    return f"""
        "$PYTHON" -m venv .
        bin/pip install {requirements}
    """


CLINFO = Installation("clinfo", unpack("clinfo"))
CLPEAK = Installation("clpeak", unpack("clpeak"))
CLBLAST = Installation("clblast", unpack("clblast-tests libclblast1 libblas3"))
HASHCAT = Installation("hashcat", unpack("hashcat hashcat-data libminizip1"))
CLFFT = Installation(
    "clfft",
    unpack("libclfft2 libclfft-dev")
    + "cc -O2 -Iusr/include fft.c -Llib -lclFFT -lOpenCL -lm -o fft",
    ("fft.c",),
)
OPENCL_HPP = Installation(
    "opencl-hpp",
    unpack("opencl-clhpp-headers") + "c++ -Iusr/include bindings.cpp -lOpenCL -o bindings",
    ("bindings.cpp",),
)
PYOPENCL = Installation(
    "pyopencl",
    pip("pyopencl==2026.1.5 mako pytest scipy")
    + """
        bin/pip download --no-deps --no-binary pyopencl pyopencl==2026.1.5
        tar -xf pyopencl-*.tar.gz --strip-components=1 --wildcards '*/test'
        mv conftest.py test
    """,
    ("conftest.py",),
)
OPENCV = Installation(
    "opencv",
    pip("'opencv-python-headless==5.1.*'")
    + "cc -shared -fPIC count_launches.c -Wl,--no-as-needed -lOpenCL -o count_launches.so",
    ("count_launches.c",),
)
TINYGRAD = Installation("tinygrad", pip("'tinygrad==0.14.*' numpy"))
CRATES = Installation(
    "crates",
    "cargo build --locked --examples --manifest-path crates/Cargo.toml --target-dir target",
    (
        "crates/Cargo.toml",
        "crates/Cargo.lock",
        "crates/examples/ocl.rs",
        "crates/examples/opencl3.rs",
    ),
)
