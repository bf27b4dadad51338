"""The reference int8 models do most of their work on the s8 unit."""

import os
from pathlib import Path

import pytest
from harness import run_files


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("bert_script_dynamic", []),
        ("bert_script_qdq_matmul", []),
        ("resnet_script_qdq", []),
        ("resnet_script_qoperator", []),
        ("bert_script_fp32", ["--nnpa-quant-dynamic"]),
    ],
)
def test_share_of_multiply_adds(case, options):
    folder = Path(os.environ["NNPA_SHARED_DIR"]) / "models/exported" / case
    run = run_files(folder / "model.onnx", folder / "test_data_set_0", "--placement", "device", *options)
    assert run.status == 0, run.message
    assert run.report["macs"]["s8"] >= 0.7 * sum(run.report["macs"].values()) > 0
