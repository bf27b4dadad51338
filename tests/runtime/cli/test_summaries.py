"""Summaries of values and errors stay true where there are NaNs, infinities or no values at all."""

import json

import numpy as np
import pytest
from cli_support import constant, identity_model, nnpa_sim, save_data_set, save_model, value
from onnx import helper

NAN, INF = np.nan, np.inf


def strict_json(*arguments, status=0):
    return json.loads(nnpa_sim(*arguments, "--json", "-", status=status).stdout, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("x", "summary"),
    [
        (np.float32([3, -1, 7, 7, 0]), "3 -1 7 7 ...  min -1, max 7 at 2"),
        (np.float32([NAN, -NAN, NAN, NAN, NAN]), "nan nan nan nan ...  all NaN"),
        (np.float16([NAN] * 70_000), "nan nan nan nan ...  all NaN"),
        (np.float32([NAN] * 70_000 + [2]), "nan nan nan nan ...  min 2, max 2 at 70000, 70000 NaN"),
        (np.float32([NAN, 2, 1, NAN, 0]), "nan 2 1 nan ...  min 0, max 2 at 1, 2 NaN"),
        (
            np.float32([NAN] + [-INF] * 4),
            "nan -inf -inf -inf ...  min -inf, max -inf at 1, 4 infinite, 1 NaN",
        ),
        (np.float64([0, 1, 2, 3, INF]), "0 1 2 3 ...  min 0, max inf at 4, 1 infinite"),
        (np.float32([-NAN, INF]), "nan inf"),
        (np.zeros((0, 3), np.float32), "empty"),
        (np.int64([0, 0, 0, 2**62, 2**62 + 1]), f"0 0 0 {2**62} ...  min 0, max {2**62 + 1} at 4"),
        (np.uint64([2**64 - 1]), f"{2**64 - 1}"),
        (np.array([0, 0, 1, 0, 1], bool), "0 0 1 0 ...  min 0, max 1 at 2"),
    ],
)
def test_the_summary_of_an_output(x, summary):
    np.save("x.npy", x)
    model = identity_model(x.shape, helper.np_dtype_to_tensor_dtype(x.dtype))
    assert f"]  {summary}\n" in nnpa_sim("run", model, "--input", "x.npy").stdout


def test_compare_lists_a_node_whose_values_are_all_nan():
    model = save_model(
        [helper.make_node("Sqrt", ["x"], ["y"], name="root")], [value("x", [2, 3])], [value("y")]
    )
    np.save("x.npy", -np.ones((2, 3), np.float32))
    options = ["compare", model, "--input", "x.npy", "--placement", "host"]
    (node,) = strict_json(*options)["paths"][1]["nodes"]
    assert (node["name"], node["introduced"], node["min"], node["max"]) == ("root", 0, None, None)
    assert "inf" not in nnpa_sim(*options).stdout


def test_compare_counts_no_nan_as_agreement_and_says_why_an_error_is_infinite():
    nodes = [
        helper.make_node("Add", ["x", "offset"], ["shifted"]),
        helper.make_node("Sub", ["shifted", "offset"], ["lost"]),
        helper.make_node("Div", ["lost", "lost"], ["y"]),
    ]
    model = save_model(nodes, [value("x", [2, 3])], [value("y")], [constant("offset", np.full((2, 3), 4096))])
    np.save("x.npy", np.ones((2, 3), np.float32))
    options = ["compare", model, "--input", "x.npy", "--stack", "onnx-mlir", "--threshold", 2]
    (output,) = strict_json(*options)["paths"][1]["outputs"]
    assert (output["error"], output["rows_agreeing"], output["decisions_flipped"]) == (None, 0, 2)
    text = nnpa_sim(*options).stdout
    assert "the error of 'y' is infinite: a NaN or an infinity differs in 6 places" in text
    assert "inf%" not in text


@pytest.mark.parametrize(
    ("got", "want", "cause"),
    [
        ([NAN, 1], [1, 1], "a NaN or an infinity differs in 1 place"),
        ([0, 2], [0, 0], "the reference is zero"),
    ],
)
def test_verify_says_why_an_error_is_infinite(got, want, cause):
    identity_model([2], path="case/model.onnx")
    save_data_set("case/test_data_set_0", [np.float32(got)], [np.float32(want)])
    (case,) = strict_json("verify", "case", status=1)["cases"]
    assert case["error"] is None
    assert cause in case["message"]
