"""The reference models under onnx-mlir's rules: right values, or a refusal that the compiler would share."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

MODELS = Path(os.environ["NNPA_SHARED_DIR"]) / "models"
CASES = {row["case"]: row for row in csv.DictReader((MODELS / "tolerances.csv").read_text().splitlines())}
# Their padding tokens attend to nothing, and the stored results rely on the NaN that -inf then gives.
MASKED_WITH_INFINITY = ["exported/llama_dynamo_fp32", "exported/llama_dynamo_fp16"]


def other_domains(case):
    model = onnx.load(MODELS / case / "model.onnx", load_external_data=False)
    return {node.domain for node in model.graph.node} - {
        "",
        "ai.onnx.ml",
        *(function.domain for function in model.functions),
    }


def verified(case, device, stack):
    command = [os.environ["NNPA_SIM"], "verify", MODELS / case, "--device", device, "--stack", stack]
    command += ["--max-error", CASES[case]["device"], "--json", "-"]
    command += ["--code-slack", "1"] if case.startswith("field/") else ["--label-mismatch", "0.05"]
    return json.loads(subprocess.run(command, capture_output=True, timeout=600).stdout)["cases"][0]


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("case", [case for case in CASES if case not in MASKED_WITH_INFINITY])
def test_todays_compiler(case, device):
    result = verified(case, device, "onnx-mlir")
    if domains := other_domains(case):
        assert "onnx-mlir could not compile" in result["message"]
        assert any(f"{domain}::" in result["message"] for domain in domains)
    else:
        assert result["outcome"] == "passed", result["message"]


@pytest.mark.parametrize("case", MASKED_WITH_INFINITY)
def test_a_saturated_mask_is_warned_of_and_changes_only_the_padding(case, tmp_path):
    data = MODELS / case / "test_data_set_1"
    command = [os.environ["NNPA_SIM"], "run", MODELS / case / "model.onnx", "--stack", "onnx-mlir"]
    command += ["--inputs", data, "--output-dir", tmp_path]
    assert "were saturated" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    mask, want = (
        onnx.numpy_helper.to_array(onnx.load_tensor(data / name)) for name in ["input_1.pb", "output_0.pb"]
    )
    difference = np.load(tmp_path / "output_0.npy").astype(np.float64) - want
    errors = np.linalg.norm(difference, axis=-1) / np.linalg.norm(want.astype(np.float64), axis=-1)
    assert errors[mask == 1].max() < float(CASES[case]["device"]) < errors[mask == 0].min()


def test_classical_operators_that_it_lacks_are_warned_of_in_the_estimate_too():
    command = [os.environ["NNPA_SIM"], "run", MODELS / "exported/sklearn_gbdt_fp32/model.onnx", "--json", "-"]
    ours, theirs = (
        json.loads(subprocess.run([*command, "--stack", stack], capture_output=True, check=True).stdout)
        for stack in ["nnpa-sim", "onnx-mlir"]
    )
    (warning,) = ours["estimate"]["warnings"]
    assert "no code for TreeEnsembleClassifier" in warning
    assert warning in theirs["warnings"]
