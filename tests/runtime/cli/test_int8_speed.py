"""A static symmetric product is one instruction, and the rescaling around it adds as few as can be."""

import numpy as np
import pytest
from cli_support import constant, outputs, relative_error, report, save_model, value
from onnx.helper import make_node
from qdq_checks import in_onnxruntime

WIDTH = 128
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(64, WIDTH)).astype(np.float32)
CONSTANTS = {
    "step": np.float32(1 / 32),
    "zero": np.int8(0),
    "codes": RANDOM.integers(-127, 128, (WIDTH, WIDTH), np.int8),
    "filters": RANDOM.integers(-127, 128, (8, 8, 3, 3), np.int8),
    "one_scale": np.float32(0.001),
    "scales": RANDOM.uniform(0.0002, 0.002, WIDTH).astype(np.float32),
    "sums": RANDOM.integers(-9999, 9999, WIDTH, np.int32),
    "row": RANDOM.uniform(-2, 2, WIDTH).astype(np.float32),
    "positive": RANDOM.uniform(0.5, 2, WIDTH).astype(np.float32),
    "matrix": RANDOM.normal(size=(WIDTH, WIDTH)).astype(np.float32),
    "number": np.float32(-0.3),
    "six": np.float32(1.5),
    "none": np.float32(0),
    "heads": np.array([64, 2, 64]),
}


def product(x="x", scale="one_scale", result="p"):
    return [
        make_node("QuantizeLinear", [x, "step", "zero"], [f"{result}_q"]),
        make_node("DequantizeLinear", [f"{result}_q", "step", "zero"], [f"{result}_a"]),
        make_node("DequantizeLinear", ["codes", scale], [f"{result}_b"], axis=1),
        make_node("MatMul", [f"{result}_a", f"{result}_b"], [result], name=result),
    ]


def then(*steps):
    """Each step is an operator and its further operands. The first takes "p", and the last gives "y"."""
    names = ["p", *(f"v{i}" for i in range(len(steps) - 1)), "y"]
    return [make_node(op, [names[i], *more], [names[i + 1]]) for i, (op, *more) in enumerate(steps)]


def checked(nodes, *options, x=X, results=("y",)):
    """The report of a run on the device, once its values have been compared with ONNX Runtime's."""
    read = {name for node in nodes for name in node.input}
    constants = [constant(name, array, array.dtype) for name, array in CONSTANTS.items() if name in read]
    model = save_model(nodes, [value("x", x.shape)], [value(name) for name in results], constants)
    np.save("x.npy", x)
    for placement, limit in [("host", 1e-5), ("device", 0.005)]:
        got = outputs(model, "--input", "x.npy", "--placement", placement)
        for ours, theirs in zip(got, in_onnxruntime(model, [{"x": x}]), strict=True):
            assert relative_error(ours.ravel(), theirs) < limit
    return report("run", model, "--input", "x.npy", "--placement", "device", *options)


def test_between_other_nodes_it_needs_no_host_and_no_change_of_layout():
    run = checked([make_node("Relu", ["x"], ["r"]), *product("r"), *then(["Tanh"])])
    [node] = [node for node in run["nodes"] if node["name"] == "p"]
    assert (node["precision"], node["layout_seconds"], node["host_seconds"]) == ("s8", 0, 0)
    assert run["counters"]["instructions"] == 3


@pytest.mark.parametrize(
    ("scale", "steps", "instructions"),
    [
        ("one_scale", [["Add", "row"], ["Mul", "number"], ["Add", "positive"], ["Div", "number"]], 1),
        ("one_scale", [["Add", "row"], ["Reshape", "heads"], ["Mul", "number"]], 1),
        ("scales", [["Add", "row"], ["Mul", "row"], ["Div", "positive"], ["Add", "row"]], 2),
        ("scales", [["BatchNormalization", "row", "row", "positive", "positive"]], 2),
        # The scales by channel go into the next weights, unless a ceiling is in the way.
        ("scales", [["Add", "row"], ["MatMul", "matrix"]], 2),
        ("scales", [["Add", "row"], ["Relu"], ["MatMul", "matrix"]], 3),
        ("scales", [["Clip", "none", "six"], ["MatMul", "matrix"]], 4),
        # A negative factor must not go before the ReLU.
        ("one_scale", [["Relu"], ["Mul", "number"]], 3),
    ],
)
def test_what_follows_is_folded_where_that_is_exact(scale, steps, instructions):
    assert checked(product(scale=scale) + then(*steps))["counters"]["instructions"] == instructions


def test_a_result_that_is_read_twice_keeps_its_scale():
    run = checked(product() + then(["Mul", "number"]), results=("y", "p"))
    assert run["counters"]["instructions"] == 2


def test_an_integer_bias_is_rescaled_with_the_sums():
    operands = ["q", "step", "zero", "codes", "one_scale", "zero", "sums"]
    nodes = [product()[0], make_node("QGemm", operands, ["p"], domain="com.microsoft")]
    nodes[0].output[0] = "q"
    nodes += then(["Mul", "number"], ["Add", "row"])
    constants = [constant(name, array, array.dtype) for name, array in CONSTANTS.items()]
    model = save_model(nodes, [value("x", X.shape)], [value("y")], constants)
    np.save("x.npy", X)
    sums = np.clip(np.rint(X * 32), -128, 127) @ CONSTANTS["codes"] + CONSTANTS["sums"]
    want = sums * (0.001 / 32) * -0.3 + CONSTANTS["row"]
    assert relative_error(outputs(model, "--input", "x.npy", "--placement", "host")[0], want) < 1e-5
    assert report("run", model, "--placement", "device")["counters"]["instructions"] == 1


def test_a_gain_and_a_bias_before_it_are_one_instruction():
    nodes = [make_node("Mul", ["x", "positive"], ["m"]), make_node("Add", ["row", "m"], ["a"])]
    run = checked(nodes + product("a", result="y"))
    assert run["counters"]["instructions"] == 2


def test_products_share_the_codes_that_the_host_makes():
    def time_of(count):
        nodes = [*product()[:2], make_node("DequantizeLinear", ["filters", "one_scale"], ["w"])]
        nodes += [make_node("Conv", ["p_a", "w"], [f"y{i}"], name=f"conv{i}") for i in range(count)]
        image = RANDOM.normal(size=(1, 8, 64, 64)).astype(np.float32)
        run = checked(
            nodes, "--set", "host.quantize_ps=1000000", x=image, results=[f"y{i}" for i in range(count)]
        )
        return run["simulated"]["total_s"]

    # At a microsecond for each element, the time tells how often the image was quantized.
    for count in [1, 3]:
        assert time_of(count) == pytest.approx(8 * 64 * 64 * 1e-6, rel=0.1)


def test_products_share_the_search_for_a_range():
    nodes = []
    for name in ["first", "second"]:
        nodes += [
            make_node(
                "DynamicQuantizeLinear", ["x"], [f"{name}_{part}" for part in "qsz"], name=f"{name}_range"
            ),
            make_node("DequantizeLinear", [f"{name}_{part}" for part in "qsz"], [f"{name}_a"]),
            make_node("DequantizeLinear", ["codes", "one_scale"], [f"{name}_b"]),
            make_node("MatMul", [f"{name}_a", f"{name}_b"], [name]),
        ]
    run = checked(nodes, results=["first", "second"])
    assert [node["name"] for node in run["nodes"] if node["host_seconds"] > 0] == ["first_range"]
