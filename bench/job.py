"""What a workload is: launches of the kernels in one source file, and the results due."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
KERNELS = Path(__file__).parent / "kernels"


@dataclass(eq=False)
class Buffer:
    """Global memory that starts out holding `data`."""

    data: Array


class Output(Buffer):
    """Memory that every run fills with `expected`, whatever it held before.

    `tolerance` is the error allowed in any element, as a share of the largest expected one.
    """

    def __init__(self, expected: Array, dtype: type[np.generic], tolerance: float = 0) -> None:
        super().__init__(np.empty(expected.shape, dtype))
        self.data.view(np.uint8).fill(0xFE)
        self.expected = expected
        self.tolerance = tolerance

    def check(self, actual: Array) -> None:
        allowed = self.tolerance * np.abs(self.expected).max()
        wrong = ~(np.abs(actual.astype(np.float64) - self.expected) <= allowed)
        if wrong.any():
            first = tuple(np.argwhere(wrong)[0].tolist())
            raise ValueError(
                f"{wrong.sum()} wrong elements; {first} is {actual[first]}, "
                f"not {self.expected[first]}"
            )


@dataclass(eq=False)
class Image:
    """A read-only image of normalised bytes, indexed by row, column and RGBA channel."""

    data: Array


@dataclass
class Local:
    size: int


# An int is passed as 32 bits, and a float in single precision.
Argument = Buffer | Image | Local | int | float


@dataclass
class Launch:
    kernel: str
    size: tuple[int, ...]
    group: tuple[int, ...] | None
    arguments: Sequence[Argument]


# One run. Running it again gives the same results.
Job = list[Launch]


def outputs(job: Job) -> list[Output]:
    arguments = (argument for launch in job for argument in launch.arguments)
    return list(dict.fromkeys(a for a in arguments if isinstance(a, Output)))


def uniform(rng: np.random.Generator, *shape: int) -> Array:
    """Floats from -1 to 1."""
    return rng.uniform(-1, 1, shape).astype(np.float32)
