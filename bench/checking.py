"""Times checked execution beside Oclgrind, each looking for bad accesses, barriers and races.

The kernels are the benchmark's, at sizes that Oclgrind can manage. Times are CPU times.
"""

import argparse
import os
import tempfile
import timeit
from pathlib import Path
from time import process_time

import numpy as np
import report
from contest import BUILT_DRIVER, QUIET
from device import Device
from job import Buffer, Launch, uniform

OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
TILE = (16, 16)


def small_launches() -> dict[str, Launch]:
    rng = np.random.default_rng(1)

    def floats(count: int) -> Buffer:
        return Buffer(uniform(rng, count))

    n, items, words = 48, 32**3, 2**14
    return {
        "matrix_multiply": Launch(
            "multiply", (n, n), TILE, [floats(n * n), floats(n * n), floats(n * n), n]
        ),
        "histogram": Launch("count", (1024,), (256,), [floats(words), floats(1024), words]),
        "transpose": Launch(
            "transpose", (256, 128), TILE, [floats(items), floats(items), 256, 128]
        ),
        "gravity": Launch("accelerate", (256,), (64,), [floats(1024), floats(1024), 256, 0.01]),
        "julia": Launch("julia", (128, 128), TILE, [floats(2**13), 3 / 128, -0.8, 0.156, 64]),
        "triad": Launch(
            "triad", (items,), (64,), [floats(items), floats(items), floats(items), 3.0]
        ),
        "heat": Launch(
            "diffuse", (32, 32, 32), (16, 4, 1), [floats(items), floats(items), 32, 0.1]
        ),
    }


def measure(platform: str, name: str, launch: Launch) -> float:
    device = Device(name, [launch], platform)
    device.build()
    return min(timeit.repeat(device.run, timer=process_time, repeat=3, number=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=BUILT_DRIVER, help="liblanecl.so")
    parser.add_argument("--oclgrind", type=Path, default=OCLGRIND, help="its ICD library")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as vendors:
        for library in options.library, options.oclgrind:
            if not library.exists():
                parser.error(f"{library} does not exist")
            (Path(vendors) / f"{library.stem}.icd").write_text(f"{library.resolve()}\n")
        os.environ.update(QUIET, OCL_ICD_VENDORS=vendors, LANECL_CHECK="1", OCLGRIND_DATA_RACES="1")
        times = {
            name: {platform: measure(platform, name, launch) for platform in ("LaneCL", "Oclgrind")}
            for name, launch in small_launches().items()
        }
    print(report.table(times, {"Speed-up": report.speedups(times, "LaneCL", ["Oclgrind"])}))


if __name__ == "__main__":
    main()
