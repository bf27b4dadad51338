"""An opset that is too new, or an attribute that nothing reads, gets one warning."""

import numpy as np
import onnx
import pytest
from harness import MICROSOFT, ML, Graph, run_files, run_graph, save_tensors
from onnx import TensorProto, helper

NEWEST = {"": 29, ML: 5, MICROSOFT: 1}


def graph(opset=17, prefix="v"):
    return Graph(opset, np.random.default_rng(0), prefix)


def name_last(g, name):
    g.nodes[-1].name = name


def warnings_of(model, feeds, folder, *options):
    save_tensors(folder / "inputs", "input", feeds)
    onnx.save(model, folder / "model.onnx")
    run = run_files(folder / "model.onnx", folder / "inputs", *options)
    assert run.status == 0, run.message
    return run.report["warnings"]


def expect_warnings(warnings, *nodes_and_attributes):
    starts = sorted(f"node '{node}': the attribute '{name}' " for node, name in nodes_and_attributes)
    assert len(warnings) == len(starts), warnings
    assert all(map(str.startswith, sorted(warnings), starts)), warnings


@pytest.mark.parametrize(
    "options",
    [
        *(("--placement", placement) for placement in ("auto", "host", "device")),
        *(("--stack", stack) for stack in ("onnx-mlir", "onnx-mlir-2023")),
        ("--mode", "timing"),
    ],
    ids="=".join,
)
def test_every_kind_of_node_is_watched(options, tmp_path):
    g = graph()
    weights = g.op("Neg", g.constant(np.ones((64, 64)), np.float32), twice=1)
    name_last(g, "folded")
    # Gemm expands to a product that reads a 'transpose_b' of its own.
    y = g.op("Gemm", g.input(np.ones((64, 64)), np.float32), weights, transB=1, transpose_b=1)
    name_last(g, "expanded")
    y = g.op("Relu", y, ceiling=6.0, leak=[0.5], __note="a tool's own")
    name_last(g, "fused")
    y = g.op("Flatten", y, axis=0, layout=helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    name_last(g, "view")
    g.result("Compress", y, g.input([True, False]), axis=1, invert=1)
    name_last(g, "evaluated")
    warnings = warnings_of(g.model(), g.feeds, tmp_path, *options)
    expect_warnings(
        [warning for warning in warnings if warning.startswith("node ")],
        *[("folded", "twice"), ("expanded", "transpose_b"), ("fused", "ceiling"), ("fused", "leak")],
        *[("view", "layout"), ("evaluated", "invert")],
    )


def test_a_body_that_is_planned_for_several_shapes_warns_once(tmp_path):
    g, body, branch = graph(), graph(prefix="body"), graph(prefix="branch")
    body.input(0, np.int64)
    go_on, state = body.input(True), body.input([0], np.float32)
    branch.result("Concat", state, state, axis=0, interleave=1)
    name_last(branch, "grow")
    other = graph(prefix="other")
    other.result("Identity", state)
    body.result("Identity", go_on)
    body.result("If", go_on, then_branch=branch.proto(), else_branch=other.proto(), likely=1)
    name_last(body, "choice")
    trips = g.constant(3, np.int64)
    g.result("Loop", trips, g.constant(True), g.input([1], np.float32), body=body.proto(), backward=1)
    name_last(g, "loop")
    expect_warnings(
        warnings_of(g.model(), g.feeds, tmp_path),
        ("grow", "interleave"),
        ("choice", "likely"),
        ("loop", "backward"),
    )


def model_with_function(g, opset, **call_attributes):
    inner = helper.make_node("LeakyRelu", ["x"], ["y"], "inner", beta=2.0)
    inner.attribute.append(
        helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT, ref_attr_name="slope")
    )
    function = helper.make_function(
        "local", "Leak", ["x"], ["y"], [inner], [helper.make_opsetid("", opset)], ["slope", "spare"]
    )
    g.result("Leak", g.input([-1, 1], np.float32), domain="local", **call_attributes)
    name_last(g, "call")
    model = g.model()
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid("local", 77))
    return model


def test_functions_and_their_calls_are_watched(tmp_path):
    g = graph()
    model = model_with_function(g, 17, slope=0.5, spare=1, slop=0.1)
    expect_warnings(warnings_of(model, g.feeds, tmp_path), ("call", "slop"), ("call/inner", "beta"))


def test_a_function_may_import_a_newer_opset_than_its_model(tmp_path):
    g = graph()
    warnings = warnings_of(model_with_function(g, 40), g.feeds, tmp_path)
    assert sum("opset 40 of ai.onnx," in warning for warning in warnings) == 1


@pytest.mark.parametrize("ahead", [0, 1, 971])
@pytest.mark.parametrize(
    ("domain", "op", "stack"),
    [
        ("", "Relu", "nnpa-sim"),
        ("", "Relu", "onnx-mlir"),
        (ML, "Binarizer", "nnpa-sim"),
        (MICROSOFT, "Gelu", "nnpa-sim"),
    ],
)
def test_an_opset_newer_than_the_newest(domain, op, ahead, stack, tmp_path):
    g = graph()
    g.result(op, g.op(op, g.input([[1]], np.float32), domain=domain), domain=domain)
    model = g.model()
    # Only the domain that the nodes are in counts.
    for imported in model.opset_import:
        imported.version = NEWEST[imported.domain] + (ahead if imported.domain == domain else 1)
    warnings = [w for w in warnings_of(model, g.feeds, tmp_path, "--stack", stack) if not w.startswith(stack)]
    newest = NEWEST[domain]
    start = f"the model uses opset {newest + ahead} of {domain or 'ai.onnx'}, "
    start += f"and the newest that nnpa-sim knows is {newest};"
    assert [warning[: len(start)] for warning in warnings] == ([start] if ahead else [])


def test_attributes_without_effect_get_no_warning(tmp_path):
    g = graph(6)
    x, ones = g.input(np.ones((1, 2, 2, 2)), np.float32), g.constant([1, 1], np.float32)
    y = g.op("BatchNormalization", x, ones, ones, ones, ones, is_test=1, momentum=0.5, spatial=1)
    y = g.op("Dropout", g.op("Add", y, ones, broadcast=1), is_test=1, ratio=0.3)
    g.result("Pad", y, pads=[0] * 8, value=1.0)
    assert warnings_of(g.model(), g.feeds, tmp_path) == []


@pytest.mark.parametrize("axes", [[1], []])
def test_mean_variance_normalization_reads_its_epsilon(axes, tmp_path):
    g = graph(29)
    x = g.rng.normal(0, 1, (3, 4)).astype(np.float32)
    g.result("MeanVarianceNormalization", g.input(x), epsilon=0.5)
    g.nodes[-1].attribute.append(helper.make_attribute("axes", axes, attr_type=onnx.AttributeProto.INTS))
    over = {"axis": tuple(axes) or None, "keepdims": True}
    run = run_graph(g, tmp_path, "--placement", "host")
    assert np.allclose(run.outputs[0], (x - x.mean(**over)) / (x.std(**over) + 0.5), atol=1e-6)


def test_dequantize_linear_reads_its_output_type(tmp_path):
    g = graph(23)
    codes, scale = np.arange(-5, 5, dtype=np.int8), np.float32(0.1234567)
    half = g.op("DequantizeLinear", g.input(codes), g.constant(scale), output_dtype=TensorProto.FLOAT16)
    g.result("Cast", half, to=TensorProto.FLOAT)
    assert np.array_equal(run_graph(g, tmp_path).outputs[0], (codes * scale).astype(np.float16))


def test_what_cannot_be_honoured_is_refused(tmp_path):
    g = graph(23)
    g.result(
        "QuantizeLinear", g.input([1], np.float32), g.constant(0.5, np.float32), precision=TensorProto.DOUBLE
    )
    cache = g.constant(np.ones((4, 2)), np.float32)
    x, start = g.input(np.ones((1, 2, 4)), np.float32), g.constant([0], np.int64)
    g.result("RotaryEmbedding", x, start, cache, cache, domain=MICROSOFT, scale=2.0)
    run = run_graph(g, tmp_path)
    assert run.status == 3
    assert "division in float64" in run.message
    assert "scale other than 1" in run.message
