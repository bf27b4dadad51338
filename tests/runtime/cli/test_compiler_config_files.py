"""Files in the form that onnx-mlir saves work on every stack, and those that we save repeat their plan."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import constant, nnpa_sim, other_messages, refusal, report, save_model, value
from onnx.helper import make_node

STACKS = ["nnpa-sim", "onnx-mlir", "onnx-mlir-2023"]
QUICK = ["--mode", "timing", "--no-estimate"]
COMPUTING = {"conv", "bn", "relu", "/a.b/conv", "pool", "mean", "mm", "mm_1", "add", "tanh"}


def network():
    nodes = [
        make_node("Conv", ["x", "k1"], ["a"], "conv"),
        make_node("BatchNormalization", ["a", "one", "one", "one", "one"], ["b"], "bn"),
        make_node("Relu", ["b"], ["c"], "relu"),
        make_node("Conv", ["c", "k2"], ["d"], "/a.b/conv"),
        make_node("MaxPool", ["d"], ["e"], "pool", kernel_shape=[2, 2], strides=[2, 2]),
        make_node("GlobalAveragePool", ["e"], ["f"], "mean"),
        make_node("Flatten", ["f"], ["g"], "flatten"),
        make_node("MatMul", ["g", "w"], ["h"], "mm"),
        make_node("Add", ["h", "one"], ["i"], "add"),
        make_node("Tanh", ["i"], ["j"], "tanh"),
        make_node("MatMul", ["j", "w"], ["y"], "mm_1"),
    ]
    shapes = {"k1": [16, 4, 3, 3], "k2": [16, 16, 1, 1], "one": [16], "w": [16, 16]}
    weights = [constant(name, np.ones(shape)) for name, shape in shapes.items()]
    return save_model(nodes, [value("x", ["batch", 4, 10, 10])], [value("y")], weights)


def operands(shapes):
    def one(shape):
        dims = {str(axis): str(size) for axis, size in enumerate(shape or [])}
        return {} if shape is None else {"dims": dims, "rank": str(len(shape)), "type": "f32"}

    return {str(index): one(shape) for index, shape in enumerate(shapes)}


def saved_rule(op, name, inputs, output, **rewrite):
    match = {"inputs": operands(inputs), "node_type": "onnx." + op, "onnx_node_name": name}
    return {"pattern": {"match": match | {"outputs": operands([output])}, "rewrite": rewrite}}


def rule(op, name=None, match=None, **rewrite):
    match = {"node_type": "onnx." + op, **({} if name is None else {"onnx_node_name": name}), **(match or {})}
    return {"pattern": {"match": match, "rewrite": rewrite}}


def saved_rules(batch=-1, device="cpu"):
    """By the model's nodes that each stands for."""
    image, half, row = [batch, 16, 8, 8], [batch, 16, 4, 4], [batch, 16]
    entries = {
        "conv bn": ("Conv", "bn-conv-Initializer_k1_4", [[batch, 4, 10, 10], [16, 4, 3, 3], [16]], image),
        "/a.b/conv": ("Conv", "/a.b/conv", [image, [16, 16, 1, 1], None], image),
        "pool": ("MaxPoolSingleOut", "pool", [image], half),
        "mean": ("ReduceMeanV13", "mean_11", [half], [batch, 16, 1, 1]),
        "mm add": ("Gemm", "add-mm_2", [row, [16, 16], [16]], row),
        "mm_1": ("MatMul", "mm_1", [row, [16, 16]], row),
    }
    return {nodes: saved_rule(*entry, device=device) for nodes, entry in entries.items()}


def simulate(*arguments):
    return report("run", *arguments, *QUICK)


def plan(rules, *options, flags=(), model=None):
    Path("c.json").write_text(json.dumps({"compile_options": list(flags), "nnpa_ops_config": list(rules)}))
    return simulate(model or network(), "--placement", "device", "--config-file", "c.json", *options)


def on_host(result):
    return {node["name"] for node in result["nodes"] if node["unit"] == "host"} & COMPUTING


def about_rules(result):
    return [warning for warning in result["warnings"] if "nnpa_ops_config" in warning]


def quantized(result):
    return [node["name"] for node in result["nodes"] if node["precision"] == "s8"]


@pytest.mark.parametrize("stack", STACKS)
def test_each_saved_rule_pins_the_nodes_that_it_stands_for(stack):
    assert on_host(plan([], "--stack", stack)) == set()
    for nodes, entry in saved_rules().items():
        result = plan([entry], "--stack", stack, "--dim", "batch=3")
        # A Relu may follow its convolution to the host.
        assert (on_host(result) - {"relu"}, about_rules(result)) == (set(nodes.split()), [])


@pytest.mark.parametrize("stack", STACKS)
def test_minus_one_is_a_dimension_that_shape_information_leaves_open(stack):
    fixed = ["--shapeInformation=0:2x4x10x10"]
    result = plan(saved_rules().values(), "--stack", stack, flags=fixed)
    assert on_host(result) == set() and len(about_rules(result)) == 6
    assert "float32[2, 16]" in about_rules(result)[-1] and result["outputs"][0]["shape"] == [2, 16]
    result = plan(saved_rules(batch=2).values(), "--stack", stack, flags=fixed)
    assert on_host(result) >= COMPUTING - {"relu", "tanh"} and about_rules(result) == []


@pytest.mark.parametrize(("stack", "pinned"), [("nnpa-sim", {"mm", "add", "mm_1"}), ("onnx-mlir", set())])
def test_only_our_stack_shows_rules_the_sizes_of_the_run(stack, pinned):
    sized = rule("(MatMul|Add|Gemm)", match={"inputs": {"0": {"dims": {"0": ">=1"}}}}, device="cpu")
    assert on_host(plan([sized], "--stack", stack)) == pinned


@pytest.mark.parametrize("stack", STACKS)
def test_a_lone_batch_norm_has_a_rule_for_each_of_its_halves(stack):
    norm = make_node("BatchNormalization", ["x", "one", "one", "one", "one"], ["y"], "bn")
    image, channels = [1, 16, 8, 8], [16, 1, 1]
    model = save_model([norm], [value("x", image)], [value("y")], [constant("one", np.ones(16))])
    halves = [("Mul", "bn_5"), ("Add", "bn_0")]
    rules = [saved_rule(op, name, [image, channels], image, device="cpu") for op, name in halves]
    result = plan(rules, "--stack", stack, model=model)
    assert result["nodes"][0]["reason"] == "pinned to the host" and about_rules(result) == []


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
def test_rules_list_the_operands_that_the_compiler_has(stack):
    nodes = [
        make_node("LSTM", ["x", "w", "w"], ["", "h"], "lstm", hidden_size=16),
        make_node("LayerNormalization", ["h", "gain"], ["n"], "norm"),
        make_node("Div", ["n", "root"], ["a"], "div"),
        make_node("Erf", ["a"], ["b"], "erf"),
        make_node("Add", ["b", "one"], ["c"], "add"),
        make_node("Mul", ["n", "c"], ["d"], "mul"),
        make_node("Mul", ["d", "half"], ["e"], "mul_1"),
        make_node("Flatten", ["e"], ["f"], "flatten", axis=2),
        make_node("Gemm", ["f", "v"], ["y"], "gemm", transB=1),
    ]
    arrays = {"w": np.ones((1, 64, 16)), "gain": np.ones(16), "v": np.ones((8, 16))}
    weights = [constant(*item) for item in (arrays | {"root": 2**0.5, "one": 1, "half": 0.5}).items()]
    model = save_model(nodes, [value("x", [5, "batch", 16])], [value("y")], weights)
    state = [1, -1, 16]
    entries = [
        ("LSTM", "lstm", [[5, -1, 16], [1, 64, 16], [1, 64, 16], *[None] * 5], [None, state, None]),
        ("LayerNormalization", "norm", [state, [16], None], [state, None, None]),
        ("Gelu", "mul_1_9", [state], [state]),
        ("Gemm", "gemm", [[-1, 16], [8, 16], None], [[-1, 8]]),
    ]
    rules = [
        rule(op, name, {"inputs": operands(inputs), "outputs": operands(outputs)}, device="cpu")
        for op, name, inputs, outputs in entries
    ]
    result = plan(rules, "--stack", stack, model=model)
    assert about_rules(result) == [] and {node["unit"] for node in result["nodes"]} == {"host"}
    assert sum("fused_into" in node for node in result["nodes"]) == 4


def test_a_rule_for_the_models_nodes_does_not_spread_to_the_compilers():
    assert on_host(plan([rule("(Gemm|Tanh)", device="cpu")])) == {"tanh"}


@pytest.mark.parametrize("stack", STACKS)
def test_rules_for_unnamed_nodes_take_them_in_order(stack):
    nodes = [make_node("Tanh", [f"v{i}"], [f"v{i + 1}"]) for i in range(3)]
    model = save_model(nodes, [value("v0", ["n", 64])], [value("v3")])
    rules = [
        saved_rule("Tanh", f"onnx.Tanh_{number}", [[-1, 64]], [-1, 64], device=device)
        for number, device in [(2, "nnpa"), (0, "cpu"), (1, "nnpa")]
    ]
    result = plan(rules, "--stack", stack, model=model)
    assert [node["unit"] for node in result["nodes"]] == ["nnpa", "host", "nnpa"] and not about_rules(result)


@pytest.mark.parametrize(
    ("stack", "entry", "cause"),
    [
        ("nnpa-sim", rule("LSTM", device="cpu"), "matches no node's type"),
        ("nnpa-sim", rule("MatMul", "mm_1_7", device="cpu"), "matches no node's name and type"),
        ("nnpa-sim", rule("Tanh", device="nnpa"), "nnpa_ops_config[0] comes first for onnx.Tanh 'tanh'"),
        ("nnpa-sim", rule("Relu", match={"inputs": {"0": {"rank": "2"}}}), "(float32[1, 16, 8, 8])"),
        ("nnpa-sim", rule("Relu", match={"inputs": {"0": {"type": "fp32"}}}), "did you mean 'f32'?"),
        ("nnpa-sim", rule("Relu", "pool", device="cpu"), "'pool'"),
        ("nnpa-sim", rule("MaxPool", quantize=True), "'pool' was not quantized"),
        ("onnx-mlir", rule("MatMul", "mm", device="cpu"), "onnx.Gemm 'add-mm_N'"),
        ("onnx-mlir", rule("BatchNormalization", device="cpu"), "after the compiler's rewrites"),
        ("onnx-mlir", rule("Flatten", device="nnpa"), "'flatten' stays on the host"),
        ("onnx-mlir", rule("Relu", "", device="cpu"), "onnx_node_name is empty"),
    ],
)
def test_a_rule_that_decides_nothing_is_told_why(stack, entry, cause):
    result = plan([rule("Tanh", device="cpu"), entry], "--stack", stack)
    (warning,) = about_rules(result)
    assert warning.startswith("nnpa_ops_config[1]") and cause in warning
    assert on_host(result) == {"tanh"}


@pytest.mark.parametrize(
    ("flags", "options", "device", "warning"),
    [
        (["-O3", "-march=z16"], [], "z16", None),
        (["--march", "arch14"], [], "z16", None),
        (["-march=z16", "-march=z17"], [], "z17", None),
        (["-mcpu=z16"], [], "z16", None),
        (["-march=z16"], ["--device", "z16"], "z16", None),
        (["-march=z16"], ["--device", "z17"], "z17", "compiles for z16"),
        (["-march=z17"], ["--device", "z16"], "z16", "compiles for z17"),
        (["-march=z15"], [], "z17", "neither z16 nor z17"),
    ],
)
def test_march_picks_the_device_unless_one_was_chosen(flags, options, device, warning):
    result = plan([], *options, flags=flags)
    assert result["device"]["name"] == device
    assert [warning in text for text in result["warnings"] if "-march" in text] == [True] * bool(warning)


DYNAMIC, TYPES, PRODUCTS = "--nnpa-quant-dynamic", "--nnpa-quant-op-types=", ["mm", "add", "mm_1"]


@pytest.mark.parametrize(
    ("in_file", "given", "expected", "warning"),
    [
        ([DYNAMIC], [], PRODUCTS, None),
        ([], [DYNAMIC, TYPES + "matmul"], PRODUCTS, None),
        ([], [DYNAMIC, TYPES + "MatMul", TYPES + "Conv"], PRODUCTS, "ignores 'Conv'"),
        ([TYPES + "MATMUL"], [DYNAMIC, TYPES + "Gemm"], PRODUCTS, None),
        ([DYNAMIC], [TYPES + "Gemm"], [], "nothing is quantized"),
        ([], [TYPES + "MatMul"], [], "without --nnpa-quant-dynamic"),
        ([DYNAMIC + "=asymWeight"], [DYNAMIC + "=symActivation"], [], "asym"),
        ([DYNAMIC + "=asymWeight,symWeight"], [], PRODUCTS, None),
        ([DYNAMIC + "=asymWeight"], [DYNAMIC], PRODUCTS, None),
    ],
)
def test_quantization_flags_mean_what_they_mean_to_the_compiler(in_file, given, expected, warning):
    Path("c.json").write_text(json.dumps({"compile_options": in_file}))
    done = nnpa_sim(
        "run", network(), "--stack=onnx-mlir", "--config-file=c.json", *given, *QUICK, "--json", "-"
    )
    assert quantized(json.loads(done.stdout)) == expected
    about_flags = [line for line in other_messages(done) if "warning" in line and "quant" in line]
    assert [warning in line for line in about_flags] == [True] * bool(warning)


def test_the_compiler_needs_the_flag_and_has_no_per_channel_weights():
    pinned = [rule("MatMul", "mm_1", quantize=True)]
    assert quantized(plan(pinned)) == ["mm_1"]
    result = plan(pinned, "--stack", "onnx-mlir")
    assert quantized(result) == [] and any("unless --nnpa-quant-dynamic" in w for w in result["warnings"])
    assert "perChannelWeight" in refusal(
        "plan", network(), "--stack", "onnx-mlir", DYNAMIC + "=perChannelWeight"
    )


@pytest.mark.parametrize(
    ("stack", "options"),
    [
        *((stack, ["--device", "z16", "--shapeInformation=0:2"]) for stack in STACKS),
        ("nnpa-sim", [DYNAMIC + "=symActivation", TYPES + "Conv"]),
        ("onnx-mlir", [DYNAMIC + "=symActivation"]),
        ("onnx-mlir", ["--placement", "host"]),
    ],
)
def test_a_file_that_we_save_repeats_the_plan(stack, options):
    again = ["--placement", "device"] if stack == "nnpa-sim" and TYPES + "Conv" in options else []
    pins = [rule("(MatMul|Gemm|Add)", "mm|add.*", device="cpu")]
    first = plan(pins, "--stack", stack, *options, "--save-config-file", "saved.json")
    second = simulate("model.onnx", "--stack", stack, "--config-file", "saved.json", *again)
    assert second["simulated"] == first["simulated"] and about_rules(second) == []
    assert (on_host(second), quantized(second)) == (on_host(first), quantized(first))


@pytest.mark.parametrize("placement", ["auto", "host"])
def test_a_saved_file_leaves_a_quantizer_inside_the_product_that_follows(placement):
    step = ["scale", "zero"]
    nodes = [
        make_node("QuantizeLinear", ["x", *step], ["codes"], "quantize"),
        make_node("DequantizeLinear", ["codes", *step], ["a"], "activations"),
        make_node("DequantizeLinear", ["w", *step], ["b"], "weights"),
        make_node("MatMul", ["a", "b"], ["y"], "mm"),
    ]
    weights = [constant("w", np.ones((8, 8)), np.int8), constant("scale", 0.5), constant("zero", 0, np.int8)]
    model = save_model(nodes, [value("x", [1, 8])], [value("y")], weights)
    first = simulate(model, "--placement", placement, "--save-config-file", "saved.json")
    second = simulate(model, "--config-file", "saved.json")
    assert first["nodes"][0]["fused_into"] == second["nodes"][0]["fused_into"] == "mm"
    assert second["simulated"] == first["simulated"]


def test_a_file_for_the_compiler_has_its_types_and_names():
    simulate(network(), "--stack", "onnx-mlir", "--save-config-file", "saved.json")
    ours = [
        entry["pattern"]["match"] for entry in json.loads(Path("saved.json").read_text())["nnpa_ops_config"]
    ]
    for entry in saved_rules().values():
        theirs = entry["pattern"]["match"]
        fitting = [m for m in ours if all(re.fullmatch(pattern, theirs[key]) for key, pattern in m.items())]
        assert len(fitting) == 1, theirs
    assert about_rules(simulate("model.onnx", "--config-file", "saved.json")) == []
