"""String tensors, against ONNX Runtime."""

import numpy as np
import pytest
from harness import ML, Graph, assert_like_onnxruntime, run_graph
from onnx import TensorProto, helper

WORDS = np.array([["web", "", "Zürich"], ["東京", "a b,c", "web"]], object)


def graph(opset=19):
    return Graph(opset, np.random.default_rng(0))


def ints(g, *values):
    return g.constant(values, np.int64)


@pytest.mark.parametrize("source", ["input", "constant"])
def test_operators_that_move_elements(source, tmp_path):
    g = graph()
    x = getattr(g, source)(WORDS)
    other = g.op("Constant", value_string="other")
    g.result("Identity", x)
    g.result("Transpose", x)
    g.result("Concat", g.op("Reshape", x, ints(g, -1)), g.op("Constant", value_strings=["p", "q"]), axis=0)
    g.result("Split", x, ints(g, 1, 2), axis=1, outputs=2)
    g.result("Slice", x, ints(g, 2), ints(g, 0), ints(g, 1), ints(g, -1))
    g.result("Gather", x, g.input([1, 1, 0]), axis=1)
    g.result("GatherElements", x, g.input([[2, 0], [1, 1]]), axis=1)
    g.result("GatherND", x, g.input([[1, 0]]))
    g.result("Tile", x, ints(g, 2, 2))
    g.result("Expand", other, ints(g, 2, 2))
    g.result("Where", g.op("Equal", x, g.constant(np.array("web", object))), other, x)
    g.result("ScatterND", x, g.input([[0, 1]]), g.input(np.array(["new"], object)))
    g.result("Compress", x, g.input([True, False, True]), axis=1)
    g.result("Unique", g.op("Reshape", x, ints(g, -1)), outputs=4)
    g.result("OneHot", g.input([0, 2]), ints(g, 3), g.constant(np.array(["off", "on"], object)))
    assert_like_onnxruntime(g, tmp_path)


def test_padding_and_whole_rows(tmp_path):
    """ONNX Runtime pads no strings, and of a row that it gathers it copies only the first."""
    g = graph()
    g.result("Pad", g.input(WORDS), ints(g, 0, 1, 0, 0))
    g.result("Gather", g.input(WORDS), g.input([1, 1, 0]))
    padded, gathered = run_graph(g, tmp_path).outputs
    assert padded.tolist() == [["", *row] for row in WORDS.tolist()]
    assert gathered.tolist() == WORDS[[1, 1, 0]].tolist()


def test_casts(tmp_path):
    g = graph()
    reals = [0.1, -2.5e-7, 3, 123456789, np.nan, np.inf, -np.inf]
    for numbers in (np.float32(reals), np.float64(reals), np.int64([-(2**62) - 1, 0]), np.uint8([200])):
        g.result("Cast", g.input(numbers), to=TensorProto.STRING)
    words = g.input(np.array(["1e-5", "+3.5", "-INF", "NaN", "inf", " 7"], object))
    for to in (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16):
        g.result("Cast", words, to=to)
        g.output_types[g.outputs[-1]] = to
    g.result("Cast", g.input(np.array(["9007199254740993", "-4", "100.5"], object)), to=TensorProto.INT64)
    assert_like_onnxruntime(g, tmp_path, tolerance=0)


def test_strings_made_in_a_loop_outlive_their_trip(tmp_path):
    g = graph()
    info = helper.make_tensor_value_info
    body = helper.make_graph(
        [
            helper.make_node("Cast", ["trip"], ["word"], to=TensorProto.STRING),
            helper.make_node("Identity", ["go"], ["on"]),
        ],
        "body",
        [info("trip", TensorProto.INT64, []), info("go", TensorProto.BOOL, [])],
        [info("on", TensorProto.BOOL, []), info("word", TensorProto.STRING, [])],
    )
    g.result("Loop", g.input(5), g.constant(True), body=body)
    run = run_graph(g, tmp_path, "--check")
    assert (run.status, run.outputs[0].tolist()) == (0, list("01234"))


def test_encoders(tmp_path):
    g = graph()
    x, known = g.input(WORDS), ["Zürich", "web", ""]
    g.result("OneHotEncoder", x, domain=ML, cats_strings=known)
    g.result("LabelEncoder", x, domain=ML, keys_strings=known, values_int64s=[5, 6, 7], default_int64=-9)
    g.result(
        "LabelEncoder", x, domain=ML, keys_strings=known, values_floats=[0.5, 1, 2.0][::-1], default_float=9.0
    )
    g.result("LabelEncoder", x, domain=ML, keys_strings=known, values_strings=list("abc"))
    numbers = g.input([2, 9, 1])
    g.result(
        "LabelEncoder", numbers, domain=ML, keys_int64s=[1, 2], values_strings=["a", "b"], default_string="?"
    )
    for operand in (x, numbers):
        g.result("CategoryMapper", operand, domain=ML, cats_strings=known, cats_int64s=[1, 2, 3])
    g.result("ArrayFeatureExtractor", g.constant(WORDS[0]), g.input([2, 0]), domain=ML)
    assert_like_onnxruntime(g, tmp_path)


@pytest.mark.parametrize(
    ("op", "attributes", "status", "cause"),
    [
        (
            "OneHotEncoder",
            {"domain": ML, "cats_strings": ["web"], "zeros": 0},
            2,
            "the category '' is unknown",
        ),
        ("Cast", {"to": TensorProto.FLOAT}, 2, "the string 'web' is not a number"),
        ("Relu", {}, 3, "string"),
        ("Scaler", {"domain": ML}, 3, "string"),
        ("BitCast", {"to": TensorProto.INT64}, 3, "string"),
    ],
)
def test_what_cannot_be_done_with_a_string_is_named(op, attributes, status, cause, tmp_path):
    g = graph()
    g.result(op, g.input(WORDS), **attributes)
    run = run_graph(g, tmp_path)
    assert (run.status, cause in run.message) == (status, True), run.message
