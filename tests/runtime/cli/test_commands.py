"""The commands' output, files and exit statuses."""

import json
import os
import pty
import resource
import runpy
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    DEMO,
    PROGRAM,
    identity_model,
    nnpa_sim,
    outputs,
    refusal,
    relative_error,
    report,
    save_model,
    value,
)
from onnx import TensorProto, helper, load

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def test_the_demo_is_what_its_script_makes():
    assert runpy.run_path(str(DEMO.with_name("make_demo.py")))["build"]().graph.node == load(DEMO).graph.node


@pytest.mark.parametrize(("placement", "limit"), [("host", 1e-5), ("auto", 0.015), ("device", 0.015)])
def test_the_demo_agrees_with_onnx_runtime(placement, limit):
    image = np.random.default_rng(1).uniform(-1, 1, (2, 3, 32, 32)).astype(np.float32)
    np.save("image.npy", image)
    (want,) = onnxruntime.InferenceSession(DEMO).run(None, {"image": image})
    assert relative_error(outputs(DEMO, "--input", "image.npy", "--placement", placement)[0], want) < limit


def test_the_report():
    result = report("run", DEMO, "--repeat", 3, "--set", "scratchpad.bytes=262144")
    assert (result["schema"], result["mode"], result["device"]["name"]) == (1, "full", "z17")
    assert "262144" in json.dumps(result["device"])
    time = result["simulated"]
    assert time["total_s"] == pytest.approx(time["device_s"] + time["layout_s"] + time["host_s"])
    assert time["total_s"] == pytest.approx(sum(node["seconds"] for node in result["nodes"]))
    macs = 32 * 32 * 64 * 27 + 16 * 16 * 64 * 576 + 256 * 192 + 192 * 10
    assert sum(result["macs"].values()) == macs
    assert result["macs"]["fp16"] > 0.8 * macs
    assert result["outputs"] == [{"name": "scores", "dtype": "float32", "shape": [1, 10]}]
    assert result["wall"]["load_s"] > 0
    assert len(result["wall"]["run_s"]) == 3


def test_cores_contend_for_the_accelerator():
    alone = report("run", DEMO, "--requests", 5)
    assert alone["shared_use"]["p99_s"] == pytest.approx(alone["simulated"]["total_s"])
    shared = report("run", DEMO, "--cores", 8)["shared_use"]
    assert (shared["cores"], shared["requests"]) == (8, 128)
    assert shared["mean_waiting_s"] > alone["shared_use"]["mean_waiting_s"] == 0
    assert "arriving at 100 a second" in nnpa_sim("run", DEMO, "--arrival-rate", 100).stdout


def test_the_summary():
    printed = nnpa_sim("run", DEMO).stdout
    for part in [
        "demo.onnx on z17",
        "generated",
        "float32[1, 10]",
        "Simulated latency",
        "offloaded",
        "conv2",
    ]:
        assert part in printed


def test_plan_shows_every_node_with_a_reason():
    printed = nnpa_sim("plan", DEMO).stdout.splitlines()
    nodes = report("plan", DEMO)["nodes"]
    assert [node["name"] for node in nodes] == [node.name for node in load(DEMO).graph.node]
    for node in nodes:
        assert node["reason"]
        assert any(
            line.split()[:3] == [node["name"], node["op"], node["unit"]] and node["reason"] in line
            for line in printed
        )


def test_a_printed_device_file_is_the_same_device():
    Path("mine.toml").write_text(nnpa_sim("device", "z16", "--set", "memory.read_gbps=5").stdout)
    from_file = report("plan", DEMO, "--device", "mine.toml")
    assert (
        from_file["simulated"]
        == report("plan", DEMO, "--device", "z16", "--set", "memory.read_gbps=5")["simulated"]
    )
    assert from_file["simulated"] != report("plan", DEMO, "--device", "z16")["simulated"]
    assert nnpa_sim("device").stdout == nnpa_sim("device", "z17").stdout


def test_traces_name_the_nodes():
    nnpa_sim("run", DEMO, "--trace", "t.vcd", "--trace", "t.json")
    assert "conv2" in Path("t.vcd").read_text()
    assert any(
        event.get("name") == "conv2" for event in json.loads(Path("t.json").read_text())["traceEvents"]
    )


def test_zipmap_outputs_are_printed_and_saved():
    node = helper.make_node("ZipMap", ["x"], ["y"], domain="ai.onnx.ml", classlabels_strings=["cat", 'd"og'])
    maps = helper.make_map_type_proto(
        TensorProto.STRING, helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    )
    model = save_model(
        [node], [value("x", [2, 2])], [helper.make_value_info("y", helper.make_sequence_type_proto(maps))]
    )
    np.save("x.npy", np.float32([[0.25, 0.75], [1, 0]]))
    assert "cat: 0.25" in nnpa_sim("run", model, "--input", "x.npy", "--output-dir", "out").stdout
    assert json.loads(Path("out/output_0.json").read_text()) == [
        {"cat": 0.25, 'd"og': 0.75},
        {"cat": 1, 'd"og': 0},
    ]


def test_names_cannot_drive_the_terminal():
    save_model([helper.make_node("Neg", ["x"], ["y"], name="a\x1b[2J@@")], [value("x", [1])], [value("y")])
    Path("model.onnx").write_bytes(Path("model.onnx").read_bytes().replace(b"@@", b"\xff\xfe"))
    assert r"a\x1b[2j\xff\xfe" in nnpa_sim("plan", "model.onnx").stdout.lower()
    assert report("plan", "model.onnx")["nodes"][0]["name"].startswith("a\x1b[2J")


def test_help_and_version():
    assert "verify" in nnpa_sim("--help").stdout
    assert "--placement auto|device|host" in nnpa_sim("run", "--help").stdout
    assert nnpa_sim("--version").stdout.startswith("nnpa-sim 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is needed"),
        (["rnu"], "did you mean 'run'?"),
        (["run"], "MODEL is required"),
        (["run", DEMO, "extra"], "unexpected argument 'extra'"),
        (["run", DEMO, "--plcement", "host"], "did you mean '--placement'?"),
        (["run", DEMO, "--placement", "hots"], "did you mean 'host'?"),
        (["run", DEMO, "--mode", "fast"], "full, functional, timing, lockstep"),
        (["run", DEMO, "--repeat", "0"], "--repeat"),
        (["run", DEMO, "--threads", "two"], "--threads"),
        (["run", DEMO, "--max-memory", "lots"], "--max-memory"),
        (["run", DEMO, "--max-memory", "100K"], "memory limit"),
        (["run", DEMO, "--set", "scratchpad.byts=65536"], "scratchpad.bytes"),
        (["run", DEMO, "--device", "z99"], "z99"),
        (["run", DEMO, "--nnpa-quant-dynamic=symWieght"], "did you mean 'symWeight'?"),
        (["run", DEMO, "--nnpa-quant-dynamic=symWeight,asymWeight"], "either"),
        (["run", "--nnpa-quant-dynamic", DEMO, "--device", "z16"], "s8"),
        (["run", DEMO, "--trace", "t.txt"], ".vcd"),
        (["run", DEMO, "--trace", "t.json", "--json", "./t.json"], "already"),
        (["run", DEMO, "--mode", "timing", "--output-dir", "out"], "timing"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in refusal(*arguments)
    assert os.listdir() == []


def test_an_output_never_replaces_the_model():
    before = Path(identity_model([1])).read_bytes()
    assert "already an input" in refusal("run", "model.onnx", "--json", "model.onnx")
    assert Path("model.onnx").read_bytes() == before


@pytest.mark.parametrize("option", ["--trace", "--json", "--output-dir", "--save-config-file"])
def test_unwritable_outputs(option):
    Path("file").touch()
    assert "file/out.json" in refusal("run", DEMO, option, "file/out.json", status=4)


@pytest.mark.parametrize(
    ("option", "target", "kept"),
    [("--trace", "t.vcd", "t.vcd"), ("--json", "r.json", "r.json"), ("--output-dir", ".", "output_0.npy")],
)
def test_a_full_disk_keeps_the_previous_file(option, target, kept):
    Path(kept).write_text("previous")
    nnpa_sim(
        "run",
        DEMO,
        option,
        target,
        status=4,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert os.listdir() == [kept]
    assert Path(kept).read_text() == "previous"


def test_a_closed_pipe_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([PROGRAM, "run", DEMO, "--json", "r.json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.returncode == 4
    assert b"Broken pipe" in result.stderr
    assert json.loads(Path("r.json").read_text())["schema"] == 1


def test_dev_stdout_holds_only_the_report():
    assert json.loads(nnpa_sim("run", DEMO, "--json", "/dev/stdout").stdout)["schema"] == 1


def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_the_previous_file():
    Path("t.vcd").write_text("previous")
    screen, terminal = pty.openpty()
    command = [PROGRAM, "run", DEMO, "--repeat", "10000000", "--trace", "t.vcd", "--json", "r.json"]
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        os.close(terminal)
        shown = os.read(screen, 1000)
        child.send_signal(signal.SIGINT)
    os.close(screen)
    assert b"running [" in shown
    assert child.returncode == -signal.SIGINT
    assert os.listdir() == ["t.vcd"]
    assert Path("t.vcd").read_text() == "previous"
