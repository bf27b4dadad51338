"""Sequences inside a graph, against ONNX Runtime."""

import numpy as np
import pytest
from harness import Graph, assert_like_onnxruntime, run_graph
from onnx import TensorProto, helper

TENSOR, SEQUENCE = helper.make_tensor_value_info, helper.make_tensor_sequence_value_info
FLOAT = TensorProto.FLOAT


def rows(g, count):
    return g.rng.normal(size=(count, 3)).astype(np.float32)


def subgraph(nodes, inputs, outputs):
    return helper.make_graph([helper.make_node(*node) for node in nodes], "body", inputs, outputs)


def appending_loop(g, sequence, trips):
    """Each trip appends the negative of the last item."""
    trip, go, on, before, last, item, after = (g.fresh_name() for _ in range(7))
    nodes = [
        ("SequenceAt", [before, g.constant(-1)], [last]),
        ("Neg", [last], [item]),
        ("SequenceInsert", [before, item], [after]),
        ("Identity", [go], [on]),
    ]
    body = subgraph(
        nodes,
        [
            TENSOR(trip, TensorProto.INT64, []),
            TENSOR(go, TensorProto.BOOL, []),
            SEQUENCE(before, FLOAT, None),
        ],
        [TENSOR(on, TensorProto.BOOL, []), SEQUENCE(after, FLOAT, None)],
    )
    return g.op("Loop", g.operand(trips), g.constant(True), sequence, body=body)


def branching(g, sequence, otherwise):
    def branch(source):
        name = g.fresh_name()
        return subgraph([("Identity", [source], [name])], [], [SEQUENCE(name, FLOAT, None)])

    return g.op("If", g.operand(True), then_branch=branch(sequence), else_branch=branch(otherwise))


def mapping(g, sequence):
    item, shift, result = (g.fresh_name() for _ in range(3))
    inputs = [TENSOR(item, FLOAT, None), TENSOR(shift, FLOAT, None)]
    body = subgraph([("Add", [item, shift], [result])], inputs, [TENSOR(result, FLOAT, None)])
    return g.op("SequenceMap", sequence, g.operand(rows(g, 1)), body=body)


@pytest.mark.parametrize("seed", range(30))
def test_random_edits(seed, tmp_path):
    """Positions are constants or inputs by chance, so sequences are both planned and passed at run time."""
    g = Graph(17, np.random.default_rng(seed))
    sequence, size = g.op("SplitToSequence", g.op("Tanh", g.input(rows(g, 7))), g.operand(3)), 3
    for _ in range(8):
        edit = g.pick(["insert", "append", "erase", "loop", "if", "map", "read"])
        if edit in ("insert", "append"):
            position = [g.operand(g.between(-size, size))] if edit == "insert" else []
            sequence = g.op("SequenceInsert", sequence, g.operand(rows(g, g.between(0, 2))), *position)
            size += 1
        elif edit == "erase" and size > 1:
            position = [g.operand(g.between(-size, size - 1))] if g.chance() else []
            sequence, size = g.op("SequenceErase", sequence, *position), size - 1
        elif edit == "loop":
            trips = g.between(0, 3)
            sequence, size = appending_loop(g, sequence, trips), size + trips
        elif edit == "if":
            sequence = branching(g, sequence, g.op("SequenceEmpty"))
        elif edit == "map":
            sequence = mapping(g, sequence)
        else:
            g.result("SequenceAt", sequence, g.operand(g.between(-size, size - 1)))
    g.result("SequenceLength", sequence)
    g.result("ConcatFromSequence", sequence, axis=0)
    full = assert_like_onnxruntime(g, tmp_path, "--placement", "host")
    timed = run_graph(g, tmp_path, "--placement", "host", "--mode", "timing")
    assert timed.report["simulated"]["total_s"] == full.report["simulated"]["total_s"]


@pytest.mark.parametrize("in_a_loop", [False, True])
@pytest.mark.parametrize(("axis", "new_axis"), [(0, 0), (-1, 0), (0, 1), (1, 1), (-1, 1)])
def test_splitting_and_joining(axis, new_axis, in_a_loop, tmp_path):
    g = Graph(17, np.random.default_rng(0))
    x = g.input(rows(g, 4))
    for sequence in (
        g.op("SplitToSequence", x, axis=1, keepdims=0),
        g.op("SplitToSequence", x),
        g.op("SplitToSequence", x, g.input([2, 2])),
        g.op("SequenceConstruct", x, g.constant(rows(g, 4))),
    ):
        joined = appending_loop(g, sequence, 1) if in_a_loop else sequence
        g.result("ConcatFromSequence", joined, axis=axis, new_axis=new_axis)
    assert_like_onnxruntime(g, tmp_path)


def test_a_split_through_a_sequence_costs_what_a_split_does(tmp_path):
    def latency(pieces):
        g = Graph(17, np.random.default_rng(0))
        x = g.op(
            "MatMul", g.input(np.ones((64, 256), np.float32)), g.constant(np.ones((256, 256), np.float32))
        )
        g.result("Mul", *pieces(g, x))
        return run_graph(g, tmp_path).report["simulated"]["total_s"]

    def through_sequence(g, x):
        sequence = g.op("SplitToSequence", x, g.constant(128), axis=1)
        return [g.op("SequenceAt", sequence, g.constant(k)) for k in (0, 1)]

    assert latency(through_sequence) == latency(
        lambda g, x: g.node("Split", x, g.constant([128, 128]), axis=1, outputs=2)
    )


@pytest.mark.parametrize("in_a_loop", [False, True])
@pytest.mark.parametrize(
    ("misuse", "status", "cause"),
    [
        (lambda g, s: g.result("SequenceAt", s, g.constant(9)), 2, "position 9 is out of range"),
        (lambda g, s: g.result("Relu", s), 2, "a sequence, and must be a tensor"),
        (lambda g, s: g.result("NonZero", s), 2, "a sequence, and must be a tensor"),
        (
            lambda g, s: g.result("SequenceLength", g.op("SequenceInsert", s, g.input(1))),
            2,
            "cannot hold int64",
        ),
        (lambda g, s: g.result("SequenceLength", g.op("SequenceInsert", s, s)), 2, "sequence"),
        (lambda g, s: g.result("SequenceLength", g.input(1)), 2, "it takes a sequence"),
        (lambda g, s: g.result("Identity", s), 3, "is a sequence, which is not supported"),
    ],
)
def test_misuse_is_named(misuse, status, cause, in_a_loop, tmp_path):
    g = Graph(17, np.random.default_rng(0))
    sequence = g.op("SplitToSequence", g.input(rows(g, 2)))
    misuse(g, appending_loop(g, sequence, 1) if in_a_loop else sequence)
    run = run_graph(g, tmp_path)
    assert (run.status, cause in run.message) == (status, True), run.message
