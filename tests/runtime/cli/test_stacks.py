"""--stack and --shapeInformation on each command, and the estimate beside our own runs."""

import csv
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli_support import (
    DEMO,
    constant,
    nnpa_sim,
    other_messages,
    outputs,
    refusal,
    report,
    save_data_set,
    save_model,
    value,
)
from onnx.helper import make_node
from stack_models import microsoft_model, scaled_products, weights

MLIR = ["--stack", "onnx-mlir"]
PARTS = ["total_s", "device_s", "layout_s", "host_s"]


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir", "onnx-mlir-2023"])
@pytest.mark.parametrize("command", ["run", "plan", "compare"])
def test_every_latency_names_its_software(command, stack):
    result = nnpa_sim(command, DEMO, "--stack", stack, "--json", "r.json")
    assert json.loads(Path("r.json").read_text())["stack"] == stack
    assert f"stack {stack}," in result.stdout.splitlines()[0]
    if command != "compare":
        assert f"with {stack}" in next(x for x in result.stdout.splitlines() if "Simulated latency" in x)


def three_inputs():
    names = ["a", "w", "b", "c"]
    shapes = [["n", "m"], [2], ["n", None, 5], ["k"]]
    nodes = [make_node("Neg", [name], [f"{name}_out"]) for name in names]
    results = [value(f"{name}_out") for name in "abc"]
    return save_model(nodes, list(map(value, names, shapes)), results, [constant("w", [1, 2])])


@pytest.mark.parametrize(
    ("spelling", "shapes"),
    [
        ("0:2x3", [[2, 3], [2, 1, 5], [1]]),
        ("1:-1x7", [[1, 1], [1, 7, 5], [1]]),
        ("0-1:4,2:6", [[4, 1], [4, 1, 5], [6]]),
        ("-1:2x3,2:9", [[2, 3], [2, 3, 5], [9]]),
        ("2:3,2:4", [[1, 1], [1, 1, 5], [3]]),
    ],
)
def test_generated_inputs_take_the_sizes_that_the_compiler_is_told(spelling, shapes):
    got = report("run", three_inputs(), *MLIR, "--shapeInformation", spelling)
    assert [output["shape"] for output in got["outputs"]] == shapes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--stack", "onnx_mlir"], "did you mean 'onnx-mlir'"),
        (["--shapeInformation", "1x3"], "not of the form"),
        (["--shapeInformation", "a:1"], "not an input's index"),
        (["--shapeInformation", "2-1:1"], "not an input's index"),
        (["--shapeInformation", "0:0"], "not a positive size"),
        (["--shapeInformation", "3:1"], "no input 3"),
        (["--shapeInformation", "1:1x1x6"], "cannot be 6"),
        (["--shapeInformation", "0:2", "--dim", "n=3"], "not the shape [3, 1]"),
        (["--shapeInformation", "2:2", "--shape", "c=3"], "not the shape [3]"),
    ],
)
def test_mistakes_are_named(options, cause):
    assert cause in refusal("run", three_inputs(), *options)


def test_a_sweep_varies_the_stack():
    model = scaled_products()
    nnpa_sim("sweep", model, "--vary", "stack=nnpa-sim,onnx-mlir,onnx-mlir-2023,tvm", "--csv", "s.csv")
    rows = {row["stack"]: row for row in csv.DictReader(Path("s.csv").read_text().splitlines())}
    assert "unknown stack" in rows.pop("tvm")["reason"]
    for stack, row in rows.items():
        for column, placement in [("total_s", "auto"), ("host_only_s", "host")]:
            run = report("run", model, "--stack", stack, "--placement", placement, "--mode", "timing")
            assert float(row[column]) == run["simulated"]["total_s"]


def test_a_sweep_resumes_only_with_its_own_stack_and_shapes():
    sweep = ["sweep", scaled_products(), "--vary", "other=1,2", "--csv"]
    nnpa_sim(*sweep, "ours.csv")
    assert "2 already" in nnpa_sim(*sweep, "ours.csv", "--stack", "nnpa-sim").stdout
    refusal(*sweep, "ours.csv", *MLIR)
    assert "stack onnx-mlir:" in nnpa_sim(*sweep, "theirs.csv", *MLIR).stdout
    assert Path("theirs.csv").read_text().startswith("other,stack,")
    assert "2 already" in nnpa_sim(*sweep, "theirs.csv", *MLIR).stdout
    for other in [["--stack", "onnx-mlir-2023"], [*MLIR, "--shapeInformation", "0:1"]]:
        assert "another model, device or set of options" in refusal(*sweep, "theirs.csv", *other)


def test_compare_times_every_path_under_the_stack():
    common = [scaled_products(), *MLIR, "--shapeInformation", "0:8"]
    paths = report("compare", *common)["paths"]
    options = {"fp32": ["--placement", "host"], "fp16": [], "s8": ["--nnpa-quant-dynamic"]}
    assert [path["name"] for path in paths] == list(options)
    for path in paths:
        assert path["total_s"] == report("run", *common, *options[path["name"]])["simulated"]["total_s"]
    assert 0 == paths[0]["error"] < paths[1]["error"] < paths[2]["error"] < 0.05


@pytest.mark.parametrize("options", [["--stack", "onnx-mlir-2023"], [*MLIR, "--device", "z16"]])
def test_compare_leaves_out_an_int8_that_the_stack_lacks(options):
    got = report("compare", scaled_products(), *options)
    assert [path["name"] for path in got["paths"]] == ["fp32", "fp16"]
    assert any("s8 is left out" in note for note in got["notes"])


def test_a_mix_under_a_stack_is_reproduced_by_its_file():
    common = [scaled_products(), *MLIR, "--dim", "batch=64"]
    mix = report("compare", *common, "--max-error", 0.005, "--save-config-file", "mix.json")["paths"][-1]
    assert mix["name"] == "mix"
    assert report("run", *common, "--config-file", "mix.json")["simulated"]["total_s"] == mix["total_s"]


def test_verify_runs_under_the_stack():
    x, w = np.ones((2, 64), np.float32), weights("w", 64, 64)
    node = make_node("MatMul", ["x", "w"], ["y"])
    model = save_model([node], [value("x", [2, 64])], [value("y")], [w], path="case/model.onnx")
    save_data_set("case/test_data_set_0", [x], [x @ onnx.numpy_helper.to_array(w)])
    got = report("verify", "case", *MLIR)
    assert got["stack"] == "onnx-mlir"
    assert got["cases"][0]["total_s"] == report("run", model, *MLIR)["simulated"]["total_s"]


def test_the_quantization_flags_mean_what_the_stack_says():
    def int8(*options):
        return report("run", scaled_products(), "--placement", "device", *options)["macs"]["s8"]

    types = "--nnpa-quant-op-types"
    assert int8(types, "MatMul") > 0 == int8(types, "MatMul", *MLIR)
    repeated = ["--nnpa-quant-dynamic", types, "MatMul", types, "Conv"]
    assert int8(*repeated, *MLIR) > 0 == int8(*repeated)


@pytest.mark.parametrize("command", ["run", "plan"])
@pytest.mark.parametrize(
    "options",
    [[], ["--device", "z16", "--dim", "batch=9"], ["--shapeInformation", "0:4", "--nnpa-quant-dynamic"]],
)
def test_the_estimate_is_a_run_under_onnx_mlir(command, options):
    model = scaled_products()
    want = report("run", model, *options, *MLIR)
    assert "estimate" not in want
    got = report(command, model, *options)["estimate"]
    assert got == {"stack": "onnx-mlir", "warnings": [], **{part: want["simulated"][part] for part in PARTS}}
    assert "Estimate for onnx-mlir" in nnpa_sim(command, model, *options).stdout


def test_the_estimate_changes_nothing_else():
    def run(*options):
        command = ["run", DEMO, "--log-level", "trace", "--trace", "t.vcd", "--json", "r.json", *options]
        log = nnpa_sim(*command).stderr
        fields = json.loads(Path("r.json").read_text())
        assert len(fields.pop("wall")["run_s"]) == 1
        rest = (log, Path("t.vcd").read_bytes(), outputs(DEMO, *options)[0].tobytes())
        return fields.pop("estimate", None), fields, rest

    beside, alone = run(), run("--no-estimate")
    assert beside[0]["total_s"] > 0 and alone[0] is None
    assert beside[1:] == alone[1:]
    assert "estimate" not in report("run", DEMO, "--mode", "functional")


def reason_for_no_estimate(*arguments, **options):
    result = nnpa_sim("run", *arguments, "--json", "r.json", **options)
    estimate = json.loads(Path("r.json").read_text())["estimate"]
    assert "total_s" not in estimate and "\n" not in estimate["reason"] and not other_messages(result)
    assert f"No estimate for onnx-mlir: {estimate['reason']}\n" in result.stdout
    return estimate["reason"]


def test_says_why_there_is_no_estimate():
    assert "com.microsoft" in reason_for_no_estimate(microsoft_model())
    assert "perChannelWeight" in reason_for_no_estimate(DEMO, "--nnpa-quant-dynamic=perChannelWeight")


def test_files_in_pipes_are_read_once():
    rule = {"pattern": {"match": {"node_type": "onnx.Conv"}, "rewrite": {"device": "cpu"}}}
    Path("c.json").write_text(text := json.dumps({"nnpa_ops_config": [rule]}))
    piped = nnpa_sim("run", DEMO, "--config-file", "/dev/stdin", "--json", "-", input=text).stdout
    assert json.loads(piped)["estimate"] == report("run", DEMO, "--config-file", "c.json")["estimate"]
    assert "/dev/stdin" in nnpa_sim("run", DEMO, "--config-file", "/dev/stdin", input="{", status=2).stderr
    device = nnpa_sim("device", "z16").stdout
    assert "only once" in reason_for_no_estimate(DEMO, "--device", "/dev/stdin", input=device)


def test_the_estimate_does_not_compute_a_network_to_learn_a_shape():
    nodes = [make_node("MatMul", ["x", "w"], ["p"]), make_node("NonZero", ["p"], ["y"])]
    results = [value("y", None, onnx.TensorProto.INT64)]
    model = save_model(nodes, [value("x", [1, 256])], results, [weights("w", 256, 256)])
    assert "values of large tensors" in reason_for_no_estimate(model)


def test_run_shows_the_cold_inference_the_dram_traffic_and_the_counters():
    # The weights are 128 KiB as tiled, so this cache cannot keep them.
    small_cache = [scaled_products(), "--placement", "device", "--set", "memory.cache_bytes=65536"]
    printed, fields = nnpa_sim("run", *small_cache, "--counters").stdout, report("run", *small_cache)
    assert "cold cache" in printed and "DRAM traffic" in printed
    assert "DRAM traffic" not in nnpa_sim("run", DEMO).stdout
    events = fields["counters"]["perf_events"]
    assert events and all(
        [name, str(n)] in map(str.split, printed.splitlines()) for name, n in events.items()
    )
