"""architecture.accumulation through the whole runtime. tests/sim/datapath checks its arithmetic."""

import numpy as np
import pytest
from harness import Graph, run_graph, run_onnxruntime


def layers():
    g = Graph(17, np.random.default_rng(0))

    def weights(*shape):
        return g.constant(g.rng.normal(0, 0.03, shape), np.float32)

    rows = g.input(g.rng.normal(0, 1, (40, 1500)), np.float32)
    image = g.input(g.rng.normal(0, 1, (1, 150, 9, 9)), np.float32)
    steps = g.input(g.rng.normal(0, 1, (3, 4, 700)), np.float32)
    g.result("MatMul", rows, weights(1500, 130))
    g.result("Conv", image, weights(70, 150, 3, 3), pads=[1] * 4)
    g.result("LSTM", steps, weights(1, 128, 700), weights(1, 128, 32), hidden_size=32)
    return g


def run_with(g, folder, accumulation, *options):
    setting = f"architecture.accumulation={accumulation}"
    run = run_graph(g, folder, "--placement", "device", "--set", setting, *options)
    assert run.status == 0, run.message
    return run


@pytest.mark.parametrize("cells", ["dlfloat16", "binary16"])
def test_narrower_sums_cost_accuracy_but_no_time(cells, tmp_path):
    g = layers()
    runs = [
        run_with(g, tmp_path, accumulation, "--set", f"architecture.cell_format={cells}")
        for accumulation in ("fp32", "dlfloat16_chunked", "dlfloat16")
    ]
    assert runs[0].report["simulated"] == runs[1].report["simulated"] == runs[2].report["simulated"]
    for i, want in enumerate(run_onnxruntime(g.model(), g.feeds)):
        wide, chunked, plain = (np.linalg.norm(run.outputs[i] - want) / np.linalg.norm(want) for run in runs)
        assert 3 * wide < chunked < plain < 0.02


@pytest.mark.parametrize("accumulation", ["dlfloat16_chunked", "dlfloat16"])
def test_one_answer(accumulation, tmp_path):
    g = layers()
    want = run_with(g, tmp_path, accumulation).outputs
    for options in (
        ("--mode", "functional", "--threads", "1"),
        ("--mode", "lockstep", "--set", "scratchpad.bytes=64KiB"),
        ("--set", "accelerator.count=4"),
    ):
        assert all(map(np.array_equal, run_with(g, tmp_path, accumulation, *options).outputs, want)), options
