"""Random networks against ONNX Runtime, under every placement, on both devices."""

import os

import numpy as np
import onnx
import pytest
from harness import mismatch, nnpa_sim, run_graph, run_onnxruntime, save_tensors
from random_graphs import random_network

COUNT = int(os.environ.get("NNPA_TEST_GRAPHS", "40"))
FIRST = int(os.environ.get("NNPA_TEST_SEED", "0")) * COUNT
SEEDS = range(FIRST, FIRST + COUNT)
# On each element, as a share of the output's largest, or of 1 if that is more.
ERRORS = {"host": 1e-4, "device": 0.02, "auto": 0.02}


def scale_of(outputs):
    return max(1, *(float(np.abs(output).max()) for output in outputs))


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("seed", SEEDS)
def test_values_and_times(seed, device, tmp_path):
    network = random_network(seed)
    expected = run_onnxruntime(network.model(), network.feeds)
    seconds = {}
    for placement, error in ERRORS.items():
        options = ["--device", device, "--placement", placement]
        run = run_graph(network, tmp_path, *options)
        assert run.status == 0, f"{placement}: {run.message}"
        for name, got, want in zip(network.outputs, run.outputs, expected, strict=True):
            fault = mismatch(got, want, rtol=0, atol=error * scale_of([want]))
            assert not fault, f"{placement}, {name}: {fault}"
        # Timing mode cannot see a fallback that the values cause.
        timed = run_graph(network, tmp_path, *options, "--mode", "timing")
        assert timed.status == 0, f"{placement}: {timed.message}"
        # Nor can the planner; one that precedes a branch or a data-dependent shape is priced all the same.
        if timed.report["range_violations"] == 0:
            seconds[placement] = timed.report["simulated"]["total_s"]
        if run.report["range_violations"] == 0:
            assert timed.report["simulated"] == run.report["simulated"], placement
    assert seconds.get("auto", 0) <= min(seconds.values()) * (1 + 1e-9), seconds


@pytest.mark.parametrize("seed", SEEDS)
def test_lockstep_on_a_small_scratchpad_gives_the_same_bits(seed, tmp_path):
    network = random_network(seed)
    options = ["--placement", "device", "--device", "z16" if seed % 3 == 0 else "z17"]
    fast = run_graph(network, tmp_path, *options, "--mode", "functional", "--threads", "2")
    slow = run_graph(
        network, tmp_path, *options, "--mode", "lockstep", "--threads", "1", "--set", "scratchpad.bytes=65536"
    )
    assert (fast.status, slow.status) == (0, 0), fast.message + slow.message
    assert [output.tobytes() for output in fast.outputs] == [output.tobytes() for output in slow.outputs]


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 2])
def test_one_session_follows_a_changing_batch(seed, tmp_path):
    network = random_network(seed)
    model = network.model(open_batch=True)
    onnx.save(model, tmp_path / "model.onnx")
    scale = 1
    for number, batch in enumerate([2, 1, 7, 2]):
        feeds = network.feeds_for(batch)
        expected = run_onnxruntime(model, feeds)
        scale = max(scale, scale_of(expected))
        save_tensors(tmp_path / f"test_data_set_{number}", "input", feeds)
        save_tensors(
            tmp_path / f"test_data_set_{number}", "output", dict(zip(network.outputs, expected, strict=True))
        )
    for placement, error in ERRORS.items():
        done = nnpa_sim(
            "verify", tmp_path, "--placement", placement, "--rtol", "0", "--atol", str(error * scale)
        )
        assert done.returncode == 0, f"{placement}: {done.stdout}{done.stderr}"
