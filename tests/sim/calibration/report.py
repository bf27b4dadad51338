"""Rewrites the error tables of docs/timing-accuracy.md, and its plot."""

import math
import re
from pathlib import Path

import numpy as np
from fit import parse_arguments
from scoring import SCORED, TRENDS, Measurements, simulated_line
from stopwatch import Stopwatch

PAGE = Path(__file__).resolve().parents[3] / "docs" / "timing-accuracy.md"
COLOURS = {
    "z16 element-wise": "#e69f00",
    "z17 element-wise": "#0072b2",
    "z17 MatMul": "#d55e00",
    "z17 Softmax": "#009e73",
}


def error_tables(watch: Stopwatch, data: Measurements) -> str:
    def cells(machine: str, op: str) -> str:
        if op not in SCORED[machine]:
            return "| | |"
        watch.select(machine)
        errors = np.abs(data.errors(watch, machine, op))
        return f"{len(errors)} | {errors.mean():.1%} | {errors.max():.1%} |"

    rows = [
        "| Operation | z17 points | Mean error | Worst | z16 points | Mean error | Worst |",
        "|---" + "|--:" * 6 + "|",
    ]
    rows += [f"| {op} | {cells('z17', op)} {cells('z16', op)}" for op in SCORED["z17"]]
    rows += [
        "",
        "| Straight line | Slope, measured | Simulated | Intercept, measured | Simulated |",
        "|---" + "|--:" * 4 + "|",
    ]
    for machine, ops in TRENDS.items():
        watch.select(machine)
        for op in ops:
            theirs, ours = data.lines[machine, "nnpa", op], simulated_line(watch, op)
            rows.append(
                f"| {machine} {op} | {theirs.slope * 1e12:.4g} ps | {ours.slope * 1e12:.4g} ps "
                f"| {theirs.intercept * 1e6:.1f} µs | {ours.intercept * 1e6:.1f} µs |"
            )
    return "\n".join(rows) + "\n"


def plot(watch: Stopwatch, data: Measurements) -> str:
    """Both axes are logarithmic, from 1 to 500 microseconds."""
    left, top, side = 60, 15, 440

    def x(microseconds: float) -> float:
        return round(left + side * math.log(microseconds) / math.log(500), 1)

    def y(microseconds: float) -> float:
        return round(top + side + left - x(microseconds), 1)

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 505" width="520" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="520" height="505" fill="white"/>',
        f'<path d="M{x(1)} {y(1)}V{y(1.1)}L{x(500 / 1.1)} {top}'
        f'H{x(500)}V{y(450)}L{x(1 / 0.9)} {y(1)}Z" fill="#ddd"/>',
        f'<text x="{left + side / 2}" y="497" text-anchor="middle">Measured (µs)</text>',
        f'<text transform="translate(16 {top + side / 2}) rotate(-90)" '
        'text-anchor="middle">Simulated (µs)</text>',
    ]
    for tick in [1, 2, 5, 10, 20, 50, 100, 200, 500]:
        parts += [
            f'<path d="M{x(tick)} {top}v{side}M{left} {y(tick)}h{side}" stroke="#ccc" stroke-width="0.5"/>',
            f'<text x="{x(tick)}" y="{top + side + 18}" text-anchor="middle">{tick}</text>',
            f'<text x="{left - 8}" y="{y(tick) + 4:.1f}" text-anchor="end">{tick}</text>',
        ]
    dots: dict[str, set[tuple[float, float]]] = {series: set() for series in COLOURS}
    for machine, ops in SCORED.items():
        watch.select(machine)
        for op in ops:
            series = dots.get(f"{machine} {op}", dots[f"{machine} element-wise"])
            series.update((x(real * 1e6), y(ours * 1e6)) for real, ours in data.pairs(watch, machine, op))
    for row, (name, colour) in enumerate(COLOURS.items()):
        marks = "".join(f"M{across} {down}h0" for across, down in [(80, 35 + 20 * row), *sorted(dots[name])])
        parts += [
            f'<path d="{marks}" stroke="{colour}" stroke-width="5" stroke-linecap="round" opacity="0.8"/>',
            f'<text x="92" y="{39 + 20 * row}">{name}</text>',
        ]
    parts += ['<path d="M75 110h10v10h-10z" fill="#ddd"/><text x="92" y="119">within 10%</text>', "</svg>\n"]
    return "\n".join(parts)


def main() -> None:
    watch, data = parse_arguments(__doc__)
    tables = re.compile(r"(?<=<!-- errors -->\n).*(?=<!-- /errors -->)", re.DOTALL)
    PAGE.write_text(tables.sub(f"\n{error_tables(watch, data)}\n", PAGE.read_text()))
    PAGE.with_suffix(".svg").write_text(plot(watch, data))


if __name__ == "__main__":
    main()
