"""Writes the polynomials and constants of the math built-ins, one file per type.

Run `python tools/coefficients.py` (it needs mpmath) after changing this file.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minimax import Function, Real, fit, rounded, sample
from mpmath import mp

FOLDER = Path(__file__).parent.parent / "src/builtins/library/math"
# From this many terms on, two chains of fma run side by side.
SPLIT_TERMS = 12


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    max_exponent: int
    suffix: str

    def literal(self, value: Real) -> str:
        digits, exponent = float(rounded(value, self.bits)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", 24, 127, "f")
DOUBLE = Format("double", 53, 1023, "")


@dataclass(frozen=True)
class Polynomial:
    """P(x) approximates `target`; `weight` turns its error into that of `formula`, relatively."""

    name: str
    formula: str
    target: Function
    weight: Function
    low: Real
    high: Real
    terms: int


def exponential(name: str, base: str, log_base: Real, terms: int) -> Polynomial:
    # The margin allows for a quotient that is rounded the wrong way.
    reach = mp.ln2 / 2 / log_base * 1.001
    return Polynomial(
        name,
        f"{base}^x = 1 + x P(x)",
        lambda x: mp.expm1(x * log_base) / x,
        lambda x: x / mp.exp(x * log_base),
        -reach,
        reach,
        terms,
    )


def odd(name: str, function: Function, reach: Real, terms: int) -> Polynomial:
    def ratio(square: Real) -> Real:
        return function(mp.sqrt(square)) / mp.sqrt(square)

    formula = f"{name}(t) = t + t x P(x) with x = t^2"
    return Polynomial(
        name, formula, lambda x: (ratio(x) - 1) / x, lambda x: x / ratio(x), 0, reach**2, terms
    )


def log_series(name: str, skipped: int, terms: int) -> Polynomial:
    """What is left of log((1 + s) / (1 - s)) after its first `skipped` terms."""

    def rest(x: Real) -> Real:
        head = mp.fsum(2 * x**k / (2 * k + 1) for k in range(skipped))
        return (2 * mp.atanh(mp.sqrt(x)) / mp.sqrt(x) - head) / x**skipped

    head = ["2 s + s x P(x)", "2 s + 2/3 s x + s x^2 P(x)"][skipped - 1]
    formula = f"log((1 + s) / (1 - s)) = {head} with x = s^2"
    reach = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.001
    return Polynomial(name, formula, rest, lambda x: x**skipped / 2, 0, reach**2, terms)


def scaled_erfc(form: Format, terms: int) -> Polynomial:
    pivot = erfc_pivot(form)

    def target(x: Real) -> Real:
        t = pivot * (1 + x) / (1 - x)
        return mp.erfc(t) * mp.exp(t * t) * (t + pivot)

    formula = f"erfc(t) = exp(-t^2) P(x) / (t + {pivot}) with x = (t - {pivot}) / (t + {pivot})"
    high = (erfc_reach(form) - pivot) / (erfc_reach(form) + pivot)
    return Polynomial("erfc", formula, target, lambda x: 1 / target(x), -1, high, terms)


def erfc_pivot(form: Format) -> int:
    return 2 if form is FLOAT else 3


def erfc_reach(form: Format) -> Real:
    """From here on erfc rounds to 0."""
    return rounded(mp.sqrt((form.max_exponent + form.bits - 1) * mp.ln2), 12)


def erf_reach(form: Format) -> int:
    """From here on erf rounds to 1."""
    return 4 if form is FLOAT else 6


def polynomials(form: Format) -> Iterator[Polynomial]:
    def terms(single: int, double: int) -> int:
        return single if form is FLOAT else double

    yield exponential("exp", "e", 1, terms(5, 11))
    yield exponential("exp2", "2", mp.ln2, terms(5, 11))
    yield exponential("exp10", "10", mp.ln10, terms(6, 11))
    if form is FLOAT:
        yield replace(exponential("exp2_fraction", "2", mp.ln2, 5), low=0, high=1)
    yield Polynomial(
        "expm1",
        "e^x - 1 = x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        -mp.ln2 / 2 * 1.001,
        mp.ln2 / 2 * 1.001,
        terms(5, 10),
    )
    yield log_series("log", 1, terms(3, 7))
    yield log_series("log_extended", 2, terms(3, 7))
    eighth_turn = mp.pi / 4 * (1.025 if form is FLOAT else 1.001)
    yield odd("sin", mp.sin, eighth_turn, terms(3, 6))
    yield Polynomial(
        "cos",
        "cos(t) = 1 + x P(x) with x = t^2",
        lambda x: (mp.cos(mp.sqrt(x)) - 1) / x,
        lambda x: x / mp.cos(mp.sqrt(x)),
        0,
        eighth_turn**2,
        terms(3, 6),
    )
    yield odd("atan", mp.atan, mp.mpf(1), terms(8, 19))
    yield odd("asin", mp.asin, mp.mpf(0.5), terms(5, 12))
    yield Polynomial(
        "erf",
        "erf(x) = 1 - exp(x P(x))",
        lambda x: mp.log(mp.erfc(x)) / x,
        lambda x: x * mp.erfc(x) / mp.erf(x),
        0,
        erf_reach(form),
        terms(7, 21),
    )
    yield scaled_erfc(form, terms(9, 21))


def parts(name: str, value: Real, widths: Sequence[int]) -> Iterator[tuple[str, Real]]:
    """`value` as a sum. No part is negative, so that subtracting zero times each keeps -0."""
    for suffix, width in zip(["HIGH", "MIDDLE", "LOW"], widths, strict=True):
        unit = mp.ldexp(1, mp.frexp(value)[1] - width)
        part = mp.floor(value / unit) * unit
        yield f"{name}_{suffix}", part
        value -= part


def constants(form: Format) -> Iterator[tuple[str, Real]]:
    def with_rest(name: str, value: Real, bits: int = form.bits) -> Iterator[tuple[str, Real]]:
        yield name, rounded(value, bits)
        yield f"{name}_REST", value - rounded(value, bits)

    yield from with_rest("LN2", mp.ln2)
    # Its product with any exponent is exact.
    yield from with_rest("SHORT_LN2", mp.ln2, form.bits - form.max_exponent.bit_length() - 1)
    yield from with_rest("LOG10_2", mp.log10(2))
    yield from with_rest("TWO_THIRDS", mp.mpf(2) / 3)
    yield from parts("HALF_PI", mp.pi / 2, [form.bits] * 3)
    yield "LOG2_E", 1 / mp.ln2
    yield "LOG2_10", mp.ln10 / mp.ln2
    yield "LOG10_E", 1 / mp.ln10
    yield "PI", mp.pi
    yield "TWO_OVER_PI", 2 / mp.pi
    yield "SQRT_HALF", mp.sqrt(0.5)
    yield "SMALLEST_NORMAL", mp.ldexp(1, 1 - form.max_exponent)
    yield "EPSILON", mp.ldexp(1, 1 - form.bits)
    yield "ERF_REACH", erf_reach(form)
    yield "ERFC_REACH", erfc_reach(form)
    yield "ERFC_PIVOT", erfc_pivot(form)


def horner(literals: Sequence[str], variable: str, total: str) -> Iterator[str]:
    yield f"T {total} = {literals[-1]};"
    for literal in reversed(literals[:-1]):
        yield f"{total} = fma({total}, {variable}, {literal});"


def evaluation(literals: Sequence[str]) -> Iterator[str]:
    if len(literals) < SPLIT_TERMS:
        yield from horner(literals, "x", "sum")
        yield "return sum;"
        return
    # The two leading terms decide the rounding error, so they stay in one chain.
    yield "T square = x * x;"
    yield from horner(literals[2::2], "square", "even")
    yield from horner(literals[3::2], "square", "odd")
    yield f"return fma(fma(fma(odd, x, even), x, {literals[1]}), x, {literals[0]});"


def definition(polynomial: Polynomial, form: Format) -> Iterator[str]:
    grid = sample(polynomial.target, polynomial.weight, polynomial.low, polynomial.high)
    coefficients, error = fit(grid, polynomial.terms, form.bits)
    yield f"// {polynomial.formula}, within 2^{math.log2(error):.1f}."
    yield f"T {polynomial.name}_polynomial(T x) {{"
    yield from (f"    {line}" for line in evaluation([form.literal(c) for c in coefficients]))
    yield "}"


def lines(form: Format) -> Iterator[str]:
    yield "// Generated by tools/coefficients.py. Do not edit."
    yield ""
    yield f"#define FRACTION_BITS {form.bits - 1}"
    yield f"#define BIAS {form.max_exponent}"
    yield from (f"#define {name} {form.literal(value)}" for name, value in constants(form))
    for polynomial in polynomials(form):
        yield ""
        yield from definition(polynomial, form)


def main() -> None:
    for form in (FLOAT, DOUBLE):
        (FOLDER / f"{form.name}.cl").write_text("".join(f"{line}\n" for line in lines(form)))


if __name__ == "__main__":
    main()
