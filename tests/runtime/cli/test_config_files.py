"""onnx-mlir's configuration files pin the nodes that its documentation says they match."""

import json
from pathlib import Path

import numpy as np
import pytest
from cli_support import DEMO, constant, nnpa_sim, refusal, report, save_model, value
from onnx.helper import make_node

NAMES = ["MatMul_0", "MatMul_1", "/a.b/MatMul(2)"]


def chain():
    widths = [64, 96, 100, 128]
    nodes = [
        make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"], name=name) for i, name in enumerate(NAMES)
    ]
    weights = [constant(f"w{i}", np.ones(widths[i : i + 2])) for i in range(3)]
    return save_model(nodes, [value("v0", [8, 64])], [value("v3")], weights)


def config(*patterns):
    return json.dumps(
        {
            "nnpa_ops_config": [
                {"pattern": {"match": match, "rewrite": rewrite}} for match, rewrite in patterns
            ]
        },
        indent=1,
    )


def planned(contents, *options, field="unit"):
    Path("c.json").write_bytes(contents.encode())
    return [node[field] for node in report("plan", chain(), "--config-file", "c.json", *options)["nodes"]]


@pytest.mark.parametrize(
    ("match", "matched"),
    [
        ({"node_type": "onnx.*"}, [0, 1, 2]),
        ({"node_type": "MatMul"}, []),
        ({"onnx_node_name": "MatMul_(0|1)"}, [0, 1]),
        ({"onnx_node_name": "MatMul"}, []),
        ({"onnx_node_name": r"/a\.b/MatMul\(2\)"}, [2]),
        ({"inputs": {"0": {"rank": "2", "type": "f32", "dims": {"-1": "%32==0"}}}}, [0, 1]),
        ({"inputs": {"-1": {"dims": {"0": "!=96"}}}}, [0, 2]),
        ({"inputs": {"0": {"rank": ">2"}}}, []),
        ({"inputs": {"0": {"type": "i64"}}}, []),
        ({"inputs": {"2": {}}}, []),
        ({"outputs": {"0": {"dims": {"1": "<=100"}}}}, [0, 1]),
    ],
)
def test_matching(match, matched):
    units = planned(
        config(({"node_type": "onnx.MatMul", **match}, {"device": "cpu"})), "--placement", "device"
    )
    assert [i for i, unit in enumerate(units) if unit == "host"] == matched


def test_the_first_match_wins_even_if_it_leaves_the_choice_open():
    contents = config(
        ({"node_type": "onnx.MatMul", "onnx_node_name": "MatMul_1"}, {"device": ""}),
        ({"node_type": "onnx.*"}, {"device": "cpu"}),
    )
    assert planned(contents, "--placement", "device") == ["host", "nnpa", "host"]


def test_a_pattern_that_backtracks_without_end_is_answered_or_refused():
    pattern = "(/?[a-z_.0-9]+)*/MatMulX"
    Path("c.json").write_text(
        config(
            ({"node_type": "onnx.Add"}, {}),
            ({"node_type": "onnx.MatMul", "onnx_node_name": pattern}, {"device": "cpu"}),
        )
    )

    def plan(name):
        node = make_node("MatMul", ["x", "x"], ["y"], name=name)
        return "plan", save_model([node], [value("x", [8, 8])], [value("y")]), "--config-file", "c.json"

    # PCRE2 sees at once that this name lacks the X.
    name = "/encoder/layer.0/attention/self/query/MatMul"
    assert "matches no node" in nnpa_sim(*plan(name)).stderr
    message = refusal(*plan(name + "X_1"))
    for part in ["nnpa_ops_config[1]", pattern, name + "X_1", "match limit"]:
        assert part in message


def test_a_general_pattern_wins_over_a_later_name():
    contents = config(
        ({"node_type": "onnx.*", "onnx_node_name": "MatMul_.*"}, {"device": "cpu"}),
        ({"node_type": "onnx.MatMul", "onnx_node_name": "MatMul_1"}, {"device": "nnpa"}),
    )
    assert planned(contents, "--placement", "device") == ["host", "host", "nnpa"]


def test_a_misspelt_name_gets_a_warning():
    patterns = [
        ({"node_type": "onnx.Conv", "onnx_node_name": name}, {"device": "cpu"}) for name in ["conv1", "cnov2"]
    ]
    Path("c.json").write_text(config(*patterns))
    (warning,) = report("run", DEMO, "--config-file", "c.json")["warnings"]
    assert "nnpa_ops_config[1]" in warning


def test_crlf_and_a_byte_order_mark():
    contents = "\ufeff" + config(({"node_type": "onnx.*"}, {"device": "cpu"})).replace("\n", "\r\n")
    assert planned(contents, "--placement", "device") == ["host"] * 3


def test_a_saved_file_pins_each_node():
    nnpa_sim("plan", chain(), "--placement", "host", "--save-config-file", "saved.json")
    assert planned(Path("saved.json").read_text(), "--placement", "device") == ["host"] * 3


def test_a_saved_file_repeats_the_plan():
    first = report("plan", DEMO, "--placement", "device", "--save-config-file", "saved.json")
    assert report("plan", DEMO, "--config-file", "saved.json")["simulated"] == first["simulated"]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ('{\n"nnpa_ops_config": [}', "line 2"),
        ("[]", "must be an object"),
        ('{"schema": 2}', "'schema' must be 1"),
        ('{"nnpa_op_config": []}', "did you mean 'nnpa_ops_config'?"),
        (config(({}, {})), "nnpa_ops_config[0]: 'node_type' is missing"),
        (config(({"node_type": "("}, {})), "not a regular expression"),
        (config(({"node_type": "x"}, {"device": "gpu"})), "unknown device 'gpu'"),
        (config(({"node_type": "x"}, {"quantize": "true"})), "true or false"),
        (config(({"node_type": "x", "inputs": {"0": {"rank": "%0==0"}}}, {})), "positive"),
    ],
)
def test_bad_files(contents, cause):
    Path("c.json").write_text(contents)
    message = refusal("plan", DEMO, "--config-file", "c.json")
    assert "c.json" in message
    assert cause in message
