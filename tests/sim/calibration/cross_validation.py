"""The error on shapes that the fit has not seen."""

from collections import defaultdict

from fit import fit_device, select
from scoring import SCORED, Measurements, Points, errors
from stopwatch import Stopwatch

FOLDS = 5


def split(points: Points, fold: int) -> tuple[Points, Points]:
    """The points to fit to, and those held out. A group stays whole, as its times are paired by rank."""
    kept: Points = {}
    held_out: Points = {}
    for series, groups in points.items():
        kept[series] = [group for index, group in enumerate(groups) if index % FOLDS != fold]
        held_out[series] = groups[fold::FOLDS]
    return kept, held_out


def cross_validated_errors(watch: Stopwatch, data: Measurements, machine: str) -> dict[str, list[float]]:
    """By operation, the error of each point under a whole fit that was made without it."""
    found: dict[str, list[float]] = defaultdict(list)
    for fold in range(FOLDS):
        kept, held_out = split(data.points, fold)
        select(watch, machine, fit_device(watch, data, machine, kept))
        for op in SCORED[machine]:
            found[op] += errors(watch, op, held_out[machine, op])
    return found
