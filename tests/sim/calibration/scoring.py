"""Reads the timings of real machines, and pairs them with simulated ones."""

import csv
import itertools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from stopwatch import Shape, Stopwatch

TIMINGS = Path(__file__).resolve().parent / "timings"
ELEMENTWISE = ["Add", "Div", "Exp", "Log", "Max", "Mul", "Relu", "Sigmoid", "Tanh"]
# The operations that have rows to score one by one, and those that have only a straight line.
SCORED = {"z16": ELEMENTWISE, "z17": [*ELEMENTWISE, "Gelu", "MatMul", "Softmax"]}
TRENDS = {"z16": ["MatMul", "Softmax"], "z17": []}


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: float


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def trend_domain(op: str) -> dict[Shape, int]:
    """The shapes behind a published line, each with its size variable."""
    if op == "MatMul":
        grid = itertools.product([1, 2, 3, 4, 6, 8, 16, 32, 48, 64], [32, 64], [32, 64, 128])
        return {(b, n, k, k): size for b, n, k in grid if (size := b * n * round_up(k, 64) ** 2) < 5e6}
    grid = itertools.product([1, 4, 8, 16, 32, 48, 64, 128, 256], [32, 64], [32, 64, 128, 256])
    return {(e3, e2, e1): size for e3, e2, e1 in grid if (size := e3 * e2 * round_up(e1, 64)) < 2e5}


class Measurements:
    def __init__(self) -> None:
        with (TIMINGS / "op-fits.csv").open() as file:
            self.lines = {
                (row["machine"], row["unit"], row["op"]): Line(
                    float(row["intercept_s"]), float(row["slope_s"])
                )
                for row in csv.DictReader(file)
            }
        # On z17 raw points exist, and rows that only evaluate a published line are left out.
        self.groups: dict[tuple[str, str], dict[str, list[tuple[Shape, float]]]] = defaultdict(dict)
        with (TIMINGS / "op-points.csv").open() as file:
            for row in csv.DictReader(file):
                is_wanted = row["kind"] == "plot" if row["machine"] == "z17" else row["use"] == "score"
                if row["unit"] == "nnpa" and is_wanted:
                    group = self.groups[row["machine"], row["op"]].setdefault(
                        row["group"] or row["shape"], []
                    )
                    group.append((tuple(map(int, row["shape"].split("x"))), float(row["seconds"])))

    def pairs(self, watch: Stopwatch, machine: str, op: str) -> list[tuple[float, float]]:
        """Measured and simulated seconds. Within a group, shapes are unknown: rank pairs the times."""
        pairs: list[tuple[float, float]] = []
        for group in self.groups[machine, op].values():
            measured = sorted(seconds for _, seconds in group)
            pairs += zip(measured, sorted(watch.seconds(op, shape) for shape, _ in group), strict=True)
        return pairs

    def errors(self, watch: Stopwatch, machine: str, op: str) -> list[float]:
        return [simulated / measured - 1 for measured, simulated in self.pairs(watch, machine, op)]


def simulated_line(watch: Stopwatch, op: str) -> Line:
    domain = trend_domain(op)
    slope, intercept = np.polyfit(list(domain.values()), [watch.seconds(op, shape) for shape in domain], 1)
    return Line(float(intercept), float(slope))
