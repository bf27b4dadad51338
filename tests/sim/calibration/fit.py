"""Fits the presets' settings to timings of real machines, and rewrites sim/presets/*.toml."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scoring import SCORED, Measurements, simulated_line
from stopwatch import Stopwatch

PRESETS = Path(__file__).resolve().parents[3] / "sim" / "presets"
Values = dict[str, float]

# The fastest functions all run at the memory's pace, so they give the bandwidths.
MEMORY_BOUND = {"z16": ["Add", "Div", "Max", "Mul", "Relu", "Tanh"], "z17": ["Add", "Max", "Mul", "Tanh"]}
# The host's cost for each item is the slope of a line that was fitted to CPU timings.
HOST_SLOPES = {
    "arithmetic": "Mul",
    "divide": "Div",
    "exp": "Exp",
    "log": "Log",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
    "erf": "Gelu",
    "softmax": "Softmax",
    "reduce": "ReduceMean",
    "matmul_fp32": "MatMul",
    "tile": "Stick",
    "untile": "Unstick",
}


def best_values(residuals: Callable[[Values], list[float]], start: Values) -> Values:
    """Least squares on the settings' logarithms, which keeps them positive."""

    def values_at(point: np.ndarray) -> Values:
        return dict(zip(start, map(float, np.exp(point)), strict=True))

    guess, reach = np.log(list(start.values())), np.log(100)
    result = least_squares(
        lambda point: residuals(values_at(point)),
        guess,
        # A trial step must not leave the range of values that the simulator accepts.
        bounds=(guess - reach, guess + reach),
        # The simulator rounds times to picoseconds, so SciPy's default step is too small to see a slope.
        diff_step=2e-4,
    )
    if not result.success:
        raise RuntimeError(f"the fit of {', '.join(start)} failed: {result.message}")
    return {key: float(f"{value:.3g}") for key, value in values_at(result.x).items()}


def fit_device(watch: Stopwatch, data: Measurements, machine: str) -> Values:
    """Each stage starts from round guesses, never from the last fit, and holds the earlier stages fixed."""
    fitted: Values = {}

    def stage(start: Values, residuals: Callable[[], list[float]]) -> None:
        def with_values(values: Values) -> list[float]:
            watch.select(str(PRESETS / f"{machine}.toml"), fitted | values)
            return residuals()

        fitted.update(best_values(with_values, start))

    def rows(*ops: str) -> Callable[[], list[float]]:
        return lambda: [error for op in ops for error in data.errors(watch, machine, op)]

    def line(op: str, with_intercept: bool) -> list[float]:
        ours, theirs = simulated_line(watch, op), data.lines[machine, "nnpa", op]
        return [ours.slope / theirs.slope - 1, *([ours.intercept / theirs.intercept - 1] * with_intercept)]

    def costs(name: str, **guesses: float) -> Values:
        return {f"function.{name.lower()}.{key}_cycles": value for key, value in guesses.items()}

    starts = {key: value for op in MEMORY_BOUND[machine] for key, value in costs(op, start=2000).items()}
    stage({"memory.read_gbps": 50, "memory.write_gbps": 40, **starts}, rows(*MEMORY_BOUND[machine]))
    for op in SCORED[machine]:
        if op not in [*MEMORY_BOUND[machine], "MatMul", "Softmax"]:
            stage(costs(op, start=2000, issue=100), rows(op))
    matmul = {"command.stack_cycles": 1000, **costs("matmul", start=2000)}
    if machine == "z17":
        stage(matmul, rows("MatMul"))
        stage(costs("softmax", start=2000, issue=100, row=500), rows("Softmax"))
        stage(costs("transform", start=500, issue=50, row=100), rows("Stick"))
    else:
        stage(matmul, lambda: line("MatMul", with_intercept=True))
        fitted |= costs("softmax", start=fitted["function.exp.start_cycles"])
        stage(costs("softmax", row=500), lambda: line("Softmax", with_intercept=False))
    return fitted


def fit_host(data: Measurements, machine: str) -> Values:
    lines = {op: line for (where, unit, op), line in data.lines.items() if (where, unit) == (machine, "cpu")}
    values = {f"host.{key}_ps": lines[op].slope * 1e12 for key, op in HOST_SLOPES.items() if op in lines}
    values["host.call_ns"] = lines["Mul"].intercept * 1e9
    return {key: float(f"{value:.3g}") for key, value in values.items()}


def rewrite(preset: str, fitted: Values) -> str:
    """Sets the values that are marked fitted, and those marked as equal to a fitted one."""
    lines, table = [], ""
    for line in preset.splitlines():
        if heading := re.fullmatch(r"\[(.*)\]", line):
            table = heading[1]
        elif setting := re.fullmatch(r"(\w+) = \S+  # (fitted: .*|assumed: as (\S+))", line):
            source = setting[3] or f"{table}.{setting[1]}"
            if not setting[3] or source in fitted:
                line = f"{setting[1]} = {fitted[source]:g}  # {setting[2]}"
        lines.append(line)
    return "\n".join(lines) + "\n"


def fitted_preset(watch: Stopwatch, data: Measurements, machine: str) -> str:
    preset = (PRESETS / f"{machine}.toml").read_text()
    return rewrite(preset, fit_device(watch, data, machine) | fit_host(data, machine))


def parse_arguments(description: str) -> tuple[Stopwatch, Measurements]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", type=Path, help="libzdnn.so")
    return Stopwatch(parser.parse_args().library), Measurements()


def main() -> None:
    watch, data = parse_arguments(__doc__)
    for machine in SCORED:
        (PRESETS / f"{machine}.toml").write_text(fitted_preset(watch, data, machine))


if __name__ == "__main__":
    main()
