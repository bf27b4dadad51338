"""`nnpa-sim analyze`, against the report of the run that made the trace."""

import csv
import io
import json

import pytest

PARTS = ["compute_s", "memory_s", "overhead_s", "waiting_s", "layout_s", "host_s", "other_s"]


@pytest.fixture
def analyze(sim):
    return lambda *arguments: json.loads(sim("analyze", *arguments, "--json", "-").stdout)


def test_both_formats_give_the_reports_totals(analyze, traced):
    analysis = analyze(traced.vcd)
    assert analyze(traced.json) == analysis
    for key in ["total_s", "device_s", "layout_s", "host_s"]:
        assert analysis["simulated"][key] == pytest.approx(traced.report["simulated"][key], rel=1e-12)
        assert analysis["simulated"][key] > 0
    assert analysis["macs"] == traced.report["macs"]
    reported = [node["seconds"] for node in traced.report["nodes"] if node["seconds"]]
    assert [node["total_s"] for node in analysis["nodes"]] == pytest.approx(reported, rel=1e-12)


def test_the_parts_add_up(analyze, traced):
    analysis = analyze(traced.vcd)
    total = pytest.approx(analysis["simulated"]["total_s"], rel=1e-12)
    assert sum(analysis["total"][part] for part in PARTS) == total
    for rows in ["nodes", "operators"]:
        assert sum(row["total_s"] for row in analysis[rows]) == total
    for unit in analysis["units"]:
        assert (
            sum(value for key, value in unit.items() if key.endswith("_s")) == total and unit["idle_s"] >= 0
        )
    assert analysis["units"][1]["bytes"] == analysis["total"]["bytes_read"]


def test_starving_the_device_is_found_and_explained(analyze, sim, traced, names):
    analysis = analyze(traced.slow, "--against", traced.vcd)
    bounds = {node["name"]: node["bound"] for node in analysis["nodes"]}
    assert bounds[names["first"]] == "memory" and bounds[names["last"]] == "host"
    assert analysis["findings"][0]["cause"] == "read_bandwidth"
    against = analysis["against"]
    assert [(setting["key"], setting["after"]) for setting in against["settings"]] == [
        ("memory.read_gbps", 5)
    ]
    change = analysis["simulated"]["total_s"] - traced.report["simulated"]["total_s"]
    assert sum(node["change_s"] for node in against["nodes"]) == pytest.approx(change) and change > 0
    text = sim("analyze", traced.slow, "--against", traced.vcd).stdout
    assert "memory.read_gbps: " in text and "Reading operands" in text
    assert "\x1b" not in text and "\\x1b[2J" in text


def test_dram_traffic_is_the_reports_and_bounds_the_nodes_that_stream(analyze, traced, streamed, names):
    analysis = analyze(streamed.vcd)
    assert analyze(streamed.json) == analysis
    total, nodes = analysis["total"], {node["name"]: node for node in analysis["nodes"]}
    assert analysis["simulated"]["dram_bytes"] == streamed.report["simulated"]["dram_bytes"]
    assert total["dram_bytes"] - total["host_dram_bytes"] == streamed.report["counters"]["dram_bytes"]
    assert sum(node["dram_bytes"] for node in nodes.values()) == total["dram_bytes"]
    assert nodes[names["first"]]["dram_bytes"] >= 200 * 520 * 2
    bounds = [(nodes[name]["bound"], nodes[name]["dram_bound"]) for name in ["tanh", names["last"]]]
    assert bounds == [("memory", True), ("host", True)]
    assert {"dram", "host_dram"} <= {finding["cause"] for finding in analysis["findings"]}
    assert analysis["peaks"]["dram_bytes_per_s"] == 2e9
    assert not any(node["dram_bytes"] or node["dram_bound"] for node in analyze(traced.slow)["nodes"])


def test_the_trace_names_the_stack_and_describes_the_nodes(analyze, sim, traced):
    analysis = analyze(traced.vcd)
    assert analysis["stack"] == traced.report["stack"] == "nnpa-sim"
    assert "with the nnpa-sim stack: " in sim("analyze", traced.vcd).stdout.splitlines()[0]
    reasons = [node["reason"] for node in traced.report["nodes"] if node["seconds"]]
    for node, reason in zip(analysis["nodes"], reasons, strict=True):
        assert node["reason"] == reason and "300" in node["shapes"]


def test_host_work_adds_up_to_the_time_of_the_core(analyze, sim, traced, tmp_path):
    sim(*traced.run, "--device", "z16", "--trace", tmp_path / "t.vcd")
    analysis = analyze(tmp_path / "t.vcd")
    for activity, part in [("compute", "host_s"), ("layout", "layout_s")]:
        rows = [row for row in analysis["host_work"] if row["op"] == activity]
        assert sum(row["total_s"] for row in rows) == pytest.approx(analysis["simulated"][part]) and rows


def test_csv_has_the_figures_of_json(analyze, sim, traced, streamed, names):
    arguments = [streamed.vcd, "--against", traced.vcd]
    analysis = analyze(*arguments)
    rows = list(csv.DictReader(io.StringIO(sim("analyze", *arguments, "--csv", "-").stdout)))
    assert all(None not in row and None not in row.values() for row in rows)
    for kind, objects in [
        ("total", [analysis["total"]]),
        *((k, analysis[k + "s"]) for k in ["operator", "node", "unit"]),
        ("host_work", analysis["host_work"]),
    ]:
        for row, figures in zip((row for row in rows if row["kind"] == kind), objects, strict=True):
            numbers = {key: value for key, value in figures.items() if not isinstance(value, str)}
            assert {key: float(row[key]) for key in numbers} == numbers
    assert float(rows[0]["before_s"]) == analysis["against"]["simulated"]["total_s"]
    assert {row["stack"] for row in rows} == {"nnpa-sim"}
    written = {row["name"] for row in rows}
    assert {names["first"], names["last"], "'" + names["second"].replace("\x1b", "\\x1b")} <= written


def test_shared_use_shows_the_queue(analyze, sim, traced, tmp_path):
    sim(
        *traced.run,
        "--cores",
        3,
        "--requests",
        6,
        "--trace",
        tmp_path / "t.vcd",
        "--trace",
        tmp_path / "t.json",
    )
    analysis, alone = analyze(tmp_path / "t.vcd"), traced.report["simulated"]
    assert analyze(tmp_path / "t.json") == analysis
    total = analysis["total"]
    assert total["total_s"] == pytest.approx(3 * analysis["span_s"]) and total["waiting_s"] > 0
    assert total["device_s"] - total["waiting_s"] == pytest.approx(6 * alone["device_s"])
    assert total["host_s"] == pytest.approx(6 * alone["host_s"])


def test_detail_and_windows(analyze, sim, traced, tmp_path):
    whole, trace = analyze(traced.vcd), tmp_path / "t.json"
    sim(*traced.run, "--trace", trace, "--trace-detail", "instructions")
    assert analyze(trace)["simulated"] == whole["simulated"] and analyze(trace)["units"] == []
    sim(*traced.run, "--trace", trace, "--trace-first-node", "softmax", "--trace-last-node", "softmax")
    assert analyze(trace)["nodes"] == [node for node in whole["nodes"] if node["name"] == "softmax"]
    sim(*traced.run, "--trace", trace, "--trace-from", "2us", "--trace-to", "9us")
    assert (analyze(trace)["start_s"], analyze(trace)["span_s"]) == (2e-6, 7e-6)


def test_bad_input_gets_its_status_and_spares_the_outputs(sim, traced, model, tmp_path):
    page, cut = tmp_path / "page.html", tmp_path / "cut.vcd"
    page.write_text("previous")
    cut.write_bytes(traced.vcd.read_bytes()[:-2000])
    message = sim("analyze", cut, "--html", page, status=2).stderr
    assert "cut.vcd: line " in message and "truncated" in message
    assert "neither a VCD nor a JSON trace" in sim("analyze", model, status=2).stderr
    assert "No such file" in sim("analyze", traced.vcd, "--against", tmp_path / "absent", status=2).stderr
    assert "cannot write" in sim("analyze", traced.vcd, "--csv", tmp_path / "no" / "a.csv", status=4).stderr
    assert page.read_text() == "previous"
    assert "already an input" in sim("analyze", traced.json, "--json", traced.json, status=2).stderr


def test_reads_a_pipe(analyze, sim, traced):
    piped = sim("analyze", "/dev/stdin", "--json", "-", input=traced.vcd.read_text())
    assert json.loads(piped.stdout) == analyze(traced.vcd)
