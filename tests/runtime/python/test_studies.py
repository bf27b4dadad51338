"""The studies that start from a model give what their commands do, and show safely in a notebook."""

import html.parser
import json
import subprocess
from pathlib import Path

import nnpa_sim
import numpy as np
import onnx
import pytest

COMMAND = Path(nnpa_sim.__file__).parents[2] / "bin/nnpa-sim"
SETS = [{"x": np.random.default_rng(seed).standard_normal((16, 64), np.float32)} for seed in range(6)]
ALL_S8 = {"placement": "device"}


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("samples").mkdir()
    for number, inputs in enumerate(SETS):
        np.savez(f"samples/{number}.npz", **inputs)


def of_command(*arguments):
    return json.loads(subprocess.run([COMMAND, *arguments, "--json", "-"], capture_output=True).stdout)


class Page(html.parser.HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("inputs", [SETS, "samples", [Path(f"samples/{k}.npz") for k in range(6)]])
def test_compare_gives_the_commands_figures(model, inputs):
    assert nnpa_sim.compare(model, inputs) == of_command("compare", model, "--inputs", "samples")


def test_compare_gives_the_file_of_a_mix(model):
    result = nnpa_sim.compare(model, SETS, max_error=0.005)
    Path("mix.json").write_text(result["config_file"])
    session = nnpa_sim.InferenceSession(model, config_file="mix.json", **ALL_S8)
    assert result["paths"][-1]["name"] == "mix"
    assert session.simulate(SETS[0])["macs"] == result["paths"][-1]["macs"]


def test_quantize_writes_the_commands_file_and_compare_judges_it(model):
    expected = of_command("quantize", model, "--inputs", "samples", "-o", "int8.onnx", "--placement=device")
    written = Path("int8.onnx").rename("of_command.onnx").read_bytes()
    assert expected["written"]
    assert nnpa_sim.quantize(model, SETS, "int8.onnx", **ALL_S8) == expected
    assert Path("int8.onnx").read_bytes() == written

    comparison = nnpa_sim.compare("int8.onnx", [SETS[2], SETS[5]], reference=model)
    assert comparison["paths"][-1]["error"] == pytest.approx(expected["quantized"]["error"])


def test_quantize_raises_nothing_if_s8_does_not_pay(model):
    result = nnpa_sim.quantize(model, SETS, "int8.onnx", max_error=0.002, **ALL_S8)
    assert not result["written"] and not Path("int8.onnx").exists()
    assert result["refusal"] in Page(result).texts


def test_quantize_warns_of_made_up_samples(model):
    with pytest.warns(UserWarning, match="no samples were given for: x"):
        nnpa_sim.quantize(model, {}, "int8.onnx", **ALL_S8)


def test_quantize_keeps_what_it_reads(model):
    for output in [model, Path("samples/3.npz")]:
        before = output.read_bytes()
        with pytest.raises(nnpa_sim.InvalidError, match="would overwrite"):
            nnpa_sim.quantize(model, "samples", output, **ALL_S8)
        assert output.read_bytes() == before
    with pytest.raises(nnpa_sim.InvalidError, match="path of a model"):
        nnpa_sim.quantize(model.read_bytes(), SETS, "int8.onnx")


def test_capacity_takes_the_keywords_of_the_session_and_of_its_method(model):
    result = nnpa_sim.capacity(model, 1e-3, device="z16", batches=[1, 4], cores=[2])
    session = nnpa_sim.InferenceSession(model, device="z16", mode="timing")
    assert result == session.capacity(1e-3, batches=[1, 4], cores=[2])
    assert f"{result['max_rate']:,.0f}" in Page(result).texts


@pytest.mark.parametrize("inputs", [[], [SETS[0]["x"]]])
def test_inputs_without_names_are_refused(model, inputs):
    with pytest.raises(nnpa_sim.InvalidError, match="dictionary by input name"):
        nnpa_sim.compare(model, inputs)


def test_a_name_stays_text_in_a_notebook(model):
    name = "<script>alert(1)</script>&amp;"
    proto = onnx.load(model)
    proto.graph.node[0].name = name
    onnx.save(proto, "named.onnx")
    for result in [
        nnpa_sim.InferenceSession("named.onnx", **ALL_S8).simulate(),
        nnpa_sim.compare("named.onnx", SETS),
        nnpa_sim.quantize("named.onnx", SETS, "int8.onnx", **ALL_S8),
    ]:
        page = Page(result)
        assert name in page.texts
        assert page.tags <= {"table", "caption", "tr", "th", "td"}


def test_quantizing_at_load_warns_if_it_is_slower(model):
    with pytest.warns(UserWarning, match="quantization made the model slower"):
        nnpa_sim.InferenceSession(model, quantize=True, **ALL_S8).simulate()
