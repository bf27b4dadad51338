"""The presets against timings of real machines, through libzdnn.so and nnpa_sim_seconds()."""

import os
import re
from pathlib import Path

import fit
import numpy as np
import pytest
import report
from scoring import SCORED, TRENDS, Measurements, simulated_line, trend_domain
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
def test_mean_error_is_at_most_ten_percent(watch, data, machine, op):
    watch.select(machine)
    errors = data.errors(watch, machine, op)
    assert len(errors) >= 6
    assert np.abs(errors).mean() <= 0.10


@pytest.mark.parametrize(("machine", "op"), cases(TRENDS))
def test_trend_slope_is_within_twenty_percent(watch, data, machine, op):
    watch.select(machine)
    assert simulated_line(watch, op).slope == pytest.approx(
        data.lines[machine, "nnpa", op].slope, rel=0.20, abs=0
    )


def test_trend_domains_hold_every_shape_that_was_plotted(data):
    for op in ["MatMul", "Softmax"]:
        plotted = {shape for group in data.groups["z17", op].values() for shape, _ in group}
        assert plotted <= set(trend_domain(op))


@pytest.mark.parametrize("machine", SCORED)
def test_presets_hold_the_fit(watch, data, machine):
    def numbers(text):
        return [float(number) for number in re.findall(r" = ([\d.e+]+)  #", text)]

    committed = (fit.PRESETS / f"{machine}.toml").read_text()
    assert numbers(committed) == pytest.approx(numbers(fit.fitted_preset(watch, data, machine)), rel=0.02)


def test_manual_has_the_current_errors(watch, data):
    assert report.error_tables(watch, data) in report.PAGE.read_text(), "run report.py"
