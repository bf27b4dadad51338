"""Every fragile case gets the right answer: as it stands, and when a region's border cuts through it."""

import functools
import json
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from catalogue import DEVICES, FRAGILE, MOST_ERROR
from harness import nnpa_sim, save_tensors
from surroundings import SURROUNDINGS

# A known limit, in docs/precision.md: one region rounds a value, and a later one magnifies the error but
# keeps it finite.
HARMED_ACROSS_REGIONS = [
    "quiet_frames_above_the_guard-filter_bank",
    "log_density_of_a_squashed_action",
    "standardise-mul_add",
    "standardise-div_sub",
    "standardise_after-Concat",
    "standardise_after-Max",
    "standardise_after-Log",
    "pressure_maps-pooled",
    "pressure_maps-own_mean",
    "time_between_events-in_hours",
]


def verifier(root, graphs):
    """Saves the graphs as cases. One `verify` judges them all, since a process costs more than a case."""
    for name, graph in graphs.items():
        case, data = FRAGILE[name.partition("@")[0]], root / name / "test_data_set_0"
        save_tensors(data, "input", graph.feeds)
        save_tensors(data, "output", dict(zip(case.outputs, case.answers, strict=True)))
        onnx.save(graph.model(), root / name / "model.onnx")

    @functools.cache
    def verify(device, placement):
        limits = ["--max-error", str(MOST_ERROR), "--threads", "1"]
        done = nnpa_sim("verify", root, "--device", device, "--placement", placement, *limits, "--json", "-")
        assert done.stdout, done.stderr
        return {Path(result["path"]).name: result for result in json.loads(done.stdout)["cases"]}

    return verify


def failures(results, name):
    own = [result for key, result in results.items() if key.partition("@")[0] == name]
    assert own
    return {result["path"]: result["message"] for result in own if result["outcome"] != "passed"}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return verifier(tmp_path_factory.mktemp("plain"), FRAGILE)


@pytest.fixture(scope="module")
def surrounded(tmp_path_factory):
    graphs = {}
    for name, case in FRAGILE.items():
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        for way, surround in SURROUNDINGS.items():
            if len(case.nodes) > 1 or way == "inside_loop":
                cut = int(rng.integers(1, max(2, len(case.nodes))))
                graphs[f"{name}@{way}_at_{cut}"] = surround(case, cut)
    return verifier(tmp_path_factory.mktemp("surrounded"), graphs)


@pytest.mark.parametrize("name", FRAGILE)
def test_as_it_stands(name, plain):
    assert all(np.isfinite(answer).all() and answer.any() for answer in FRAGILE[name].answers)
    assert not failures(plain("z17", "host"), name), "even fp32 fails, so the case is unfair"
    for device in DEVICES:
        for placement in ["device", "auto"]:
            assert not failures(plain(device, placement), name), f"{placement} on {device}"


@pytest.mark.parametrize("name", [name for name in FRAGILE if name not in HARMED_ACROSS_REGIONS])
def test_across_regions(name, surrounded):
    for device in DEVICES:
        assert not failures(surrounded(device, "device"), name), device


@pytest.mark.parametrize("name", HARMED_ACROSS_REGIONS)
def test_a_check_finds_the_harm_that_crosses_regions_unseen(name, surrounded):
    harmed = failures(surrounded("z17", "device"), name)
    assert harmed, "this case passes now, so take it off the list"
    for case in map(Path, harmed):
        files = [case / "model.onnx", "--inputs", case / "test_data_set_0"]
        done = nnpa_sim("run", *files, "--placement", "device", f"--check={MOST_ERROR}")
        assert done.returncode == 1, done.stdout + done.stderr
