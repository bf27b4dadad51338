"""Fits the presets' settings to timings of real machines, and rewrites sim/presets/*.toml."""

import argparse
import re
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scoring import SCORED, Line, Measurements, Points, errors, simulated_line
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
# These take so little for each element that the intercepts of their CPU lines can show the cost of a call.
HOST_CALLS = ["Add", "Div", "Max", "Min", "Mul", "Relu", "Sub"]
SOFTMAX_SHARE = "activation.aligned_softmax_share"


def rounded(values: Values) -> Values:
    return {key: float(f"{value:.3g}") for key, value in values.items()}


def best_values(residuals: Callable[[Values], list[float]], start: Values, most_ratio: float = 100) -> Values:
    """Least squares on the settings' logarithms, which keeps them positive."""

    def values_at(point: np.ndarray) -> Values:
        return dict(zip(start, map(float, np.exp(point)), strict=True))

    guess, reach = np.log(list(start.values())), np.log(most_ratio)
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
    return rounded(values_at(result.x))


def preset_lines(machine: str) -> Iterator[tuple[str, str, str]]:
    """Each line of a preset, with its key and the key of the value that it takes from the fit.

    The latter is its own if it is marked fitted, another if it is marked "as KEY", and otherwise empty.
    """
    table = ""
    for line in (PRESETS / f"{machine}.toml").read_text().splitlines():
        key = source = ""
        if heading := re.fullmatch(r"\[(.*)\]", line):
            table = heading[1]
        elif setting := re.fullmatch(r"(\w+) = \S+  # (?:fitted: .*|assumed: as (\S+))", line):
            key = f"{table}.{setting[1]}"
            source = setting[2] or key
        yield line, key, source


def select(watch: Stopwatch, machine: str, fitted: Values) -> None:
    """Selects the preset's file with these values, which also go to the settings that it ties to them."""
    tied = {key: fitted[source] for _, key, source in preset_lines(machine) if source in fitted}
    watch.select(str(PRESETS / f"{machine}.toml"), fitted | tied)


def fit_device(watch: Stopwatch, data: Measurements, machine: str, points: Points) -> Values:
    """Each stage starts from round guesses, never from the last fit, and holds the earlier stages fixed."""
    fitted: Values = {}

    def stage(start: Values, residuals: Callable[[], list[float]]) -> None:
        def with_values(values: Values) -> list[float]:
            select(watch, machine, fitted | values)
            return residuals()

        fitted.update(best_values(with_values, start))

    def rows(*ops: str) -> Callable[[], list[float]]:
        return lambda: [error for op in ops for error in errors(watch, op, points[machine, op])]

    def line(op: str, with_intercept: bool) -> list[float]:
        ours, theirs = simulated_line(watch, op), data.lines[machine, "nnpa", op]
        return [ours.slope / theirs.slope - 1, *([ours.intercept / theirs.intercept - 1] * with_intercept)]

    def costs(name: str, **guesses: float) -> Values:
        return {f"function.{name.lower()}.{key}_cycles": value for key, value in guesses.items()}

    # The preset says which functions have a start-up time of their own, and which share one.
    own = {key for _, key, source in preset_lines(machine) if key == source}
    starts = {key: 2000.0 for op in MEMORY_BOUND[machine] for key in costs(op, start=0) if key in own}
    stage({"memory.read_gbps": 50, "memory.write_gbps": 40, **starts}, rows(*MEMORY_BOUND[machine]))
    for op in SCORED[machine]:
        if op not in [*MEMORY_BOUND[machine], "MatMul", "Softmax"]:
            stage(costs(op, issue=100), rows(op))
    if machine == "z17":
        stage({"command.stack_cycles": 1000}, rows("MatMul"))
        stage(costs("softmax", issue=100, row=500), rows("Softmax"))
        stage(costs("sqrt", issue=100), lambda: line("Sqrt", with_intercept=False))
        stage(costs("transform", start=500, issue=50, row=100), rows("Stick"))
    else:
        matmul = {"command.stack_cycles": 1000, **costs("matmul", start=2000)}
        stage(matmul, lambda: line("MatMul", with_intercept=True))
        stage(costs("softmax", row=500), lambda: line("Softmax", with_intercept=False))
    return fitted


def fit_softmax_2026(watch: Stopwatch, data: Measurements) -> Values:
    """The one setting that turns the z17 preset's Softmax into the one measured in February 2026."""

    def residuals(values: Values) -> list[float]:
        watch.select("z17", values)
        return [simulated_line(watch, "Softmax").slope / data.softmax_2026.slope - 1]

    return best_values(residuals, {SOFTMAX_SHARE: 0.1}, most_ratio=9)


def host_lines(data: Measurements, machine: str, op: str) -> list[Line]:
    """The published line of an operation on the CPU, and that of the other run, as far as they exist."""
    key = machine, "cpu", op
    return [run[key] for run in (data.lines, data.other_lines) if key in run]


def host_intercepts(data: Measurements, machine: str) -> list[float]:
    return [line.intercept for op in HOST_CALLS for line in host_lines(data, machine, op)]


def fit_host(data: Measurements, machine: str) -> Values:
    values = {
        "host.call_ns": 1e9 * statistics.median(host_intercepts(data, "z16") + host_intercepts(data, "z17"))
    }
    for key, op in HOST_SLOPES.items():
        # The other z16 run was superseded. The two z17 runs have equal standing, and as a disturbance only
        # ever adds time, the faster one counts.
        if lines := host_lines(data, machine, op)[: 1 if machine == "z16" else 2]:
            values[f"host.{key}_ps"] = 1e12 * min(line.slope for line in lines)
    return rounded(values)


def fitted_preset(watch: Stopwatch, data: Measurements, machine: str) -> str:
    """The preset's text, with new values where they are marked fitted, or equal to a fitted one."""
    fitted = fit_device(watch, data, machine, data.points) | fit_host(data, machine)
    text = ""
    for line, key, source in preset_lines(machine):
        # whole_models.py fits the costs of onnx-mlir's own code.
        is_fitted = source in fitted or (key and key == source and not key.startswith("onnx_mlir."))
        text += (re.sub(r"= \S+", f"= {fitted[source]:g}", line, count=1) if is_fitted else line) + "\n"
    return text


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
