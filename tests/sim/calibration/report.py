"""Rewrites the error tables of docs/timing-accuracy.md, and its plot."""

import math
import re
from pathlib import Path

import numpy as np
from cross_validation import cross_validated_errors
from fit import fit_softmax_2026, parse_arguments
from scoring import SCORED, TRENDS, Line, Measurements, errors, pairs, simulated_line, trend_domain
from stopwatch import Stopwatch

PAGE = Path(__file__).resolve().parents[3] / "docs" / "timing-accuracy.md"
COLOURS = {
    "z16 element-wise": "#e69f00",
    "z17 element-wise": "#0072b2",
    "z17 MatMul": "#d55e00",
    "z17 Softmax": "#009e73",
    "z17 Sqrt, against its line": "#cc79a7",
}


def mean_error(signed: list[float]) -> str:
    return f"{np.abs(signed).mean():.1%}"


def error_rows(watch: Stopwatch, data: Measurements, machine: str) -> dict[str, str]:
    """By operation, its row up to the cross-validated error, which takes too long to compute in a test."""
    watch.select(machine)
    rows = {}
    for op in SCORED[machine]:
        fitted = errors(watch, op, data.points[machine, op])
        rows[op] = f"| {op} | {len(fitted)} | {np.abs(fitted).max():.1%} | {mean_error(fitted)} |"
    return rows


def other_run_cell(watch: Stopwatch, data: Measurements, machine: str, op: str) -> str:
    if (machine, op) not in data.other_run:
        return " |"
    watch.select(machine)
    return f" {mean_error(errors(watch, op, data.other_run[machine, op]))} |"


def error_table(watch: Stopwatch, data: Measurements, machine: str) -> str:
    held_out = cross_validated_errors(watch, data, machine)
    has_other_run = machine == "z17"
    rows = [
        f"| {machine} | Points | Worst | Mean, fitted | Cross-validated |" + " Other run |" * has_other_run,
        "|---" + "|--:" * (4 + has_other_run) + "|",
    ]
    for op, row in error_rows(watch, data, machine).items():
        other_run = other_run_cell(watch, data, machine, op) if has_other_run else ""
        rows.append(f"{row} {mean_error(held_out[op])} |{other_run}")
    return "\n".join(rows)


def line_table(watch: Stopwatch, data: Measurements) -> str:
    def row(name: str, theirs: Line, ours: Line) -> str:
        return (
            f"| {name} | {theirs.slope * 1e12:.4g} | {ours.slope * 1e12:.4g} "
            f"| {ours.slope / theirs.slope - 1:+z.1%} | {theirs.intercept * 1e6:z.1f} "
            f"| {ours.intercept * 1e6:z.1f} | {theirs.r2:.2f} | {ours.r2:.2f} |"
        )

    rows = [
        "| Line | Slope (ps) | Simulated | Error | Intercept (µs) | Simulated | r² | Simulated |",
        "|---" + "|--:" * 7 + "|",
    ]
    for machine in ["z17", "z16"]:
        watch.select(machine)
        for op in TRENDS[machine]:
            name = f"{machine} {op}".replace("MatMul-bcast23", "broadcast MatMul")
            rows.append(row(name, data.lines[machine, "nnpa", op], simulated_line(watch, op)))
    watch.select("z17", fit_softmax_2026(watch, data))
    name = "z17 Softmax [of 2026](#the-two-softmaxes-of-z17)"
    rows.append(row(name, data.softmax_2026, simulated_line(watch, "Softmax")))
    return "\n".join(rows)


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
            times = pairs(watch, op, data.points[machine, op])
            series.update((x(real * 1e6), y(ours * 1e6)) for real, ours in times)
    watch.select("z17")
    sqrt = data.lines["z17", "nnpa", "Sqrt"]
    dots["z17 Sqrt, against its line"] = {
        (x((sqrt.intercept + sqrt.slope * size) * 1e6), y(watch.seconds("Sqrt", shape) * 1e6))
        for shape, size in trend_domain("Sqrt").items()
    }
    for row, (name, colour) in enumerate(COLOURS.items()):
        marks = "".join(f"M{across} {down}h0" for across, down in [(80, 35 + 20 * row), *sorted(dots[name])])
        parts += [
            f'<path d="{marks}" stroke="{colour}" stroke-width="5" stroke-linecap="round" opacity="0.8"/>',
            f'<text x="92" y="{39 + 20 * row}">{name}</text>',
        ]
    parts += ['<path d="M75 130h10v10h-10z" fill="#ddd"/><text x="92" y="139">within 10%</text>', "</svg>\n"]
    return "\n".join(parts)


def main() -> None:
    watch, data = parse_arguments(__doc__)
    page = PAGE.read_text()
    for name, tables in {
        "errors": [error_table(watch, data, machine) for machine in ["z17", "z16"]],
        "lines": [line_table(watch, data)],
    }.items():
        between_marks = re.compile(f"(?<=<!-- {name} -->).*(?=<!-- /{name} -->)", re.DOTALL)
        page = between_marks.sub("\n\n".join(["", *tables, ""]), page)
    PAGE.write_text(page)
    PAGE.with_suffix(".svg").write_text(plot(watch, data))


if __name__ == "__main__":
    main()
