"""`run --check` measures the error that follows from two runs' outputs, and blames the node that makes it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import DEMO, constant, nnpa_sim, outputs, refusal, relative_error, report, save_model, value
from onnx import TensorProto
from onnx.helper import make_graph, make_node

WIDTH = 64


def node(op, inputs, name, **attributes):
    """A node and its output have the same name."""
    return make_node(op, inputs, [name], name=name, **attributes)


def pinned(*on_device):
    """Options that put these nodes on the device, whatever harm that does, and no others."""
    rules = [
        {"pattern": {"match": {"node_type": "onnx.*", "onnx_node_name": name}, "rewrite": {"device": unit}}}
        for name, unit in [*((name, "nnpa") for name in on_device), (".*", "cpu")]
    ]
    Path("pins.json").write_text(json.dumps({"nnpa_ops_config": rules}))
    return ["--config-file", "pins.json"]


def given(**arrays):
    np.savez("inputs.npz", **arrays)
    return ["--input", "inputs.npz"]


def check_of(*arguments, status=1, limit=""):
    return report("run", f"--check{limit}", *arguments, status=status)["check"]


def rotation(seed):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(WIDTH, WIDTH)))[0]


def ill_conditioned_chain(fragile, length=7):
    """Products that keep a vector's length, but for one. It adds a large direction which the next removes, so
    that its rounding, though as small as any other's, is all that is left to see."""
    weights = [rotation(i) for i in range(length)]
    weights[fragile] = weights[fragile] + 1000 * np.outer(rotation(99)[0], np.ones(WIDTH))
    weights[fragile + 1] = (np.eye(WIDTH) - 1 / WIDTH) @ weights[fragile + 1]
    nodes = [node("MatMul", [f"p{i - 1}" if i else "x", f"w{i}"], f"p{i}") for i in range(length)]
    constants = [constant(f"w{i}", w) for i, w in enumerate(weights)]
    return save_model(nodes, [value("x", [32, WIDTH])], [value(f"p{length - 1}")], constants)


def rounds_to_zero(*tail, results, constants=()):
    """`lost` is x + 4096 - 4096, which is zero for a small x if `shifted` is on the device."""
    nodes = [node("Add", ["x", "offset"], "shifted"), node("Sub", ["shifted", "offset"], "lost"), *tail]
    offset = constant("offset", np.full((4, WIDTH), 4096))
    return save_model(nodes, [value("x", [4, WIDTH])], results, [offset, *constants])


ONES = np.ones((4, WIDTH), np.float32)


@pytest.mark.parametrize(
    "options",
    [[], ["--nnpa-quant-dynamic"], ["--stack", "onnx-mlir"], ["--mode", "functional"], ["--device", "z16"]],
)
def test_the_error_is_that_of_the_outputs_against_the_hosts(options):
    options = [DEMO, "--placement", "device", *options]
    error = relative_error(outputs(*options)[0], outputs(DEMO, "--placement", "host")[0])
    check = check_of(*options, status=0, limit=f"={1.001 * error}")
    assert check["passed"]
    assert check["error"] == check["outputs"][0]["error"] == pytest.approx(error)
    assert check["culprit"]["unit"] == "nnpa"
    assert not check_of(*options, limit=f"={0.999 * error}")["passed"]


def test_a_run_on_the_host_is_exact():
    check = check_of(DEMO, "--placement", "host", status=0, limit="=0")
    assert (check["error"], check["culprit"], check["notes"]) == (0, None, [])


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
@pytest.mark.parametrize("fragile", [0, 2, 5])
def test_the_blame_goes_to_a_small_error_that_is_amplified(fragile, stack):
    check = check_of(ill_conditioned_chain(fragile), "--stack", stack, *pinned("p.*"))
    assert check["max_error"] == 0.05
    assert (check["culprit"]["node"], check["culprit"]["complete"]) == (f"p{fragile}", True)
    # The next product's weights are rounded too, so it leaks some of that direction and takes the rest.
    assert check["culprit"]["share"] > 0.5


def test_a_large_error_that_does_no_harm_is_not_blamed():
    tail = [
        node("Mul", ["lost", "tiny"], "damped"),
        node("Add", ["x", "smaller_offset"], "harmful"),
        node("Sub", ["harmful", "smaller_offset"], "coarse"),
        node("Add", ["damped", "coarse"], "y"),
    ]
    constants = [constant("tiny", 1e-3), constant("smaller_offset", 200 * ONES)]
    model = rounds_to_zero(*tail, results=[value("y")], constants=constants)
    culprit = check_of(model, *pinned("shifted", "lost", "harmful"))["culprit"]
    assert (culprit["node"], culprit["op"], culprit["precision"]) == ("harmful", "Add", "fp16")


def test_the_share_follows_from_the_errors_of_independent_parts():
    """Each part loses its whole value, so the shares go by the squares: 4, 4, 9 and 1."""
    sizes = [0.5, 0.5, 0.75, 0.25]
    nodes = [node("Add", [f"x{i}", "offset"], f"up{i}") for i in range(4)]
    nodes += [node("Sub", [f"up{i}", "offset"], f"down{i}") for i in range(4)]
    nodes.append(node("Concat", [f"down{i}" for i in range(4)], "y", axis=0))
    inputs = [value(f"x{i}", [4, WIDTH]) for i in range(4)]
    model = save_model(nodes, inputs, [value("y")], [constant("offset", 4096 * ONES)])
    data = given(**{f"x{i}": size * ONES for i, size in enumerate(sizes)})
    check = check_of(model, *data, *pinned("up.*", "down.*"))
    assert check["error"] == 1
    assert (check["culprit"]["node"], check["culprit"]["share"]) == ("up2", pytest.approx(9 / 18))


def test_fused_nodes_count_as_one_and_those_that_only_the_reference_fuses_do_not():
    nodes = [node("MatMul", ["x", "w"], "product"), node("Add", ["product", "bias"], "y")]
    constants = [constant("w", rotation(0)), constant("bias", np.ones(WIDTH))]
    model = save_model(nodes, [value("x", [4, WIDTH])], [value("y")], constants)
    together = check_of(model, *pinned("product", "y"), limit="=0")["culprit"]
    assert (together["node"], together["fused"]) == ("product", ["y"])
    apart = check_of(model, *pinned("product"), limit="=0")["culprit"]
    assert (apart["node"], apart["fused"]) == ("product", [])


def test_coarse_quantization():
    weights = [rotation(i) for i in range(3)]
    weights[0][:, 0] = 0
    weights[1][0, 0] = 30
    nodes = [node("MatMul", [f"p{i - 1}" if i else "x", f"w{i}"], f"p{i}") for i in range(3)]
    constants = [constant(f"w{i}", w) for i, w in enumerate(weights)]
    model = save_model(nodes, [value("x", [32, WIDTH])], [value("p2")], constants)
    culprit = check_of(model, "--nnpa-quant-dynamic", "--placement", "device")["culprit"]
    assert (culprit["node"], culprit["precision"]) == ("p1", "s8")


@pytest.mark.parametrize(
    ("tail", "dtype", "error", "remark"),
    [
        ([node("Log", ["lost"], "y")], TensorProto.FLOAT, None, "a NaN or an infinity differs in 256 places"),
        ([node("Div", ["lost", "lost"], "y")], TensorProto.FLOAT, None, "differs in 256 places"),
        ([node("Sub", ["lost", "x"], "y")], TensorProto.FLOAT, None, "the reference is zero"),
        ([node("NonZero", ["lost"], "y")], TensorProto.INT64, None, "it is int64[2, 0], not int64[2, 256]"),
        ([node("Cast", ["lost"], "y", to=TensorProto.INT64)], TensorProto.INT64, 1, "256 of 256 differ"),
        ([node("Equal", ["lost", "x"], "y")], TensorProto.BOOL, 1, "256 of 256 differ"),
        ([node("Cast", ["lost"], "y", to=TensorProto.UINT8)], TensorProto.UINT8, 1, ""),
        ([node("Cast", ["lost"], "y", to=TensorProto.FLOAT16)], TensorProto.FLOAT16, 1, ""),
    ],
)
def test_each_kind_of_wrong_output(tail, dtype, error, remark):
    model = rounds_to_zero(
        node("Neg", ["x"], "fine"), *tail, results=[value("fine"), value("y", None, dtype)]
    )
    options = [model, *given(x=ONES), *pinned("shifted")]
    check = check_of(*options)
    fine, wrong = check["outputs"]
    assert (fine["passed"], fine["error"], wrong["passed"], wrong["error"]) == (True, 0, False, error)
    assert remark in wrong["remark"]
    assert (check["culprit"]["node"], check["culprit"]["output"]) == ("shifted", "y")
    text = nnpa_sim("run", *options, "--check", status=1).stdout
    assert "Check failed" in text
    assert "node 'shifted' (Add, fp16 on the accelerator) makes 100.0% of the error in 'y'" in text


def test_rare_detections_count_against_their_own_number():
    model = rounds_to_zero(
        node("Greater", ["lost", "half"], "y"),
        results=[value("y", None, TensorProto.BOOL)],
        constants=[constant("half", 0.5)],
    )
    x = 0 * ONES
    x[0, :4] = [1, 64, 64, 64]
    (output,) = check_of(model, *given(x=x), *pinned("shifted"))["outputs"]
    assert (output["measure"], output["error"], output["remark"]) == ("mismatches", 1 / 4, "1 of 256 differs")


def test_class_labels_and_their_map():
    nodes = [
        node("Relu", ["x"], "scores"),
        node("ArgMax", ["scores"], "label", axis=1, keepdims=0),
        node("ZipMap", ["scores"], "maps", domain="ai.onnx.ml", classlabels_int64s=[7, 8, 9]),
    ]
    maps = value("maps")
    maps.type.sequence_type.elem_type.map_type.key_type = TensorProto.INT64
    maps.type.sequence_type.elem_type.map_type.value_type.tensor_type.elem_type = TensorProto.FLOAT
    model = save_model(nodes, [value("x", [50, 3])], [value("label", None, TensorProto.INT64), maps])
    x = np.tile(np.float32([0, 1, 2]), (50, 1))
    x[0] = [0, 1, 1.0001]
    check = check_of(model, *given(x=x), *pinned("scores"), status=0)
    assert (check["outputs"][0]["error"], check["culprit"]["node"]) == (1 / 50, "scores")


def test_nans_infinities_zeros_and_empty_outputs_that_agree():
    nodes = [node("Relu", ["x"], "rounded"), node("Log", ["x"], "log"), node("Sub", ["x", "x"], "zero")]
    nodes.append(node("NonZero", ["zero"], "none"))
    results = [value("rounded"), value("log"), value("zero"), value("none", None, TensorProto.INT64)]
    model = save_model(nodes, [value("x", [1, 3])], results)
    check = check_of(model, *given(x=np.float32([[-1, 0, 0.3]])), *pinned("rounded"), status=0)
    assert [output["error"] > 0 for output in check["outputs"]] == [True, False, False, False]


def test_a_node_in_a_loop_outweighs_a_larger_single_step_outside():
    """Twelve trips lose 1 each, and the node before them loses 3 once."""
    body = make_graph(
        [
            node("Relu", ["sum"], "harmless"),
            node("Add", ["x", "offset"], "inner"),
            node("Sub", ["inner", "offset"], "term"),
            node("Add", ["harmless", "term"], "next"),
            node("Identity", ["go"], "go_on"),
        ],
        "body",
        [value("trip", [], TensorProto.INT64), value("go", [], TensorProto.BOOL), value("sum")],
        [value("go_on", [], TensorProto.BOOL), value("next")],
    )
    nodes = [
        node("Add", ["start", "offset"], "outer"),
        node("Sub", ["outer", "offset"], "first"),
        node("Loop", ["trips", "", "first"], "y", body=body),
    ]
    constants = [constant("offset", 4096 * ONES), constant("trips", 12, np.int64)]
    model = save_model(nodes, [value("x", [4, WIDTH]), value("start", [4, WIDTH])], [value("y")], constants)
    culprit = check_of(model, *given(x=ONES, start=3 * ONES), *pinned("outer", "inner", "harmless"))[
        "culprit"
    ]
    assert (culprit["node"], culprit["shares_loop"], culprit["share"]) == ("inner", True, pytest.approx(0.8))


def test_a_wrong_branch_is_blamed_on_what_spoilt_its_condition():
    def branch(op):
        return make_graph([node(op, ["x"], f"in_{op}")], op, [], [value(f"in_{op}")])

    model = rounds_to_zero(
        node("ReduceMax", ["lost"], "peak", keepdims=0),
        node("Greater", ["peak", "half"], "is_high"),
        node("If", ["is_high"], "y", then_branch=branch("Neg"), else_branch=branch("Sigmoid")),
        results=[value("y")],
        constants=[constant("half", 0.5)],
    )
    assert check_of(model, *given(x=ONES), *pinned("shifted", "in_Sigmoid"))["culprit"]["node"] == "shifted"


@pytest.mark.parametrize("options", [[], ["--repeat", 2], ["--cores", 2, "--requests", 4]])
def test_a_failed_check_changes_nothing_else(options):
    options = ["run", ill_conditioned_chain(1, length=3), *pinned("p.*"), "--log-level", "debug", *options]

    def products(folder, *more, status):
        files = ["--output-dir", folder, "--trace", f"{folder}/trace.vcd", "--json", f"{folder}/report.json"]
        log = nnpa_sim(*options, *files, *more, status=status).stderr
        fields = json.loads(Path(folder, "report.json").read_text())
        repeats = len(fields.pop("wall")["run_s"])
        contents = [Path(folder, name).read_bytes() for name in ["output_0.npy", "trace.vcd"]]
        return fields.pop("check", None), (fields, repeats, contents, log.count("\n"))

    no_check, plain = products("plain", status=0)
    check, checked = products("checked", "--check", status=1)
    assert (no_check, check["passed"]) == (None, False)
    assert checked == plain


def test_the_verdict_stands_when_no_node_can_be_named():
    options = [ill_conditioned_chain(1, length=3), *pinned("p.*")]
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write(nnpa_sim("device").stdout)
    options += ["--device", f"/dev/fd/{reader}", "--check", "--json", "-"]
    check = json.loads(nnpa_sim("run", *options, status=1, pass_fds=[reader]).stdout)["check"]
    os.close(reader)
    assert check["culprit"] is None
    assert "can be read only once" in check["notes"][0]


@pytest.mark.parametrize(
    ("options", "reminders"),
    [
        ([], 1),
        (["--mode", "functional"], 1),
        (["--stack", "onnx-mlir"], 1),
        (["--mode", "timing"], 0),
        (["--placement", "host"], 0),
        (["--check"], 0),
    ],
)
def test_an_unchecked_run_on_the_device_mentions_the_option_once(options, reminders):
    result = nnpa_sim("run", DEMO, "--placement", "device", *options)
    assert (result.stdout.count("--check"), result.stderr.count("--check")) == (reminders, 0)
    result = nnpa_sim("run", DEMO, "--placement", "device", *options, "--json", "-")
    assert (result.stdout.count("--check"), result.stderr.count("--check")) == (0, reminders)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--check", "--mode", "timing"], "timing mode computes no values"),
        (["--check=-0.1"], "--check: -0.1 is less than 0"),
        (["--check=5%"], "--check: '5%' is not a number"),
        (["--check=nan"], "not a number"),
        (["--check=inf"], "not a number"),
        (["--check", "0.1"], "as in --check=E"),
    ],
)
def test_bad_usage(options, cause):
    assert cause in refusal("run", DEMO, *options)
