"""Quantization at load and quantized models, against the formulas and int64 arithmetic."""

import json

import numpy as np
import pytest
from harness import Graph, run_graph, run_onnxruntime
from nn_cases import normal

HOST, DEVICE = ("--placement", "host"), ("--placement", "device")
INT32_OUTPUT = ("--set", "architecture.int32_matmul=true")
BINARY16 = ("--set", "architecture.cell_format=binary16")
SCHEMES = [f"{a}Activation,{w}Weight" for a in ("sym", "asym") for w in ("sym", "asym")]
SCHEMES += [f"asymActivation,{w}Weight,perChannelWeight" for w in ("sym", "asym")]
# Two roundings to ten significant bits, and one of a scale.
ROUNDING = 1.5e-3


@pytest.fixture
def g():
    return Graph(19, np.random.default_rng(5))


@pytest.fixture
def run(g, tmp_path):
    def run_it(*options):
        done = run_graph(g, tmp_path, *options)
        assert done.status == 0, done.message
        return done

    return run_it


def error(got, want):
    assert got.shape == want.shape
    return np.linalg.norm(got - want) / np.linalg.norm(want)


def full_range(g, dtype, *shape):
    return np.asarray(g.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape), dtype)


def step(g, scale, zero, dtype=np.int8):
    return [g.constant(scale, np.float32), g.constant(zero, dtype)]


def conversions(report):
    """The quantizations and dequantizations that still take time."""
    return [n["op"] for n in report["nodes"] if n["op"].endswith("uantizeLinear") and n["seconds"] > 0]


def as_quantized(x, symmetric, axis=None):
    """The values that the documented formulas leave of x."""
    low, high = np.minimum(x.min(axis, keepdims=True), 0), np.maximum(x.max(axis, keepdims=True), 0)
    scale = np.maximum(-low, high) / np.float32(127) if symmetric else (high - low) / np.float32(255)
    zero = 0 if symmetric else np.round(np.clip(-128 - low / scale, -128, 127))
    return (np.clip(np.round(x / scale) + zero, -128, 127) - zero) * scale.astype(np.float64)


@pytest.mark.parametrize("placement", [HOST, DEVICE])
@pytest.mark.parametrize(
    ("scheme", "x", "want"),
    [
        # The scale is (383 + 127) / 255 = 2 and the zero point round(-128 + 63.5) = -64, so 383 saturates.
        ("asymActivation", [-127, 383, 1, 3, 5, -2.9], [-128, 382, 0, 4, 4, -2]),
        # The range is widened to hold zero: the scale is 4 and the zero point -128.
        ("asymActivation", [1020, 10, 14, 5, 7, 100], [1020, 8, 16, 4, 8, 100]),
        # The scale is 63.5 / 127.
        ("symActivation", [-63.5, 0.25, 0.75, 1.25, 10.125, 0], [-63.5, 0, 1, 1, 10, 0]),
        ("asymActivation", [0] * 6, [0] * 6),
    ],
)
def test_worked_values(g, run, placement, scheme, x, want):
    # These weights have the scale 1 / 128 and the code 127.
    g.result("MatMul", g.input([x], np.float32), g.constant(np.eye(6) * 127 / 128, np.float32))
    got = run(*placement, f"--nnpa-quant-dynamic={scheme}").outputs[0]
    np.testing.assert_allclose(got[0] * 128 / 127, want, rtol=0 if placement == HOST else ROUNDING, atol=1e-4)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_dynamic_schemes(g, run, scheme):
    x, bias = np.maximum(normal(g, 2, 33, 200), -0.2), normal(g, 70)
    w = (normal(g, 200, 70) + 0.5) * np.geomspace(0.1, 1, 70, dtype=np.float32)
    product = g.op("MatMul", g.input(x), g.constant(w))
    g.result("Relu", g.op("Add", product, g.constant(bias)))
    words = scheme.split(",")
    weights = as_quantized(w, "symWeight" in words, 0 if "perChannelWeight" in words else None)
    want = np.maximum(as_quantized(x, "symActivation" in words) @ weights + bias, 0)

    flag = f"--nnpa-quant-dynamic={scheme}"
    assert error(run(*HOST, flag).outputs[0], want) < 1e-6
    device = run(*DEVICE, flag)
    assert device.report["macs"] == {"fp16": 0, "s8": 2 * 33 * 200 * 70, "host": 0}
    # The device quantizes its input after rounding it, which moves a few codes by one.
    assert error(device.outputs[0], want) < 2 * ROUNDING
    assert run(*DEVICE, flag, "--mode", "timing").report["simulated"] == device.report["simulated"]
    assert np.array_equal(run(*DEVICE, flag, "--mode", "lockstep").outputs[0], device.outputs[0])


def test_symmetric_costs_less_than_asymmetric(g, run):
    g.result("MatMul", g.input(normal(g, 128, 512)), g.constant(normal(g, 512, 512)))

    def seconds(scheme):
        return run(*DEVICE, "--mode", "timing", f"--nnpa-quant-dynamic={scheme}").report["simulated"][
            "total_s"
        ]

    assert seconds("symActivation,symWeight") < seconds("asymActivation,symWeight")
    for activations in ("symActivation", "asymActivation"):
        assert seconds(f"{activations},symWeight") < seconds(f"{activations},asymWeight")


def test_op_types_and_pins_choose_the_nodes(g, run, tmp_path):
    x = g.op("Conv", g.input(normal(g, 1, 2, 4, 4)), g.constant(normal(g, 4, 2, 3, 3)))
    x = g.op("Gemm", g.op("Flatten", x), g.constant(normal(g, 16, 8)))
    g.result("MatMul", x, g.constant(normal(g, 8, 8)))

    def quantized(*options):
        return [node["op"] for node in run(*DEVICE, *options).report["nodes"] if node["macs"]["s8"] > 0]

    def pin(op, quantize):
        rule = {"pattern": {"match": {"node_type": f"onnx.{op}"}, "rewrite": {"quantize": quantize}}}
        (tmp_path / "pins.json").write_text(json.dumps({"nnpa_ops_config": [rule]}))
        return "--config-file", tmp_path / "pins.json"

    assert quantized("--nnpa-quant-dynamic") == ["Conv", "Gemm", "MatMul"]
    assert quantized("--nnpa-quant-dynamic", "--nnpa-quant-op-types=Gemm") == ["Gemm"]
    assert quantized("--nnpa-quant-dynamic", *pin("Gemm", False)) == ["Conv", "MatMul"]
    assert quantized(*pin("MatMul", True)) == ["MatMul"]


def test_codes_are_not_quantized_again(g, run):
    w = g.rng.integers(-20, 21, (64, 8))
    x = np.float32(g.rng.integers(-127, 128, (4, 64)))
    x[0, 0] = 127
    g.result("MatMul", g.input(x), g.op("DequantizeLinear", g.constant(w, np.int8), *step(g, 0.5, 0)))
    done = run(*HOST, "--nnpa-quant-dynamic=symActivation")
    assert done.report["nodes"][1]["precision"] == "s8"
    assert np.array_equal(done.outputs[0], x @ w / 2)


def test_z16_refuses_the_flag(g, tmp_path):
    g.result("MatMul", g.input(normal(g, 2, 2)), g.constant(normal(g, 2, 2)))
    done = run_graph(g, tmp_path, "--device", "z16", "--nnpa-quant-dynamic")
    assert done.status == 2
    assert "needs an s8 unit" in done.message


@pytest.mark.parametrize("device", [(), ("--device", "z16"), BINARY16])
@pytest.mark.parametrize("weights_are_input", [False, True])
@pytest.mark.parametrize(("za", "zb"), [(128, 128), (0, 128), (255, 0), (3, 250)])
def test_zero_points_do_not_cancel_the_result(g, run, za, zb, weights_are_input, device):
    # Codes close to their zero points, whose corrections are then thousands of times the result.
    a = np.clip(za + g.rng.integers(-3, 4, (2, 9, 301)), 0, 255)
    b = np.clip(zb + g.rng.integers(-3, 4, (2, 301, 67)), 0, 255)
    left = g.op("DequantizeLinear", g.input(a, np.uint8), *step(g, 0.013, za, np.uint8))
    right = (g.input if weights_are_input else g.constant)(b, np.uint8)
    g.result("MatMul", left, g.op("DequantizeLinear", right, *step(g, 0.07, zb, np.uint8)))
    done = run(*DEVICE, *device)
    unit = "s8" if "z16" not in device else "host" if weights_are_input else "fp16"
    assert done.report["macs"][unit] == 2 * 9 * 301 * 67
    assert error(done.outputs[0], (a - za) @ (b - zb) * 0.013 * 0.07) < ROUNDING


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize(
    ("plane", "kernel", "attributes"),
    [
        ([9, 8], [3, 3], {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
        ([7, 7], [1, 1], {}),
        ([20], [5], {"auto_pad": "SAME_LOWER"}),
    ],
)
def test_qdq_convolution(g, run, plane, kernel, attributes, device):
    x = g.op(
        "QuantizeLinear", g.input(np.round(normal(g, 2, 5, *plane) * 16) / 16), *step(g, 1 / 16, 77, np.uint8)
    )
    x = g.op("DequantizeLinear", x, *step(g, 1 / 16, 77, np.uint8))
    w = g.constant(full_range(g, np.int8, 6, 5, *kernel))
    w = g.op("DequantizeLinear", w, *step(g, np.geomspace(1e-4, 1e-1, 6), np.zeros(6)), axis=0)
    g.result("Conv", x, w, g.constant(normal(g, 6) / 100), **attributes)
    want = run_onnxruntime(g.model(), g.feeds)[0]

    assert error(run(*HOST, "--device", device).outputs[0], want) < 1e-6
    done = run(*DEVICE, "--device", device)
    assert done.report["macs"]["s8" if device == "z17" else "fp16"] == want.size * 5 * np.prod(kernel)
    for channel in range(6):
        assert error(done.outputs[0][:, channel], want[:, channel]) < ROUNDING


def test_dynamic_linear_layer_is_one_matmul(g, run):
    x, w, bias = normal(g, 3, 20, 96), full_range(g, np.int8, 96, 40), normal(g, 40)
    codes, scale, zero = g.node("DynamicQuantizeLinear", g.input(x), outputs=3)
    sums = g.op("MatMulInteger", codes, g.constant(w), zero, g.constant(0, np.int8))
    y = g.op("Mul", g.op("Cast", sums, to=1), g.op("Mul", scale, g.constant(0.01, np.float32)))
    g.result("Add", g.constant(bias), y)
    want = as_quantized(x, False) @ w * 0.01 + bias

    assert error(run(*HOST).outputs[0], want) < 1e-6
    done = run(*DEVICE)
    assert error(done.outputs[0], want) < 4 * ROUNDING
    matmul, *rest = done.report["nodes"][1:]
    assert (matmul["unit"], matmul["precision"]) == ("nnpa", "s8")
    assert [node["fused_into"] for node in rest] == [matmul["name"]] * 4


@pytest.mark.parametrize(
    ("options", "unit"), [(HOST, "host"), (DEVICE, "host"), ((*DEVICE, *INT32_OUTPUT), "s8")]
)
@pytest.mark.parametrize("a_type", [np.int8, np.uint8])
@pytest.mark.parametrize("b_type", [np.int8, np.uint8])
def test_visible_sums_are_exact(g, run, a_type, b_type, options, unit):
    a, b = full_range(g, a_type, 2, 7, 515), full_range(g, b_type, 515, 70)
    za, zb = full_range(g, a_type), full_range(g, b_type, 70)
    g.result("MatMulInteger", g.input(a), g.constant(b), g.input(za), g.constant(zb))
    g.result("MatMulInteger", g.input(a), g.input(b))
    x, w = full_range(g, a_type, 2, 3, 6), full_range(g, b_type, 4, 3, 3)
    g.result("ConvInteger", g.input(x), g.constant(w), g.constant(za), pads=[1, 1])
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(np.int64(x) - za, [(0, 0), (0, 0), (1, 1)]), 3, 2
    )

    done = run(*options)
    assert np.array_equal(done.outputs[0], (np.int64(a) - za) @ (np.int64(b) - zb))
    assert np.array_equal(done.outputs[1], np.int64(a) @ np.int64(b))
    assert np.array_equal(done.outputs[2], np.einsum("ncpt,mct->nmp", windows, np.int64(w)))
    assert done.report["macs"][unit] == sum(done.report["macs"].values())


# 256 taps are the most that the depthwise kernel takes; the sums of 259 outgrow fp32.
@pytest.mark.parametrize("taps", [3, 256, 259])
@pytest.mark.parametrize("a_type", [np.int8, np.uint8])
@pytest.mark.parametrize("b_type", [np.int8, np.uint8])
def test_depthwise_sums_are_exact(g, run, a_type, b_type, taps):
    x, w = full_range(g, a_type, 2, 3, taps + 20), full_range(g, b_type, 6, 1, taps)
    za, zb = a_type(np.iinfo(a_type).max), full_range(g, b_type, 6)
    x[0, 0], w[0], zb[0] = np.iinfo(a_type).min, np.iinfo(b_type).min, np.iinfo(b_type).max
    g.result("ConvInteger", g.input(x), g.constant(w), g.constant(za), g.constant(zb), group=3, pads=[1, 2])
    padded = np.pad(np.int64(x) - za, [(0, 0), (0, 0), (1, 2)]).repeat(2, axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, taps, 2)
    want = np.einsum("nmpt,mt->nmp", windows, np.int64(w[:, 0]) - zb[:, None])

    assert want.max() == taps * 255 * 255
    assert np.array_equal(run(*HOST).outputs[0], want)


@pytest.mark.parametrize("codes", [np.int8, np.uint8])
def test_a_depthwise_convolution_gives_the_bits_of_its_dense_form(g, run, codes):
    x, w = g.input(normal(g, 1, 4, 30)), full_range(g, np.int8, 4, 1, 3)
    scales = np.float32([0.5, 0.3, 2e-5, 7e-7])
    # The last two are beyond the integers that fp32 holds.
    bias = np.int32([5, -900, 2**24 + 1, -(2**30) - 63])
    for filters, groups in ((w, 4), (w * np.eye(4, dtype=np.int8)[..., None], 1)):
        steps = step(g, 0.01, 9, codes)
        real = g.op("DequantizeLinear", g.op("QuantizeLinear", x, *steps), *steps)
        weights = g.op("DequantizeLinear", g.constant(filters), g.constant(scales), axis=0)
        g.result("Conv", real, weights, g.constant(bias * scales / 100, np.float32), group=groups)
        operands = [g.op("QuantizeLinear", x, *steps), *steps, g.constant(filters), *step(g, scales, [0] * 4)]
        g.result("QLinearConv", *operands, *step(g, 0.1, 100, codes), g.constant(bias), group=groups)

    outputs, theirs = run(*HOST).outputs, run_onnxruntime(g.model(), g.feeds)
    assert np.array_equal(outputs[0], outputs[2]) and np.array_equal(outputs[1], outputs[3])
    assert error(outputs[0], theirs[0]) < 1e-5
    assert np.abs(np.int32(outputs[1]) - theirs[1]).max() <= 1


@pytest.mark.parametrize(
    ("before", "after", "remaining", "precision"),
    [
        (None, None, [], "fp32"),
        (None, (0.5, 3), ["QuantizeLinear"], "fp32"),
        ((0.5, 3), None, ["DequantizeLinear"], "s8"),
        ((0.5, 3), (0.5, 3), [], "s8"),
        ((0.5, 3), (0.3, -9), ["QuantizeLinear"], "s8"),
    ],
)
def test_conversions_around_slice(g, run, before, after, remaining, precision):
    x = g.input(full_range(g, np.int8, 8, 40) if before else normal(g, 8, 40))
    x = g.op("DequantizeLinear", x, *step(g, *before)) if before else x
    x = g.op("Slice", x, *(g.constant([bound]) for bound in (30, 2, 1, -3)))
    g.outputs.append(g.op("QuantizeLinear", x, *step(g, *after)) if after else x)
    done = run(*HOST)
    assert conversions(done.report) == remaining
    assert [node["precision"] for node in done.report["nodes"] if node["op"] == "Slice"] == [precision]
    assert np.array_equal(done.outputs[0], run_onnxruntime(g.model(), g.feeds)[0])


@pytest.mark.parametrize(("other", "remaining"), [((0.5, 3), 0), ((0.5, 3, np.uint8), 1), ((0.2, 3), 1)])
def test_codes_pass_through_weightless_operators(g, run, other, remaining):
    x = g.op("DequantizeLinear", g.input(full_range(g, np.int8, 1, 4, 6, 6)), *step(g, 0.5, 3))
    x = g.op("Squeeze", g.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), g.constant([0]))
    first, second = g.node("Split", g.op("Transpose", x, perm=[0, 2, 1]), outputs=2, num_outputs=2)
    parts = [
        g.op("Reshape", first, g.constant([2, 3, 3, 1])),
        g.op("Gather", second, g.input([[2], [0], [1]]), axis=2),
    ]
    extra = g.input(full_range(g, np.uint8 if np.uint8 in other else np.int8, 1, 3, 3, 1))
    parts.append(g.op("DequantizeLinear", extra, *step(g, *other)))
    g.result("QuantizeLinear", g.op("Concat", *parts, axis=0), *step(g, 0.5, 3))
    done = run(*DEVICE)
    assert len(conversions(done.report)) == remaining
    assert np.array_equal(done.outputs[0], run_onnxruntime(g.model(), g.feeds)[0])


def test_a_negative_scale_keeps_max_pool_in_float(g, run):
    x = g.op("DequantizeLinear", g.input([[[1, 5, -7, 2]]], np.int8), *step(g, -1, 0))
    g.result("MaxPool", x, kernel_shape=[2], strides=[2])
    assert run(*HOST).outputs[0].tolist() == [[[-1, 7]]]


@pytest.mark.parametrize(
    ("scale", "words"), [(0, "is zero"), (np.inf, "is inf"), (1.3e36, "not plausible"), (0.1, "")]
)
def test_bad_scales_are_reported_by_node(g, run, scale, words):
    g.result("QuantizeLinear", g.input(normal(g, 4)), *step(g, scale, 0))
    g.nodes[0].name = "mask"
    warnings = [text for text in run(*HOST).report["warnings"] if "'mask'" in text]
    assert [words in text for text in warnings] == ([True] if words else [])


def test_scales_beyond_the_device_fall_back(g, run):
    x, w = normal(g, 4, 64) * np.float32(1e-20), normal(g, 64, 8)
    g.result("MatMul", g.input(x), g.constant(w))
    done = run(*DEVICE, "--nnpa-quant-dynamic")
    assert done.report["range_violations"] == 1
    assert error(done.outputs[0], as_quantized(x, False) @ as_quantized(w, True)) < 1e-6


def test_the_device_can_find_the_range(g, run, tmp_path):
    # Whole numbers, which 16 bits hold exactly.
    x, w = np.round(normal(g, 2, 40, 70) * 50), normal(g, 70, 8)
    g.result("MatMul", g.op("Add", g.input(x), g.input(x + 30)), g.constant(w))
    rule = {"pattern": {"match": {"node_type": "onnx.*"}, "rewrite": {"device": "nnpa"}}}
    (tmp_path / "pins.json").write_text(json.dumps({"nnpa_ops_config": [rule]}))
    done = run("--nnpa-quant-dynamic", "--config-file", tmp_path / "pins.json")
    assert done.report["simulated"]["host_s"] == 0
    assert error(done.outputs[0], as_quantized(2 * x + 30, False) @ as_quantized(w, True)) < 4 * ROUNDING
