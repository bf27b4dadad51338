"""Timing mode on a model whose weights' file has not been downloaded."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import DEMO, constant, nnpa_sim, refusal, report, save_model, value
from decoders import Decoder, save_decoder
from onnx import helper

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def with_external_data(source, least_bytes=1024):
    options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": least_bytes}
    onnx.save(onnx.load(source), "external.onnx", **options)
    return "external.onnx"


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
@pytest.mark.parametrize("options", [[], ["--nnpa-quant-dynamic"], ["--placement", "host"]])
def test_the_times_are_those_with_the_weights(stack, options):
    command = ["run", with_external_data(DEMO, 200), "--mode", "timing", "--stack", stack, *options]
    present = report(*command)
    Path("weights.bin").unlink()
    absent = report(*command)
    for key in ["simulated", "nodes", "counters"]:
        assert absent[key] == present[key]
    assert absent.get("estimate") == present.get("estimate")
    assert "weights' file is not there" in " ".join(absent["warnings"])


@pytest.mark.parametrize("instead", [None, POINTER])
def test_every_command_that_only_times_can_do_without(instead):
    model = with_external_data(save_decoder(Decoder()))
    generate = ["generate", model, "--prompt-tokens", 4, "--mode", "timing"]
    present = report(*generate)["generation"]
    Path("weights.bin").unlink()
    if instead:
        Path("weights.bin").write_text(instead)
    assert report(*generate)["generation"] == present
    sizes = ["--dim", "past=3", "--dim", "total=4"]
    nnpa_sim("plan", model, *sizes)
    nnpa_sim("plan", model, *sizes, "--stack", "onnx-mlir")
    nnpa_sim("sweep", model, *sizes, "--vary", "device=z16,z17")
    nnpa_sim("capacity", model, *sizes, "--p99", "1ms", "--batch", 1, "--cores", 1)
    for command in (generate[:-2], ["run", model, *sizes], ["compare", model, *sizes]):
        message = refusal(*command)
        assert "weights.bin" in message and "timing mode" in message


def test_a_value_that_decides_a_shape_is_named():
    nodes = [helper.make_node("Reshape", ["x", "new_shape"], ["y"], "flatten")]
    model = save_model(nodes, [value("x", [2, 3])], [value("y")], [constant("new_shape", [6], np.int64)])
    with_external_data(model, least_bytes=0)
    Path("weights.bin").unlink()
    message = refusal("run", "external.onnx", "--mode", "timing")
    assert (
        "'flatten'" in message
        and "the value of 'new_shape' is needed" in message
        and "weights.bin" in message
    )
