"""Look-alikes of five measured models under onnx-mlir's rules of 2023: their times, and what runs where."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import whole_models
from fit import PRESETS
from whole_models import MODELS

DEPTHWISE = "depthwise or grouped Conv loops"
# The nodes on the device, and the work on the CPU, as counted from the compiler's rules. A
# BatchNormalization is a Mul and an Add there, and a MatMul with its Add is a Gemm. ShuffleNet's are those
# that the compiler itself printed.
COUNTS = {
    "resnet18-v2-7": (
        {"Conv": 20, "Add": 8, "GlobalAveragePool": 1, "MatMul": 1},
        {"Mul": 10, "Add": 10, "Relu": 9, "Pad": 4, "MaxPool": 1, "tile": 15, "untile": 11},
    ),
    "resnet50-v2-7": (
        {"Conv": 53, "Add": 16, "GlobalAveragePool": 1, "MatMul": 1},
        {"Mul": 18, "Add": 18, "Relu": 17, "Pad": 4, "MaxPool": 1, "tile": 22, "untile": 22},
    ),
    "mobilenetv2-12": (
        {"Conv": 35, "Add": 10, "GlobalAveragePool": 1, "MatMul": 1},
        {DEPTHWISE: 17, "Clip": 35, "Pad": 18, "tile": 20, "untile": 20},
    ),
    "shufflenet-v2-12": (
        {"Conv": 37, "Gemm": 1},
        {DEPTHWISE: 19, "Pad": 20, "MaxPool": 1, "Concat": 16, "Split": 13, "Transpose": 16, "ReduceMean": 1}
        | {"tile": 38, "untile": 38},
    ),
}


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    subprocess.run(
        [sys.executable, PRESETS.parents[1] / "tests/models/make_zoo.py", folder, *MODELS], check=True
    )
    yield whole_models.Zoo(Path(os.environ["NNPA_SIM"]), folder)
    for model in folder.glob("*.onnx"):
        model.unlink()


@pytest.fixture(scope="module")
def fitted(zoo):
    return whole_models.Fit(zoo)


def test_times_are_near_the_measured_ones(zoo):
    errors = {model: abs(zoo.error(model, {})) for model in MODELS}
    assert max(errors.values()) < 0.12, errors
    assert sum(errors.values()) / len(errors) < 0.07, errors


def test_presets_hold_the_fit(fitted):
    table = (PRESETS / "z16.toml").read_text().partition("[onnx_mlir]")[2].partition("\n[")[0]
    marked = {
        f"onnx_mlir.{key}": float(value) for key, value in re.findall(r"(\w+) = (\S+)  # fitted", table)
    }
    assert marked == pytest.approx(fitted.values(), rel=0.02), "run whole_models.py"


def test_manual_has_the_current_errors(zoo, fitted):
    for model in MODELS:
        row = re.search(rf"(?m)^\| {model} \|.*? (\S+)% \|.*? (\S+)% \|", whole_models.PAGE.read_text())
        errors = [100 * zoo.error(model, values) for values in ({}, fitted.without(model))]
        assert [float(cell) for cell in row.groups()] == pytest.approx(errors, abs=1), "run whole_models.py"


@pytest.mark.parametrize("model", COUNTS)
def test_operators_on_each_side(zoo, model, tmp_path):
    on_device, on_cpu = COUNTS[model]
    nodes = zoo.report(model, "--trace", tmp_path / "trace.vcd")["nodes"]
    assert (
        Counter(node["op"] for node in nodes if node["unit"] == "nnpa" and not node.get("fused_into"))
        == on_device
    )

    command = [zoo.program, "analyze", tmp_path / "trace.vcd", "--json", "-"]
    runs = Counter()
    for work in json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["host_work"]:
        runs[work["name"].removeprefix("scalar ")] += work["runs"]
    for upkeep in ["allocate", "NCHW conversion", "fill before Pad"]:
        assert runs.pop(upkeep) > 0
    assert runs == on_cpu
