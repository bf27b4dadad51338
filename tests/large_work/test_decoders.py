"""The same work takes the same time, however its weights are stored and whoever issues it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

FORMS = ["granite_2b", "granite_2b_int4", "granite_2b_constant"]
# Granite 3.3 2B has 2.53 billion weights, and the z17 preset reads DRAM at 40 GB/s.
WEIGHT_BYTES, DRAM_RATE = 2 * 2.53e9, 40e9


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    script = Path(__file__).parents[1] / "models/make_probes.py"
    subprocess.run([sys.executable, script, folder, *FORMS, "granite_2b_absent", "tall_matmul"], check=True)
    yield folder
    for sparse in folder.glob("*.data"):
        sparse.unlink()


def run(model, *options):
    command = [os.environ["NNPA_SIM"], "run", model, "--mode", "timing", "--json", "-", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def token(probes, form, *options, cached=0):
    sizes = {"sequence_length": 1, "past_sequence_length": cached, "total_sequence_length": cached + 1}
    result = run(probes / f"{form}.onnx", *(f"--dim={name}={size}" for name, size in sizes.items()), *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["simulated"]


def test_every_form_and_a_zdnn_program_agree(probes):
    seconds = [token(probes, form)["device_s"] for form in FORMS]
    environment = {**os.environ, "NNPA_SIM_MODE": "timing"}
    seconds.append(float(subprocess.check_output([os.environ["DECODER_TOKEN"]], env=environment)))
    assert max(seconds) < 1.05 * min(seconds)
    # llama.cpp takes 202 ms for a token on a z17, host work included.
    assert WEIGHT_BYTES / DRAM_RATE < min(seconds) < 0.202


def test_a_long_kv_cache_comes_from_dram(probes):
    cached = 5000
    kv_bytes = 40 * 2 * 8 * cached * 64 * 4
    fetched = token(probes, "granite_2b_constant", cached=cached)["dram_bytes"] - WEIGHT_BYTES
    assert fetched > kv_bytes


def test_a_prompt_is_quick_and_a_token_hardly_slows_with_the_cache(probes):
    def generate(prompt):
        command = [os.environ["NNPA_SIM"], "generate", probes / "granite_2b_absent.onnx", "--mode", "timing"]
        options = ["--prompt-tokens", str(prompt), "--new-tokens", "3", "--json", "-"]
        return json.loads(subprocess.check_output([*command, *options]))["generation"]

    short, long = generate(512), generate(4096)
    assert short["first_token_s"] < 1.5
    assert max(long["token_s"]) < 1.25 * min(short["token_s"])
    # A token reads each further key and value once from DRAM, in 16 bits.
    more_bytes = (4096 - 512) * 40 * 2 * 8 * 64 * 2
    assert more_bytes / DRAM_RATE < long["token_s"][-1] - short["token_s"][-1] < 2 * more_bytes / DRAM_RATE


@pytest.mark.parametrize(("gain", "chips"), [(0, 1), (0.25, 2.75)])
def test_eight_accelerators_get_the_dram_bandwidth_that_their_chips_add(probes, gain, chips):
    settings = ["--set", "accelerator.count=8", "--set", f"memory.dram_chip_gain={gain}"]
    rate = WEIGHT_BYTES / token(probes, "granite_2b_constant", *settings)["device_s"]
    assert 0.8 * chips * DRAM_RATE < rate < chips * DRAM_RATE


@pytest.mark.parametrize("placement", ["auto", "device", "host"])
def test_a_time_that_would_overflow_is_refused(probes, placement):
    slowest = ["accelerator.clock_ghz=0.01", "fp16_array.rows=1", "fp16_array.columns=1"]
    slowest += ["fp16_array.load_cycles=10000000", "host.matmul_fp32_ps=1000000"]
    settings = (f"--set={setting}" for setting in slowest)
    result = run(probes / "tall_matmul.onnx", "--dim=rows=2000000", "--placement", placement, *settings)
    assert result.returncode == 2
    assert "the simulated time would overflow" in result.stderr
    assert "fp16_array.load_cycles=10000000" in result.stderr
