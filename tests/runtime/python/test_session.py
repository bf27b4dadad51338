"""InferenceSession against ONNX Runtime's."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import nnpa_sim
import numpy as np
import onnx
import pytest
from onnx import parser

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

X = np.random.default_rng(2).standard_normal((5, 64), np.float32)


def model_of(text):
    return parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 1]>' + text
    ).SerializeToString()


@pytest.mark.parametrize("placement", ["host", "device"])
def test_large_results_outlive_later_runs_and_share_no_memory(placement):
    text = """main (float[512, 1024] x, float16[512, 1024] h) => (
                  float[512, 1024] y, float[524288] flat, float[512, 1024] twice, float[512, 1024] wide) {
                  y = Relu(x)  shape = Constant<value_ints = [-1]>()  flat = Reshape(y, shape)
                  twice = Add(y, y)  wide = Cast<to = 1>(h) }"""
    session = nnpa_sim.InferenceSession(model_of(text), placement=placement)
    feeds = [np.random.default_rng(seed).integers(-99, 99, (512, 1024)) for seed in range(3)]
    results = [session.run(None, {"x": np.float32(x), "h": np.float16(x)}) for x in feeds]
    for x, (y, flat, twice, wide) in zip(feeds, results, strict=True):
        assert not np.shares_memory(y, flat)
        for got, want in ((y, x.clip(0)), (flat, x.clip(0).ravel()), (twice, 2 * x.clip(0)), (wide, x)):
            np.testing.assert_array_equal(got, want)


def test_declares_and_computes_what_onnx_runtime_does(model):
    ours = nnpa_sim.InferenceSession(model, providers=["CPUExecutionProvider"], placement="device")
    theirs = onnxruntime.InferenceSession(model)
    for mine, other in zip(
        ours.get_inputs() + ours.get_outputs(), theirs.get_inputs() + theirs.get_outputs(), strict=True
    ):
        assert (mine.name, mine.shape, mine.type) == (other.name, other.shape, other.type)
    for rows in (5, 2, 0):
        best, y = ours.run(["best", "y"], {"x": X[:rows]})
        want_y, want_best = theirs.run(None, {"x": X[:rows]})
        np.testing.assert_allclose(y, want_y, atol=0.01, strict=True)
        np.testing.assert_array_equal(best, want_best, strict=True)


def test_reports_and_traces_the_latest_run(model, tmp_path):
    session = nnpa_sim.InferenceSession(model.read_bytes(), device="z16", placement="device")
    session.run(None, {"x": X}, trace=[tmp_path / "run.vcd", tmp_path / "run.json"])
    report = session.report()
    assert (report["device"]["name"], report["macs"]["fp16"]) == ("z16", 5 * 64 * 32)
    assert "MatMul" in (tmp_path / "run.vcd").read_text()
    assert "MatMul" in (tmp_path / "run.json").read_text()

    timing = nnpa_sim.InferenceSession(model, device="z16", placement="device", mode="timing")
    assert timing.simulate(dims={"batch": 5})["simulated"] == report["simulated"]
    with pytest.raises(nnpa_sim.InvalidError, match="simulate"):
        timing.run(None, {"x": X})


def test_cores_contend_for_the_accelerator(model):
    session = nnpa_sim.InferenceSession(model, device="z16", placement="device", mode="timing")
    use = session.simulate(cores=4, requests=8)["shared_use"]
    assert (use["cores"], use["requests"]) == (4, 8)
    assert use["mean_waiting_s"] > 0


def test_quantizes_on_request(model):
    report = nnpa_sim.InferenceSession(model, placement="device", quantize=True).simulate({"x": X})
    assert report["macs"]["s8"] == 5 * 64 * 32


def test_takes_arrays_in_any_order_and_converts_with_a_warning(model):
    session = nnpa_sim.InferenceSession(model)
    want = session.run(["y"], {"x": X})[0]
    session.run(["y"], {"x": -X})
    for x in (np.asfortranarray(X), X.astype(">f4"), np.repeat(X, 2, axis=1)[:, ::2]):
        np.testing.assert_array_equal(session.run(["y"], {"x": x})[0], want)
    with pytest.warns(UserWarning, match="float64"):
        np.testing.assert_array_equal(session.run(["y"], {"x": X.tolist()})[0], want)


def test_scalars_and_maps_come_back_as_onnx_runtime_gives_them():
    negate = model_of("g (float16 x) => (float16 y) { y = Neg(x) }")
    (y,) = nnpa_sim.InferenceSession(negate).run(None, {"x": np.float16(2)})
    np.testing.assert_array_equal(y, np.array(-2, np.float16), strict=True)

    zipped = model_of("""g (float[n, 2] x) => (seq(map(int64, float[])) y) {
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [3, -7]>(x) }""")
    assert nnpa_sim.InferenceSession(zipped).run(None, {"x": np.float32([[1, 2]])}) == [[{3: 1, -7: 2}]]


def test_errors_have_a_kind_and_name_the_cause(model, tmp_path):
    session = nnpa_sim.InferenceSession(model)
    for error, cause, action in [
        (nnpa_sim.InvalidError, "absent.onnx", lambda: nnpa_sim.InferenceSession(tmp_path / "absent.onnx")),
        (
            nnpa_sim.InvalidError,
            "scratchpad.bytes",
            lambda: nnpa_sim.device_file(settings={"scratchpad.byte": 1}),
        ),
        (nnpa_sim.InvalidError, "timing", lambda: nnpa_sim.InferenceSession(model, mode="timimg")),
        (nnpa_sim.InvalidError, "'x'", lambda: session.run(None, {})),
        (nnpa_sim.InvalidError, "'x'", lambda: session.run(None, {"x": X.T})),
        (nnpa_sim.InvalidError, "'x'", lambda: session.run(None, {"x": ["text"]})),
        (nnpa_sim.InvalidError, "'z'", lambda: session.run(["z"], {"x": X})),
        (nnpa_sim.WriteError, "absent", lambda: session.run(None, {"x": X}, trace=tmp_path / "absent/t.vcd")),
        (
            nnpa_sim.UnsupportedError,
            "ImageDecoder",
            lambda: nnpa_sim.InferenceSession(
                model_of("g (float[1] x) => (float[1] y) { y = ImageDecoder(x) }")
            ),
        ),
    ]:
        with pytest.raises(error, match=cause):
            action()


def test_threads_may_share_a_session(model):
    session = nnpa_sim.InferenceSession(model, placement="device")

    def run(rows):
        return session.run(["y"], {"x": X[:rows]})[0].tolist()

    sizes = [1, 2, 3, 4, 5] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, sizes)) == [run(rows) for rows in sizes]


def test_other_threads_run_meanwhile_and_can_interrupt(tmp_path):
    endless = model_of("""g (int64 trips, float[256, 256] x) => (float[256, 256] y) {
        y = Loop(trips, , x)
        <body = step (int64 i, bool go, float[256, 256] a) => (bool on, float[256, 256] b) {
            on = Identity(go)
            b = MatMul(a, a)
        }> }""")
    session = nnpa_sim.InferenceSession(endless, threads=1)
    feed = {"trips": np.int64(200_000), "x": np.zeros((256, 256), np.float32)}
    # The timer's thread needs the GIL to send the signal.
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        session.run(None, feed, trace=tmp_path / "cut.vcd", trace_detail="nodes")
    signal.signal(signal.SIGINT, previous)
    assert not list(tmp_path.iterdir())
    assert session.run(None, {**feed, "trips": np.int64(1)})[0].shape == (256, 256)


@pytest.mark.parametrize("order", ["nnpa_sim, onnx, onnxruntime", "onnxruntime, onnx, nnpa_sim"])
def test_imports_beside_onnx_in_either_order(model, order):
    script = f"""import sys, {order}
onnx.checker.check_model(sys.argv[1])
onnxruntime.InferenceSession(sys.argv[1])
print(nnpa_sim.InferenceSession(sys.argv[1], placement="device").simulate()["macs"]["fp16"])"""
    assert subprocess.check_output([sys.executable, "-c", script, model], text=True) == "2048\n"


def test_check_measures_the_run_and_names_a_node(model):
    session = nnpa_sim.InferenceSession(model, placement="device", quantize=True)
    got, want = session.run(["y"], {"x": X})[0], onnxruntime.InferenceSession(model).run(["y"], {"x": X})[0]
    error = np.linalg.norm(got - want) / np.linalg.norm(want)
    check = session.check({"x": X}, max_error=error / 2)
    assert [output["passed"] for output in check["outputs"]] == [False, True]
    assert check["error"] == pytest.approx(error, rel=1e-3)
    assert (check["culprit"]["op"], check["culprit"]["precision"]) == ("MatMul", "s8")

    quick = session.check(dims={"batch": 3}, find_culprit=False)
    assert (quick["passed"], quick["culprit"]) == (True, None)
    assert session.report()["outputs"][0]["shape"] == [3, 32]
    with pytest.raises(nnpa_sim.InvalidError, match="from 0 up"):
        session.check(max_error=-1)
    with pytest.raises(nnpa_sim.InvalidError, match="timing mode"):
        nnpa_sim.InferenceSession(model, mode="timing").check()


def test_takes_the_arguments_and_has_the_getters_of_onnx_runtime(model):
    proto = onnx.load(model)
    for described in (False, True):
        if described:
            proto.producer_name, proto.domain, proto.model_version = "maker é", "org.example", 7
            proto.doc_string, proto.graph.doc_string = "about the model", "about the graph"
            onnx.helper.set_model_props(proto, {"labels": "a,b", "empty": ""})
        options = onnxruntime.SessionOptions()
        arguments = (proto.SerializeToString(), options, ["CPUExecutionProvider"], [{}])
        keywords = {
            "disabled_optimizers": ["ConstantFolding"],
            "enable_fallback": 0,
            "read_config_from_model": 0,
        }
        ours = nnpa_sim.InferenceSession(*arguments, **keywords)
        theirs = onnxruntime.InferenceSession(*arguments, **keywords)
        for field, value in vars(ours.get_modelmeta()).items():
            assert value == getattr(theirs.get_modelmeta(), field), field
    assert ours.get_providers() == list(ours.get_provider_options()) == ["NnpaSimExecutionProvider"]
    assert ours.get_session_options() is options
    given = onnxruntime.OrtValue.ortvalue_from_numpy(X)
    np.testing.assert_array_equal(ours.run(None, {"x": given})[0], ours.run(None, {"x": X})[0])


def test_what_only_the_provider_can_do_is_refused_by_name(model):
    with pytest.raises(nnpa_sim.UnsupportedError, match="register_onnxruntime"):
        nnpa_sim.InferenceSession(model).io_binding()
    with pytest.raises(nnpa_sim.InvalidError, match="'trace' is for ONNX Runtime's own session"):
        nnpa_sim.InferenceSession(model, providers=[(nnpa_sim.PROVIDER, {"trace": "run.vcd"})])
