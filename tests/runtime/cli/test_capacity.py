"""`nnpa-sim capacity`, against queueing theory and against the whole model under the same load."""

import math
from decimal import Decimal, getcontext

import pytest
from cli_support import DEMO, identity_model, nnpa_sim, refusal, report, save_model, value
from onnx import helper
from scipy import optimize, stats

ONE_SERVER = ["--batch", 1, "--cores", 1]


def capacity(*arguments, model=DEMO, status=0):
    return report("capacity", model, *arguments, status=status)["capacity"]


@pytest.fixture(scope="module")
def service_s():
    return report("run", DEMO, "--mode", "timing")["simulated"]["total_s"]


def md1_waits_at_most(load, wait):
    """Erlang's formula for M/D/1, with the wait in service times. Its terms nearly cancel."""
    getcontext().prec = 120
    load, wait = Decimal(load), Decimal(wait)
    terms = (
        (load * (k - wait)) ** k / math.factorial(k) * (load * (wait - k)).exp()
        for k in range(math.ceil(wait))
    )
    return float((1 - load) * sum(terms))


@pytest.mark.parametrize("load", [0.3, 0.6, 0.85])
def test_one_core_without_batching_is_an_md1_queue(service_s, load):
    p99_s = service_s * (1 + optimize.brentq(lambda wait: md1_waits_at_most(load, wait) - 0.99, 0.01, 40))
    found = capacity("--p99", f"{p99_s}s", *ONE_SERVER)
    assert found["points"][0]["saturation_rate"] == pytest.approx(1 / service_s)
    assert 0.96 * load < found["max_rate"] * service_s < 1.002 * load
    trial = capacity("--p99", "1s", *ONE_SERVER, "--rate", load / service_s)["at_rate"]
    assert trial["p99_s"] == pytest.approx(p99_s, abs=4 * trial["p99_error_s"])
    assert trial["p99_error_s"] < 0.02 * trial["p99_s"]


def test_the_answer_holds_with_other_seeds_and_a_higher_rate_does_not():
    search = ["--p99", "500us", "--batches", "1,4", "--cores", "1,2"]
    found = capacity(*search)
    assert (found["batch"], found["cores"]) == (4, 2)
    assert found["max_rate"] == max(point["max_rate"] for point in found["points"])
    chosen = ["--p99", "500us", "--batch", 4, "--cores", 2]
    for seed in [1, 2, 3]:
        assert capacity(*chosen, "--rate", found["max_rate"], "--seed", seed)["at_rate"]["p99_s"] <= 500e-6
    assert not capacity(*search, "--rate", 1.05 * found["max_rate"], "--seed", 1, status=1)["passed"]


@pytest.mark.parametrize(
    "settings", [[], ["--set", "accelerator.count=2"], ["--set", "memory.cache_bytes=256KiB"]]
)
def test_contending_cores_fare_as_in_the_whole_model(settings):
    shared = ["--cores", 4, *settings]
    closed = report("run", DEMO, "--mode", "timing", *shared, "--requests", 800)["shared_use"][
        "requests_per_s"
    ]
    rate = round(0.7 * closed)
    found = capacity("--p99", "1s", "--batch", 1, *shared, "--rate", rate)
    assert found["points"][0]["saturation_rate"] == pytest.approx(closed, rel=0.05)
    whole = report("run", DEMO, "--mode", "timing", *shared, "--arrival-rate", rate, "--requests", 20000)
    assert found["at_rate"]["p99_s"] == pytest.approx(whole["shared_use"]["p99_s"], rel=0.15)


def test_the_wait_to_fill_a_batch_counts(service_s):
    def p99_s(rate, timeout):
        options = ["--p99", "10s", "--batch", 8, "--cores", 1, "--batch-timeout", timeout, "--rate", rate]
        return capacity(*options)["at_rate"]["p99_s"]

    # A lone request waits for the time-out, and is then a batch of one.
    assert p99_s(0.01, "3ms") == pytest.approx(3e-3 + service_s, rel=1e-4)
    assert p99_s(0.01, "0") == pytest.approx(service_s, rel=1e-4)
    # Without one, a request waits for the 0 to 7 that come after it, which is an Erlang distribution.
    fill_s = optimize.brentq(
        lambda t: sum(stats.gamma.sf(t, k, scale=1 / 100) for k in range(1, 8)) / 8 - 0.01, 0, 1
    )
    assert p99_s(100, "5s") == pytest.approx(fill_s, rel=0.1)


def test_the_table_and_the_host_alone(service_s):
    done = nnpa_sim("capacity", DEMO, "--p99", "2ms", "--batches", "1,2", "--cores", 1, "--rate", 1000)
    assert (
        "with batches of 2 and 1 core" in done.stdout
        and "1000 requests a second meet the goal with no batching" in done.stdout
    )
    found = capacity("--p99", "2ms", *ONE_SERVER)
    on_host = capacity("--p99", "2ms", *ONE_SERVER, "--placement", "host")
    assert 0 < found["host"]["max_rate"] == on_host["max_rate"] < found["max_rate"] and "host" not in on_host
    compiled = capacity("--p99", "2ms", *ONE_SERVER, "--stack", "onnx-mlir")
    assert compiled["points"][0]["batch_s"] > service_s and compiled["max_rate"] < found["max_rate"]


def test_a_goal_or_a_rate_that_cannot_be_met_exits_with_1():
    found = capacity("--p99", "1us", status=1)
    assert (found["max_rate"], found["batch"], found["cores"]) == (0, None, None)
    assert (
        "overload" in nnpa_sim("capacity", DEMO, "--p99", "1ms", *ONE_SERVER, "--rate", 1e7, status=1).stdout
    )


def test_only_a_batch_dimension_is_taken_for_one():
    def batches(shape, *options):
        model = save_model([helper.make_node("Exp", ["x"], ["y"])], [value("x", shape)], [value("y")])
        return {
            point["batch"]
            for point in capacity("--p99", "1ms", "--cores", 1, *options, model=model)["points"]
        }

    assert batches([1, "tokens"]) == batches([16, 4]) == {1}
    assert batches(["N", 4], "--dim", "N=12") == {12}
    assert batches([7, "N", 4], "--batches", "2,3") == {2, 3}
    assert "no open batch dimension" in refusal(
        "capacity", identity_model([1, 4]), "--p99", "1ms", "--batches", "1,4"
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--p99"),
        (["--p99", "2"], "such as 200us"),
        (["--p99", "0"], "above 0"),
        (["--p99", "1ms", "--cores", 999], "from 1 to 256"),
        (["--p99", "1ms", "--batch", 2, "--batches", "4"], "either"),
    ],
)
def test_bad_usage_is_named(arguments, words):
    assert words in refusal("capacity", DEMO, *arguments)


def test_run_warns_of_overload_and_of_too_few_requests(service_s):
    def warnings(load, *options):
        found = report("run", DEMO, "--mode", "timing", "--arrival-rate", load / service_s, *options)
        assert found["shared_use"]["saturation_rate"] == pytest.approx(1 / service_s)
        return [word for word in ("overload", "too few requests") if word in " ".join(found["warnings"])]

    assert warnings(3) == warnings(1.01, "--requests", 1) == ["overload", "too few requests"]
    assert warnings(3, "--requests", 1000) == ["overload"]
    assert warnings(0.9) == ["too few requests"]
    assert warnings(0.9, "--requests", 1000) == []
    assert "overload" in nnpa_sim("run", DEMO, "--arrival-rate", 1e6).stderr
