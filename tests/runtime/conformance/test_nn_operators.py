"""The neural-network, composite and quantized operators against ONNX Runtime, and what they refuse."""

import os
import zlib

import numpy as np
import onnx
import pytest
from harness import Graph, mismatch, run_graph, run_onnxruntime, spell_out_defaults, unknowns
from nn_cases import NN_GENERATORS, normal

SEED = int(os.environ.get("NNPA_TEST_SEED", "0"))
CASES = 12


@pytest.mark.parametrize(("op", "opset"), NN_GENERATORS)
def test_agrees_with_onnxruntime(op, opset, tmp_path):
    rng = np.random.default_rng([SEED, opset, zlib.crc32(op.encode())])
    together, expected = Graph(opset, rng), []
    for number in range(CASES):
        case = Graph(opset, rng, f"case{number}")
        NN_GENERATORS[op, opset](case, op)
        expected += [(case, want) for want in run_onnxruntime(case.model(), case.feeds)]
        if number % 2:
            spell_out_defaults(case.nodes, opset)
        together.absorb(case)

    run = run_graph(together, tmp_path, "--placement", "host")
    assert run.status == 0, run.message
    assert not unknowns(run)
    for got, (case, want) in zip(run.outputs, expected, strict=True):
        # The order of the scales' multiplications is not specified, so a near tie may go either way.
        if op.startswith(("QLinear", "ms.Q")) and want.itemsize == 1 and got.shape == want.shape:
            near = np.abs(got.astype(int) - want) == 1
            got = np.where(near, want, got) if near.sum() <= 1 + want.size // 50 else got
        fault = mismatch(got, want, rtol=1e-4, atol=1e-4)
        assert not fault, f"{fault}\n{onnx.printer.to_text(case.proto())[-1500:]}"


def test_images_that_span_many_blocks_and_threads_agree_with_onnxruntime(tmp_path):
    g = Graph(19, np.random.default_rng(SEED))
    x = g.input(normal(g, 2, 5, 67, 131))
    g.result("GridSample", x, g.input(np.float32(g.rng.uniform(-1.1, 1.1, (2, 70, 71, 2)))))
    for op in ("MaxPool", "AveragePool"):
        g.result(op, x, kernel_shape=[3, 4], strides=[1, 2], pads=[1, 2, 0, 1])
    for mode in ("nearest", "linear", "cubic"):
        g.result("Resize", x, "", g.constant([1, 1, 2, 0.5], np.float32), mode=mode)
    for op in ("GlobalMaxPool", "Hardmax", "Softmax"):
        g.result(op, x)

    run = run_graph(g, tmp_path, "--placement", "host")
    assert run.status == 0, run.message
    for got, want in zip(run.outputs, run_onnxruntime(g.model(), g.feeds), strict=True):
        assert not mismatch(got, want, rtol=1e-4, atol=1e-4)


def test_attention_gives_zero_where_every_key_is_masked(tmp_path):
    g = Graph(23, np.random.default_rng(SEED))
    values = normal(g, 1, 1, 2, 4)
    mask = g.input([[False, False], [False, True]])
    g.result(
        "Attention", g.input(normal(g, 1, 1, 2, 4)), g.input(normal(g, 1, 1, 2, 4)), g.input(values), mask
    )
    got = run_graph(g, tmp_path, "--placement", "host").outputs[0]
    assert np.array_equal(got[0, 0], [np.zeros(4), values[0, 0, 1]])


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "want"),
    [
        ("MatMul", [(2, 0), (0, 3)], {}, np.zeros((2, 3))),
        ("Conv", [(0, 2, 4, 4), (3, 2, 3, 3)], {}, np.zeros((0, 3, 2, 2))),
        ("Conv", [(1, 0, 4), (2, 0, 3), (2,)], {}, np.ones((1, 2, 2))),
        ("Softmax", [(2, 0, 3)], {"axis": 1}, np.zeros((2, 0, 3))),
        ("MaxPool", [(0, 1, 4)], {"kernel_shape": [2]}, np.zeros((0, 1, 3))),
        ("LSTM", [(0, 2, 3), (1, 8, 3), (1, 8, 2)], {}, np.zeros((0, 1, 2, 2))),
        ("LayerNormalization", [(0, 3), (3,)], {}, np.zeros((0, 3))),
        ("Einsum", [(2, 0), (0, 3)], {"equation": "ij,jk"}, np.zeros((2, 3))),
    ],
)
def test_empty_tensors(op, shapes, attributes, want, tmp_path):
    g = Graph(17, np.random.default_rng(SEED))
    g.result(op, *(g.input(np.ones(shape), np.float32) for shape in shapes), **attributes)
    run = run_graph(g, tmp_path, "--placement", "device")
    assert run.status == 0, run.message
    assert not mismatch(run.outputs[0], want.astype(np.float32), 0, 0)


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "words"),
    [
        ("MatMul", [(2, 3), (4, 5)], {}, "3 columns meet 4 rows"),
        ("Conv", [(1, 3, 4, 4), (2, 2, 3, 3)], {}, "do not suit the input"),
        ("Conv", [(1, 2, 2, 2), (2, 2, 3, 3)], {}, "larger than the padded input"),
        ("Conv", [(1, 2, 4, 4), (2, 2, 3, 3), (5,)], {}, "the bias has the shape"),
        ("MaxPool", [(1, 1, 4)], {"kernel_shape": [2], "strides": [0]}, "strides [0] is out of range"),
        ("BatchNormalization", [(1, 3, 2), (3,), (3,), (2,), (3,)], {}, "3 channels"),
        ("GRU", [(2, 1, 3), (1, 6, 3), (1, 6, 2), (1, 12), np.int32([3])], {}, "sequence_lens has 3"),
        ("MaxUnpool", [(1, 1, 2), np.int64([[[0, 9]]])], {"kernel_shape": [2]}, "index 9 lies outside"),
        ("RoiAlign", [(1, 1, 2, 2), (1, 4), np.int64([1])], {}, "batch index 1"),
        ("Einsum", [(2, 3), (4, 5)], {"equation": "ij,jk"}, "disagree on a size"),
        ("QuantizeLinear", [(2, 3), (2,)], {}, "the scale has the shape [2]"),
    ],
)
def test_bad_nodes_are_explained(op, operands, attributes, words, tmp_path):
    g = Graph(17, np.random.default_rng(SEED))
    g.result(op, *(g.input(normal(g, *x) if isinstance(x, tuple) else x) for x in operands), **attributes)
    run = run_graph(g, tmp_path, "--placement", "host")
    assert run.status == 2
    assert words in run.message
