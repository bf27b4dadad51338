"""The presets against timings of real machines, through libzdnn.so and nnpa_sim_seconds()."""

import os
import re
from pathlib import Path

import fit
import numpy as np
import pytest
import report
from cross_validation import FOLDS, split
from scipy.stats import pearsonr, ttest_ind
from scoring import ELEMENTWISE, SCORED, TRENDS, Measurements, errors, simulated_line, trend_domain
from stopwatch import Stopwatch


@pytest.fixture(scope="module")
def watch():
    return Stopwatch(Path(os.environ["ZDNN_LIBRARY"]))


@pytest.fixture(scope="module")
def data():
    return Measurements()


def cases(table):
    return [(machine, op) for machine, ops in table.items() for op in ops]


@pytest.mark.parametrize(("machine", "op"), cases(SCORED))
def test_mean_error_is_under_ten_percent(watch, data, machine, op):
    watch.select(machine)
    found = errors(watch, op, data.points[machine, op])
    assert len(found) >= 6
    assert np.abs(found).mean() < 0.10


@pytest.mark.parametrize("op", [*ELEMENTWISE, "Gelu"])
def test_mean_error_on_the_run_that_was_not_fitted_is_under_ten_percent(watch, data, op):
    watch.select("z17")
    found = errors(watch, op, data.other_run["z17", op])
    assert len(found) >= 6
    assert np.abs(found).mean() < 0.10


@pytest.mark.parametrize(("machine", "op"), cases(TRENDS))
def test_slope_is_within_twelve_percent(watch, data, machine, op):
    watch.select(machine)
    assert simulated_line(watch, op).slope == pytest.approx(
        data.lines[machine, "nnpa", op].slope, rel=0.12, abs=0
    )


def test_no_large_matmul_is_slower_than_its_fastest_measured_dot(watch, data):
    watch.select("z17")
    assert len(data.bounds) == 2 * 20
    for (op, shape), bound in data.bounds.items():
        # The lower limit is the published 24 TOPS. It shows that the call did the work.
        assert 2 * np.prod(shape) / 24e12 < watch.seconds(op, shape) <= bound, (op, shape)


def test_the_documented_setting_gives_the_softmax_of_2026(watch, data):
    (share,) = set(re.findall(rf"--set {fit.SOFTMAX_SHARE}=([\d.]+)", report.PAGE.read_text()))
    assert float(share) == pytest.approx(fit.fit_softmax_2026(watch, data)[fit.SOFTMAX_SHARE], rel=0.02)
    watch.select("z17")
    before = {shape: watch.seconds("Softmax", shape) for shape in trend_domain("Softmax")}

    watch.select("z17", {fit.SOFTMAX_SHARE: float(share)})
    line = simulated_line(watch, "Softmax")
    assert line.slope == pytest.approx(data.softmax_2026.slope, rel=0.02, abs=0)
    # Nothing below was fitted. On the plot of 2026 the slowest dots stay, and the others are 3 to 7 times
    # faster. The shortest times are mostly start-up, and cannot be told apart there.
    assert line.r2 == pytest.approx(data.softmax_2026.r2, abs=0.03)
    assert line.intercept == pytest.approx(data.softmax_2026.intercept, abs=0.5e-6)
    speedups = {
        shape: time / watch.seconds("Softmax", shape) for shape, time in before.items() if time > 40e-6
    }
    for shape, speedup in speedups.items():
        assert speedup == pytest.approx(1) if shape[-1] == 32 else 3 < speedup < 7, shape


def test_start_up_times_differ_repeatably_on_z16_alone(data):
    """This is why z17's functions share one start-up time, and z16's do not."""

    def between_runs(machine):
        keys = [(machine, "nnpa", op) for op in ELEMENTWISE]
        return pearsonr(*([run[key].intercept for key in keys] for run in (data.lines, data.other_lines)))

    assert between_runs("z16").statistic > 0.95
    assert between_runs("z17").pvalue > 0.05


def test_the_timings_do_not_tell_the_two_costs_of_a_host_call_apart(data):
    """This is why the presets share one host.call_ns."""
    z16, z17 = (fit.host_intercepts(data, machine) for machine in ["z16", "z17"])
    assert len(z16) == len(z17) == 14
    assert ttest_ind(z16, z17, equal_var=False).pvalue > 0.05


def test_cross_validation_holds_each_group_out_once_and_never_fits_to_it(data):
    splits = [split(data.points, fold) for fold in range(FOLDS)]
    for series in cases(SCORED):
        groups = sorted(data.points[series])
        assert sorted(group for _, held_out in splits for group in held_out[series]) == groups
        for kept, held_out in splits:
            assert sorted(kept[series] + held_out[series]) == groups


def test_trend_domains_hold_every_shape_that_was_plotted(data):
    for op in SCORED["z17"]:
        plotted = {shape for group in data.points["z17", op] for shape, _ in group}
        assert plotted <= set(trend_domain(op))


@pytest.mark.parametrize("machine", SCORED)
def test_presets_hold_the_fit(watch, data, machine):
    def numbers(text):
        return [float(number) for number in re.findall(r" = ([\d.e+]+)  #", text)]

    committed = (fit.PRESETS / f"{machine}.toml").read_text()
    assert numbers(committed) == pytest.approx(numbers(fit.fitted_preset(watch, data, machine)), rel=0.02)


def test_manual_has_the_current_errors(watch, data):
    page = report.PAGE.read_text()
    assert report.line_table(watch, data) in page, "run report.py"
    for machine in SCORED:
        for op, row in report.error_rows(watch, data, machine).items():
            other_run = report.other_run_cell(watch, data, machine, op) if machine == "z17" else ""
            whole_row = rf"(?m)^{re.escape(row)} [\d.]+% \|{re.escape(other_run)}$"
            assert re.search(whole_row, page), "run report.py"
