"""Single operators against ONNX Runtime, in every version since opset 7, on odd shapes and all types."""

import os
import zlib

import numpy as np
import onnx
import pytest
from harness import (
    Graph,
    assert_like_onnxruntime,
    mismatch,
    run_graph,
    run_onnxruntime,
    spell_out_defaults,
    unknowns,
)
from ml_cases import ML_GENERATORS
from operator_cases import GENERATORS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

SEED = int(os.environ.get("NNPA_TEST_SEED", "0"))
CASES = 16
OLDEST, NEWEST = 7, 26


def versions():
    """Each operator with each opset in which it changed."""
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if s.name in GENERATORS and not s.domain]
    live = {
        (s.name, max(s.since_version, OLDEST))
        for s in schemas
        if s.since_version <= NEWEST and not s.deprecated
    }
    return sorted(live) + [(op, 17) for op in ML_GENERATORS]


@pytest.mark.parametrize(("op", "opset"), versions())
def test_agrees_with_onnxruntime(op, opset, tmp_path):
    rng = np.random.default_rng([SEED, opset, zlib.crc32(op.encode())])
    # The cases go into one model side by side, to share a process.
    together, expected = Graph(opset, rng), []
    for number in range(CASES):
        case = Graph(opset, rng, f"case{number}")
        (GENERATORS | ML_GENERATORS)[op](case, op)
        try:
            expected += [(case, want) for want in run_onnxruntime(case.model(), case.feeds)]
        except NoKernel:
            continue
        if number % 2:
            spell_out_defaults(case.nodes, opset)
        together.absorb(case)
    assert expected, "ONNX Runtime ran no case"
    for name, (_, want) in zip(together.outputs, expected, strict=True):
        together.output_types[name] = onnx.helper.np_dtype_to_tensor_dtype(want.dtype)

    run = run_graph(together, tmp_path, "--placement", "host")
    assert run.status == 0, run.message
    assert not unknowns(run)
    for got, (case, want) in zip(run.outputs, expected, strict=True):
        # Sums that cancel keep the error of their largest terms.
        cancels = op.startswith(("Reduce", "SVM", "Linear"))
        fault = mismatch(got, want, rtol=1e-4, atol=1e-4 if cancels else 2e-6)
        assert not fault, f"{fault}\n{onnx.printer.to_text(case.proto())[:2000]}"


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
def test_a_constant_that_run_time_operands_only_reshape(stack, tmp_path):
    g = Graph(17, np.random.default_rng(0))
    table = g.constant(np.arange(6, dtype=np.float32))
    for view in (
        g.op("Concat", table, g.input(np.zeros(0, np.float32)), axis=0),
        g.op("Reshape", table, g.input([2, 3])),
        g.op("Expand", table, g.input([1, 6])),
        g.op("Slice", table, g.input([0]), g.input([9])),
    ):
        g.result("Add", g.op("Unsqueeze", view, g.constant([0])), g.input(1, np.float32))
        g.outputs.append(view)
    assert_like_onnxruntime(g, tmp_path, "--stack", stack, "--placement", "host")
