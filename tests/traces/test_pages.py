"""The HTML pages, used as a reader would in headless Chromium."""

import csv
import json

import pytest


@pytest.fixture
def page(browser, sim, traced, tmp_path):
    """Opens the page of a trace, and gives its analysis."""
    arguments = ["--against", traced.slow, "--html", tmp_path / "page.html", "--json", "-"]
    analysis = json.loads(sim("analyze", traced.vcd, *arguments).stdout)
    browser.open(tmp_path / "page.html", height=2400)
    yield analysis
    assert browser.problems() == []


def shown_seconds(browser):
    number, unit, _ = browser.each("#shown")[0].split()
    return float(number) * {"ms": 1e-3, "µs": 1e-6, "ns": 1e-9}[unit]


def test_draws_every_chart_and_keeps_names_as_text(browser, page, names):
    assert browser.each("svg", "e.ariaLabel") == [
        "Latency breakdown",
        "Costliest nodes",
        "Before and after",
        "Timeline",
        "Roofline",
        "Unit utilisation",
    ]
    assert all(count > 3 for count in browser.each("svg", "e.children.length"))
    assert not any(
        "NaN" in markup or "undefined" in markup for markup in browser.each("section", "e.outerHTML")
    )
    assert len(browser.each("#roofline circle")) == 2
    assert len(browser.each("#findings li")) == len(page["findings"])
    assert set(names.values()) <= set(browser.each("#nodes td.text"))
    assert browser.each("img") == []


def test_shows_dram_and_says_whose_software_ran(browser, sim, streamed, tmp_path):
    sim("analyze", streamed.vcd, "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert "simulated, with the nnpa-sim stack" in browser.each(".stat span")
    assert len(browser.each("#roofline .roof.dram")) == 1 and len(browser.each("#roofline .ring")) == 2
    assert {"memory (DRAM)", "host (DRAM)"} <= set(browser.each("#nodes td"))
    assert "CumSum" in browser.each("#host-work td")
    assert browser.problems() == [] and "NaN" not in browser.each("main", "e.innerHTML")[0]


def test_reasons_shapes_and_the_stack_stay_text(browser, sim, traced, names, tmp_path):
    trace, markup = json.loads(traced.json.read_text()), names["first"]
    trace["otherData"]["stack"] = markup
    for event in trace["traceEvents"]:
        if event.get("name") == "softmax" and event["cat"] == "node":
            event["args"] |= {"reason": "why " + markup, "shapes": "what " + markup}
    (tmp_path / "t.json").write_text(json.dumps(trace))
    sim("analyze", tmp_path / "t.json", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.click("#nodes input")
    browser.call("Input.insertText", text="why <")
    assert browser.each("#nodes .detail span") == ["what " + markup, "why " + markup]
    assert browser.each("#nodes td:nth-child(2)") == ["softmax"]
    assert browser.each("img") == [] and browser.problems() == []


def test_the_timeline_zooms_pans_and_describes(browser, page):
    assert shown_seconds(browser) == pytest.approx(page["span_s"], rel=0.01)
    browser.click("#zoom-in")
    assert shown_seconds(browser) == pytest.approx(page["span_s"] / 2, rel=0.01)
    browser.mouse("mouseWheel", ".timeline", deltaX=0, deltaY=-300)
    assert shown_seconds(browser) < page["span_s"] / 4
    ticks = browser.each(".timeline text")
    browser.mouse("mousePressed", ".timeline", 0.8, button="left", clickCount=1)
    browser.mouse("mouseMoved", ".timeline", 0.3, button="left", buttons=1)
    browser.mouse("mouseReleased", ".timeline", 0.3, button="left", clickCount=1)
    assert browser.each(".timeline text") != ticks

    costliest = max(page["nodes"], key=lambda node: node["total_s"])
    browser.click("#nodes tbody tr")
    assert shown_seconds(browser) == pytest.approx(1.08 * costliest["total_s"], rel=0.01)
    browser.mouse("mouseMoved", ".timeline", 0.5, 0.14)
    assert browser.each("#tooltip div")[0] == costliest["name"]


def test_the_node_table_sorts_and_filters(browser, page):
    def order():
        return browser.each("#nodes td:nth-child(2)")

    assert order() == [node["name"] for node in sorted(page["nodes"], key=lambda node: -node["total_s"])]
    browser.click("#nodes th:first-child button")
    browser.click("#nodes th:first-child button")
    assert order() == [node["name"] for node in page["nodes"]]
    browser.click("#nodes input")
    browser.call("Input.insertText", text="SOFTM")
    assert order() == ["softmax"]


@pytest.mark.parametrize(
    "options",
    [
        ["--trace-detail", "nodes"],
        ["--trace-detail", "instructions"],
        ["--placement", "host"],
        ["--set", "accelerator.count=2", "--cores", "3", "--requests", "5"],
    ],
)
def test_a_sparse_trace_still_makes_a_page(browser, sim, model, tmp_path, options):
    sim("run", model, "--dim", "batch=300", "--trace", tmp_path / "t.vcd", *options)
    sim("analyze", tmp_path / "t.vcd", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html", width=420)
    assert browser.problems() == []
    assert browser.each("#nodes") and "NaN" not in browser.each("main", "e.innerHTML")[0]


def test_the_sweep_page_marks_the_pareto_front_and_the_crossover(browser, sim, model, tmp_path):
    vary = [
        "--vary",
        "memory.read_gbps=2,8,32,-1",
        "--vary",
        "scratchpad.bytes=65536,524288",
        "--vary",
        "batch=1,300",
    ]
    files = ["--csv", tmp_path / "rows.csv", "--html", tmp_path / "page.html"]
    sim("sweep", model, *vary, "--placement", "device", *files)
    with (tmp_path / "rows.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok"]

    def front_size(cost):
        points = {(row["batch"], float(row[cost]), float(row["total_s"])) for row in rows}
        return sum(
            not any(q != p and q[0] == p[0] and q[1] <= p[1] and q[2] <= p[2] for q in points) for p in points
        )

    browser.open(tmp_path / "page.html")
    assert len(browser.each("#points tbody tr")) == 16
    assert len(browser.each("#curves circle")) == len(browser.each("#crossover circle")) == 12
    assert browser.each("#crossover .verdict")
    assert "with the nnpa-sim stack" in browser.each("header p")[0]
    assert len(browser.each("#pareto .front")) == front_size("memory.read_gbps")
    browser.each("#pareto select", "(e.selectedIndex = 2, e.dispatchEvent(new Event('change')))")
    assert len(browser.each("#pareto .front")) == front_size("energy_j")
    assert browser.problems() == [] and "NaN" not in browser.each("main", "e.innerHTML")[0]


def test_the_sweep_page_leads_with_the_p99_of_a_load(browser, sim, model, tmp_path):
    sim("sweep", model, "--vary", "arrival-rate=100,1e4,1e7", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert browser.each("#curves option")[0] == "p99 latency" and len(browser.each("#curves circle")) == 3
    assert ["overload" in row for row in browser.each("#points tbody tr")] == [False, False, True]
    assert browser.problems() == [] and "NaN" not in browser.each("main", "e.innerHTML")[0]


@pytest.mark.parametrize(("goal", "status"), [("1ms", 0), ("1ns", 1)])
def test_the_capacity_page_has_a_curve_for_each_batch_size_and_the_host(
    browser, sim, model, tmp_path, goal, status
):
    page = tmp_path / "page.html"
    sim("capacity", model, "--p99", goal, "--batches", "1,8", "--cores", "1", "--html", page, status=status)
    browser.open(page)
    assert len(browser.each("#curves .curve")) == 3
    names = browser.each("#curves .legend > span")
    assert names[:2] == ["batch 1, 1 core", "batch 8, 1 core"] and names[2].startswith("host alone")
    assert len(browser.each("#points tbody tr")) == 4
    assert browser.each("#answer .verdict")[0].startswith("Capacity: ")
    assert browser.problems() == [] and "NaN" not in browser.each("main", "e.innerHTML")[0]


def test_the_sweep_page_warns_of_outdated_rows(browser, sim, model, tmp_path):
    device, page = tmp_path / "mine.toml", tmp_path / "page.html"
    sweep = ["sweep", model, "--vary", "batch=1,300", "--device", device, "--csv", tmp_path / "rows.csv"]
    for call_ns, warnings in [(900, 0), (800, 1)]:
        device.write_text(sim("device", "z17", "--set", f"command.call_ns={call_ns}").stdout)
        sim(*sweep, "--html", page)
        browser.open(page)
        assert ["other device settings" in text for text in browser.each("#warning p")] == [True] * warnings
        assert len(browser.each("#curves circle")) == 2 and browser.problems() == []
