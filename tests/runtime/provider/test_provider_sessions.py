"""The provider's options, errors and report, as a user of ONNX Runtime meets them."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nnpa_sim
import numpy as np
import pytest
from provider_support import LACKING, NAME, model_of, near_identity, normal, on_cpu, on_provider

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

EXAMPLES = Path(__file__).resolve().parents[3] / "docs/examples"
DENSE = model_of("g (float[batch, 64] x) => (float[batch, 32] y) { y = MatMul(x, w) }", w=normal(64, 32))
NOTHING_CLAIMED = model_of(f"g (float[4, 4] x) => (float[4, 4] y) {{ y = {LACKING}(x) }}")
X = {"x": normal(5, 64)}


def test_the_name_alone_is_enough_and_registering_again_does_nothing():
    nnpa_sim.register_onnxruntime()
    session = onnxruntime.InferenceSession(DENSE, providers=[NAME])
    session.run(None, X)
    assert session.get_providers()[0] == NAME
    assert sum(nnpa_sim.provider_report(session)["macs"].values()) == 5 * 64 * 32
    assert NAME not in onnxruntime.InferenceSession(DENSE).get_providers()


@pytest.mark.parametrize(
    "options",
    [
        {"device": "z16", "placement": "device"},
        {"settings": {"memory.read_gbps": 2.5e1, "scratchpad.bytes": 262144}, "placement": "device"},
        {"quantize": True, "quantize_ops": ["MatMul", "Gemm"], "placement": "device", "threads": 1},
        {"quantize": "symActivation,symWeight", "placement": "device", "max_memory": 1 << 30},
        {"stack": "onnx-mlir", "shape_information": "0:5x64", "device": None, "quantize": False},
        {"mode": "lockstep", "placement": "device"},
        {"mode": "functional"},
    ],
    ids=str,
)
def test_the_options_are_those_of_our_session(options):
    ours = nnpa_sim.InferenceSession(DENSE, **options)
    want = ours.run(None, X)[0]
    standing_in = nnpa_sim.InferenceSession(DENSE, providers=[NAME], provider_options=[options])
    theirs = on_provider(DENSE, **options)
    for session, report in [
        (theirs, nnpa_sim.provider_report),
        (standing_in, nnpa_sim.InferenceSession.report),
    ]:
        np.testing.assert_array_equal(session.run(None, X)[0], want)
        for key in ("device", "simulated", "macs", "stack", "mode"):
            assert report(session)[key] == ours.report()[key]


def test_settings_may_be_plain_text():
    session = on_provider(DENSE, settings="memory.read_gbps=25, scratchpad.bytes=262144")
    session.run(None, X)
    device = nnpa_sim.provider_report(session)["device"]
    assert (device["memory.read_gbps"], device["scratchpad.bytes"]) == (25, 262144)


@pytest.mark.parametrize("model", [DENSE, NOTHING_CLAIMED], ids=["claimed", "unclaimed"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devise": "z16"}, "did you mean 'device'"),
        ({"device": "z99"}, "z99"),
        ({"placement": "gpu"}, "'placement'"),
        ({"threads": -1}, "'threads'"),
        ({"settings": {"no.such": 1}}, "no.such"),
        ({"mode": "timing"}, "timing mode computes no values"),
        ({"mode": "functional", "trace": "run.vcd"}, "no simulated time"),
        ({"trace": "run.txt"}, "must end in .vcd"),
        ({"trace": "absent/run.vcd"}, "absent/run.vcd"),
        ({"report": "absent/report.json"}, "absent/report.json"),
        ({"trace": "run.json", "report": "run.json"}, "already an input or an output"),
        ({"report": "model.onnx"}, "already an input or an output"),
        ({"config_file": "absent.json"}, "absent.json"),
    ],
    ids=str,
)
def test_a_bad_option_is_an_error_and_no_switch_to_the_cpu(model, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.onnx").write_bytes(model)
    with pytest.raises(Exception, match=message):
        on_provider(Path("model.onnx"), **options)
    assert os.listdir() == ["model.onnx"]


@pytest.mark.parametrize("last", ["y = Relu(g)", f"y = {LACKING}(g)"], ids=["ours", "theirs"])
def test_a_failed_run_is_an_error_that_keeps_the_provider_and_the_files(last, tmp_path):
    model = model_of(
        f"""g (float[n, n] x, int64[k] i) => (float[k, n] y) {{
            b = {LACKING}(x)
            [lookup] g = Gather(b, i)
            {last}
        }}"""
    )
    session = on_provider(model, report=tmp_path / "report.json")
    good = {"x": near_identity(2), "i": np.array([1, 0])}
    session.run(None, good)
    written = (tmp_path / "report.json").read_text()
    with pytest.raises(Exception, match="nnpa-sim: node 'lookup'"):
        session.run(None, good | {"i": np.array([0, 7])})
    assert session.get_providers()[0] == NAME
    assert (tmp_path / "report.json").read_text() == written
    with pytest.raises(nnpa_sim.InvalidError, match="no report until a run has succeeded"):
        nnpa_sim.provider_report(session)
    np.testing.assert_allclose(session.run(None, good)[0], on_cpu(model).run(None, good)[0], atol=0.01)
    assert nnpa_sim.provider_report(session)["provider"]["runs"] == 2


def test_a_file_that_can_no_longer_be_written_fails_the_run(tmp_path):
    (tmp_path / "out").mkdir()
    session = on_provider(DENSE, trace=tmp_path / "out/run.vcd")
    (tmp_path / "out").rmdir()
    with pytest.raises(Exception, match=r"out/run\.vcd"):
        session.run(None, X)
    assert session.get_providers()[0] == NAME


def test_the_files_are_of_the_latest_run_wherever_the_program_has_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = on_provider(DENSE, trace="it's, a.vcd", report="report.json", placement="device")
    monkeypatch.chdir("/")
    times = []
    for rows in (1, 200):
        session.run(None, {"x": normal(rows, 64)})
        report = json.loads((tmp_path / "report.json").read_text())
        assert report == nnpa_sim.provider_report(session)
        assert report["macs"]["fp16"] == rows * 64 * 32
        assert f"#{round(report['simulated']['total_s'] * 1e12)}" in (tmp_path / "it's, a.vcd").read_text()
        times.append(report["simulated"]["total_s"])
    assert (report["provider"]["runs"], report["provider"]["all_runs_s"]) == (2, pytest.approx(sum(times)))


def test_a_session_without_the_provider_has_no_report():
    with pytest.raises(nnpa_sim.InvalidError, match="among its providers"):
        nnpa_sim.provider_report(on_cpu(DENSE))


def test_io_binding():
    session, result = on_provider(DENSE, placement="device"), np.zeros((5, 32), np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("x", X["x"])
    binding.bind_output("y", "cpu", 0, np.float32, result.shape, result.ctypes.data)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(
        result, nnpa_sim.InferenceSession(DENSE, placement="device").run(None, X)[0]
    )


def test_threads_share_a_session():
    session, ours = (
        on_provider(DENSE, placement="device"),
        nnpa_sim.InferenceSession(DENSE, placement="device"),
    )
    feeds = [{"x": normal(1 + number % 7, 64, seed=number)} for number in range(100)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feed: session.run(None, feed)[0], feeds))
    total = 0
    for feed, result in zip(feeds, results, strict=True):
        np.testing.assert_array_equal(result, ours.run(None, feed)[0])
        total += ours.report()["simulated"]["total_s"]
    assert nnpa_sim.provider_report(session)["provider"]["all_runs_s"] == pytest.approx(total, rel=1e-9)


def test_each_run_draws_new_random_numbers_from_the_seed():
    model = model_of("g (float[9] x) => (float[9] y) { [draw] y = RandomNormalLike(x) }")
    session, ours, feed = on_provider(model, seed=5), nnpa_sim.InferenceSession(model), {"x": normal(9)}
    for seed in (5, 6):
        np.testing.assert_array_equal(session.run(None, feed)[0], ours.run(None, feed, seed=seed)[0])


def test_a_cpp_program_registers_the_library_itself(tmp_path):
    (library,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    (tmp_path / "libonnxruntime.so.1").symlink_to(library)
    headers = os.environ["NNPA_ONNXRUNTIME_INCLUDE_DIR"]
    source = EXAMPLES / "onnxruntime_provider.cpp"
    subprocess.run(
        ["c++", "-std=c++20", f"-I{headers}", source, library, f"-Wl,-rpath,{tmp_path}"],
        cwd=tmp_path,
        check=True,
    )
    command = ["./a.out", nnpa_sim.provider_path(), EXAMPLES / "demo.onnx"]
    printed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    cpu = on_cpu(EXAMPLES / "demo.onnx")
    (image,) = cpu.get_inputs()
    shape = [size if isinstance(size, int) else 1 for size in image.shape]
    want = cpu.run(None, {image.name: np.full(shape, 0.5, np.float32)})[0].flat[0]
    assert float(printed.split()[-1]) == pytest.approx(want, rel=0.01)
    assert json.loads((tmp_path / "report.json").read_text())["device"]["name"] == "z16"
    assert "Conv" in (tmp_path / "demo.vcd").read_text()
