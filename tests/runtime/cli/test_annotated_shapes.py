"""onnx-mlir believes the shapes that a file gives for the values between its nodes."""

import onnx
import pytest
from cli_support import constant, report, save_model, value
from onnx import helper


@pytest.mark.parametrize(
    ("annotation", "unit"), [(None, "host"), ([2, 8], "nnpa"), ([3, 8], "host"), ([2], "host")]
)
def test_a_size_in_value_info_is_static_if_the_run_bears_it_out(annotation, unit):
    nodes = [
        helper.make_node("Slice", ["x", "zero", "two", "zero"], ["head"]),
        helper.make_node("Div", ["head", "three"], ["y"]),
    ]
    constants = [constant("zero", [0], int), constant("two", [2], int), constant("three", 3)]
    path = save_model(nodes, [value("x", ["rows", 8])], [value("y")], constants)
    model = onnx.load(path)
    model.graph.value_info.extend([value("head", annotation), value("stale", [1])])
    onnx.save(model, path)
    assert report("run", path, "--dim", "rows=5", "--stack", "onnx-mlir")["nodes"][1]["unit"] == unit
