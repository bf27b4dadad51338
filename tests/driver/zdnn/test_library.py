"""libzdnn.so as a file, and as an unmodified program meets it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

LIBRARY = os.environ["ZDNN_LIBRARY"]
HEADERS = Path(__file__).parents[3] / "driver/zdnn/include"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run_example(**variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(
        [os.environ["ZDNN_EXAMPLE"]], env=environment, capture_output=True, text=True, timeout=60
    )


def declared(header):
    return set(re.findall(r"\b((?:zdnn|nnpa_sim)_\w+)\(", (HEADERS / header).read_text()))


def test_exports_its_interface_and_nothing_else():
    exported = {line.split()[-1] for line in output_of("nm", "-D", "--defined-only", LIBRARY).splitlines()}
    assert len(declared("zdnn.h")) == 69
    assert exported - {"sc_main", "nnpa_systemc_lock"} == declared("zdnn.h") | declared("nnpa_sim.h")


def test_has_zdnns_soname_and_no_protobuf():
    dynamic = output_of("readelf", "-d", LIBRARY)
    assert "[libzdnn.so.0]" in dynamic
    assert "protobuf" not in dynamic


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("mode", ["full", "functional", "lockstep"])
def test_the_example_prints_only_its_result(device, mode):
    result = run_example(NNPA_SIM_DEVICE=device, NNPA_SIM_MODE=mode)
    assert result.stdout.splitlines()[0] == "y = [0 2.25; 3.5 2.25]"
    assert (result.returncode, result.stderr) == (0, "")


def test_each_call_is_a_node_of_the_trace_written_at_exit(tmp_path):
    assert run_example(NNPA_SIM_TRACE=tmp_path / "calls.json").returncode == 0
    names = [
        event.get("name", "") for event in json.loads((tmp_path / "calls.json").read_text())["traceEvents"]
    ]
    assert [name for name in names if name.startswith("zdnn_")] == [
        "zdnn_transform_ztensor 1x1x2x3",
        "zdnn_transform_ztensor 1x1x3x2",
        "zdnn_transform_ztensor 1x1x1x2",
        "zdnn_matmul_op 1x1x2x2",
        "zdnn_relu 1x1x2x2",
        "zdnn_transform_origtensor 1x1x2x2",
    ]


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("NNPA_SIM_DEVICE", "z99", "z99"),
        ("NNPA_SIM_MODE", "fast", "NNPA_SIM_MODE"),
        ("NNPA_SIM_SET", "scratchpad.byte=1", "scratchpad.bytes"),
        ("NNPA_SIM_TRACE", "missing/out.vcd", "missing/out.vcd"),
        ("NNPA_SIM_THREADS", "-1", "NNPA_SIM_THREADS"),
        ("NNPA_SIM_POISON", "maybe", "NNPA_SIM_POISON"),
        ("NNPA_SIM_FAIL", "3:ZDNN_OOPS", "NNPA_SIM_FAIL"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_device(name, value, named):
    result = run_example(**{name: value})
    logged, *_, printed = result.stderr.splitlines()
    assert result.returncode == 1
    assert named in logged
    assert "ZDNN_UNAVAILABLE_FUNCTION" in printed
