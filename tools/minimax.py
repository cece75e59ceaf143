"""Weighted minimax polynomials with coefficients that a binary format can hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from mpmath import mp

# mpmath has no type annotations.
Real = Any
Function = Callable[[Real], Real]

mp.prec = 256
GRID_POINTS = 1200
MAX_EXCHANGES = 40


@dataclass(frozen=True)
class Sample:
    x: Real
    target: Real
    weight: Real

    def error(self, coefficients: Sequence[Real]) -> Real:
        return self.weight * (mp.polyval(list(coefficients)[::-1], self.x) - self.target)


def rounded(value: Real, bits: int) -> Real:
    """The nearest number with a significand of `bits` bits."""
    with mp.workprec(bits):
        return +value


def sample(target: Function, weight: Function, low: Real, high: Real) -> list[Sample]:
    """Samples at Chebyshev nodes, which crowd where the error oscillates fastest."""
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    nodes = (low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles)
    return [Sample(x, target(x), abs(weight(x))) for x in nodes]


def level(reference: Sequence[Sample]) -> list[Real]:
    """The polynomial whose weighted error at these points is equal and alternates in sign."""
    terms = len(reference) - 1
    rows = [
        [point.x**k for k in range(terms)] + [(-1) ** i / point.weight]
        for i, point in enumerate(reference)
    ]
    solution = mp.lu_solve(mp.matrix(rows), mp.matrix([point.target for point in reference]))
    return [solution[k] for k in range(terms)]


def remez(grid: Sequence[Sample], terms: int) -> list[Real]:
    """Remez's exchange: moves the reference to the error's peaks until it stays there."""
    reference = [grid[(2 * i + 1) * len(grid) // (2 * terms + 2)] for i in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        coefficients = level(reference)
        errors = [(point.error(coefficients), point) for point in grid]
        runs = groupby(errors, key=lambda entry: entry[0] > 0)
        peaks = [max(run, key=lambda entry: abs(entry[0])) for _, run in runs]
        while len(peaks) > terms + 1:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        moved = [point for _, point in peaks]
        if moved == reference:
            return coefficients
        reference = moved
    raise ArithmeticError("the exchange does not settle")


def round_coefficients(grid: Sequence[Sample], ideal: Sequence[Real], bits: int) -> list[Real]:
    """Rounds from the lowest term up; the terms above absorb each error by least squares."""
    terms = len(ideal)
    moments = [mp.fsum(p.weight**2 * p.x**k for p in grid) for k in range(2 * terms)]
    result = list(ideal)
    for k in range(terms):
        lost = result[k] - rounded(result[k], bits)
        result[k] = rounded(result[k], bits)
        above = range(k + 1, terms)
        if above:
            gram = mp.matrix([[moments[i + j] for j in above] for i in above])
            shares = mp.lu_solve(gram, mp.matrix([moments[i + k] for i in above]))
            for i, share in zip(above, shares, strict=True):
                result[i] += lost * share
    return result


def fit(grid: Sequence[Sample], terms: int, bits: int) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, and their largest weighted error."""
    coefficients = round_coefficients(grid, remez(grid, terms), bits)
    return coefficients, max(abs(point.error(coefficients)) for point in grid)
