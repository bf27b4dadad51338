"""A sweep that was saved earlier still draws its page. Only adding points to it may be refused."""

import csv
import json
import re
import tomllib

import pytest

SWEEP = ["sweep", "model.onnx", "--placement", "device", "--html", "page.html"]
OLD = [*SWEEP, "--csv", "sweep.csv", "--vary", "batch=1,512", "--vary", "device=z16,z17"]
OLD_WITH_SETTING = [
    *SWEEP,
    "--csv",
    "sweep_with_setting.csv",
    "--vary",
    "batch=1,512",
    "--set",
    "memory.read_gbps=50",
]
OUTDATED = "simulated with other device settings or another version"
FOREIGN = "another model, device or set of options"


def with_more_points(command):
    return [word.replace("batch=1,", "batch=1,2,") for word in command]


def change_device(files):
    text = (files / "z17.toml").read_text()
    (files / "z17.toml").write_text(re.sub(r"(?m)^call_ns = 900", "call_ns = 1234", text))


@pytest.fixture
def leaving_the_file(sim, files):
    def call(*command, **options):
        table = files / command[command.index("--csv") + 1]
        before = table.read_bytes()
        done = sim(*command, **options)
        assert table.read_bytes() == before
        return done

    return call


@pytest.fixture
def draw(leaving_the_file, files):
    """Checks that the page and the table have the file's rows, and returns the page's warning."""

    def call(*command):
        done = leaving_the_file(*command)
        page = json.loads(
            re.search(r'"application/json">(.*?)</script>', (files / "page.html").read_text(), re.S)[1]
        )
        lines = (files / command[command.index("--csv") + 1]).read_text().split("\n")[:-1]
        saved = list(csv.DictReader(lines))
        keys = [axis["key"] for axis in page["axes"]]
        figures = [name for name in saved[0] if name not in {*keys, "status", "reason", "schema", "study"}]
        assert {
            tuple(row["values"]): [row["figures"][page["figures"].index(name)] for name in figures]
            for row in page["rows"]
        } == {tuple(row[key] for key in keys): [float(row[name]) for name in figures] for row in saved}
        assert f"{len(saved)} already in the CSV file" in done.stdout
        assert f"{float(saved[0]['total_s']) * 1e6:.3g}" in done.stdout
        assert page["warning"] in done.stderr and bool(page["warning"]) == bool(done.stderr)
        return page["warning"]

    return call


def test_the_release_s_sweep_goes_on_until_the_presets_or_the_version_change(
    sim, files, draw, leaving_the_file
):
    unchanged = sim("--version").stdout.split() == ["nnpa-sim", "0.1.0"] and all(
        tomllib.loads(sim("device", name).stdout) == tomllib.loads((files / f"{name}.toml").read_text())
        for name in ["z16", "z17"]
    )
    if unchanged:
        assert draw(*OLD) == ""
        sim(*with_more_points(OLD))
        assert (files / "sweep.csv").read_text().count("\n") == 7
        assert draw(*with_more_points(OLD)) == ""
    else:
        assert OUTDATED in draw(*OLD)
        assert OUTDATED in leaving_the_file(*with_more_points(OLD), status=2).stderr


def test_the_release_s_sweep_draws_after_the_device_changes(files, draw, leaving_the_file):
    change_device(files)
    with (files / "sweep.csv").open("a") as table:
        table.write("2,z17,ok,1.3")
    command = [*OLD, "--device", "z17.toml"]
    assert OUTDATED in draw(*command)
    refusal = leaving_the_file(*with_more_points(command), status=2).stderr
    assert "cannot add 2 points" in refusal and OUTDATED in refusal


def test_the_release_s_sweep_is_not_passed_off_as_another_s(files, leaving_the_file):
    for options in [["--device", "z16"], ["--nnpa-quant-dynamic"]]:
        assert FOREIGN in leaving_the_file(*OLD, *options, status=2).stderr
    (files / "model.onnx").write_bytes((files / "model.onnx").read_bytes().replace(b"Relu", b"Tanh"))
    assert FOREIGN in leaving_the_file(*OLD, status=2).stderr
    assert not (files / "page.html").exists()


def test_says_so_where_the_release_s_fingerprint_cannot_tell(draw, leaving_the_file):
    assert f"may be from {FOREIGN}" in draw(*OLD_WITH_SETTING)
    assert "cannot be checked" in leaving_the_file(*with_more_points(OLD_WITH_SETTING), status=2).stderr


def test_a_new_sweep_tells_a_changed_device_from_another_model(sim, files, draw, leaving_the_file):
    command = [*SWEEP, "--vary", "batch=1,512", "--device", "z17.toml", "--csv", "new.csv"]
    sim(*command)
    assert draw(*command) == ""
    change_device(files)
    assert OUTDATED in draw(*command)
    assert OUTDATED in leaving_the_file(*with_more_points(command), status=2).stderr
    assert FOREIGN in leaving_the_file(*command, "--set", "memory.read_gbps=5", status=2).stderr

    sim(*command[:-1], "later.csv")
    (files / "joined.csv").write_text((files / "new.csv").read_text() + (files / "later.csv").read_text())
    assert "as those before it" in leaving_the_file(*command[:-1], "joined.csv", status=2).stderr

    (files / "model.onnx").write_bytes((files / "model.onnx").read_bytes().replace(b"Relu", b"Tanh"))
    assert FOREIGN in leaving_the_file(*command, status=2).stderr
