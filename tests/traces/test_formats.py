"""Independent readers accept our traces, and find the run's own figures in them."""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest
from vcd.reader import TokenKind, tokenize

TRACES = Path(__file__).resolve().parents[2] / "traces"


def read_vcd(path):
    """Each signal's changes, by full name, as pyvcd reads them."""
    scope, paths, changes, now = [], {}, {}, 0
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scope.append(token.scope.ident)
            elif token.kind is TokenKind.UPSCOPE:
                scope.pop()
            elif token.kind is TokenKind.VAR:
                paths[token.var.id_code] = ".".join([*scope, token.var.reference])
                changes[paths[token.var.id_code]] = []
            elif token.kind is TokenKind.CHANGE_TIME:
                assert token.time_change >= now
                now = token.time_change
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR, TokenKind.CHANGE_STRING):
                changes[paths[token.data.id_code]].append((now, token.data.value))
    return changes


def high_spans(changes):
    return [
        (start, end) for (start, value), (end, _) in zip(changes, changes[1:], strict=False) if value == "1"
    ]


def seconds_high(changes):
    return sum(end - start for start, end in high_spans(changes)) / 1e12


def test_pyvcd_finds_the_reports_figures(traced):
    changes, simulated = read_vcd(traced.vcd), traced.report["simulated"]
    assert seconds_high(changes["nnpa.recording"]) == pytest.approx(simulated["total_s"], rel=1e-12)
    busy = seconds_high(changes["nnpa.core0.instruction.active"]) + seconds_high(
        changes["nnpa.core0.host.busy"]
    )
    assert busy == pytest.approx(simulated["total_s"], rel=1e-12)
    assert changes["nnpa.core0.totals.fp16_macs"][-1][1] == 300 * (200 * 520 + 520 * 40)


def test_both_viewers_show_the_reports_dram_traffic(streamed):
    changes, traffic = read_vcd(streamed.vcd), streamed.report["simulated"]["dram_bytes"]
    on_host = sum(value for _, value in changes["nnpa.core0.host.dram_bytes"])
    assert on_host + changes["nnpa.core0.totals.dram_bytes"][-1][1] == traffic and on_host > 0

    events = json.loads(streamed.json.read_text())["traceEvents"]
    steps = sorted((e for e in events if e.get("name") == "core 0 DRAM bandwidth"), key=lambda e: e["ts"])
    area = sum(1e3 * a["args"]["GB/s"] * (b["ts"] - a["ts"]) for a, b in zip(steps, steps[1:], strict=False))
    assert area == pytest.approx(traffic, rel=0.05) and steps[-1]["args"]["GB/s"] == 0


def test_loads_overlap_compute(traced):
    changes = read_vcd(traced.slow)
    loads, products = (
        high_spans(changes[f"nnpa.accelerator0.{unit}.busy"]) for unit in ["mover", "fp16_array"]
    )
    assert any(max(a, c) < min(b, d) for a, b in loads for c, d in products)


@pytest.mark.skipif(not shutil.which("vcd2fst"), reason="GTKWave is not installed")
def test_a_trip_through_fst_keeps_names_and_times(traced, names, tmp_path):
    subprocess.run(["vcd2fst", traced.vcd, tmp_path / "t.fst"], check=True)
    subprocess.run(["fst2vcd", "-f", tmp_path / "t.fst", "-o", tmp_path / "t.vcd"], check=True)
    before, after = read_vcd(traced.vcd), read_vcd(tmp_path / "t.vcd")
    assert before.keys() == after.keys()
    mover = "nnpa.accelerator0.mover.busy"
    assert seconds_high(after[mover]) == seconds_high(before[mover]) > 0
    text = (tmp_path / "t.vcd").read_text()
    strings = {
        word.replace("\\?", "?").encode().decode("unicode_escape")
        for word in re.findall(r"^s(\S+)", text, re.M)
    }
    assert names["first"].encode().decode("latin-1") in strings


def test_the_gtkwave_layout_names_signals_that_exist(traced):
    signals = re.findall(r"^\+\{.*\} (\S+)$", (TRACES / "nnpa-sim.gtkw").read_text(), re.M)
    assert len(signals) > 20
    assert set(signals) <= read_vcd(traced.vcd).keys()


def test_json_follows_the_trace_event_format(traced, names):
    trace = json.loads(traced.json.read_text(), parse_float=Decimal)
    assert trace["otherData"]["settings"]["name"] == '"z17"'
    tracks, stacks, latest, nestings, counters, nodes = {}, defaultdict(list), {}, set(), set(), {}
    for event in trace["traceEvents"]:
        track = event["pid"], event["tid"]
        assert event["ph"] in "BECMi" and event["ts"] >= 0
        if event["ph"] == "M" and event["name"] == "thread_name":
            tracks[track] = event["args"]["name"]
        elif event["ph"] == "C":
            counters.add(event["name"])
            assert all(value >= 0 for value in event["args"].values())
        elif event["ph"] in "BE":
            assert event["ts"] >= latest.get(track, 0)
            latest[track] = event["ts"]
            if event["ph"] == "B":
                stacks[track].append(event)
                nestings.add((tracks[track], *(slice_["cat"] for slice_ in stacks[track])))
            elif (begin := stacks[track].pop())["cat"] == "node":
                nodes[begin["name"]] = float(event["ts"] - begin["ts"]) / 1e6
    assert not any(stacks.values())
    assert {
        ("core 0", "node", "instruction"),
        ("core 0", "node", "host"),
        ("fp16_array", "micro-op"),
    } <= nestings
    assert counters == {"scratchpad fill", "mover bandwidth", "write_back bandwidth"}
    assert set(names.values()) <= nodes.keys()


def test_the_samples_are_read_and_their_script_makes_the_like(sim, program, tmp_path):
    stored = sorted(path for path in (TRACES / "samples").iterdir() if path.suffix in (".vcd", ".json"))
    subprocess.run([TRACES / "samples" / "make.sh", program, tmp_path], check=True, capture_output=True)
    assert [path.name for path in stored] == sorted(path.name for path in tmp_path.iterdir())
    for sample in stored:
        old, new = (
            json.loads(sim("analyze", path, "--json", "-").stdout)
            for path in (sample, tmp_path / sample.name)
        )
        assert old["macs"] == new["macs"] and old["detail"] == new["detail"]
        assert old["simulated"]["device_s"] > 0 and old["simulated"]["other_s"] == 0
