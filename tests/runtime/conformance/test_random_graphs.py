"""Random networks against ONNX Runtime, under every placement, on both devices."""

import os

import numpy as np
import onnx
import pytest
from harness import mismatch, nnpa_sim, run_graph, run_onnxruntime, save_tensors
from random_graphs import Network, Value, data_dependent_shape, overflow_and_back, random_network

COUNT = int(os.environ.get("NNPA_TEST_GRAPHS", "40"))
FIRST = int(os.environ.get("NNPA_TEST_SEED", "0")) * COUNT
SEEDS = range(FIRST, FIRST + COUNT)
# On each element, as a share of the output's largest, or of 1 if that is more.
ERRORS = {"host": 1e-4, "device": 0.02, "auto": 0.02}
MODES = ["full", "timing"]


def scale_of(outputs):
    return max(1, *(float(np.abs(output).max()) for output in outputs))


def run_everywhere(network, folder, device, mode):
    runs = {}
    for placement in ERRORS:
        run = run_graph(network, folder, "--device", device, "--placement", placement, "--mode", mode)
        assert run.status == 0, f"{placement}: {run.message}"
        runs[placement] = run
    return runs


def falls_back(runs):
    return any(run.report["range_violations"] for run in runs.values())


def check_times(full, timed):
    assert not falls_back(full), "a fallback adds time that neither the planner nor timing mode foresees"
    for placement in ERRORS:
        assert timed[placement].report["simulated"] == full[placement].report["simulated"], placement
    seconds = {placement: run.report["simulated"]["total_s"] for placement, run in timed.items()}
    assert seconds["auto"] <= min(seconds["host"], seconds["device"]) * (1 + 1e-9), (
        f"auto is slower: {seconds}"
    )


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("seed", SEEDS)
def test_values_and_times(seed, device, tmp_path):
    network = random_network(seed)
    expected = run_onnxruntime(network.model(), network.feeds)
    full, timed = (run_everywhere(network, tmp_path, device, mode) for mode in MODES)
    for placement, error in ERRORS.items():
        for name, got, want in zip(network.outputs, full[placement].outputs, expected, strict=True):
            fault = mismatch(got, want, rtol=0, atol=error * scale_of([want]))
            assert not fault, f"{placement}, {name}: {fault}"
    if falls_back(full):
        # Even timing mode falls back, in the nodes that it computes for a shape or a branch. So the times
        # are checked on the same graph with values that fit.
        twin = random_network(seed, in_range=True)
        full, timed = (run_everywhere(twin, tmp_path, device, mode) for mode in MODES)
    check_times(full, timed)


def test_the_check_of_times_fails_on_a_fallback_and_on_a_slow_placement(tmp_path):
    def runs_of(in_range):
        network = Network(17, np.random.default_rng(0), open_batch=False, in_range=in_range)
        x = Value(network.input(network.normal((4, 64))), (4, 64))
        network.outputs = [data_dependent_shape(network, overflow_and_back(network, x)).name]
        return [run_everywhere(network, tmp_path, "z17", mode) for mode in MODES]

    with pytest.raises(AssertionError, match="a fallback adds time"):
        check_times(*runs_of(in_range=False))
    full, timed = runs_of(in_range=True)
    check_times(full, timed)
    slowest = max(timed, key=lambda placement: timed[placement].report["simulated"]["total_s"])
    with pytest.raises(AssertionError, match="auto is slower"):
        check_times(full | {"auto": full[slowest]}, timed | {"auto": timed[slowest]})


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
