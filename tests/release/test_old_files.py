"""The release's device files, config file and traces open whole, and its reports' fields still exist."""

import csv
import tomllib

import pytest

RUN = ["run", "model.onnx", "--dim", "batch=8", "--config-file", "config.json"]
# Sentences for people may change.
PROSE = {"text", "advice"}


def leaves(value, path=()):
    """Each scalar and container of a JSON document, with its path."""
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))


def values(document):
    return {path: value for path, value in leaves(document) if not isinstance(value, dict | list)}


def fields(document):
    """Paths and JSON types, without the places in arrays."""
    return {
        (
            tuple("*" if isinstance(key, int) else key for key in path),
            float if type(value) is int else type(value),
        )
        for path, value in leaves(document)
    }


@pytest.mark.parametrize("name", ["z16.toml", "z17.toml"])
def test_every_setting_of_a_device_file_is_read_back(sim, files, name):
    old = values(tomllib.loads((files / name).read_text()))
    new = values(tomllib.loads(sim("device", name).stdout))
    del old["version",]
    assert len(old) > 100
    assert {key: new.get(key) for key in old} == old
    sim("run", "model.onnx", "--device", name, "--placement", "device")


def test_a_device_file_s_values_come_from_the_file_and_not_from_its_base(sim, files):
    text = (files / "z16.toml").read_text()
    (files / "rebased.toml").write_text(text.replace('base = "z16"', 'base = "z17"'))
    old, new = values(tomllib.loads(text)), values(tomllib.loads(sim("device", "rebased.toml").stdout))
    del old["version",], old["base",]
    assert {key: new.get(key) for key in old} == old


@pytest.mark.parametrize("placement", ["host", "device"])
def test_the_pins_decide_the_same_nodes(new_json, old_json, placement):
    def decisions(report):
        return [(node["name"], node["unit"], node["precision"]) for node in report["nodes"]]

    assert decisions(new_json(*RUN, "--placement", placement)) == decisions(old_json("report.json"))


@pytest.mark.parametrize("traces", [("trace.vcd", "trace.json"), ("trace.json", "trace.vcd")])
def test_analyze_gives_the_release_s_figures(new_json, old_json, traces):
    new = values(new_json("analyze", traces[0], "--against", traces[1]))
    old = {path: value for path, value in values(old_json("analysis.json")).items() if path[-1] not in PROSE}
    assert old["macs", "s8"] > 0 and old["cores",] == 3 and old["accelerators",] == 2
    assert {path: new.get(path) for path in old} == old


def test_analyze_gives_the_release_s_table(sim, files):
    output = sim("analyze", "trace.vcd", "--against", "trace.json", "--csv", "-").stdout
    new = list(csv.DictReader(output.splitlines()))
    old = list(csv.DictReader((files / "analysis.csv").read_text().splitlines()))
    assert [{column: row[column] for column in old[0]} for row in new] == old
    assert list(new[0])[: len(old[0])] == list(old[0])


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("report.json", [*RUN, "--set", "accelerator.count=2", "--cores", "3", "--requests", "3"]),
        ("compare.json", ["compare", "model.onnx", "--dim", "batch=8"]),
        ("analysis.json", ["analyze", "trace.vcd", "--against", "trace.json"]),
    ],
)
def test_every_field_still_exists_with_its_type(new_json, old_json, name, command):
    def by_any_function(found):
        """Which functions a model uses is the planner's choice."""
        return {
            (
                (*path[:2], "*", *path[3:]) if path[:2] == ("counters", "functions") and path[2:] else path,
                kind,
            )
            for path, kind in found
        }

    assert by_any_function(fields(old_json(name))) - by_any_function(fields(new_json(*command))) == set()
