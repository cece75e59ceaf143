"""Markdown tables and an SVG chart of the results."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from statistics import geometric_mean

# Seconds by workload and then by contender; None stands for a failure.
Times = Mapping[str, Mapping[str, float | None]]
Speedups = Mapping[str, float | None]


def speedups(times: Times, subject: str, rivals: Sequence[str]) -> Speedups:
    """How many times as fast the subject is as the best rival that gave the right results."""
    result = {}
    for workload, row in times.items():
        own, best = row[subject], min(filter(None, (row[name] for name in rivals)), default=None)
        result[workload] = best / own if best and own else None
    return result


def mean(values: Iterable[float | None]) -> float | None:
    """There is none if a value is missing: leaving failures out would flatter."""
    listed = list(values)
    return None if None in listed else geometric_mean(filter(None, listed))


def table(times: Times, ratios: Mapping[str, Speedups], decimals: int = 2) -> str:
    def milliseconds(seconds: float | None) -> str:
        return "failed" if seconds is None else f"{seconds * 1000:.{decimals}f}"

    def factor(ratio: float | None) -> str:
        return "" if ratio is None else f"{ratio:.2f}"

    names = list(next(iter(times.values())))
    lines = [["Workload", *(f"{name}, ms" for name in names), *ratios]]
    for workload, row in times.items():
        factors = (factor(column[workload]) for column in ratios.values())
        lines.append([workload, *map(milliseconds, row.values()), *factors])
    means = (milliseconds(mean(row[name] for row in times.values())) for name in names)
    lines.append(["geometric mean", *means, *(factor(mean(c.values())) for c in ratios.values())])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(
        "| " + " | ".join([label.ljust(first), *map(str.rjust, cells, widths)]) + " |"
        for label, *cells in lines
    )


def chart(title: str, ratios: Speedups) -> str:
    """Bars on a logarithmic axis, which start from equal speed."""
    bars = sorted(((ratio, name) for name, ratio in ratios.items() if ratio), reverse=True)
    powers = [math.log2(ratio) for ratio, _ in bars]
    low, high = math.floor(min([0, *powers])), math.ceil(max([1, *powers]))
    left, span, top, pitch = 140, 520, 40, 20
    bottom = top + pitch * len(bars)

    def x(power: float) -> float:
        return round(left + span * (power - low) / (high - low), 1)

    size = f'width="{left + span + 60}" height="{bottom + 30}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="22" font-size="14">{escape(title)}</text>',
    ]
    for tick in range(low, high + 1):
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="{"#ddd" if tick else "#444"}"/>')
        parts.append(
            f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{2**tick:g}x</text>'
        )
    for index, ((ratio, name), power) in enumerate(zip(bars, powers, strict=True)):
        y, colour = top + pitch * index + pitch // 2, "#2a6fb0" if power >= 0 else "#c8502a"
        parts.append(f'<text x="{left - 8}" y="{y + 4}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{x(0)} {y}H{x(power)}" stroke="{colour}" stroke-width="14"/>')
        parts.append(f'<text x="{x(max(power, 0)) + 5}" y="{y + 4}">{ratio:.2f}</text>')
    return "\n".join([*parts, "</svg>\n"])
