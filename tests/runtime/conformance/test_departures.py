"""Where nnpa-sim follows ONNX's specification and ONNX Runtime does not, as docs/operators.md lists them.

Both answers are pinned, so that the page is corrected when either changes.
"""

import numpy as np
from harness import Graph, run_graph, run_onnxruntime
from onnx import TensorProto

INT64 = np.iinfo(np.int64)


def answers(g, folder):
    """nnpa-sim's and ONNX Runtime's."""
    run = run_graph(g, folder)
    assert run.status == 0, run.message
    return run.outputs[0].ravel().tolist(), run_onnxruntime(g.model(), g.feeds)[0].ravel().tolist()


def backward_slice(end):
    g = Graph(17, np.random.default_rng(0))
    g.result(
        "Slice", g.input(np.arange(4), np.float32), *(g.constant([i], np.int64) for i in (-1, end, 0, -1))
    )
    return g


def test_a_backward_slice_to_the_largest_integer_is_empty(tmp_path):
    assert answers(backward_slice(INT64.max), tmp_path) == ([], [3, 2, 1, 0])
    assert answers(backward_slice(INT64.min), tmp_path) == ([3, 2, 1, 0], [3, 2, 1, 0])


def five_trips_whose_body_says_stop(with_condition):
    g, body = Graph(17, np.random.default_rng(0)), Graph(17, np.random.default_rng(0), "body")
    body.input(0, np.int64)
    go_on, count = body.input(True), body.input([0], np.float32)
    body.result("Not", body.op("Or", go_on, body.constant(True)))
    body.result("Add", count, body.constant([1], np.float32))
    body.output_types = dict(zip(body.outputs, (TensorProto.BOOL, TensorProto.FLOAT), strict=True))
    condition = g.constant(True) if with_condition else ""
    g.result("Loop", g.constant(5, np.int64), condition, g.input([0], np.float32), body=body.proto())
    return g


def test_a_loop_with_only_a_count_ignores_its_body_s_condition(tmp_path):
    assert answers(five_trips_whose_body_says_stop(False), tmp_path) == ([5], [1])
    assert answers(five_trips_whose_body_says_stop(True), tmp_path) == ([1], [1])


def test_a_crop_that_keeps_the_size_still_crops(tmp_path):
    g = Graph(19, np.random.default_rng(0))
    x, roi = g.input([[0, 2, 4]], np.float32), g.constant([0, 0, 1, 0.5], np.float32)
    attributes = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
    g.result("Resize", x, roi, "", g.constant([1, 3], np.int64), **attributes)
    assert answers(g, tmp_path) == ([0, 1, 2], [0, 2, 4])
