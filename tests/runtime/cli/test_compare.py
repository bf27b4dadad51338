"""`compare` gives the figures that follow from `run`'s outputs, and finds the node that is to blame."""

import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import DEMO, constant, nnpa_sim, outputs, refusal, relative_error, report, save_model, value
from onnx.helper import make_graph, make_node

PATH_OPTIONS = {
    "fp32": ["--placement", "host"],
    "fp16": ["--placement", "device"],
    "s8": ["--placement", "device", "--nnpa-quant-dynamic"],
}


def paths_of(*arguments, status=0):
    return {path["name"]: path for path in report("compare", *arguments, status=status)["paths"]}


def three_products(width=256):
    """One huge weight spoils the middle product in s8, though it only ever meets zeros."""
    weights = np.random.default_rng(0).normal(0, width**-0.5, (3, width, width))
    weights[0][:, 0] = 0
    weights[1][0, 0] = 10
    names = ["first", "fragile", "last"]
    nodes = [
        make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"], name=name) for i, name in enumerate(names)
    ]
    return save_model(
        nodes,
        [value("v0", [256, width])],
        [value("v3")],
        [constant(f"w{i}", w) for i, w in enumerate(weights)],
    )


def test_end_to_end_figures_over_a_folder_of_sets():
    model = three_products()
    os.mkdir("sets")
    for number, x in enumerate(np.random.default_rng(1).normal(size=(2, 256, 256)).astype(np.float32)):
        np.savez(f"sets/{number}.npz", v0=x)
    results = {
        name: np.concatenate(
            [outputs(model, "--input", f"sets/{number}.npz", *options)[0] for number in range(2)]
        ).astype(float)
        for name, options in PATH_OPTIONS.items()
    }
    want = results["fp32"]
    paths = paths_of(model, "--inputs", "sets", "--threshold", 0.5)
    for name, got in results.items():
        (figures,) = paths[name]["outputs"]
        assert figures["error"] == pytest.approx(relative_error(got, want))
        assert figures["cosine"] == pytest.approx(
            np.vdot(got, want) / np.linalg.norm(got) / np.linalg.norm(want), abs=1e-12
        )
        assert (figures["rows"], figures["rows_agreeing"]) == (512, np.sum(got.argmax(1) == want.argmax(1)))
        flipped = np.flatnonzero(((got >= 0.5) != (want >= 0.5)).any(axis=1))
        assert (figures["decisions"], figures["decisions_flipped"]) == (512, len(flipped))
        assert [256 * flip["set"] + flip["row"] for flip in figures["flipped"]] == flipped.tolist()
        assert paths[name]["total_s"] == pytest.approx(
            report("plan", model, *PATH_OPTIONS[name])["simulated"]["total_s"]
        )
    assert 0 < paths["fp16"]["error"] < paths["s8"]["error"]


def test_introduced_and_accumulated_error():
    path = paths_of(three_products())["s8"]
    nodes = {node["name"]: node for node in path["nodes"]}
    assert path["nodes"][0]["name"] == "fragile"
    assert nodes["last"]["introduced"] < 0.03 < 0.2 < nodes["last"]["accumulated"]
    assert nodes["last"]["accumulated"] == pytest.approx(path["error"])
    assert nodes["first"]["accumulated"] == pytest.approx(nodes["first"]["introduced"])


def test_range_saturation_and_underflow():
    model = save_model([make_node("Relu", ["x"], ["y"], name="relu")], [value("x", [1, 6])], [value("y")])
    np.save("x.npy", np.float32([[1e12, 1e-12, 1e-13, 0, 1, -1]]))
    (node,) = paths_of(model, "--input", "x.npy")["fp16"]["nodes"]
    assert (node["saturated"], node["underflowed"], node["min"], node["max"]) == (
        1,
        2,
        0,
        pytest.approx(1e12),
    )


def test_dumped_tensors_have_one_name_on_every_path():
    model = three_products()
    nnpa_sim("compare", model, "--dump-dir", "dump")
    for name, options in PATH_OPTIONS.items():
        assert sorted(os.listdir(f"dump/{name}/set_0")) == ["0_v1.npy", "1_v2.npy", "2_v3.npy"]
        np.testing.assert_array_equal(np.load(f"dump/{name}/set_0/2_v3.npy"), outputs(model, *options)[0])


def test_the_search_spares_only_the_fragile_node():
    model = three_products(1024)
    paths = paths_of(model, "--max-error", 0.05, "--save-config-file", "mix.json")
    assert paths["mix"]["total_s"] < paths["fp16"]["total_s"]
    mixed = report("run", model, "--config-file", "mix.json")
    assert [node["precision"] for node in mixed["nodes"]] == ["s8", "fp16", "s8"]
    assert mixed["simulated"]["total_s"] == paths["mix"]["total_s"]
    error = relative_error(
        outputs(model, "--config-file", "mix.json")[0], outputs(model, "--placement", "host")[0]
    )
    assert paths["mix"]["error"] == pytest.approx(error)
    assert error <= 0.05


def test_a_limit_under_fp16s_error_moves_nodes_to_the_host():
    model = three_products()
    limit = 0.9 * paths_of(model)["fp16"]["error"]
    mix = paths_of(model, "--max-error", limit)["mix"]
    assert 0 < mix["error"] <= limit
    assert mix["macs"]["host"] > 0
    assert report("run", model, "--config-file", "model.mix.json")["macs"] == mix["macs"]


def test_the_mix_is_no_slower_than_fp16_over_sets_of_different_shapes():
    nodes = [
        make_node("MatMul", ["x", "w"], ["q"]),
        make_node("Reshape", ["q", "heads"], ["split"]),
        make_node("Transpose", ["split"], ["t"], perm=[0, 2, 1, 3]),
        make_node("MatMul", ["t", "v"], ["y"]),
    ]
    weights = [
        constant("w", np.eye(512)),
        constant("v", np.eye(64)),
        constant("heads", [8, -1, 8, 64], np.int64),
    ]
    model = save_model(nodes, [value("x", [8, "tokens", 512])], [value("y")], weights)
    os.mkdir("sets")
    for number, tokens in enumerate([16, 32, 13]):
        np.savez(
            f"sets/{number}.npz", x=np.random.default_rng(0).normal(size=(8, tokens, 512)).astype(np.float32)
        )
    paths = paths_of(model, "--inputs", "sets", "--max-error", 0.002)
    assert paths["mix"]["total_s"] <= paths["fp16"]["total_s"]
    assert "Reshape" not in Path("model.mix.json").read_text()


def test_a_limit_that_cannot_be_met():
    Path("mix.json").write_text("previous")
    assert (
        "No mix"
        in nnpa_sim(
            "compare", three_products(), "--max-error", 1e-9, "--save-config-file", "mix.json", status=1
        ).stdout
    )
    assert Path("mix.json").read_text() == "previous"


def test_z16_has_no_s8_path():
    assert list(paths_of(DEMO, "--device", "z16")) == ["fp32", "fp16"]
    assert "s8" in refusal("compare", DEMO, "--device", "z16", "--nnpa-quant-dynamic")


def test_the_range_has_the_error_that_run_gives_under_each_accumulation():
    options = [three_products(128), "--set", "architecture.accumulation=dlfloat16_chunked"]
    want = outputs(*options, "--placement", "host")[0]
    fp16 = paths_of(*options)["fp16"]
    errors = {way["accumulation"]: way["error"] for way in fp16["accumulations"]}
    assert errors["fp32"] < errors["dlfloat16_chunked"] == fp16["error"] < errors["dlfloat16"]
    for way, error in errors.items():
        got = outputs(*options, "--placement", "device", "--set", f"architecture.accumulation={way}")[0]
        assert error == pytest.approx(relative_error(got, want))
    text = nnpa_sim("compare", *options).stdout
    assert f"{100 * errors['fp32']:.3g}% to {100 * errors['dlfloat16']:.3g}%" in text
    assert "--error-range" not in text


def test_the_range_of_large_work_is_measured_on_request():
    model = three_products(1024)
    assert "--error-range" in nnpa_sim("compare", model, "--device", "z16").stdout
    assert len(paths_of("--error-range", model, "--device", "z16")["fp16"]["accumulations"]) == 3
    assert paths_of(DEMO, "--error-range=no")["fp16"]["accumulations"] == []
    assert "neither yes nor no" in refusal("compare", DEMO, "--error-range=maybe")


def test_a_config_file_quantizes_no_branch_on_the_fp16_path():
    def branch(name):
        return make_graph([make_node("MatMul", ["x", "w"], [name])], name, [], [value(name, [64, 64])])

    choice = make_node("If", ["flag"], ["y"], then_branch=branch("taken"), else_branch=branch("other"))
    constants = [constant("w", np.eye(64)), constant("flag", True, bool)]
    model = save_model([choice], [value("x", [64, 64])], [value("y")], constants)
    Path("c.json").write_text('{"compile_options": ["--nnpa-quant-dynamic"]}')
    paths = paths_of(model, "--config-file", "c.json")
    assert paths["fp16"]["macs"] == {"fp16": 64**3, "s8": 0, "host": 0}
    assert paths["s8"]["macs"]["s8"] == 64**3
