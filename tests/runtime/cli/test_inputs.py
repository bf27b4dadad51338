"""Input files as people save them, and generated inputs."""

import io
import os
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import (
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
from onnx import TensorProto
from onnx.helper import make_node

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def npy_bytes(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def difference_model():
    return save_model(
        [make_node("Sub", ["a", "b"], ["y"])], [value("a", ["n"]), value("b", ["n"])], [value("y")]
    )


def echo_model(inputs, nodes=(), initializers=()):
    """Its first outputs are its inputs."""
    echoes = [make_node("Identity", [entry.name], [f"echo_{entry.name}"]) for entry in inputs]
    results = [onnx.ValueInfoProto(name=node.output[0]) for node in [*echoes, *nodes]]
    return save_model([*echoes, *nodes], inputs, results, initializers)


@pytest.mark.parametrize(
    "contents",
    [
        npy_bytes(np.asfortranarray(X)),
        npy_bytes(X.astype(">f4")),
        npy_bytes(np.asfortranarray(X.astype(">f8"))),
        npy_bytes(X, (2, 0)),
        npy_bytes(X, (3, 0)),
    ],
    ids=["fortran", "big-endian", "both", "version 2", "version 3"],
)
def test_npy_layouts(contents):
    Path("mön fichier=1.npy").write_bytes(contents)
    for argument in ["x=mön fichier=1.npy", "mön fichier=1.npy"]:
        np.testing.assert_array_equal(
            outputs(identity_model([2, 3, 4]), "--input", argument)[0], X, strict=True
        )


@pytest.mark.parametrize("array", [np.float32(3), np.zeros((0, 2), np.float32)], ids=["scalar", "empty"])
def test_degenerate_shapes(array):
    np.save("x.npy", array)
    np.testing.assert_array_equal(
        outputs(identity_model(array.shape), "--input", "x.npy")[0], array, strict=True
    )


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_by_name_and_by_position(save):
    five, two = np.float32([5] * 500), np.float32([2] * 500)
    save("named.npz", b=two, a=five)
    save("positional.npz", five, two)
    for arguments in [["named.npz"], ["positional.npz"], ["a=named.npz", "--input", "b=named.npz"]]:
        assert (
            outputs(difference_model(), "--placement", "host", "--input", *arguments)[0].tolist() == [3] * 500
        )


def test_a_folder_of_inputs():
    os.mkdir("set")
    onnx.save_tensor(constant("b", [2]), "set/input_0.pb")
    np.save("set/a.npy", np.float32([5]))
    np.save("nine.npy", np.float32([9]))
    assert outputs(difference_model(), "--inputs", "set")[0] == 3
    assert outputs(difference_model(), "--inputs", "set", "--input", "a=nine.npy")[0] == 7
    os.mkdir("none")
    assert "no input_K.pb" in refusal("run", difference_model(), "--inputs", "none")


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.float64([0.1]), TensorProto.FLOAT),
        (np.int32([-7]), TensorProto.INT64),
        (np.float64([3]), TensorProto.INT32),
        (np.float32([0.1]), TensorProto.FLOAT16),
        (np.int64([1]), TensorProto.BOOL),
    ],
)
def test_conversion_comes_with_a_note(array, dtype):
    np.save("x.npy", array)
    result = nnpa_sim("run", identity_model([1], dtype), "--input", "x.npy", "--output-dir", "out")
    assert f"converted from {array.dtype}" in result.stderr
    expected = array.astype(onnx.helper.tensor_dtype_to_np_dtype(dtype))
    np.testing.assert_array_equal(np.load("out/output_0.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.int64([2**31]), TensorProto.INT32),
        (np.float32([1.5]), TensorProto.INT64),
        (np.float32([np.nan]), TensorProto.INT64),
        (np.int32([2**24 + 1]), TensorProto.FLOAT),
        (np.int64([2**53 + 1]), TensorProto.DOUBLE),
        (np.int8([-1]), TensorProto.UINT8),
        (np.uint64([2**63]), TensorProto.INT64),
        (np.float64([1e300]), TensorProto.FLOAT),
        (np.int8([2]), TensorProto.BOOL),
    ],
)
def test_conversion_never_changes_an_integer_or_overflows(array, dtype):
    np.save("x.npy", array)
    assert "would change" in refusal("run", identity_model([1], dtype), "--input", "x.npy")


def test_bfloat16_outputs_are_widened():
    np.save("x.npy", np.float32([1.5, 257]))
    (y,) = outputs(identity_model([2], TensorProto.BFLOAT16), "--input", "x.npy")
    np.testing.assert_array_equal(y, np.float32([1.5, 256]), strict=True)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (npy_bytes(X)[:-1], "truncated"),
        (npy_bytes(X)[:30], "truncated"),
        (npy_bytes(X[0]), "takes float32[2, 3, 4], not the shape [3, 4]"),
        (npy_bytes(np.array([{}])), "pickled"),
        (npy_bytes(np.zeros(1, [("a", "f4")])), "structured"),
        (npy_bytes(np.zeros(1, complex)), "'<c16'"),
        (b"1,2,3\n", "text"),
        (b"", "empty"),
    ],
    ids=lambda parameter: parameter if isinstance(parameter, str) else "",
)
def test_bad_input_files(contents, cause):
    Path("x.npy").write_bytes(contents)
    message = refusal("run", identity_model([2, 3, 4]), "--input", "x=x.npy")
    assert "x.npy" in message
    assert cause in message


def test_damaged_archives():
    np.savez("x.npz", x=X)
    whole = Path("x.npz").read_bytes()
    for contents, cause in [(whole[:200], "truncated"), (whole[:200] + b"\xff" + whole[201:], "checksum")]:
        Path("x.npz").write_bytes(contents)
        assert cause in refusal("run", identity_model([2, 3, 4]), "--input", "x.npz")


@pytest.mark.parametrize(
    ("save", "field", "claim", "cause"),
    [
        (np.savez, "size", 2**31, "damaged"),
        (np.savez, "size", 200, "damaged"),
        (np.savez, "packed size", 2**31, "damaged"),
        (np.savez, "offset", 2**31, "damaged"),
        (np.savez_compressed, "size", 2**31, "damaged"),
        (np.savez_compressed, "size", 200, "damaged"),
        (np.savez_compressed, "size", 300, "damaged"),
        (np.savez_compressed, "packed size", 20, "damaged"),
        (np.savez_compressed, "checksum", 1, "checksum"),
        (np.savez, "flags and method", 1, "encrypted"),
        (np.savez, "flags and method", 12 << 16, "method 12"),
    ],
)
def test_an_archives_directory_is_not_believed(save, field, claim, cause):
    save("x.npz", x=X)
    contents = bytearray(Path("x.npz").read_bytes())
    place = {"flags and method": 8, "checksum": 16, "packed size": 20, "size": 24, "offset": 42}[field]
    struct.pack_into("<I", contents, contents.rindex(b"PK\1\2") + place, claim)
    Path("x.npz").write_bytes(contents)
    message = refusal("run", identity_model([2, 3, 4]), "--input", "x.npz", "--max-memory", "1M")
    assert "x.npz: x.npy" in message
    assert cause in message


def test_an_archive_with_zip64_sizes_and_offsets(monkeypatch):
    # These fields are what an archive of more than 2 GiB has.
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    np.savez("big.npz", a=np.float32([5]), b=np.float32([2]))
    assert b"PK\6\6" in Path("big.npz").read_bytes()
    assert outputs(difference_model(), "--input", "big.npz")[0] == 3


def test_an_archive_from_a_pipe():
    np.savez_compressed("x.npz", x=X)
    command = [PROGRAM, "run", identity_model([2, 3, 4]), "--input", "/dev/stdin", "--output-dir", "out"]
    subprocess.run(command, input=Path("x.npz").read_bytes(), capture_output=True, check=True)
    np.testing.assert_array_equal(np.load("out/output_0.npy"), X)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--input", "imge=x.npy"], "did you mean 'image'?"),
        (["--input", "image=x.npy", "--input", "image=x.npy"], "given twice"),
        (["--input", "image=none.npy"], "No such file"),
        (["--dim", "bacth=2"], "did you mean 'batch'?"),
        (["--dim", "batch"], "batch=8"),
        (["--dim", "batch=-1"], "whole number"),
        (["--dim", "batch=5", "--input", "x.npy"], "is set to 5"),
        (["--dim", f"batch={2**62}"], "too many elements"),
        (["--dim", "batch=1000000", "--max-memory", "1M"], "memory limit"),
        (["--shape", "image=2x3x5"], "takes float32[batch, 3, 4]"),
    ],
)
def test_wrong_names_and_sizes(arguments, cause):
    np.save("x.npy", X)
    assert cause in refusal("run", echo_model([value("image", ["batch", 3, 4])]), *arguments)


def test_generated_data_follows_the_seed():
    model = identity_model([1000])
    assert "generated from seed 0" in nnpa_sim("run", model).stdout
    first, again, other = (outputs(model, "--seed", seed)[0] for seed in [1, 1, 2])
    np.testing.assert_array_equal(first, again)
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.2
    assert -1 <= first.min() < -0.9 and 0.9 < first.max() < 1


def test_dimensions_come_from_options_and_from_other_inputs():
    def shapes(*arguments):
        return [entry["shape"] for entry in report("run", model, *arguments)["outputs"]]

    model = echo_model(
        [value("a", ["batch", "seq"]), value("b", ["batch", "past"]), value("c", ["past + 1", "total"])]
    )
    np.save("a.npy", X[0])
    assert shapes("--dim", "batch=2", "--dim", "past=0") == [[2, 1], [2, 0], [1, 1]]
    assert shapes("--shape", "b=5x7") == [[5, 1], [5, 7], [8, 8]]
    assert shapes("--input", "a=a.npy") == [[3, 4], [3, 1], [2, 5]]
    assert "--shape" in refusal("run", identity_model(None))


def test_generated_integers_are_valid():
    names = ["ids", "shifted", "attention_mask", "position_ids"]
    nodes = [
        make_node("Unsqueeze", ["ids", "axes"], ["column"]),
        make_node("Gather", ["table", "column"], ["rows"]),
        make_node("Add", ["shifted", "offset"], ["sum"]),
        make_node("Gather", ["table", "sum"], ["last_rows"]),
    ]
    constants = [
        constant("table", np.eye(7)),
        constant("axes", [1], np.int64),
        constant("offset", 6, np.int64),
    ]
    model = echo_model([value(name, [200], TensorProto.INT64) for name in names], nodes, constants)
    ids, shifted, mask, positions, *_ = outputs(model)
    assert set(ids) == set(range(7))
    assert set(shifted) == {0}
    assert set(mask) == {1}
    assert positions.tolist() == list(range(200))
