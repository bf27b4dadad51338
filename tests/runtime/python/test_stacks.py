"""The stacks, the estimate and the advice from Python."""

import os

import nnpa_sim
import numpy as np
import pytest
from nnpa_sim import InferenceSession


def test_a_session_and_a_sweep_name_their_stack(model):
    options = {"stack": "onnx-mlir", "shape_information": "0:7"}
    report = InferenceSession(model, **options).simulate()
    assert (report["stack"], report["outputs"][0]["shape"]) == ("onnx-mlir", [7, 32])
    (row,) = nnpa_sim.sweep(model, {"device": ["z17"]}, **options)
    assert (row["stack"], row["total_s"]) == ("onnx-mlir", report["simulated"]["total_s"])
    ours, theirs = nnpa_sim.sweep(model, {"stack": ["nnpa-sim", "onnx-mlir"]}, shape_information="0:7")
    assert ours["stack"] == "nnpa-sim" and ours["total_s"] != theirs["total_s"] == row["total_s"]


def test_mistakes_raise_or_warn(model):
    with pytest.raises(nnpa_sim.InvalidError, match="unknown stack"):
        InferenceSession(model, stack="tvm")
    with pytest.raises(nnpa_sim.InvalidError, match="not of the form"):
        InferenceSession(model, shape_information="7")
    with pytest.raises(nnpa_sim.InvalidError, match="onnx-mlir's stacks"):
        InferenceSession(model).advise()
    with pytest.warns(UserWarning, match="Conv"):
        InferenceSession(model, stack="onnx-mlir", quantize=True, quantize_ops=["Conv"])
    session = InferenceSession(model, stack="onnx-mlir", shape_information="0:7")
    with pytest.raises(nnpa_sim.InvalidError, match="7"):
        session.run(None, {"x": np.zeros((8, 64), np.float32)})


def test_the_estimate_is_a_run_under_onnx_mlir_and_leaves_the_report(model):
    session = InferenceSession(model, device="z16")
    before = session.simulate()
    want = InferenceSession(model, device="z16", stack="onnx-mlir").simulate(dims={"batch": 9})
    assert session.estimate_onnx_mlir(dims={"batch": 9})["total_s"] == want["simulated"]["total_s"]
    assert session.report() == before
    assert "too long" in session.estimate_onnx_mlir(time_limit=0)["reason"]


def test_following_the_advice_gives_the_promised_time(model, tmp_path):
    path = tmp_path / "pins.json"
    advice = InferenceSession(model, stack="onnx-mlir").advise(
        kinds=["pins"], config_path=path, time_limit=600
    )
    assert advice["flags"] == [f"--config-file={path}"]
    path.write_text(advice["config_file"])
    after = InferenceSession(model, stack="onnx-mlir", config_file=path).simulate()
    assert after["simulated"]["total_s"] == advice["total_s"] < advice["before_s"]


def test_a_config_file_may_be_a_pipe(model):
    reader, writer = os.pipe()
    os.write(writer, b'{"compile_options": ["-march=z16"]}')
    os.close(writer)
    session = InferenceSession(model, config_file=f"/dev/fd/{reader}")
    os.close(reader)
    assert session.simulate()["device"]["name"] == "z16"
