"""`quantize` on exported encoders and perceptrons, judged by ONNX's checker and ONNX Runtime."""

import os
from pathlib import Path

import onnx
import pytest
from cli_support import report
from onnx import numpy_helper
from qdq_checks import checked_error, real_inputs

MODELS = Path(os.environ["NNPA_SHARED_DIR"]) / "models"
LIMIT = 0.05


def input_sets(case):
    names = [entry.name for entry in real_inputs(onnx.load(case / "model.onnx"))]
    return [
        {
            name: numpy_helper.to_array(onnx.load_tensor(folder / f"input_{k}.pb"))
            for k, name in enumerate(names)
        }
        for folder in sorted(case.glob("test_data_set_*"))
    ]


@pytest.mark.parametrize(
    "name",
    [
        "exported/bert_script_fp32",
        "exported/bert_script_fp16",
        "exported/distilbert_dynamo_fp32",
        "exported/vit_script_fp32",
        "exported/sklearn_mlp_fp32",
        "exported/tabular_functions_script_fp32",
        "exported/resnet_dynamo_fp32",
        "real/keras_fraud_mlp",
        "real/mnist_8",
        "real/super_resolution_10",
    ],
)
def test_most_of_the_work_goes_to_s8_in_a_standard_file(name):
    case = MODELS / name
    options = ["--inputs", case, "--placement", "device", "--max-error", LIMIT]
    result = report("quantize", case / "model.onnx", "-o", "int8.onnx", *options)
    macs = result["quantized"]["macs"]
    assert macs["s8"] > 0.8 * sum(macs.values())
    assert result["quantized"]["error"] <= LIMIT
    # The search stops just under the limit on the device. Another runtime rounds other values near a tie, so
    # its error is another draw of the same size.
    assert checked_error("int8.onnx", case / "model.onnx", input_sets(case)) < 1.5 * LIMIT


@pytest.mark.parametrize("name", ["bert_script_fp32", "bert_script_fp16", "vit_script_fp32"])
def test_an_encoder_is_faster_when_the_written_file_is_run(name):
    case = MODELS / "exported" / name
    report("quantize", case / "model.onnx", "-o", "int8.onnx", "--inputs", case, "--max-error", 0.2)
    runs = [
        report("run", model, "--inputs", case / "test_data_set_0")
        for model in ["int8.onnx", case / "model.onnx"]
    ]
    assert runs[0]["macs"]["s8"] > 0.8 * sum(runs[0]["macs"].values())
    assert runs[0]["simulated"]["total_s"] < runs[1]["simulated"]["total_s"]
