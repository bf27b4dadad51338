"""What the provider claims, and how its partitions work together."""

import json
import os
import subprocess
import sys

import nnpa_sim
import numpy as np
import onnx
import pytest
from provider_support import LACKING, model_of, near_identity, normal, on_cpu, on_provider, relative_error

N = 64
X = {"x": near_identity(N)}
W, V = near_identity(N, 1), near_identity(N, 2)
SPLIT = f"""split (float[64, 64] x) => (float[64, 64] y) {{
    [first] a = MatMul(x, w)
    [middle] b = {LACKING}(a)
    [second] c = MatMul(b, v)
    [skip] y = Add(c, a)
}}"""


def checked(model, feed, **options):
    """The report of a run on the device whose outputs are ONNX Runtime's own."""
    session = on_provider(model, placement="device", **options)
    for got, want in zip(session.run(None, feed), on_cpu(model).run(None, feed), strict=True):
        assert got.dtype == want.dtype
        assert relative_error(got, want) < 0.01
    return nnpa_sim.provider_report(session)


def units(report):
    return {node["name"]: node["unit"] for node in report["nodes"]}


def outside(report):
    return [node["name"] for node in report["provider"]["outside"]]


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
def test_a_lacking_operator_in_the_middle_gives_two_partitions_and_one_trace(stack, tmp_path):
    report = checked(model_of(SPLIT, w=W, v=V), X, trace=[tmp_path / "run.vcd"], stack=stack)
    assert report["provider"]["partitions"] == 2
    assert report["provider"]["outside"] == [
        {"name": "middle", "op": "Inverse", "reason": "the operator com.microsoft::Inverse is not supported"}
    ]
    assert "the simulated time lacks 1 node that ONNX Runtime runs: 'middle' (Inverse)" in report["warnings"]
    assert units(report) == {"first": "nnpa", "second": "nnpa", "skip": "nnpa"}
    assert report["macs"]["fp16"] == 2 * N**3
    assert [output["name"] for output in report["outputs"]] == ["y"]

    analysis = subprocess.run(
        [os.environ["NNPA_SIM"], "analyze", tmp_path / "run.vcd", "--json", "-"],
        capture_output=True,
        check=True,
    )
    traced = {node["name"]: node["total_s"] for node in json.loads(analysis.stdout)["nodes"]}
    assert traced == pytest.approx({node["name"]: node["seconds"] for node in report["nodes"]})
    assert sum(traced.values()) == pytest.approx(report["simulated"]["total_s"])


def test_the_time_of_partitions_is_the_sum_of_theirs_alone():
    first = model_of("g (float[64, 64] x) => (float[64, 64] a) { a = MatMul(x, w) }", w=W)
    second = model_of(
        "g (float[64, 64] b, float[64, 64] a) => (float[64, 64] y) { c = MatMul(b, v) \n y = Add(c, a) }", v=V
    )
    alone = [nnpa_sim.InferenceSession(part, placement="device").simulate() for part in (first, second)]
    together = checked(model_of(SPLIT, w=W, v=V), X)["simulated"]
    for key in ("total_s", "prepare_s"):
        assert together[key] == pytest.approx(sum(report["simulated"][key] for report in alone), rel=1e-9)


def test_a_partition_keeps_the_digits_that_a_later_one_needs():
    model = model_of(
        f"""g (float[64, 64] x) => (float[64, 64] y) {{
            [product] a = Mul(x, w)
            c = Relu(x)
            d = {LACKING}(c)
            e = Add(a, d)
            y = Sin(e)
        }}""",
        w=W * 1000,
    )
    report = checked(model, X)
    assert (report["provider"]["partitions"], units(report)["product"]) == (2, "host")


def test_a_pin_is_missed_only_if_every_partition_misses_it(tmp_path):
    rules = [
        {
            "pattern": {
                "match": {"node_type": "onnx.MatMul", "onnx_node_name": name},
                "rewrite": {"device": "cpu"},
            }
        }
        for name in ("second", "absent")
    ]
    (tmp_path / "pins.json").write_text(json.dumps({"nnpa_ops_config": rules}))
    report = checked(model_of(SPLIT, w=W, v=V), X, config_file=tmp_path / "pins.json")
    assert (units(report)["first"], units(report)["second"]) == ("nnpa", "host")
    assert [warning.split()[0] for warning in report["warnings"] if "config" in warning] == [
        "nnpa_ops_config[1]"
    ]


def test_an_initializer_that_is_an_input_is_a_weight_until_it_is_replaced():
    model = model_of(
        "g (float[1, 8, 6, 6] x, float[8, 8, 3, 3] w) => (float[1, 8, 4, 4] y) { [conv] y = Conv(x, w) }",
        w=normal(8, 8, 3, 3),
    )
    session, image = on_provider(model, placement="device"), {"x": normal(1, 8, 6, 6)}
    for feed in (image, image | {"w": normal(8, 8, 3, 3, seed=1)}, image):
        assert relative_error(session.run(None, feed)[0], on_cpu(model).run(None, feed)[0]) < 0.01
    assert units(nnpa_sim.provider_report(session)) == {"conv": "nnpa"}


@pytest.mark.parametrize("condition", [True, False])
def test_branches_may_share_names_and_read_outer_weights(condition):
    model = model_of(
        """g (bool c, float[64, 64] x) => (float[64, 64] y) {
            y = If(c) <
                then_branch = one () => (float[64, 64] r) { t = MatMul(x, w) \n r = Relu(t) },
                else_branch = other () => (float[64, 64] r) <float two = {2}> {
                    t = MatMul(x, v)
                    r = Mul(t, two)
                }
            >
        }""",
        w=W,
        v=V,
    )
    report = checked(model, X | {"c": np.array(condition)})
    assert (report["provider"]["partitions"], outside(report), report["macs"]["fp16"]) == (1, [], N**3)


def test_a_loop_with_a_lacking_operator_runs_the_rest_of_its_body_on_each_trip():
    model = model_of(
        f"""g (int64 n, float[64, 64] x) => (float[64, 64] y) {{
            [before] start = MatMul(x, w)
            [loop] y = Loop(n, , start) <body =
                    body (int64 i, bool go, float[64, 64] s) => (bool on, float[64, 64] t) {{
                on = Identity(go)
                [inside] a = MatMul(s, w)
                [middle] t = {LACKING}(a)
            }}>
        }}""",
        w=W,
    )
    report = checked(model, X | {"n": np.array(3)})
    assert outside(report) == ["loop", "middle"]
    assert {node["name"]: node["macs"]["fp16"] for node in report["nodes"] if node["op"] == "MatMul"} == {
        "before": N**3,
        "inside": 3 * N**3,
    }


def test_a_local_function_is_claimed_once_it_is_inlined():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[64, 64] x) => (float[64, 64] y) { a = local.Square(x) \n y = local.Square(a) }
        <domain: "local", opset_import: ["": 21]> Square (m) => (r) { r = MatMul(m, m) }""")
    report = checked(model.SerializeToString(), X)
    assert (outside(report), report["macs"]["fp16"]) == ([], 2 * N**3)


def test_a_form_that_we_refuse_is_left_to_onnx_runtime():
    model = model_of(
        """g (float[batch, 4] x) => (float[batch, 4] y) {
            [norm] n, mean, variance = BatchNormalization<training_mode = 1>(x, p, p, p, p)
            y = Relu(n)
        }""",
        p=np.ones(4, np.float32),
    )
    (node,) = checked(model, {"x": normal(9, 4)})["provider"]["outside"]
    assert (node["name"], node["reason"]) == ("norm", "training mode is not supported")


def test_dead_nodes_and_a_model_of_which_nothing_is_claimed():
    dead = model_of(
        f"g (float[64, 64] x) => (float[64, 64] y) {{ unused = Relu(x) \n [only] y = {LACKING}(x) }}"
    )
    for model in (dead, model_of(f"g (float[64, 64] x) => (float[64, 64] y) {{ [only] y = {LACKING}(x) }}")):
        report = checked(model, X)
        assert (outside(report), report["simulated"]["total_s"]) == (["only"], 0)


def test_strings_empty_tensors_and_halves_cross_the_border():
    model = model_of("""g (string[n] s, float16[m, 2] h) => (string[k] t, float16[m, 2] y) {
        t = Concat<axis = 0>(s, s)
        y = Neg(h)
    }""")
    session = on_provider(model)
    for rows in (3, 0):
        words, halves = np.array(["é", "", "a b"][:rows], object), normal(rows, 2).astype(np.float16)
        twice, negated = session.run(None, {"s": words, "h": halves})
        assert list(twice) == 2 * list(words)
        np.testing.assert_array_equal(negated, -halves, strict=True)
    assert outside(nnpa_sim.provider_report(session)) == []


GROWTH = """import os, sys, nnpa_sim
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
nnpa_sim.register_onnxruntime()
def resident(): return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
before = resident()
session = onnxruntime.InferenceSession(sys.argv[1], providers=["NnpaSimExecutionProvider"])
print(resident() - before)
"""


def test_a_weight_that_two_partitions_read_is_held_once(tmp_path):
    weights = np.zeros((4096, 4096), np.float32)
    text = f"""g (float[4096, 4096] x) => (float[4096, 4096] y) {{
        a = MatMul(x, w) \n b = {LACKING}(a) \n y = MatMul(b, w) }}"""
    (tmp_path / "model.onnx").write_bytes(model_of(text, w=weights))
    child = subprocess.run(
        [sys.executable, "-c", GROWTH, tmp_path / "model.onnx"], capture_output=True, check=True
    )
    assert 1 <= int(child.stdout) * 1024 / weights.nbytes < 1.5
