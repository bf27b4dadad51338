"""`nnpa-sim sweep`, against single runs of the same points."""

import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

GRID = ["--vary", "batch=1,300", "--vary", "memory.read_gbps=5:20:x2", "--placement", "device"]
# Long enough to be caught under way.
LONG = ["--vary", "batch=200000:200059", "--placement", "device", "--jobs", "2"]


def read_rows(path):
    with path.open(newline="") as file:
        return sorted(csv.DictReader(file), key=lambda row: list(row.values()))


@pytest.fixture
def sweep(sim, model, tmp_path):
    def call(*arguments, name="rows.csv", **options):
        done = sim("sweep", model, *arguments, "--csv", tmp_path / name, **options)
        return read_rows(tmp_path / name) if done.returncode == 0 else done.stderr

    return call


@pytest.fixture
def under_way(program, model, tmp_path):
    """A sweep that has written its first rows."""
    table = tmp_path / "rows.csv"
    command = [program, "sweep", model, *LONG, "--csv", table]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        while not table.exists() or table.read_text().count("\n") < 3:
            assert process.poll() is None
            time.sleep(0.001)
        yield process


def test_each_row_is_what_run_reports(sweep, sim, model):
    rows = sweep(*GRID)
    assert len(rows) == 6
    for row in rows:
        run = [
            "run",
            model,
            f"--dim=batch={row['batch']}",
            f"--set=memory.read_gbps={row['memory.read_gbps']}",
        ]
        on_device, on_host = (
            json.loads(sim(*run, "--placement", where, "--json", "-").stdout)["simulated"]
            for where in ["device", "host"]
        )
        for key in ["total_s", "device_s", "layout_s", "host_s"]:
            assert float(row[key]) == on_device[key]
        assert float(row["host_only_s"]) == on_host["total_s"]
        assert 0 < float(row["utilisation"]) < 1 and float(row["energy_j"]) > 0


def test_varies_options_and_reports_invalid_points(sweep):
    rows = sweep("--vary", "device=z16,z17", "--vary", "quantization=off,on", "--vary", "shape.x=64x200,64x7")
    outcome = {(row["device"], row["quantization"], row["shape.x"]): row for row in rows}
    assert [key for key, row in outcome.items() if row["status"] == "ok"] == [
        ("z16", "off", "64x200"),
        ("z17", "off", "64x200"),
        ("z17", "on", "64x200"),
    ]
    assert "s8" in outcome["z16", "on", "64x200"]["reason"]
    assert "[64, 7]" in outcome["z17", "off", "64x7"]["reason"]
    assert outcome["z17", "on", "64x200"]["total_s"] != outcome["z17", "off", "64x200"]["total_s"]
    rows = sweep("--vary", "scratchpad.bytes=12,65536", name="other.csv")
    assert [row["status"] for row in rows] == ["invalid", "ok"] and "scratchpad.bytes" in rows[0]["reason"]


def test_resumes_without_running_finished_points_again(sweep, tmp_path):
    whole, table = sweep(*GRID), tmp_path / "rows.csv"
    header, first, second, torn, *_ = table.read_text().splitlines(keepends=True)
    fields = first.split(",")
    marked = ",".join([*fields[:3], "123", *fields[4:]])
    table.write_text(header + marked + second + torn[:20])
    resumed = sweep(*GRID)
    assert len(resumed) == 6 and [row["total_s"] for row in resumed if row not in whole] == ["123"]
    assert len(sweep("--vary", "batch=1,2,300", *GRID[2:])) == 9


def test_shards_join_into_the_whole(sweep, tmp_path):
    shards = [sweep(*GRID, "--shard", f"{index}/4", name=f"{index}.csv") for index in range(4)]
    assert [len(rows) for rows in shards] == [2, 2, 1, 1]
    whole = sweep(*GRID)
    assert all(row in whole for rows in shards for row in rows)
    joined = "".join((tmp_path / f"{index}.csv").read_text() for index in range(4))
    (tmp_path / "joined.csv").write_text(joined)
    sweep(*GRID, name="joined.csv")
    assert (tmp_path / "joined.csv").read_text() == joined


def test_never_mixes_studies_or_overwrites_a_file(sweep, tmp_path):
    before = sweep(*GRID)
    assert "another model, device" in sweep(*GRID, "--device", "z16", status=2)
    assert "columns" in sweep("--vary", "batch=1", status=2)
    assert read_rows(tmp_path / "rows.csv") == before
    (tmp_path / "notes.csv").write_text("my notes")
    sweep(*GRID, name="notes.csv", status=2)
    assert (tmp_path / "notes.csv").read_text() == "my notes"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--vary", "memory.read_gbs=1"], "did you mean 'memory.read_gbps'"),
        (["--vary", "batch"], "KEY=A,B,C"),
        (["--vary", "batch="], "no values"),
        (["--vary", "batch=8:1"], "must rise"),
        (["--vary", "batch=1", "--vary", "batch=2"], "twice"),
        (["--vary", "batch=1", "--shard", "4/4"], "count from 0"),
    ],
)
def test_bad_usage_is_named_before_anything_runs(sweep, tmp_path, arguments, words):
    assert words in sweep(*arguments, status=2)
    assert not (tmp_path / "rows.csv").exists()


def test_goes_on_after_ctrl_c(sweep, under_way, tmp_path):
    os.killpg(under_way.pid, signal.SIGINT)
    assert under_way.wait() != 0 and len(read_rows(tmp_path / "rows.csv")) < 60
    rows = sweep(*LONG)
    assert [(row["batch"], row["status"]) for row in rows] == [
        (str(batch), "ok") for batch in range(200000, 200060)
    ]


def test_a_dead_worker_s_point_is_run_again_on_resuming(sweep, under_way, tmp_path):
    processes = [path for path in Path("/proc").glob("[0-9]*") if is_child(path, under_way.pid)]
    assert len(processes) == 2
    os.kill(int(processes[0].name), signal.SIGKILL)
    assert under_way.wait() == 0
    assert [row["status"] for row in read_rows(tmp_path / "rows.csv")] == ["ok"] * 59
    assert [row["status"] for row in sweep(*LONG)] == ["ok"] * 60


def test_a_running_sweep_holds_its_file_and_a_killed_one_does_not(sweep, under_way):
    os.kill(under_way.pid, signal.SIGSTOP)
    assert "another sweep is running" in sweep(*LONG, status=2)
    under_way.kill()
    under_way.wait()
    assert len(sweep(*LONG)) == 60


def is_child(process, parent):
    try:
        return f"PPid:\t{parent}\n" in (process / "status").read_text()
    except OSError:
        return False


def test_names_the_crossover(sim, model, tmp_path):
    arguments = ["--vary", "batch=1:1024:x2", "--placement", "device", "--set", "command.call_ns=50000"]
    output = sim("sweep", model, *arguments, "--csv", tmp_path / "rows.csv").stdout
    rows = read_rows(tmp_path / "rows.csv")
    first = min(int(row["batch"]) for row in rows if float(row["total_s"]) < float(row["host_only_s"]))
    assert f"pays from batch={first} up, and not at {first // 2}" in output
