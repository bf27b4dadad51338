"""Random chains of extreme magnitudes against float64: each element is in bounds, or the user is told."""

import os

import numpy as np
import pytest
from extreme_graphs import READERS, extreme_chain
from harness import run_graph, run_onnxruntime

COUNT = int(os.environ.get("NNPA_TEST_GRAPHS", "56"))
FIRST = int(os.environ.get("NNPA_TEST_SEED", "0")) * COUNT
SEEDS = range(FIRST, FIRST + COUNT)


def fault(got, answer):
    assert got.shape == answer.low.shape
    wrong = ~((answer.low <= got) & (got <= answer.high))
    if not wrong.any():
        return ""
    first = f"{got[wrong][0]} is not between {answer.low[wrong][0]} and {answer.high[wrong][0]}"
    return f"{wrong.sum()} of {got.size} are wrong; {first}"


def silent_fault(seed, folder, *options):
    chain, answer = extreme_chain(seed)
    run = run_graph(chain, folder, "--no-estimate", "--threads", "1", *options)
    assert run.status == 0, run.message
    told = any(f"'{node.name}'" in warning for node in chain.nodes for warning in run.report["warnings"])
    if chain.leaves_range and told and np.isfinite(run.outputs[0]).all():
        return ""
    return fault(run.outputs[0], answer)


@pytest.mark.parametrize("seed", SEEDS)
def test_fp32_keeps_within_the_bounds(seed):
    chain, answer = extreme_chain(seed)
    assert not fault(run_onnxruntime(chain.model(), chain.feeds)[0], answer)


@pytest.mark.parametrize("placement", ["device", "auto"])
@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("seed", SEEDS)
def test_never_silently_wrong(seed, device, placement, tmp_path):
    assert not silent_fault(seed, tmp_path, "--device", device, "--placement", placement)


@pytest.mark.parametrize("reader", range(len(READERS)))
def test_a_stack_without_protection_fails(reader, tmp_path):
    seeds = range(reader, 20 * len(READERS), len(READERS))
    options = ["--stack", "onnx-mlir", "--placement", "device"]
    assert any(silent_fault(seed, tmp_path / str(seed), *options) for seed in seeds)
