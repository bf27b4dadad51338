"""The reference models through the provider: their stored outputs, and the bits of our own session."""

import csv
import os
from pathlib import Path

import nnpa_sim
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from provider_support import on_provider, stored_inputs

MODELS = Path(os.environ["NNPA_SHARED_DIR"]) / "models"
CASES = {
    folder + row["case"]: row
    for folder in ("", "field-2/")
    for row in csv.DictReader((MODELS / folder / "tolerances.csv").read_text().splitlines())
}


def as_array(output):
    """A ZipMap gives a dictionary for each row."""
    return (
        np.array([list(row.values()) for row in output], np.float32) if isinstance(output, list) else output
    )


def stored_outputs(folder, session):
    names, found = [entry.name for entry in session.get_outputs()], {}
    for path in folder.glob("output_*.pb"):
        position = int(path.stem.split("_")[1])
        if session.get_outputs()[position].type.startswith("seq(map"):
            maps = onnx.SequenceProto.FromString(path.read_bytes())
            found[names[position]] = as_array(numpy_helper.to_list(maps))
        else:
            tensor = onnx.load_tensor(path)
            found[tensor.name or names[position]] = numpy_helper.to_array(tensor)
    return found


def check_output(case, got, want):
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype.kind == "f":
        finite = np.isfinite(want)
        np.testing.assert_array_equal(got[~finite], want[~finite])
        got, want = got[finite].astype(np.float64), want[finite].astype(np.float64)
        assert np.linalg.norm(got - want) <= float(CASES[case]["device"]) * np.linalg.norm(want)
    elif case.startswith("field/") and want.dtype.itemsize == 1 and want.dtype.kind in "iu":
        assert np.abs(got.astype(int) - want).max() <= 1
    else:
        assert np.mean(got != want) <= (0 if case.startswith("field") else 0.05)


@pytest.mark.parametrize("optimised", [False, True], ids=["plain", "optimised"])
@pytest.mark.parametrize("placement", ["auto", "device"])
@pytest.mark.parametrize("case", CASES)
def test_values(case, placement, optimised):
    model = MODELS / case / "model.onnx"
    session = on_provider(model, optimised, placement=placement)
    ours = nnpa_sim.InferenceSession(model, placement=placement)
    folders = list((MODELS / case).glob("test_data_set_*"))
    assert folders
    for folder in folders:
        feed, stored = stored_inputs(folder, session), stored_outputs(folder, session)
        assert stored
        for got, want in zip(session.run(list(stored), feed), stored.values(), strict=True):
            check_output(case, as_array(got), want)
        outside = nnpa_sim.provider_report(session)["provider"]["outside"]
        assert {node["op"] for node in outside} <= {"ZipMap"}
        if not optimised:
            for got, own in zip(session.run(None, feed), ours.run(None, feed), strict=True):
                got, own = as_array(got), as_array(own)
                assert np.array_equal(got, own) if own.dtype == object else got.tobytes() == own.tobytes()
