"""Convolutions that the device has no instruction for, on the device, against ONNX Runtime."""

import os

import numpy as np
import onnx
import pytest
from harness import Graph, run_files, run_graph, run_onnxruntime, save_tensors
from onnx import helper

SEED = int(os.environ.get("NNPA_TEST_SEED", "0"))


def small_integers(g, *shape):
    """Sums of a few hundred of their products are exact in 16 bits, so no misplaced tap can hide."""
    return g.rng.integers(-1, 2, shape).astype(np.float32)


def add_convolution(g, op):
    axes, groups = g.between(1, 2), g.pick([1, 1, 2, 3, 4])
    inputs, outputs = (g.pick([1, 3, 32, 64]) for _ in range(2))
    kernel, strides, dilations = ([g.between(1, most) for _ in range(axes)] for most in (4, 4, 5))
    extents = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    pads = [g.between(0, 5) for _ in range(2 * axes)]
    attributes = {"group": groups, "strides": strides, "dilations": dilations}
    if op == "Conv":
        size = [extent + g.between(0, 12) for extent in extents]
        weights = small_integers(g, groups * outputs, inputs, *kernel)
        attributes["pads"] = pads
    else:
        size = [g.between(1, 9) + 10 // stride for stride in strides]
        weights = small_integers(g, groups * inputs, outputs, *kernel)
        whole = [(n - 1) * s + e for n, s, e in zip(size, strides, extents, strict=True)]
        attributes |= g.pick(
            [
                {
                    "pads": [min(pad, 3) for pad in pads],
                    "output_padding": [g.between(0, s - 1) for s in strides],
                },
                {"output_shape": [n - g.between(0, 3) for n in whole]},
                {"auto_pad": "VALID"},
                *[
                    {"auto_pad": side}
                    for side in ("SAME_UPPER", "SAME_LOWER")
                    if min(np.subtract(extents, strides)) >= 0
                ],
            ]
        )
    bias = [g.operand(small_integers(g, groups * outputs))] if g.chance() else []
    y = g.op(
        op,
        g.input(small_integers(g, g.between(1, 3), groups * inputs, *size)),
        g.operand(weights),
        *bias,
        **attributes,
    )
    g.result("Relu" if g.chance() else "Identity", y)


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_any_window_groups_and_weights(op, device, tmp_path):
    g = Graph(17, np.random.default_rng([SEED, len(op), int(device[1:])]))
    for _ in range(60):
        add_convolution(g, op)
    options = ["--placement", "device", "--device", device]
    run = run_graph(g, tmp_path, *options)
    assert run.status == 0, run.message
    assert {node["unit"] for node in run.report["nodes"] if node["op"] == op} == {"nnpa"}
    assert run.report["macs"]["host"] == 0
    convolutions = [node for node in g.nodes if node.op_type == op]
    for got, want, node in zip(run.outputs, run_onnxruntime(g.model(), g.feeds), convolutions, strict=True):
        assert np.array_equal(got, want), node
    timed = run_graph(g, tmp_path, *options, "--mode", "timing")
    assert timed.report["simulated"]["total_s"] == run.report["simulated"]["total_s"]


@pytest.mark.parametrize(
    ("channels", "groups", "size", "attributes", "unit"),
    [
        (64, 1, (4096,), {"dilations": [3], "pads": [3, 3]}, "nnpa"),
        (256, 2, (28, 28), {}, "nnpa"),
        (256, 32, (28, 28), {}, "nnpa"),
        (130, 65, (5, 5), {}, "host"),
    ],
)
def test_auto_takes_what_pays(channels, groups, size, attributes, unit, tmp_path):
    g = Graph(17, np.random.default_rng(0))
    weights = g.constant(small_integers(g, channels, channels // groups, *[3] * len(size)))
    g.result("Conv", g.input(small_integers(g, 1, channels, *size)), weights, group=groups, **attributes)
    run, on_host = run_graph(g, tmp_path), run_graph(g, tmp_path, "--placement", "host")
    assert run.report["nodes"][0]["unit"] == unit
    assert run.report["simulated"]["total_s"] <= on_host.report["simulated"]["total_s"]
    assert np.array_equal(run.outputs[0], on_host.outputs[0])


@pytest.mark.parametrize("gain", [None, -2, 2.0**-40])
def test_weights_that_a_caller_may_override(gain, tmp_path):
    """With the least gain they vanish in 16 bits, and the host must take over."""
    g = Graph(17, np.random.default_rng(0))
    weights = small_integers(g, 64, 64, 3, 3)
    name = g.constant(weights)
    g.result("Conv", g.input(small_integers(g, 1, 64, 20, 20)), name)
    model = g.model()
    model.graph.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, weights.shape))
    feeds = g.feeds | ({} if gain is None else {name: weights * np.float32(gain)})
    onnx.save(model, tmp_path / "model.onnx")
    save_tensors(tmp_path / "inputs", "input", feeds)
    run = run_files(tmp_path / "model.onnx", tmp_path / "inputs")
    assert run.report["nodes"][0]["unit"] == "nnpa"
    assert (run.report["macs"]["host"] > 0) == (gain == 2.0**-40)
    assert np.array_equal(run.outputs[0], run_onnxruntime(model, feeds)[0])
