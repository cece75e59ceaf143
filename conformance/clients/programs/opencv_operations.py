"""OpenCV's OpenCL code against its own CPU code, to which it falls back without a word."""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2  # type: ignore[import-not-found]
import numpy as np

REPEATS = int(sys.argv[1]) if sys.argv[1:] else 3

random = np.random.default_rng(1)
COLOUR = cv2.GaussianBlur(random.integers(0, 256, (720, 1280, 3), np.uint8), (5, 5), 0)
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
REAL = random.random((512, 512), np.float32)
ROTATION = cv2.getRotationMatrix2D((600, 300), 20, 0.9)
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

# The input, the operation, and how far the two results may differ.
OPERATIONS: dict[str, tuple[Any, Callable[[Any], Any], float]] = {
    "add": (COLOUR, lambda image: cv2.add(image, image), 0),
    "addWeighted": (COLOUR, lambda image: cv2.addWeighted(image, 0.3, image, 0.5, 4), 1),
    "cvtColor": (COLOUR, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), 1),
    "split": (COLOUR, lambda image: cv2.split(image)[1], 0),
    "flip": (COLOUR, lambda image: cv2.flip(image, -1), 0),
    "resize": (COLOUR, lambda image: cv2.resize(image, (900, 500)), 1),
    "warpAffine": (GREY, lambda image: cv2.warpAffine(image, ROTATION, (1280, 720)), 6),
    "transpose": (GREY, cv2.transpose, 0),
    "threshold": (GREY, lambda image: cv2.threshold(image, 128, 255, cv2.THRESH_BINARY)[1], 0),
    "GaussianBlur": (GREY, lambda image: cv2.GaussianBlur(image, (7, 7), 1.5), 1),
    "blur": (GREY, lambda image: cv2.blur(image, (5, 5)), 1),
    "medianBlur": (GREY, lambda image: cv2.medianBlur(image, 5), 0),
    "bilateralFilter": (GREY, lambda image: cv2.bilateralFilter(image, 5, 30, 3), 1),
    "Sobel": (GREY, lambda image: cv2.Sobel(image, cv2.CV_32F, 1, 0), 1e-3),
    "erode": (GREY, lambda image: cv2.erode(image, DISC), 0),
    "pyrDown": (GREY, cv2.pyrDown, 1),
    "equalizeHist": (GREY, cv2.equalizeHist, 1),
    "integral": (GREY, cv2.integral, 0),
    # The two versions treat the border differently.
    "Canny": (GREY, lambda image: fetch(cv2.Canny(image, 40, 90))[8:-8, 8:-8], 0),
    "sum": (GREY, cv2.sumElems, 0),
    "minMaxLoc": (REAL, lambda image: cv2.minMaxLoc(image)[:2], 0),
    "exp": (REAL, cv2.exp, 1e-5),
    "dft": (REAL, lambda image: cv2.dft(image, flags=cv2.DFT_COMPLEX_OUTPUT), 0.1),
    "gemm": (REAL, lambda image: cv2.gemm(image, image, 1, image, 0.5), 1e-2),
}


def fetch(result: Any) -> Any:
    return result.get() if isinstance(result, cv2.UMat) else np.asarray(result)


def main() -> None:
    launches = ctypes.c_int.in_dll(ctypes.CDLL(os.environ["OPENCV_OPENCL_RUNTIME"]), "launches")
    wrong = []
    for name, (array, operation, tolerance) in OPERATIONS.items():
        image, before = cv2.UMat(array), launches.value
        times = []
        for _ in range(REPEATS):
            began = time.perf_counter()
            result = fetch(operation(image))
            times.append(1e3 * (time.perf_counter() - began))
        count = launches.value - before
        error = np.abs(result.astype(float) - fetch(operation(array))).max()
        print(f"{name:16} {count:2} launches, first {times[0]:7.2f} ms, best {min(times):6.2f} ms")
        if count == 0 or not error <= tolerance:
            wrong.append(f"{name}: {count} launches, off by {error}")
    if wrong:
        sys.exit("\n".join(wrong))
    print("all correct")


if __name__ == "__main__":
    main()
