"""Fits onnx-mlir's host costs to whole models measured on a z16, and rewrites the presets and the manual."""

import argparse
import csv
import json
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from fit import PRESETS, Values, rounded
from scipy.optimize import nnls
from scoring import TIMINGS

PAGE = PRESETS.parents[1] / "docs" / "timing-accuracy.md"
MODELS = ["resnet18-v2-7", "resnet50-v2-7", "mobilenetv2-12", "shufflenet-v2-12", "bertsquad-12"]
# Round values, at which the slope of each model's time is taken.
GUESSES = {"onnx_mlir.pool_ps": 2000.0, "onnx_mlir.conv_ps": 500.0, "onnx_mlir.allocate_ps": 100000.0}


def measured_seconds() -> dict[str, float]:
    """The shortest time that was reported for each model."""
    with (TIMINGS / "model-points.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["machine"], row["use"]) == ("z16", "bound")]
    return {model: min(float(row["seconds"]) for row in rows if row["model"] == model) for model in MODELS}


class Zoo:
    """The look-alikes that tests/models/make_zoo.py wrote into a folder."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.measured = measured_seconds()

    def report(self, model: str, *options: object, stack: str = "onnx-mlir-2023") -> dict[str, Any]:
        command = [str(self.program), "run", f"{self.folder / model}.onnx", "--json", "-", "--mode", "timing"]
        command += ["--device", "z16", "--stack", stack, *map(str, options)]
        result: dict[str, Any] = json.loads(
            subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        )
        return result

    def seconds(self, model: str, values: Mapping[str, float]) -> float:
        settings = [f"--set={key}={value}" for key, value in values.items()]
        return float(self.report(model, *settings)["simulated"]["total_s"])

    def error(self, model: str, values: Mapping[str, float]) -> float:
        return self.seconds(model, values) / self.measured[model] - 1


class Fit:
    """A model's time is linear in each cost, so least squares on the relative errors has a closed form."""

    def __init__(self, zoo: Zoo) -> None:
        self.slopes: dict[str, list[float]] = {}
        self.shortfall: dict[str, float] = {}
        for model in MODELS:
            error = zoo.error(model, GUESSES)
            doubled = [zoo.error(model, GUESSES | {key: 2 * value}) for key, value in GUESSES.items()]
            self.slopes[model] = [each - error for each in doubled]
            self.shortfall[model] = sum(self.slopes[model]) - error

    def values(self, models: Iterable[str] = MODELS) -> Values:
        slopes, shortfalls = zip(
            *((self.slopes[model], self.shortfall[model]) for model in models), strict=True
        )
        factors = nnls(np.array(slopes), np.array(shortfalls))[0]
        return rounded({key: GUESSES[key] * factor for key, factor in zip(GUESSES, factors, strict=True)})

    def without(self, left_out: str) -> Values:
        return self.values(model for model in MODELS if model != left_out)


def error_table(zoo: Zoo, fit: Fit) -> str:
    """Milliseconds and errors. Every figure is from a run with the settings in question."""
    lines = ["| Model | Measured | Fitted | Error | Left out of the fit | Error | Our own stack |"]
    lines.append("|---" + "|--:" * 6 + "|")
    errors = []
    for model in MODELS:
        measured = zoo.measured[model]
        times = [zoo.seconds(model, values) for values in (fit.values(), fit.without(model))]
        errors.append([seconds / measured - 1 for seconds in times])
        cells = [f"{seconds * 1e3:.1f} | {seconds / measured - 1:+.1%}" for seconds in times]
        own = zoo.report(model, stack="nnpa-sim")["simulated"]["total_s"]
        lines.append(f"| {model} | {measured * 1e3:.1f} | {' | '.join(cells)} | {own * 1e3:.1f} |")
    fitted, left_out = np.abs(errors).mean(axis=0)
    lines.append(f"| Mean, without the sign | | | {fitted:.1%} | | {left_out:.1%} | |")
    return "\n".join(lines)


def settings_table(fit: Fit) -> str:
    lines = ["| Setting | Fitted | With one model left out |", "|---|--:|--:|"]
    for key, value in fit.values().items():
        others = [fit.without(model)[key] for model in MODELS]
        lines.append(f"| `{key}` | {value:g} | {min(others):g} to {max(others):g} |")
    return "\n".join(lines)


def write_presets(values: Values) -> None:
    """z17 takes z16's values, since no whole model was measured there."""
    for path in sorted(PRESETS.glob("z1?.toml")):
        text = path.read_text()
        for key, value in values.items():
            text = re.sub(rf"(?m)^({key.removeprefix('onnx_mlir.')} = )\S+", rf"\g<1>{value:g}", text)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="nnpa-sim")
    parser.add_argument("models", type=Path, help="the folder that tests/models/make_zoo.py wrote")
    arguments = parser.parse_args()
    zoo = Zoo(arguments.program, arguments.models)
    fit = Fit(zoo)
    write_presets(fit.values())
    page = PAGE.read_text()
    for name, table in {
        "whole models": error_table(zoo, fit),
        "whole-model fit": settings_table(fit),
    }.items():
        page = re.sub(rf"(?s)(<!-- {name} -->).*(<!-- /{name} -->)", rf"\1\n\n{table}\n\n\2", page)
        print(table, end="\n\n")
    PAGE.write_text(page)


if __name__ == "__main__":
    main()
