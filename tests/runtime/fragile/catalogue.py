"""All the cases, and how the tests run and judge one."""

from pathlib import Path

import control_cases
import exact_cases
import extreme_cases
import formula_cases
import guard_cases
import half_cases
import numpy as np
import offset_cases
import range_cases
import scale_cases
from case_builder import Case
from harness import Run, run_graph

MOST_ERROR = 0.015
DEVICES = ["z16", "z17"]

KINDS = [guard_cases, scale_cases, range_cases, formula_cases, exact_cases, offset_cases, half_cases]
FRAGILE: dict[str, Case] = {name: case for kind in KINDS for name, case in kind.CASES.items()}
EXTREME: dict[str, Case] = extreme_cases.CASES
CONTROLS: dict[str, Case] = control_cases.CASES


def run_case(case: Case, folder: Path, *options: str) -> Run:
    run = run_graph(case, folder, "--no-estimate", "--threads", "1", *options)
    assert run.status == 0, run.message
    return run


def is_right(run: Run, case: Case) -> bool:
    """Floats are judged by their relative L2 error, and all else must be equal."""

    def agrees(got: np.ndarray, want: np.ndarray) -> bool:
        if want.dtype.kind != "f" or got.shape != want.shape:
            return np.array_equal(got, want)
        exact = want.astype(np.float64)
        return bool(np.linalg.norm(got - exact) <= MOST_ERROR * np.linalg.norm(exact))

    return all(agrees(got, want) for got, want in zip(run.outputs, case.answers, strict=True))


def nodes_of(run: Run) -> dict[str, dict]:
    return {node["name"]: node for node in run.report["nodes"]}


def warned_about(run: Run) -> set[str]:
    return {name for name in nodes_of(run) for warning in run.report["warnings"] if f"'{name}'" in warning}
