"""`quantize` writes a standard model that is as fast and as accurate as it says, or says why it cannot."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import (
    constant,
    identity_model,
    nnpa_sim,
    outputs,
    refusal,
    relative_error,
    report,
    save_model,
    value,
)
from onnx import TensorProto, helper
from onnx.helper import make_node
from qdq_checks import checked_error, count_of, in_onnxruntime

WIDTH = 256
ALL_S8 = ["--placement", "device"]


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def weights(name, rows=WIDTH, columns=WIDTH, dtype=np.float32):
    return constant(name, normal(rows, columns, seed=sum(name.encode())) * rows**-0.5, dtype)


def save_samples(count, *shape, folder="samples", dtype=np.float32, gains=1):
    Path(folder).mkdir()
    sets = [{"x": (normal(*shape, seed=number) * gains).astype(dtype)} for number in range(count)]
    for number, inputs in enumerate(sets):
        np.savez(f"{folder}/{number}.npz", **inputs)
    return sets


def signature(width=WIDTH, dtype=TensorProto.FLOAT):
    return [value("x", ["batch", width], dtype)], [value("y", ["batch", width], dtype)]


def perceptron(width=WIDTH, half=False, opset=18):
    dtype = np.float16 if half else np.float32
    nodes = [
        make_node("Gemm", ["x", "w1", "b"], ["h"], name="first", transB=1),
        make_node("Relu", ["h"], ["r"], name="relu", doc_string="untouched"),
        make_node("MatMul", ["r", "w2"], ["y"], name="second"),
    ]
    constants = [weights(name, width, width, dtype) for name in ["w1", "w2"]]
    constants.append(constant("b", normal(width) / 4, dtype))
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    return save_model(nodes, *signature(width, kind), constants, opset=opset)


def quantize(*options, model="model.onnx", status=0):
    return report("quantize", model, "--inputs", "samples", "-o", "int8.onnx", *options, status=status)


def in_s8(result):
    return [product["name"] for product in result["products"] if product["s8"]]


def rewrite(change, path="model.onnx"):
    model = onnx.load(path)
    change(model)
    onnx.save(model, path)
    return model


def test_the_figures_are_those_of_the_written_file_on_the_held_out_sets():
    model, sets = perceptron(), save_samples(6, 256, WIDTH)
    result = quantize()
    assert (result["written"], result["files"], result["measured_on"]) == (True, ["int8.onnx"], "held_out")
    assert (result["calibration_samples"], result["held_out_samples"]) == (4 * 256, 2 * 256)
    assert in_s8(result) == ["first", "second"]

    got = np.concatenate([outputs("int8.onnx", "--input", f"samples/{k}.npz")[0].ravel() for k in [2, 5]])
    want = in_onnxruntime(model, [sets[2], sets[5]])[0]
    assert result["quantized"]["error"] == pytest.approx(relative_error(got, want), rel=1e-3)
    for path, name in [("int8.onnx", "quantized"), (model, "original")]:
        run = report("run", path, "--input", "samples/0.npz")
        assert result[name]["total_s"] == pytest.approx(run["simulated"]["total_s"])
    assert result["quantized"]["total_s"] < result["original"]["total_s"]
    assert checked_error("int8.onnx", model, sets) < 0.03


def test_held_out_samples_do_not_reach_the_scales():
    perceptron(), save_samples(6, 64, WIDTH)
    quantize(*ALL_S8, "--max-error", 1)
    before = Path("int8.onnx").read_bytes()
    np.savez("samples/2.npz", x=3 * normal(64, WIDTH))
    quantize(*ALL_S8, "--max-error", 1)
    assert Path("int8.onnx").read_bytes() == before
    assert "held-out" in quantize(*ALL_S8, status=1)["refusal"]


def test_it_says_when_it_judged_by_the_calibration_samples():
    perceptron(), save_samples(2, 3, WIDTH)
    result = nnpa_sim(
        "quantize", "model.onnx", "--inputs", "samples", "-o", "int8.onnx", *ALL_S8, "--json", "r.json"
    )
    assert "on the 6 samples used for calibration" in result.stdout
    assert json.loads(Path("r.json").read_text())["measured_on"] == "calibration"


def test_the_rows_of_one_table_are_held_out():
    perceptron(8)
    np.savetxt("rows.csv", normal(90, 8), delimiter=",")
    result = report("quantize", "model.onnx", "--input", "rows.csv", "-o", "int8.onnx", *ALL_S8)
    assert (result["calibration_samples"], result["held_out_samples"]) == (60, 30)


def test_a_batch_that_the_model_cannot_take_in_parts_stays_whole():
    nodes = [make_node("Reshape", ["x", "shape"], ["r"]), make_node("MatMul", ["r", "w"], ["y"])]
    save_model(nodes, *signature(), [constant("shape", [32, WIDTH], np.int64), weights("w")])
    save_samples(1, 32, WIDTH)
    assert quantize(*ALL_S8)["held_out_samples"] == 0


def test_made_up_samples_get_a_warning():
    result = nnpa_sim("quantize", perceptron(), "--batch", 32, "-o", "int8.onnx", *ALL_S8)
    assert "no samples were given for: x" in result.stderr


@pytest.mark.parametrize("opset", [11, 18])
def test_smoothing_and_scales_by_channel_rescue_outliers(opset):
    gains = np.ones(WIDTH, np.float32)
    gains[:4] = 300
    # The large channels matter no more than the others, and the results' channels differ as widely.
    matrix = normal(WIDTH, WIDTH) / gains[:, None] * gains[::-1]
    nodes = [
        make_node("Gemm", ["x", "w", "b"], ["h"], name="product"),
        make_node("Div", ["h", "g"], ["y"]),
    ]
    constants = [
        constant("w", matrix),
        constant("g", gains[::-1]),
        constant("b", 16 * normal(WIDTH) * gains[::-1]),
    ]
    model = save_model(nodes, *signature(), constants, opset=opset)
    sets = save_samples(6, 64, WIDTH, gains=gains)
    dynamic = outputs(model, "--input", "samples/0.npz", "--nnpa-quant-dynamic=perChannelWeight")[0]
    assert relative_error(dynamic.ravel(), in_onnxruntime(model, sets[:1])[0]) > 0.3

    [product] = quantize(*ALL_S8)["products"]
    assert product["smoothed"] and product["per_channel"]
    assert checked_error("int8.onnx", model, sets) < 0.03
    assert onnx.load("int8.onnx").opset_import[0].version == opset


def test_the_product_that_s8_would_ruin_stays_float():
    # Its result is the small difference of two large sums, which no scale can save.
    base = normal(WIDTH, WIDTH, seed=1) / 16
    nodes = [
        make_node("MatMul", ["x", "w1"], ["sound"], name="sound"),
        make_node("Tanh", ["x"], ["t"]),
        make_node("MatMul", ["t", "large"], ["p"], name="large"),
        make_node("MatMul", ["t", "opposite"], ["q"], name="opposite"),
        make_node("Sum", ["p", "q", "sound"], ["y"]),
    ]
    constants = [weights("w1"), constant("large", 12 * base), constant("opposite", -12 * base + base.T / 2)]
    model = save_model(nodes, *signature(), constants)
    sets = save_samples(6, 256, WIDTH)
    for options in [[], ALL_S8]:
        assert in_s8(quantize(*options)) == ["sound"]
        assert checked_error("int8.onnx", model, sets) < 0.03
    assert in_s8(quantize(*ALL_S8, "--max-error", 1)) == ["sound", "large", "opposite"]
    assert count_of("QuantizeLinear", "int8.onnx") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--device", "z16"], "has no s8 unit"),
        (["--placement", "host"], "faster"),
        (["--max-error", 1e-5], "without any s8"),
        (["--max-error", 0.002], "stays within an error of 0.2%"),
        (["--nnpa-quant-op-types", "Conv"], "left out by an option"),
    ],
)
def test_it_says_why_it_writes_nothing(options, cause):
    perceptron(), save_samples(3, 256, WIDTH)
    Path("int8.onnx").write_text("earlier")
    result = quantize(*options, status=1)
    assert cause in result["refusal"]
    assert (result["written"], result["quantized"], in_s8(result)) == (False, None, [])
    assert Path("int8.onnx").read_text() == "earlier"
    assert sorted(os.listdir()) == ["int8.onnx", "model.onnx", "samples"]


def test_a_small_model_is_quantized_only_for_device_placement():
    perceptron(8), save_samples(12, 1, 8)
    result = nnpa_sim("quantize", "model.onnx", "--inputs", "samples", "-o", "int8.onnx", status=1)
    assert "No model was written: none of the model's products is faster in s8" in result.stdout
    assert in_s8(quantize(*ALL_S8, "--max-error", 0.5)) == ["first", "second"]


def test_models_that_have_nothing_to_quantize():
    save_samples(1, 4, WIDTH)
    assert "no MatMul" in quantize(model=identity_model(["batch", WIDTH]), status=1)["refusal"]
    quantize(*ALL_S8, model=perceptron())
    assert "quantized already" in refusal("quantize", "int8.onnx", "--inputs", "samples", "-o", "again.onnx")


def test_a_pin_keeps_a_node_out():
    perceptron(), save_samples(3, 256, WIDTH)
    rule = {
        "pattern": {
            "match": {"node_type": "onnx.*", "onnx_node_name": "first"},
            "rewrite": {"quantize": False},
        }
    }
    Path("pins.json").write_text(json.dumps({"nnpa_ops_config": [rule]}))
    assert in_s8(quantize("--config-file", "pins.json")) == ["second"]


def test_all_else_in_the_file_is_kept():
    def decorate(model):
        model.producer_name, model.producer_version, model.doc_string, model.model_version = (
            "p",
            "1.2",
            "d",
            7,
        )
        helper.set_model_props(model, {"labels": "a,b"})
        model.graph.doc_string = "about the graph"
        model.graph.input[0].doc_string = "features"
        model.graph.node[0].doc_string = "about the first"
        model.graph.value_info.extend([value("h", ["batch", WIDTH]), value("w1", [WIDTH, WIDTH])])
        model.graph.initializer.append(helper.make_tensor("unread", TensorProto.FLOAT, [999], normal(999)))

    perceptron(), save_samples(1, 4, WIDTH)
    old = rewrite(decorate)
    quantize(*ALL_S8)
    new = onnx.load("int8.onnx")
    nodes = {node.name: node for node in new.graph.node}
    assert nodes["relu"] == old.graph.node[1]
    assert (nodes["first"].doc_string, nodes["first"].attribute) == (
        "about the first",
        old.graph.node[0].attribute,
    )
    assert [entry.name for entry in new.graph.value_info] == ["h"]
    tensors = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in new.graph.initializer}
    assert np.array_equal(tensors["unread"], normal(999))
    assert {tensor.dtype for tensor in tensors.values() if tensor.size == WIDTH**2} == {np.dtype(np.int8)}
    for model in [new, old]:
        for field in ["node", "initializer", "value_info"]:
            model.graph.ClearField(field)
    assert new == old


@pytest.mark.parametrize("opset", [11, 21])
def test_a_half_precision_model_keeps_its_types_and_gains_as_much(opset):
    perceptron(opset=opset), save_samples(3, 256, WIDTH)
    in_fp32 = quantize()["quantized"]["total_s"]
    model = perceptron(half=True, opset=opset)
    sets = [{"x": normal(256, WIDTH, seed=k).astype(np.float16)} for k in range(3)]
    assert quantize()["quantized"]["total_s"] == pytest.approx(in_fp32, rel=0.01)
    assert checked_error("int8.onnx", model, sets) < 0.03


def test_weights_that_are_shared_derived_or_in_a_node():
    nodes = [
        make_node("Constant", [], ["stored"], value=weights("stored")),
        make_node("Transpose", ["stored"], ["turned"]),
        make_node("MatMul", ["x", "turned"], ["a"]),
        make_node("MatMul", ["a", "tied"], ["b"]),
        make_node("MatMul", ["b", "tied"], ["c"]),
        make_node("ReduceMean", ["tied"], ["mean"]),
        make_node("Add", ["c", "mean"], ["y"]),
    ]
    model, sets = save_model(nodes, *signature(), [weights("tied")]), save_samples(1, 4, WIDTH)
    assert len(in_s8(quantize(*ALL_S8, "--max-error", 0.1))) == 3
    assert checked_error("int8.onnx", model, sets) < 0.1
    assert count_of("Constant", "int8.onnx") == count_of("Transpose", "int8.onnx") == 0
    # Two sets of codes, and the floats that ReduceMean still reads.
    assert Path("int8.onnx").stat().st_size < (2 + 4.2) * WIDTH**2


def test_products_in_branches_and_loops():
    def branch(name):
        # Both branches give their values the same names.
        nodes = [make_node("MatMul", ["x", "w"], ["p"], name=name), make_node("Relu", ["p"], ["out"])]
        own = helper.make_tensor(
            "w", TensorProto.FLOAT, [WIDTH, WIDTH], normal(WIDTH, WIDTH, seed=len(name)) / 16
        )
        return helper.make_graph(nodes, name, [], [value("out", ["batch", WIDTH])], [own])

    flags = [value(name, [], TensorProto.BOOL) for name in ["go", "again"]]
    body = helper.make_graph(
        [
            make_node("Identity", ["go"], ["again"]),
            make_node("MatMul", ["state", "outer"], ["next"], name="looped"),
        ],
        "body",
        [value("trip", [], TensorProto.INT64), flags[0], value("state", ["batch", WIDTH])],
        [flags[1], value("next", ["batch", WIDTH])],
    )
    nodes = [
        make_node("If", ["flag"], ["chosen"], then_branch=branch("taken"), else_branch=branch("other_one")),
        make_node("Loop", ["trips", "", "chosen"], ["y"], body=body),
    ]
    inputs, results = signature()
    inputs.append(value("flag", [], TensorProto.BOOL))
    model = save_model(nodes, inputs, results, [weights("outer"), constant("trips", 2, np.int64)])
    sets = [{"x": normal(32, WIDTH, seed=k), "flag": np.array(k == 0)} for k in range(2)]
    Path("samples").mkdir()
    np.savez("samples/0.npz", **sets[0])
    result = quantize(*ALL_S8, "--max-error", 0.1)
    assert sorted(in_s8(result)) == ["looped", "taken"]
    assert [p["reason"] for p in result["products"] if not p["s8"]] == ["no sample makes it run"]
    assert checked_error("int8.onnx", model, sets) < 0.1

    np.savez("samples/1.npz", **sets[1])
    assert len(in_s8(quantize(*ALL_S8, "--max-error", 0.1))) == 3
    assert checked_error("int8.onnx", model, sets) < 0.1


def test_only_the_calls_that_change_are_inlined():
    leaky = make_node("LeakyRelu", ["p"], ["l"])
    leaky.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
    leaky.attribute[0].ref_attr_name = "slope"
    opsets = [helper.make_opsetid("", 18)]
    two = make_node("Constant", [], ["two"], value=constant("two", 2))
    body = [make_node("MatMul", ["a", "b"], ["p"]), leaky, two, make_node("Mul", ["l", "two"], ["c"])]
    functions = [
        helper.make_function("local", "Layer", ["a", "b"], ["c"], body, opsets, ["slope"]),
        helper.make_function("local", "Squash", ["a"], ["c"], [make_node("Tanh", ["a"], ["c"])], opsets),
    ]
    nodes = [
        make_node("Layer", ["x", "w"], ["h"], domain="local", slope=0.5),
        make_node("Squash", ["h"], ["y"], domain="local"),
    ]
    model = save_model(nodes, *signature(), [weights("w")], functions=functions)
    sets = save_samples(3, 32, WIDTH)
    quantize(*ALL_S8)
    assert checked_error("int8.onnx", model, sets) < 0.03
    assert (count_of("Layer", "int8.onnx"), count_of("Squash", "int8.onnx")) == (0, 1)


@pytest.mark.parametrize("op", ["Conv", "Gemm"])
def test_onnx_runtime_can_fuse_a_bias_in_opset_ten(op):
    shape = [1, 8, 6, 6] if op == "Conv" else [36, 8]
    nodes = [
        make_node(op, ["x", "w", "b"], ["h"]),
        make_node("Relu", ["h"], ["r"]),
        make_node(op, ["r", "w", "b"], ["y"]),
    ]
    # Every channel has the same largest weight, so one scale is as good as one for each.
    signs = np.sign(normal(8, 8, *[1] * (len(shape) - 2)))
    constants = [constant("w", signs / 3), constant("b", normal(8))]
    model = save_model(nodes, [value("x", shape)], [value("y", shape)], constants, opset=10)
    sets = save_samples(2, *shape)
    assert len(in_s8(quantize(*ALL_S8))) == 2
    assert checked_error("int8.onnx", model, sets) < 0.04


def test_an_old_opset_is_brought_up_to_ten():
    nodes = [
        make_node("Upsample", ["x"], ["up"], scales=[1.0, 1.0, 2.0, 2.0]),
        make_node("Conv", ["up", "w"], ["c"], pads=[1, 1, 1, 1]),
        make_node("BatchNormalization", ["c", "ones", "ones", "ones", "ones"], ["n"], spatial=1),
        make_node("Dropout", ["n"], ["d", "mask"]),
        make_node("Slice", ["d"], ["s"], starts=[1], ends=[5], axes=[2]),
        make_node("TopK", ["s"], ["y", "places"], k=3),
    ]
    constants = [constant("w", normal(8, 4, 3, 3)), constant("ones", np.ones(8))]
    inputs = [value("x", [1, 4, 6, 6]), *(value(tensor.name, tensor.dims) for tensor in constants)]
    model = save_model(nodes, inputs, [value("y", [1, 8, 4, 3])], constants, opset=7)

    def make_old(model):
        model.ir_version = 3
        del model.opset_import[1:]

    rewrite(make_old)
    sets = save_samples(3, 1, 4, 6, 6)
    assert "from 7 to 10" in quantize(*ALL_S8)["notes"][0]
    assert checked_error("int8.onnx", model, sets) < 0.03
    assert [entry.name for entry in onnx.load("int8.onnx").graph.input] == ["x"]

    perceptron(4, opset=6)
    assert "version_converter" in refusal("quantize", model, "-o", "int8.onnx", status=3)


def with_external_data():
    model = onnx.load(perceptron())
    model.graph.initializer.append(weights("unread"))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="float.data")
    return save_samples(3, 8, WIDTH)


@pytest.mark.parametrize("external", [False, True])
def test_the_result_needs_none_of_the_originals_files(external):
    sets = with_external_data()
    Path("out").mkdir()
    options = ["--external-data-above", "64K"] if external else []
    result = report("quantize", "model.onnx", "--inputs", "samples", "-o", "out/q.onnx", *ALL_S8, *options)
    assert result["files"] == ["out/q.onnx", "out/q.onnx.data"][: 1 + external]
    assert sorted(f"out/{name}" for name in os.listdir("out")) == result["files"]
    assert (Path("out/q.onnx").stat().st_size < 65536) == external
    assert checked_error("out/q.onnx", "model.onnx", sets) < 0.03
    os.remove("float.data")
    assert report("run", "out/q.onnx", *ALL_S8)["macs"]["s8"] == 2 * WIDTH**2


@pytest.mark.parametrize(
    "output", ["model.onnx", "./soft.onnx", "hard.onnx", "float.data", "float", "samples/1.npz"]
)
def test_it_never_overwrites_its_input(output):
    with_external_data()
    os.symlink("model.onnx", "soft.onnx")
    os.link("model.onnx", "hard.onnx")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    options = ["--inputs", "samples", "--external-data-above", "1K", *ALL_S8]
    assert output.lstrip("./") in refusal("quantize", "model.onnx", "-o", output, *options)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_bad_outputs():
    model = perceptron()
    assert "-o FILE" in refusal("quantize", model)
    assert "already" in refusal("quantize", model, "-o", "a", "--json", "a")
    assert "missing/a.onnx" in nnpa_sim("quantize", model, "-o", "missing/a.onnx", status=4).stderr


def test_compare_judges_a_quantized_model_by_its_original():
    model, sets = perceptron(), save_samples(3, 64, WIDTH)
    quantize(*ALL_S8)

    def spoil(quantized):
        # The scale is now far too small, so most inputs clip.
        name = next(node for node in quantized.graph.node if node.op_type == "QuantizeLinear").input[1]
        [scale] = [tensor for tensor in quantized.graph.initializer if tensor.name == name]
        scale.CopyFrom(constant(name, onnx.numpy_helper.to_array(scale) / 8))

    rewrite(spoil, "int8.onnx")
    truth = checked_error("int8.onnx", model, sets)
    assert truth > 0.2
    alone = report("compare", "int8.onnx", "--inputs", "samples")
    assert alone["paths"][-1]["error"] < 0.02
    assert "reference" in alone["notes"][0]

    fp32, fp16, s8 = report("compare", "int8.onnx", "--inputs", "samples", "--reference", model)["paths"]
    assert [path["model"] for path in [fp32, fp16, s8]] == [model, model, "int8.onnx"]
    assert fp16["error"] < 0.005 and fp16["macs"]["s8"] == 0
    for error in [s8["error"], *(way["error"] for way in s8["accumulations"])]:
        assert error == pytest.approx(truth, rel=0.02)
    nnpa_sim(
        "compare", "int8.onnx", "--inputs", "samples", "--reference", model, "--max-error", 0.1, status=1
    )
    nnpa_sim("compare", "int8.onnx", "--inputs", "samples", "--reference", model, "--max-error", 0.9)


def test_a_reference_may_have_other_types_and_output_names():
    def rename(model):
        model.graph.node[-1].output[0] = model.graph.output[0].name = "renamed"

    os.rename(perceptron(), "float.onnx")
    rewrite(rename, "float.onnx")
    half = perceptron(half=True)
    paths = report("compare", half, "--reference", "float.onnx", "--batch", 4)["paths"]
    assert [path["model"] for path in paths] == ["float.onnx", half, half]
    assert 0 < paths[1]["error"] < 0.005 < paths[2]["error"] < 0.05

    other = save_model([make_node("Relu", ["z"], ["y"])], [value("z", [1])], [value("y")], path="other.onnx")
    assert "has the input 'x'" in refusal("compare", half, "--reference", other)
    assert "already" in refusal("compare", half, "--reference", "float.onnx", "--json", "float.onnx")


@pytest.mark.parametrize("command", ["run", "plan"])
def test_a_flag_that_slows_the_model_gets_a_warning(command):
    def warnings(*options):
        return [line for line in report(command, "model.onnx", *options)["warnings"] if "slower" in line]

    nodes = [make_node("Conv", ["x", "w"], ["y"], name="unfolded", pads=[1, 1, 1, 1])]
    save_model(nodes, [value("x", [1, 64, 32, 32])], [value("y")], [constant("w", normal(64, 64, 3, 3))])
    [warning] = warnings("--nnpa-quant-dynamic")
    assert "'unfolded' (+" in warning
    assert warnings() == []
    perceptron(1024)
    assert warnings("--nnpa-quant-dynamic=symActivation", "--batch", 256) == []
