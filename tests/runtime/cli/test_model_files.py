"""Every way that ONNX stores a model is read right, and a bad file is refused with its cause."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    DEMO,
    PROGRAM,
    constant,
    identity_model,
    nnpa_sim,
    outputs,
    refusal,
    report,
    save_model,
    value,
)
from onnx import AttributeProto, TensorProto, helper
from onnx.helper import make_node

X = np.array([1, -2, 3], np.float32)


def run_on_x(nodes, results=("y",), **options):
    np.save("x.npy", X)
    model = save_model(nodes, [value("x", [3])], [value(name) for name in results], **options)
    return outputs(model, "--input", "x.npy", "--placement", "host")


def function(name, inputs, results, nodes, **options):
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, inputs, results, nodes, opsets, **options)


def constant_model(tensor, path="model.onnx"):
    return save_model(
        [make_node("Identity", ["w"], ["y"])], [], [value("y", None, tensor.data_type)], [tensor], path
    )


def external(location, count=4, **entries):
    tensor = TensorProto(
        name="w", data_type=TensorProto.FLOAT, dims=[count], data_location=TensorProto.EXTERNAL
    )
    for key, entry in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(entry))
    return tensor


@pytest.mark.parametrize("count", [5, 3000])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"])
def test_initializers_of_every_type_and_storage(dtype, raw, count):
    values = (np.arange(count) % 100 - (2 if dtype[0] in "fi" else 0)).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    (y,) = outputs(
        constant_model(helper.make_tensor("w", code, [count], values.tobytes() if raw else values, raw))
    )
    np.testing.assert_array_equal(y, values, strict=True)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(indices):
    sparse = helper.make_sparse_tensor(constant("w", [7, 8]), constant("i", indices, np.int64), [2, 3])
    model = save_model([make_node("Identity", ["w"], ["y"])], [], [value("y")], sparse=[sparse])
    assert outputs(model)[0].tolist() == [[0, 7, 0], [0, 0, 8]]


def test_nodes_are_sorted_and_named():
    nodes = [
        make_node("Neg", ["b"], ["y"], name="n", domain="ai.onnx"),
        make_node("Abs", ["a"], ["b"], name="n"),
        make_node("Neg", ["x"], ["a"]),
    ]
    assert run_on_x(nodes)[0].tolist() == [-1, -2, -3]
    assert [node["name"] for node in report("plan", "model.onnx")["nodes"]] == ["Neg_2", "n_1", "n"]


def test_function_overloads_references_and_defaults():
    leaky = make_node("LeakyRelu", ["a"], ["b"])
    leaky.attribute.append(AttributeProto(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT))
    forward = make_node("F", ["a"], ["b"], domain="local")
    forward.attribute.append(AttributeProto(name="slope", ref_attr_name="outer", type=AttributeProto.FLOAT))
    functions = [
        function("F", ["a"], ["b"], [leaky], attribute_protos=[helper.make_attribute("slope", 0.5)]),
        function("F", ["a"], ["b"], [make_node("Neg", ["a"], ["b"])], overload="negate"),
        function("G", ["a"], ["b", "a"], [forward], attributes=["outer"]),
    ]
    nodes = [
        make_node("F", ["x"], ["default"], domain="local"),
        make_node("F", ["x"], ["overloaded"], domain="local", overload="negate"),
        make_node("G", ["x"], ["forwarded", "passed"], domain="local", outer=2.0),
        make_node("G", ["x"], ["unset"], domain="local"),
    ]
    results = run_on_x(nodes, ["default", "overloaded", "forwarded", "passed", "unset"], functions=functions)
    assert [y[1] for y in results] == [-1, 2, -4, -2, -1]


def test_branches_may_reuse_names():
    def branch(op):
        return helper.make_graph([make_node(op, ["late"], ["t"])], op, [], [value("t")])

    def choice(condition, result):
        return make_node("If", [condition], [result], then_branch=branch("Neg"), else_branch=branch("Abs"))

    nodes = [choice("yes", "y"), choice("no", "z"), make_node("Add", ["x", "x"], ["late"])]
    y, z = run_on_x(
        nodes, ["y", "z"], initializers=[constant("yes", True, bool), constant("no", False, bool)]
    )
    assert (y.tolist(), z.tolist()) == ([-2, 4, -6], [2, 4, 6])


def test_an_input_with_an_initializer_has_a_default():
    model = save_model(
        [make_node("Neg", ["x"], ["y"])], [value("x", [3])], [value("y")], [constant("x", [5, 5, 5])]
    )
    np.save("x.npy", X)
    assert outputs(model)[0].tolist() == [-5, -5, -5]
    assert outputs(model, "--input", "x=x.npy")[0].tolist() == [-1, 2, -3]


def test_a_model_from_a_pipe():
    with open(identity_model([3]), "rb") as file:
        reader, writer = os.pipe()
        os.write(writer, file.read())
        os.close(writer)
    assert "float32[3]" in nnpa_sim("run", "/dev/stdin", stdin=reader).stdout
    os.close(reader)


def test_external_data_at_an_offset():
    values = np.arange(2000, dtype=np.float32)
    model = constant_model(external("sub dir/wéights", 1000, offset=4000), "a földer/model.onnx")
    os.mkdir("a földer/sub dir")
    values.tofile("a földer/sub dir/wéights")
    np.testing.assert_array_equal(outputs(model)[0], values[1000:])


def test_external_data_in_a_hugging_face_cache():
    constant_model(external("model.data"), "blobs/1")
    np.arange(4, dtype=np.float32).tofile("blobs/2")
    os.mkdir("snapshot")
    os.symlink("../blobs/1", "snapshot/model.onnx")
    os.symlink("../blobs/2", "snapshot/model.data")
    assert outputs("snapshot/model.onnx")[0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("location", ["../other", "a/../../other", "link", "{absolute}"])
def test_external_data_stays_in_the_folder(location):
    Path("other").write_bytes(bytes(16))
    model = constant_model(external(location.format(absolute=Path("other").resolve())), "folder/model.onnx")
    os.symlink("../other", "folder/link")
    assert "outside the model's folder" in refusal("run", model)


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (external("missing"), "No such file"),
        (external("data", offset=4), "truncated"),
        (external("data", offset=2**64 - 4), "truncated"),
        (external("data", offset=-1), "no byte count"),
        (external("data", length=8), "needs 16 bytes"),
        (external("pipe"), "not a regular file"),
        (external("pointer"), "Git LFS"),
        (TensorProto(name="w", data_type=1, dims=[4], raw_data=bytes(12)), "needs 16 bytes"),
        (TensorProto(name="w", data_type=1, dims=[4000], raw_data=bytes(12000)), "needs 16000 bytes"),
        (TensorProto(name="w", data_type=1, dims=[2**40], float_data=[1]), "values, but has 1"),
        (TensorProto(name="w", data_type=1, dims=[2**40, 2**40]), "too many elements"),
        (TensorProto(name="w", data_type=1, dims=[-1]), "negative"),
        (TensorProto(name="w", data_type=1, dims=[1] * 17, float_data=[1]), "rank 17"),
    ],
)
def test_bad_tensors(tensor, cause):
    Path("data").write_bytes(bytes(16))
    Path("pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    os.mkfifo("pipe")
    message = refusal("run", constant_model(tensor))
    assert "the initializer 'w'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html>\n<html></html>", "HTML page"),
        (b"PK\3\4" + bytes(30), "zip archive"),
        (b"hello\n", "text"),
        (bytes(100), "not ONNX"),
        (b"\x08\x08", "no graph"),
        (DEMO.read_bytes()[:100_000], "truncated"),
        (DEMO.read_bytes()[:-6], "truncated"),
    ],
    ids=lambda parameter: parameter if isinstance(parameter, str) else "",
)
def test_files_that_are_no_models(contents, cause):
    Path("m.onnx").write_bytes(contents)
    message = refusal("run", "m.onnx")
    assert "m.onnx" in message
    assert cause in message


def test_paths_that_are_no_files():
    assert "No such file" in refusal("run", "missing.onnx")
    assert "Is a directory" in refusal("run", ".")


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (
            [make_node("Neg", ["a"], ["y"]), make_node("Neg", ["a"], ["a"], name="knot")],
            "cycle through the node 'knot'",
        ),
        ([make_node("Neg", ["ghost"], ["y"])], "nothing defines the value 'ghost'"),
        ([make_node("Neg", ["x"], ["z"])], "nothing defines the value 'y'"),
        ([make_node("Neg", ["x"], ["y"]), make_node("Abs", ["x"], ["y"])], "'y' is defined twice"),
    ],
)
def test_bad_graphs(nodes, cause):
    assert cause in refusal("run", save_model(nodes, [value("x", [3])], [value("y")]))


@pytest.mark.parametrize(
    ("levels", "calls", "last", "cause"),
    [
        (2, 1, "F0", "calls itself"),
        (40, 1, "Neg", "nested more than"),
        (25, 3, "Neg", "limit of 2000000 nodes"),
    ],
)
def test_functions_that_grow_without_bound(levels, calls, last, cause):
    def body(op):
        return [
            make_node(op, [f"v{i}"], [f"v{i + 1}"], domain="" if op == "Neg" else "local")
            for i in range(calls)
        ]

    callees = [f"F{i + 1}" for i in range(levels - 1)] + [last]
    functions = [function(f"F{i}", ["v0"], [f"v{calls}"], body(op)) for i, op in enumerate(callees)]
    model = save_model(
        [make_node("F0", ["x"], ["y"], domain="local")], [value("x", [3])], [value("y")], functions=functions
    )
    assert cause in refusal("run", model)


@pytest.mark.parametrize("depth", [31, 500])
def test_deeply_nested_graphs(depth):
    def field(number, payload):
        size, length = len(payload), b""
        while size > 127:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        return bytes([number << 3 | 2]) + length + bytes([size]) + payload

    # By hand, since Python's protobuf has a limit of its own.
    graph = field(1, field(4, b"Neg"))
    for _ in range(depth):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    Path("m.onnx").write_bytes(b"\x08\x08" + field(7, graph + field(12, field(1, b"y"))))
    assert "more than 30 deep" in refusal("run", "m.onnx")


def test_unsupported_nodes_are_listed_together():
    nodes = [
        make_node("Frobnicate", ["x"], ["a"], name="first"),
        make_node("Twiddle", ["a"], ["y"], name="second", domain="acme"),
    ]
    model = save_model(nodes, [value("x", [3])], [value("y")])
    for command in ["run", "plan"]:
        message = refusal(command, model, status=3)
        assert all(word in message for word in ["first", "Frobnicate", "second", "Twiddle"])


def test_unsupported_forms_of_known_operators_are_listed_together():
    nodes = [
        make_node("Cast", ["x"], ["a"], name="as_complex", to=TensorProto.COMPLEX64),
        make_node("Identity", ["a"], ["b"], name="reader"),
        make_node("Identity", ["b"], ["c"], name="second_reader"),
        make_node("Relu", ["x"], ["d"], name="fine"),
        make_node("Cast", ["d"], ["e"], name="as_nibbles", to=TensorProto.FLOAT4E2M1),
    ]
    model = save_model(nodes, [value("x", [3])], [value("c"), value("e")])
    for command in ["run", "plan"]:
        _, first, second, rest = refusal(command, model, status=3).splitlines()
        assert "'as_complex'" in first and "complex64" in first
        assert "'as_nibbles'" in second and "float4e2m1" in second
        assert rest == "  Not checked: 2 nodes downstream"


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (TensorProto.COMPLEX64, "complex64"),
        (TensorProto.FLOAT4E2M1, "float4e2m1"),
        (TensorProto.FLOAT8E5M2, "float8e5m2"),
    ],
)
def test_unsupported_element_types(code, name):
    assert name in refusal("run", constant_model(TensorProto(name="w", data_type=code, dims=[0])), status=3)
    assert name in refusal("run", identity_model([3], code), status=3)


def test_old_opsets_are_refused_only_where_they_differ():
    assert run_on_x([make_node("Relu", ["x"], ["y"])], opset=6)[0].tolist() == [1, 0, 3]
    model = save_model(
        [make_node("Add", ["x", "x"], ["y"], broadcast=1, axis=0)], [value("x", [3])], [value("y")], opset=6
    )
    assert "opset 6" in refusal("run", model, status=3)


def test_timing_mode_reads_no_weights():
    # A sparse file of 1 GiB: reading it would show in the peak memory.
    size = 16384
    weight = external("weights")
    weight.dims[:] = [size, size]
    with open("weights", "wb") as file:
        file.truncate(4 * size * size)
    model = save_model(
        [make_node("MatMul", ["x", "w"], ["y"])], [value("x", [1, size])], [value("y")], [weight]
    )
    child = os.posix_spawn(
        PROGRAM, [PROGRAM, "run", model, "--mode", "timing", "--json", "r.json"], os.environ
    )
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    assert usage.ru_maxrss < 400 * 1024
    assert sum(json.loads(Path("r.json").read_text())["macs"].values()) == size * size
