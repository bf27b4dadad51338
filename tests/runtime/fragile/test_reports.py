"""What a protection costs, and what the user is told about it."""

import json

import numpy as np
import pytest
from catalogue import EXTREME, FRAGILE, is_right, nodes_of, run_case, warned_about

FORESEEN = [name for name, case in FRAGILE.items() if case.named("fragile")]
WITH_LAYERS = [name for name, case in FRAGILE.items() if case.named("dense")]


@pytest.mark.parametrize("name", WITH_LAYERS)
def test_ordinary_layers_stay_on_the_device(name, tmp_path):
    nodes = nodes_of(run_case(FRAGILE[name], tmp_path, "--placement", "device", "--mode", "timing"))
    for layer in FRAGILE[name].named("dense"):
        assert nodes[layer]["unit"] == "nnpa", f"{layer}: {nodes[layer]['reason']}"


@pytest.mark.parametrize("name", FORESEEN)
def test_the_plan_alone_protects_and_says_why(name, tmp_path):
    full, timed = (
        run_case(FRAGILE[name], tmp_path, "--placement", "device", "--mode", mode)
        for mode in ["full", "timing"]
    )
    node = nodes_of(timed)["fragile"]
    assert (node["unit"], "fp32" in node["reason"]) == ("host", True), node["reason"]
    assert (full.report["range_violations"], full.report["warnings"]) == (0, [])
    assert full.report["simulated"] == timed.report["simulated"]


@pytest.mark.parametrize("name", FORESEEN)
def test_a_pin_overrides_the_plan_with_a_warning(name, tmp_path):
    pin = {
        "pattern": {
            "match": {"node_type": "onnx.*", "onnx_node_name": "fragile"},
            "rewrite": {"device": "nnpa"},
        }
    }
    (tmp_path / "pins.json").write_text(json.dumps({"nnpa_ops_config": [pin]}))
    run = run_case(FRAGILE[name], tmp_path, "--config-file", str(tmp_path / "pins.json"), "--mode", "timing")
    assert nodes_of(run)["fragile"]["unit"] == "nnpa", nodes_of(run)["fragile"]["reason"]
    assert "fragile" in warned_about(run), run.report["warnings"]


@pytest.mark.parametrize("name", EXTREME)
def test_data_beyond_the_range_gets_a_fallback_or_a_warning(name, tmp_path):
    for device, placement in [("z16", "device"), ("z17", "device"), ("z17", "auto")]:
        run = run_case(EXTREME[name], tmp_path, "--device", device, "--placement", placement)
        assert np.isfinite(run.outputs[0]).all(), f"{placement} on {device}"
        assert is_right(run, EXTREME[name]) or warned_about(run), f"{placement} on {device}"
