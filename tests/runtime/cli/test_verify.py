"""`verify` passes what is within its tolerances, and nothing else."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import identity_model, nnpa_sim, refusal, report, save_data_set, save_model, value
from onnx import helper


def save_case(folder, got, want):
    identity_model(got.shape, helper.np_dtype_to_tensor_dtype(got.dtype), f"{folder}/model.onnx")
    save_data_set(f"{folder}/test_data_set_0", [got], [want])
    return folder


LABELS = np.arange(20)
ONE_WRONG = np.where(LABELS == 3, 0, LABELS)


@pytest.mark.parametrize(
    ("got", "want", "options", "status"),
    [
        (np.float32([3, 4.05]), np.float32([3, 4]), [], 1),
        (np.float32([3, 4.001]), np.float32([3, 4]), [], 0),
        (np.float32([3, 4.05]), np.float32([3, 4]), ["--max-error", 0.0101], 0),
        (np.float32([3, 4.05]), np.float32([3, 4]), ["--max-error", 0.0099], 1),
        (np.float32([100, 0.01]), np.float32([100, 0]), ["--rtol", 1e-3], 1),
        (np.float32([100, 0.01]), np.float32([100, 0]), ["--atol", 0.011], 0),
        (np.float32([1, np.nan]), np.float32([1, 2]), ["--max-error", 1e9], 1),
        (np.float32([1, 2]), np.float32([1, np.inf]), ["--rtol", 1], 1),
        (np.float32([np.nan, -np.inf]), np.float32([np.nan, -np.inf]), [], 0),
        (np.float32([1e-3]), np.float32([0]), [], 1),
        (np.float32([1, 2]), np.float32([[1, 2]]), [], 1),
        (np.float32([1, 2]), np.float64([1, 2]), [], 1),
        (np.int8([1, 2]), np.int8([1, 3]), [], 1),
        (np.int8([1, 2]), np.int8([1, 3]), ["--code-slack", 1], 0),
        (np.int8([1, 2]), np.int8([1, 4]), ["--code-slack", 1], 1),
        (np.int32([1, 2]), np.int32([1, 3]), ["--code-slack", 1], 1),
        (np.int64([2**60]), np.int64([2**60 + 1]), [], 1),
        (LABELS, ONE_WRONG, ["--label-mismatch", 0.05], 0),
        (LABELS, ONE_WRONG, ["--label-mismatch", 0.04], 1),
        (LABELS.reshape(4, 5), ONE_WRONG.reshape(4, 5), ["--label-mismatch", 0.05], 1),
    ],
)
def test_tolerances(got, want, options, status):
    nnpa_sim("verify", save_case("case", got, want), *options, status=status)


def test_every_data_set_counts():
    one = np.float32([1])
    save_case("case", one, one)
    save_data_set("case/test_data_set_1", [one], [-one])
    assert "test_data_set_1, 'y'" in nnpa_sim("verify", "case", status=1).stdout


def test_it_goes_on_after_a_failure():
    one = np.float32([1])
    for name, want in [("a", -one), ("b", one), ("c", one), ("d", one)]:
        save_case(f"cases/{name}", one, want)
    Path("cases/b/model.onnx").write_text("junk")
    save_model(
        [helper.make_node("Frobnicate", ["x"], ["y"])],
        [value("x", [1])],
        [value("y")],
        path="cases/c/model.onnx",
    )
    assert [case["outcome"] for case in report("verify", "cases", status=1)["cases"]] == [
        "failed",
        "invalid",
        "unsupported",
        "passed",
    ]
    assert (
        "3 cases: 1 passed, 1 invalid, 1 unsupported"
        in nnpa_sim("verify", "cases/b", "cases/c", "cases/d", status=2).stdout
    )
    assert "Frobnicate" in nnpa_sim("verify", "cases/c", status=3).stdout


def test_nothing_to_check_is_no_pass():
    assert "model.onnx" in refusal("verify", ".")
    identity_model([1], path="case/model.onnx")
    assert "no test_data_set_N" in nnpa_sim("verify", "case", status=2).stdout
    save_data_set("case/test_data_set_0", [np.float32([1])], [])
    assert "no output_K.pb" in nnpa_sim("verify", "case", status=2).stdout
