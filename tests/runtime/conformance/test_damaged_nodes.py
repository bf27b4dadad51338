"""Valid nodes with one or two things changed: each must run or be refused. Best under the sanitizers."""

import json
import os
import zlib

import numpy as np
import onnx
import pytest
from harness import MICROSOFT, Graph, nnpa_sim, save_tensors
from ml_cases import ML_GENERATORS
from operator_cases import DTYPES, GENERATORS, INT64

SEED = int(os.environ.get("NNPA_TEST_SEED", "0"))
CASES = 12
ODD_INTEGERS = [-2, -1, 0, 0, 1, 2, 3, 7, 1 << 31, 1 << 40, 1 << 62, INT64.max, INT64.min]
ODD_REALS = [0, -1, 1e30, np.inf, -np.inf, np.nan]


def damage_tensor(g, x):
    how = g.pick(["element", "element", "length", "rank", "type"])
    if how == "element" and x.size:
        x = x.copy()
        x.flat[g.between(0, x.size - 1)] = np.array(
            g.pick(ODD_REALS if x.dtype.kind == "f" else ODD_INTEGERS)
        ).astype(x.dtype)
        return x
    if how == "type":
        return x.astype(g.pick(list(DTYPES.values())))
    shape = list(x.shape)
    if how == "length" and shape:
        shape[g.between(0, x.ndim - 1)] = g.between(0, 4)
    else:
        shape = g.pick([shape[1:], shape[:-1], [*shape, 1], [2, *shape], []])
    return np.resize(x, shape)


def damage_attribute(g, node):
    attribute = g.pick(node.attribute)
    items = attribute.ints or attribute.floats or attribute.strings
    if g.chance(0.15):
        node.attribute.remove(attribute)
    elif items and g.chance(0.4):
        items.append(items[0]) if g.chance() else items.pop()
    elif attribute.ints:
        items[g.between(0, len(items) - 1)] = g.pick(ODD_INTEGERS)
    elif attribute.type == attribute.INT:
        attribute.i = g.pick(ODD_INTEGERS)
    elif attribute.type == attribute.FLOAT:
        attribute.f = g.pick(ODD_REALS)


def damage(g):
    node = g.pick(g.nodes)
    tensors = g.pick([each for each in (g.feeds, g.constants) if each] or [None])
    if node.attribute and g.chance(0.4):
        damage_attribute(g, node)
    elif node.input and g.chance(0.05):
        node.input[g.between(0, len(node.input) - 1)] = ""
    elif tensors:
        name = g.pick(list(tensors))
        with np.errstate(all="ignore"):
            tensors[name] = damage_tensor(g, tensors[name])


def save_damaged(g, folder):
    for _ in range(g.between(1, 2)):
        damage(g)
    save_tensors(folder / "test_data_set_0", "input", g.feeds)
    save_tensors(folder / "test_data_set_0", "output", {name: np.zeros(1, np.float32) for name in g.outputs})
    onnx.save(g.model(), folder / "model.onnx")


@pytest.mark.parametrize("opset", [10, 17, 26])
def test_nothing_crashes(opset, tmp_path):
    schemas = onnx.defs.get_all_schemas_with_history()
    known = {schema.name for schema in schemas if schema.since_version <= opset}
    generators = {op: generator for op, generator in (GENERATORS | ML_GENERATORS).items() if op in known}
    for op, generator in generators.items():
        rng = np.random.default_rng([SEED, opset, zlib.crc32(op.encode())])
        for number in range(CASES if generator.__name__ != "unary" else 2):
            case = Graph(opset, rng)
            generator(case, op)
            save_damaged(case, tmp_path / f"{op}_{number}")
    assert_each_runs_or_is_refused(tmp_path, "host")


def reals(g, *shape):
    return g.operand(g.rng.random(shape), np.float32)


def codes(g, *shape):
    return g.constant(g.rng.integers(0, 256, shape), np.uint8)


def through_a_sequence(g):
    sequence = g.op("SplitToSequence", reals(g, 4, 3), g.operand(2), axis=0, keepdims=1)
    sequence = g.op(
        "SequenceErase", g.op("SequenceInsert", sequence, reals(g, 2, 3), g.operand(1)), g.operand(0)
    )
    g.result("ConcatFromSequence", sequence, axis=0, new_axis=0)


WINDOW = {"strides": [1, 2], "dilations": [2, 1], "pads": [1, 0, 1, 1], "group": 2}
BLOCKS = {"domain": MICROSOFT, "bits": 4, "block_size": 16}
FURTHER_NODES = [
    through_a_sequence,
    lambda g: g.result("DFT", reals(g, 2, 6, 2), g.operand(8), g.operand(1), inverse=1, onesided=1),
    lambda g: g.result("STFT", reals(g, 1, 20, 1), g.operand(3), reals(g, 4), g.operand(4), onesided=1),
    lambda g: g.result("HannWindow", g.operand(5), periodic=0, output_datatype=1),
    lambda g: g.result(
        "MelWeightMatrix", *map(g.operand, [4, 16, 8000]), reals(g), g.operand(3e3, np.float32)
    ),
    lambda g: g.result("Det", reals(g, 2, 3, 3)),
    lambda g: g.result("Shape", g.op("RandomNormal", shape=[2, 3], dtype=1, scale=2.0, seed=1.0)),
    lambda g: g.result("Multinomial", reals(g, 2, 1), sample_size=3, dtype=7),
    lambda g: g.result("Conv", reals(g, 1, 4, 6, 6), reals(g, 2, 2, 2, 2), reals(g, 2), **WINDOW),
    lambda g: g.result(
        "ConvTranspose", reals(g, 1, 4, 3, 3), reals(g, 4, 1, 2, 2), output_padding=[0, 1], **WINDOW
    ),
    lambda g: g.result(
        "DeformConv",
        reals(g, 1, 4, 3, 3),
        reals(g, 2, 2, 2, 2),
        reals(g, 1, 8, 3, 2),
        offset_group=1,
        **WINDOW,
    ),
    lambda g: g.result(
        "MatMulNBits", reals(g, 2, 20), codes(g, 3, 2, 8), reals(g, 6), codes(g, 3), K=20, N=3, **BLOCKS
    ),
    lambda g: g.result(
        "GatherBlockQuantized",
        codes(g, 4, 16),
        g.operand([1]),
        reals(g, 4, 2),
        codes(g, 4, 1),
        gather_axis=0,
        quantize_axis=1,
        **BLOCKS,
    ),
]


@pytest.mark.parametrize("placement", ["host", "device"])
def test_nor_do_sequences_signals_convolutions_and_blocks(placement, tmp_path):
    for kind, add_nodes in enumerate(FURTHER_NODES):
        rng = np.random.default_rng([SEED, kind])
        for number in range(3 * CASES):
            case = Graph(21, rng)
            add_nodes(case)
            save_damaged(case, tmp_path / f"{kind}_{number}")
    assert_each_runs_or_is_refused(tmp_path, placement)


def assert_each_runs_or_is_refused(folder, placement):
    done = nnpa_sim("verify", folder, "--placement", placement, "--max-memory", "20000000", "--json", "-")
    assert 0 <= done.returncode <= 3 and "runtime error" not in done.stderr, done.stderr[-3000:]
    outcomes = [case["outcome"] for case in json.loads(done.stdout)["cases"]]
    # The stored outputs are made up, so a case that runs has "failed".
    assert min(outcomes.count("failed"), outcomes.count("invalid")) > len(outcomes) / 5
