"""Random networks under onnx-mlir's rules against ONNX Runtime: no rewrite may change their results."""

import os

import numpy as np
import onnx
import pytest
from harness import mismatch, run_files, run_onnxruntime, save_tensors
from random_graphs import random_network

COUNT = int(os.environ.get("NNPA_TEST_GRAPHS", "40"))
FIRST = int(os.environ.get("NNPA_TEST_SEED", "0")) * COUNT
TARGETS = [("onnx-mlir-2023", "z16"), ("onnx-mlir", "z16"), ("onnx-mlir", "z17")]


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_values_and_times(seed, tmp_path):
    network = random_network(seed, in_range=True)
    model = network.model(open_batch=network.open_batch)
    expected = run_onnxruntime(model, network.feeds)
    onnx.save(model, tmp_path / "model.onnx")
    save_tensors(tmp_path / "inputs", "input", network.feeds)
    for stack, device in TARGETS:
        given = [tmp_path / "model.onnx", tmp_path / "inputs", "--stack", stack, "--device", device]
        run = run_files(*given)
        if "could not compile this model" in run.message:
            assert run.status == 3
            continue
        assert run.status == 0, f"{stack} on {device}: {run.message}"
        assert run_files(*given, "--mode", "timing").report["simulated"] == run.report["simulated"]
        if run.report["range_violations"]:
            assert "range violation" in run.message
            continue
        for name, got, want in zip(network.outputs, run.outputs, expected, strict=True):
            fault = mismatch(got, want, rtol=0, atol=0.02 * max(1, float(np.abs(want).max())))
            assert not fault, f"{stack} on {device}, {name}: {fault}"
