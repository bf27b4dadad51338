"""The reference models: right values under every placement, in every mode, on both devices."""

import csv
import functools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import PROGRAM, outputs, relative_error, report

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MODELS = Path(os.environ["NNPA_SHARED_DIR"]) / "models"


def cases_in(folder):
    rows = csv.DictReader((MODELS / folder / "tolerances.csv").read_text().splitlines())
    return {folder + row["case"]: row for row in rows}


FRAGILE = cases_in("field-2/")
CASES = cases_in("") | FRAGILE
MOSTLY_OFFLOADED = [
    "real/ibm_fraud_lstm",
    "real/ibm_fraud_gru",
    "real/mnist_8",
    "exported/resnet_script_fp32",
]


@functools.cache
def verified(case, device, placement):
    on_host = placement == "host"
    options = [
        "--device",
        device,
        "--placement",
        placement,
        "--max-error",
        CASES[case]["host" if on_host else "device"],
    ]
    if case.startswith("field/"):
        options += ["--code-slack", 0 if on_host else 1]
    elif case not in FRAGILE and (not on_host or CASES[case]["kind"] == "int8"):
        options += ["--label-mismatch", 0.05]
    command = [PROGRAM, "verify", MODELS / case, *map(str, options), "--json", "-"]
    return json.loads(subprocess.run(command, capture_output=True, timeout=600).stdout)["cases"][0]


def given(case):
    return [
        MODELS / case / "model.onnx",
        "--inputs",
        MODELS / case / "test_data_set_0",
        "--placement",
        "device",
    ]


@pytest.mark.parametrize("placement", ["host", "device", "auto"])
@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("case", CASES)
def test_values(case, device, placement, request):
    if (case, placement) == ("real/yunet_face", "host"):
        reason = "the stored obj_32 is 2.9e-4 from the exact sigmoid of its logits, and the limit is 1e-4"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    result = verified(case, device, placement)
    assert result["outcome"] == "passed", result["message"]


def test_yunet_on_the_host_against_exact_sigmoids():
    folder = MODELS / "real/yunet_face"
    model = onnx.load(folder / "model.onnx")
    sigmoids = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Sigmoid"}
    names = [output.name for output in model.graph.output]
    model.graph.output.extend(onnx.ValueInfoProto(name=logits) for logits in sigmoids.values())
    image = onnx.numpy_helper.to_array(onnx.load_tensor(folder / "test_data_set_0/input_0.pb"))
    oracle = onnxruntime.InferenceSession(model.SerializeToString())
    expected = oracle.run([sigmoids.get(name, name) for name in names], {"input": image})
    computed = outputs(folder / "model.onnx", "--inputs", folder / "test_data_set_0", "--placement", "host")
    assert "obj_32" in sigmoids
    for name, got, raw in zip(names, computed, expected, strict=True):
        want = 1 / (1 + np.exp(-raw.astype(np.float64))) if name in sigmoids else raw
        assert relative_error(got, want) < float(CASES["real/yunet_face"]["host"]), name


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("case", CASES)
def test_auto_is_never_slower(case, device):
    def time_of(placement):
        if case not in FRAGILE:
            return verified(case, device, placement)["total_s"]
        # These cases are made to fall back, and no plan can foresee the time that it takes.
        options = ["--device", device, "--placement", placement, "--mode", "timing", "--no-estimate"]
        return report("run", *given(case)[:3], *options)["simulated"]["total_s"]

    seconds = {placement: time_of(placement) for placement in ["host", "device", "auto"]}
    assert seconds["auto"] <= min(seconds["host"], seconds["device"])


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("case", MOSTLY_OFFLOADED)
def test_multiply_adds_reach_the_device(case, device):
    macs = verified(case, device, "device")["macs"]
    assert macs["fp16"] >= 0.9 * sum(macs.values()) > 0


def dense_nodes(case):
    nodes = onnx.load(MODELS / case / "model.onnx").graph.node
    return [node.name for node in nodes if node.name.startswith("dense")]


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("case", [case for case in FRAGILE if dense_nodes(case)])
def test_protection_leaves_the_dense_layers_on_the_device(case, device):
    nodes = {node["name"]: node for node in report("run", *given(case), "--device", device)["nodes"]}
    for name in dense_nodes(case):
        assert nodes[name]["unit"] == "nnpa", f"{name}: {nodes[name]['reason']}"
        # Only the host can pass a NaN on.
        if case != "field-2/output_all_nan":
            assert nodes[name]["range_violations"] == nodes[name]["macs"]["host"] == 0, name


@pytest.mark.parametrize("case", [*MOSTLY_OFFLOADED, "real/keras_fraud_mlp"])
def test_one_answer_in_every_mode(case):
    def bits(*options):
        return [array.tobytes() for array in outputs(*given(case), *options)]

    small = ["--set", "scratchpad.bytes=65536"]
    expected = bits("--threads", 1)
    for options in [
        ["--threads", 2],
        ["--mode", "functional"],
        ["--mode", "lockstep"],
        small,
        ["--mode", "lockstep", *small],
    ]:
        assert bits(*options) == expected, options
    times = [
        report("run", *given(case), "--mode", mode)["simulated"] for mode in ["full", "timing", "lockstep"]
    ]
    assert times[0]["device_s"] > 0
    assert times[0] == times[1] == times[2]


# These need sizes that their inputs do not declare.
NEEDED_SIZES = {
    "real/silero_vad": ["--shape", "input=1x288"],
    "real/yunet_face": ["--dim", "height=64", "--dim", "width=64"],
    "field/maxpool_wider_than_limit": ["--dim", "height=8", "--dim", "width=8"],
}


@pytest.mark.parametrize("case", CASES)
def test_generated_inputs_are_valid(case):
    assert (
        report("run", MODELS / case / "model.onnx", *NEEDED_SIZES.get(case, []))["simulated"]["total_s"] > 0
    )
