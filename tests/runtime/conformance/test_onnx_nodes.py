"""ONNX's own operator tests: each passes, or is refused with status 3 and the cause."""

import json
import os
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import mismatch, nnpa_sim, numbered, run_files, run_onnxruntime, unknowns
from onnx import numpy_helper

CASES = 1765
# Raise this as operators are added.
PASSING = 1553
# These divide by the fractional output length. ONNX Runtime, PyTorch and onnx 1.24 divide by the whole one.
OLD_CORNER_RULE = [f"test_resize_downsample_scales_{mode}_align_corners" for mode in ("linear", "cubic")]
# These store what NumPy's generator drew. test_random_operators.py checks the distributions.
RANDOM = re.compile("test_bernoulli")
# These store the rounding noise of a float32 transform, 2e-7, where the exact result is zero.
NOISY_ZEROS = ["test_dft_inverse", "test_dft_inverse_opset19"]
NAMES_THE_CAUSE = re.compile("not supported|only tensors are supported")


@pytest.fixture(scope="module")
def cases():
    folder = Path(os.environ["NNPA_WORK_DIR"]) / "onnx-node-tests"
    if not (folder / "unpacked").exists():
        with tarfile.open(Path(os.environ["NNPA_SHARED_DIR"]) / "models/onnx-node-1.22.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        (folder / "unpacked").touch()
    found = sorted(path.parent for path in folder.glob("*/*/model.onnx"))
    assert len(found) == CASES
    return found


def expected(case, path):
    want = numpy_helper.to_array(onnx.load_tensor(path))
    if case.name in NOISY_ZEROS:
        x = numpy_helper.to_array(onnx.load_tensor(path.with_name("input_0.pb"))).astype(np.float64)
        exact = np.fft.ifft(x[..., 0] + 1j * x[..., 1], axis=1)
        exact = np.stack([exact.real, exact.imag], -1).astype(np.float32)
        assert np.abs(exact - want).max() <= np.spacing(np.abs(want).max())
        return exact
    # NumPy's files have no bfloat16, and no integers narrower than a byte.
    saved_as = {"bfloat16": "float32", "int4": "int8", "int2": "int8", "uint4": "uint8", "uint2": "uint8"}
    return want.astype(saved_as.get(want.dtype.name, want.dtype))


def faults_on_host(case):
    """None if the case is refused as it should be."""
    data = case / "test_data_set_0"
    run = run_files(case / "model.onnx", data, "--placement", "host")
    if run.status == 3 and NAMES_THE_CAUSE.search(run.message):
        return None
    if run.status != 0:
        return [f"{case.name}: status {run.status}: {run.message.strip()}"]
    found = [f"{case.name}: {warning}" for warning in unknowns(run)]
    for got, path in zip(run.outputs, numbered(data, "output_*"), strict=True):
        if fault := mismatch(got, expected(case, path), rtol=1e-3, atol=1e-7):
            found.append(f"{case.name}: {fault}")
    return found


def test_every_case_passes_on_the_host_or_is_refused(cases):
    current = [case for case in cases if case.name not in OLD_CORNER_RULE and not RANDOM.match(case.name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        ran = [faults for faults in pool.map(faults_on_host, current) if faults is not None]
    assert not any(ran), "\n".join(fault for faults in ran for fault in faults)
    print(f"{len(ran)} cases pass and {len(current) - len(ran)} are refused")
    assert len(ran) >= PASSING


@pytest.mark.xfail(
    reason="ONNX 1.22 stores the old rule for align_corners", strict=True, raises=AssertionError
)
@pytest.mark.parametrize("name", OLD_CORNER_RULE)
def test_the_old_rule_for_aligned_corners(cases, name):
    (case,) = (case for case in cases if case.name == name)
    assert faults_on_host(case) == []


@pytest.mark.parametrize("name", OLD_CORNER_RULE)
def test_those_cases_agree_with_onnxruntime(cases, name):
    (case,) = (case for case in cases if case.name == name)
    model, data = onnx.load(case / "model.onnx"), case / "test_data_set_0"
    values = [numpy_helper.to_array(onnx.load_tensor(path)) for path in numbered(data, "input_*")]
    (want,) = run_onnxruntime(
        model, {info.name: x for info, x in zip(model.graph.input, values, strict=True)}
    )
    assert not mismatch(run_files(case / "model.onnx", data).outputs[0], want, rtol=1e-5, atol=0)


def rounded_to_dlfloat16(x):
    """Nine fraction bits, ties away from zero; for values within its range."""
    return ((x.view(np.uint32) + 0x2000) & 0xFFFFC000).view(np.float32)


@pytest.mark.parametrize("device", ["z16", "z17"])
def test_the_device_gives_nearly_the_same(cases, device):
    options = ["--placement", "device", "--device", device]
    done = nnpa_sim(
        "verify", cases[0].parent, *options, "--max-error", "0.02", "--code-slack", "1", "--json", "-"
    )
    ran = [case for case in json.loads(done.stdout)["cases"] if case["outcome"] != "unsupported"]
    ran = [case for case in ran if Path(case["path"]).name not in OLD_CORNER_RULE]
    assert len(ran) >= PASSING
    assert sum(case["macs"]["fp16"] > 0 for case in ran) >= 100
    for case in (case for case in ran if case["outcome"] != "passed"):
        # These hold the logits 10000 to 10003, which are one number in DLFloat16.
        folder = Path(case["path"])
        assert "softmax_large_number" in folder.name, case
        x = numpy_helper.to_array(onnx.load_tensor(folder / "test_data_set_0/input_0.pb"))
        (want,) = run_onnxruntime(onnx.load(folder / "model.onnx"), {"x": rounded_to_dlfloat16(x)})
        (got,) = run_files(folder / "model.onnx", folder / "test_data_set_0", *options).outputs
        assert not mismatch(got, want, rtol=0.01, atol=0)
