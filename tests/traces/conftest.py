"""A small model with awkward node names, its traces, and a browser."""

import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from browser import Browser
from onnx import TensorProto, helper, numpy_helper

NAMES = {
    "first": '</script><img src=x onerror="alert(1)"> $end \\040 & 日本\n',
    "second": '=SUM(1,2) "quoted"\x1b[2J',
    "last": "not UTF-8: ~~",
}


def make_model(path):
    """Two layers and a softmax for the device, and a cumulative sum for the host."""
    random = np.random.default_rng(1)
    weights = {"w1": random.normal(size=(200, 520)), "w2": random.normal(size=(520, 40))}
    nodes = [
        helper.make_node("MatMul", ["x", "w1"], ["a"], NAMES["first"]),
        helper.make_node("Tanh", ["a"], ["b"], "tanh"),
        helper.make_node("MatMul", ["b", "w2"], ["c"], NAMES["second"]),
        helper.make_node("Softmax", ["c"], ["d"], "softmax"),
        helper.make_node("CumSum", ["d", "axis"], ["y"], NAMES["last"]),
    ]
    constants = [numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()]
    graph = helper.make_graph(
        nodes,
        "awkward",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 200])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", 40])],
        [*constants, numpy_helper.from_array(np.array(1), "axis")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString().replace(b"UTF-8: ~~", b"UTF-8: \xff\xc0"))


@pytest.fixture(scope="session")
def program():
    return os.environ["NNPA_SIM"]


@pytest.fixture(scope="session")
def sim(program):
    def call(*arguments, status=0, **options):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    return call


@pytest.fixture(scope="session")
def names():
    """As JSON and HTML spell them."""
    return NAMES | {"last": "not UTF-8: \\xff\\xc0"}


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "awkward.onnx"
    make_model(path)
    return path


@pytest.fixture(scope="session")
def traced(sim, model):
    """One run's report and traces, and the trace of the same run with less bandwidth."""
    vcd, perfetto, slow = (model.with_name(name) for name in ["run.vcd", "run.json", "slow.vcd"])
    run = ["run", model, "--dim", "batch=300", "--placement", "device"]
    report = json.loads(sim(*run, "--trace", vcd, "--trace", perfetto, "--json", "-").stdout)
    sim(*run, "--set", "memory.read_gbps=5", "--trace", slow)
    return SimpleNamespace(run=run, report=report, vcd=vcd, json=perfetto, slow=slow)


@pytest.fixture(scope="session")
def streamed(sim, model):
    """The report and traces of a run whose data does not fit in the cache, on a machine with slow DRAM."""
    vcd, perfetto = model.with_name("streamed.vcd"), model.with_name("streamed.json")
    settings = ["memory.cache_bytes=0", "memory.dram_gbps=2", "host.dram_gbps=0.1"]
    run = ["run", model, "--dim", "batch=300", "--placement", "device", *(f"--set={s}" for s in settings)]
    report = json.loads(sim(*run, "--trace", vcd, "--trace", perfetto, "--json", "-").stdout)
    return SimpleNamespace(report=report, vcd=vcd, json=perfetto)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    chromium = Browser(tmp_path_factory.mktemp("chromium"))
    yield chromium
    chromium.close()
