"""--log-level, and the command's own messages."""

import json
from pathlib import Path

import numpy as np
import pytest
from cli_support import DEMO, identity_model, nnpa_sim, refusal, save_model, value
from onnx.helper import make_node


def labels(result):
    return {line.split(": ")[1] for line in result.stderr.splitlines()}


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ([], {"note", "warning"}),
        (["--log-level", "warning"], {"warning"}),
        (["--log-level", "error"], set()),
        (["--log-level", "off"], set()),
    ],
)
def test_the_level_filters_notes_and_warnings(options, shown):
    np.save("x.npy", np.float64([1]))
    rule = {"pattern": {"match": {"node_type": ".*", "onnx_node_name": "absent"}, "rewrite": {}}}
    Path("c.json").write_text(json.dumps({"nnpa_ops_config": [rule]}))
    result = nnpa_sim("run", identity_model([1]), "--input", "x.npy", "--config-file", "c.json", *options)
    assert labels(result) == shown


def lines(result, start):
    return [line for line in result.stderr.splitlines() if line.startswith(f"nnpa-sim: {start}")]


def test_debug_shows_passes_and_placement_and_leaves_the_report_alone():
    command = ["plan", DEMO, "--placement", "device", "--json", "-"]
    quiet, logged = nnpa_sim(*command), nnpa_sim(*command, "--log-level", "debug")
    nodes = json.loads(logged.stdout)["nodes"]
    assert nodes == json.loads(quiet.stdout)["nodes"]
    assert not lines(quiet, "info") + lines(quiet, "debug") + lines(logged, "trace")
    assert lines(logged, "debug: pass ")
    on_device = [node["name"] for node in nodes if node["unit"] == "nnpa" and not node.get("fused_into")]
    assert on_device
    for name in on_device:
        assert any(name in line and "on the device" in line for line in lines(logged, "debug: placement"))


def test_trace_shows_each_instruction():
    result = nnpa_sim("run", DEMO, "--placement", "device", "--json", "-", "--log-level", "trace")
    assert (
        len(lines(result, "trace: instruction")) == json.loads(result.stdout)["counters"]["instructions"] > 0
    )


def test_a_name_can_neither_drive_the_terminal_nor_start_a_line():
    model = save_model(
        [make_node("Exp", ["x"], ["y"], name="a\x1b[2J\n{}%v")], [value("x", [1])], [value("y")]
    )
    result = nnpa_sim("run", model, "--log-level", "trace")
    assert "\x1b" not in result.stderr
    assert r"a\x1b[2J\x0a{}%v" in result.stderr
    assert lines(result, "") == result.stderr.splitlines()


def test_the_workers_of_a_sweep_log_too():
    result = nnpa_sim("sweep", DEMO, "--vary", "batch=1,2", "--jobs", "2", "--log-level", "info")
    assert len(lines(result, "info: planned")) >= 2


def test_the_error_that_ends_a_command_always_shows():
    assert "absent.onnx" in refusal("run", "absent.onnx", "--log-level", "off")


def test_an_unknown_level_is_refused():
    assert "did you mean 'debug'?" in refusal("run", identity_model([1]), "--log-level", "debgu")
