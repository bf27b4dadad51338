"""The text of `plan`: time by reason, repeated nodes, and the host's share of a composite."""

import re

import pytest
from cli_support import DEMO, nnpa_sim, report, save_model, value
from onnx.helper import make_node
from stack_models import weights

UNITS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def seconds(cell):
    number, unit = cell.split()
    return float(number) * UNITS[unit]


def table(printed, title):
    """The rows under a title, by the names of their columns."""
    section = next(part for part in printed.split("\n\n") if part.startswith(title))
    headings, *rows = (re.split(r"\s{2,}", line.strip()) for line in section.splitlines()[1:])
    return [dict(zip(headings, row, strict=False)) for row in rows]


def layers(count):
    nodes, last = [], "x"
    for i in range(count):
        nodes += [
            make_node("Neg", ["w"], [f"w{i}"], name=f"fold{i}"),
            make_node("MatMul", [last, f"w{i}"], [f"p{i}"], name=f"product{i}"),
            make_node("Sin", [f"p{i}"], [last := f"s{i}"], name=f"sin{i}"),
        ]
    nodes.append(make_node("MatMul", [last, "v"], ["y"], name="head"))
    return save_model(
        nodes, [value("x", [32, 128])], [value("y")], [weights("w", 128, 128), weights("v", 128, 64)]
    )


def masked_attention():
    node = make_node("Attention", ["q", "q", "q", "mask"], ["y"], name="attention")
    return save_model(
        [node], [value("q", [1, 4, 128, 64]), value("mask", [128, 128])], [value("y")], opset=23
    )


@pytest.mark.parametrize("stack", ["nnpa-sim", "onnx-mlir"])
def test_starts_with_the_time_by_reason_which_adds_up(stack):
    printed = nnpa_sim("plan", DEMO, "--stack", stack).stdout
    assert printed.split("\n\n")[1].startswith("Time by reason")
    rows, simulated = table(printed, "Time by reason"), report("plan", DEMO, "--stack", stack)["simulated"]
    for where, part in [("nnpa", "device_s"), ("layout", "layout_s"), ("host", "host_s")]:
        total = sum(seconds(row["time"]) for row in rows if row["where"] == where)
        assert total == pytest.approx(simulated[part], rel=0.005)


def test_repeats_share_a_row_and_folded_nodes_have_none():
    command = ["plan", layers(30), "--placement", "device"]
    rows, nodes = table(nnpa_sim(*command).stdout, "Nodes ("), report(*command)["nodes"]
    assert [(row["node"], row["output"], row["count"]) for row in rows] == [
        ("product0", "32x128", "30"),
        ("sin0", "32x128", "30"),
        ("head", "32x64", "1"),
    ]
    sines = sum(node["seconds"] for node in nodes if node["op"] == "Sin")
    assert seconds(rows[1]["time"]) == pytest.approx(sines, rel=0.005)
    every = table(nnpa_sim(*command, "--all-nodes").stdout, "Nodes\n")
    assert [row["node"] for row in every] == [node["name"] for node in nodes] and len(nodes) == 91


def test_a_composite_shows_the_host_s_share():
    arguments = [masked_attention(), "--placement", "device"]
    fields, printed = report("plan", *arguments), nnpa_sim("plan", *arguments).stdout
    (node,), (row,) = fields["nodes"], table(printed, "Nodes\n")
    assert node["unit"] == "nnpa" and node["host_seconds"] == fields["simulated"]["host_s"] > 0
    assert row["unit"] == "nnpa+host" and node["host_reason"] in row["reason"]
    assert seconds(row["on host"]) == pytest.approx(node["host_seconds"], rel=0.005)
    on_host = [row for row in table(printed, "Time by reason") if row["where"] == "host"]
    assert [row["reason"] for row in on_host] == [node["host_reason"]]
    assert "nnpa+host" in nnpa_sim("run", *arguments).stdout
