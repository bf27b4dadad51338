"""What `plan` says to change under onnx-mlir, and that doing so gives the promised time."""

import json
import shlex
from pathlib import Path

import pytest
from cli_support import DEMO, nnpa_sim, refusal, report
from stack_models import large_and_tiny_products, scaled_products

MLIR = ["--stack", "onnx-mlir"]


def latency(*arguments):
    return report("run", *arguments, "--mode", "timing")["simulated"]["total_s"]


def follow(*arguments, asking=(), saved="the pins.json"):
    """Returns the advice, having checked its sums, and its promise with the flags that were printed."""
    before = latency(*arguments)
    files = ["--json", "plan.json", "--save-config-file", saved]
    lines = nnpa_sim("plan", *arguments, *asking, "--advice-time", 600, *files).stdout.splitlines()
    advice = json.loads(Path("plan.json").read_text())["advice"]
    assert advice["complete"] and not advice["notes"]
    total = advice["before_s"]
    assert total == before
    for change in advice["changes"]:
        assert 0 < change["saving_s"] == total - change["total_s"]
        assert any(change["summary"] in line for line in lines)
        total = change["total_s"]
    headings = [i for i, line in enumerate(lines) if line.startswith("Add these flags")]
    flags = shlex.split(lines[headings[0] + 1]) if advice["changes"] else []
    assert flags == advice["flags"]
    assert latency(*arguments, *flags) == advice["total_s"] == total
    return advice


def by_kind(advice):
    return {change["kind"]: change for change in advice["changes"]}


@pytest.mark.parametrize("stack", ["onnx-mlir", "onnx-mlir-2023"])
def test_fixes_only_the_dimension_that_matters(stack):
    common = ["--stack", stack, "--device", "z16", "--dim", "other=3"]
    advice = follow(scaled_products(), *common, "--dim", "batch=512", asking=["--advice", "shapes"])
    assert [(change["kind"], change["names"]) for change in advice["changes"]] == [("shapes", ["batch"])]
    assert advice["total_s"] == latency(scaled_products(512, path="static.onnx"), *common)


def test_pins_what_does_not_pay_under_the_compiler_s_names():
    advice = follow(large_and_tiny_products(64, 512), *MLIR, "--device", "z16")
    (change,) = advice["changes"]
    assert change["kind"] == "pins" and len(change["names"]) == 6 and "large" not in change["names"]
    assert advice["config_file"] == Path("the pins.json").read_text()
    rules = [entry["pattern"] for entry in json.loads(advice["config_file"])["nnpa_ops_config"]]
    # Each MatMul and its Add have become a Gemm by the time that rules apply.
    products = [(r["match"]["node_type"], r["rewrite"]["device"]) for r in rules if "Neg" not in str(r)]
    assert sorted(products) == [("onnx.Gemm", "cpu")] * 6 + [("onnx.MatMul", "nnpa")]


def test_quantizes_what_gains_and_says_to_check_it():
    model = large_and_tiny_products()
    advice = follow(model, *MLIR, asking=["--advice", "quantize"])
    assert by_kind(advice)["quantize"]["names"] == ["large"]
    assert "nnpa-sim compare" in nnpa_sim("plan", model, *MLIR, "--advice", "quantize").stdout


@pytest.mark.parametrize("device", ["z16", "z17"])
@pytest.mark.parametrize("batch", [1, 64])
def test_each_step_s_time_is_that_of_stopping_there(device, batch):
    common = [DEMO, *MLIR, "--device", device, "--dim", f"batch={batch}"]
    changes, kinds = follow(*common)["changes"], []
    for change in changes[:-1]:
        kinds.append(change["kind"])
        assert follow(*common, asking=["--advice", ",".join(kinds)])["total_s"] == change["total_s"]


def test_advice_that_was_followed_leaves_nothing_to_change():
    common = [large_and_tiny_products(), *MLIR]
    flags = follow(*common)["flags"]
    assert flags and follow(*common, *flags, saved="again.json")["changes"] == []
    assert "nothing that was tried saves time" in nnpa_sim("plan", *common, *flags).stdout


def test_the_new_file_keeps_what_the_user_s_said():
    rule = {"pattern": {"match": {"node_type": "onnx.MatMul"}, "rewrite": {"device": "cpu"}}}
    Path("mine.json").write_text(json.dumps({"compile_options": ["-march=z16"], "nnpa_ops_config": [rule]}))
    common = [large_and_tiny_products(1, 64), *MLIR, "--config-file", "mine.json"]
    after = report("run", *common, *follow(*common)["flags"])
    assert after["device"]["name"] == "z16" and after["macs"]["fp16"] == 0


def test_the_search_is_bounded_and_optional():
    common = ["plan", large_and_tiny_products(64, 512), *MLIR]
    hurried = report(*common, "--advice-time", 0)["advice"]
    assert not hurried["complete"] and hurried["changes"] == []
    assert "--advice-time" in nnpa_sim(*common, "--advice-time", 0).stdout
    assert "--save-config-file pins.json" in nnpa_sim(*common).stdout and not Path("pins.json").exists()
    assert "advice" not in report(*common, "--advice", "none") and "advice" not in report("plan", DEMO)
    assert "did you mean 'pins'" in refusal(*common, "--advice", "pin")
    logs = [nnpa_sim(*common, *more, "--log-level", "debug").stderr for more in ([], ["--advice", "none"])]
    assert logs[0] == logs[1] != ""
