"""Valid nodes with one or two things changed: each must run or be refused. Best under the sanitizers."""

import json
import os
import zlib

import numpy as np
import onnx
import pytest
from harness import Graph, nnpa_sim, save_tensors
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
    done = nnpa_sim("verify", tmp_path, "--placement", "host", "--max-memory", "20000000", "--json", "-")
    assert 0 <= done.returncode <= 3 and "runtime error" not in done.stderr, done.stderr[-3000:]
    outcomes = [case["outcome"] for case in json.loads(done.stdout)["cases"]]
    # The stored outputs are made up, so a case that runs has "failed".
    assert min(outcomes.count("failed"), outcomes.count("invalid")) > len(outcomes) / 5
