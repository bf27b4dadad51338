"""Reads the timings of real machines, and pairs them with simulated ones."""

import csv
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from stopwatch import MATMULS, Shape, Stopwatch

TIMINGS = Path(__file__).resolve().parent / "timings"
ELEMENTWISE = ["Add", "Div", "Exp", "Log", "Max", "Mul", "Relu", "Sigmoid", "Tanh"]
# The operations that have rows to score one by one, and those whose straight lines are compared.
SCORED = {"z16": ELEMENTWISE, "z17": [*ELEMENTWISE, "Gelu", "MatMul", "Softmax"]}
TRENDS = {"z16": ["MatMul", "Softmax"], "z17": ["Sqrt", "MatMul", "MatMul-bcast23", "Softmax"]}

# The shapes of a group have one size, and the plots do not tell which of the group's times is whose.
Group = list[tuple[Shape, float]]
# By machine and operation.
Points = dict[tuple[str, str], list[Group]]


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: float
    r2: float


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def trend_domain(op: str) -> dict[Shape, int]:
    """The shapes behind a published line, each with its size variable."""
    if op in MATMULS:
        grid = itertools.product([1, 2, 3, 4, 6, 8, 16, 32, 48, 64], [32, 64], [32, 64, 128])
        return {(b, n, k, k): size for b, n, k in grid if (size := b * n * round_up(k, 64) ** 2) < 5e6}
    limit = 2e5 if op in ("Add", "Div", "Softmax") else 1e6
    grid = itertools.product([1, 4, 8, 16, 32, 48, 64, 128, 256], [32, 64], [32, 64, 128, 256])
    return {(e3, e2, e1): size for e3, e2, e1 in grid if (size := e3 * e2 * round_up(e1, 64)) < limit}


def read_rows(name: str) -> list[dict[str, str]]:
    with (TIMINGS / name).open() as file:
        return list(csv.DictReader(file))


def parse_shape(text: str) -> Shape:
    return tuple(map(int, text.split("x")))


def read_lines(prefix: str) -> dict[tuple[str, str, str], Line]:
    """The lines in the columns of op-fits.csv that start with `prefix`, by machine, unit and operation."""
    return {
        (row["machine"], row["unit"], row["op"]): Line(
            *(float(row[prefix + column]) for column in ["intercept_s", "slope_s", "r2"])
        )
        for row in read_rows("op-fits.csv")
        if row[prefix + "slope_s"]
    }


def read_later_line(what: str, date: str) -> Line:
    rows = {
        row["kind"]: row
        for row in read_rows("later-timings.csv")
        if (row["what"], row["software"]) == (what, f"onnx-mlir {date}")
    }
    intercept, slope = rows["intercept_s"], rows["slope_s_per_padded_item"]
    return Line(float(intercept["measured"]), float(slope["measured"]), float(slope["note"].split("r2 ")[1]))


def read_points(kind: str) -> Points:
    """Raw points are of the kind `plot`. Those of the kind `fit` lie on a published line."""
    groups: dict[tuple[str, str], dict[str, Group]] = defaultdict(lambda: defaultdict(list))
    for row in read_rows("op-points.csv"):
        if row["unit"] == "nnpa" and row["kind"] == kind and (kind == "plot" or row["use"] == "score"):
            point = parse_shape(row["shape"]), float(row["seconds"])
            groups[row["machine"], row["op"]][row["group"] or row["shape"]].append(point)
    return {series: list(by_name.values()) for series, by_name in groups.items()}


def read_bounds() -> dict[tuple[str, Shape], float]:
    """For each large z17 matmul, the fastest of the dots that may belong to it."""
    bounds: dict[tuple[str, Shape], float] = {}
    for row in read_rows("later-timings.csv"):
        if (row["use"], row["kind"]) == ("bound", "seconds"):
            for shape in row["shape"].split(" | "):
                key = "MatMul-int8" if "int8" in row["what"] else "MatMul", (1, *parse_shape(shape))
                bounds[key] = min(bounds.get(key, math.inf), float(row["measured"]))
    return bounds


class Measurements:
    def __init__(self) -> None:
        self.lines, self.other_lines = read_lines(""), read_lines("other_")
        self.lines["z17", "nnpa", "Sqrt"] = read_later_line("Sqrt-3ds", "Feb 2026")
        self.lines["z17", "nnpa", "MatMul-bcast23"] = read_later_line("MatMul-bcast23", "May 2025")
        self.softmax_2026 = read_later_line("Softmax-3ds", "Feb 2026")
        self.bounds = read_bounds()
        # z16 has only points on lines. z17 has raw points, and its lines come from another run, which is
        # kept out of the fit.
        on_lines = read_points("fit")
        self.other_run = {series: groups for series, groups in on_lines.items() if series[0] == "z17"}
        self.points = {series: groups for series, groups in on_lines.items() if series[0] == "z16"}
        self.points |= read_points("plot")


def pairs(watch: Stopwatch, op: str, groups: list[Group]) -> list[tuple[float, float]]:
    """Measured and simulated seconds. Within a group, rank pairs the times."""
    found: list[tuple[float, float]] = []
    for group in groups:
        measured = sorted(seconds for _, seconds in group)
        found += zip(measured, sorted(watch.seconds(op, shape) for shape, _ in group), strict=True)
    return found


def errors(watch: Stopwatch, op: str, groups: list[Group]) -> list[float]:
    return [simulated / measured - 1 for measured, simulated in pairs(watch, op, groups)]


def simulated_line(watch: Stopwatch, op: str) -> Line:
    domain = trend_domain(op)
    sizes, times = list(domain.values()), [watch.seconds(op, shape) for shape in domain]
    slope, intercept = np.polyfit(sizes, times, 1)
    return Line(float(intercept), float(slope), float(np.corrcoef(sizes, times)[0, 1] ** 2))
