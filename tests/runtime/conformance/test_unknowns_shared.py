"""No real model gets a warning of an unknown attribute or opset."""

import os
from pathlib import Path

from harness import run_files, unknowns


def test_no_false_alarm():
    models = Path(os.environ["NNPA_SHARED_DIR"]) / "models"
    paths = [path for kind in ("exported", "real") for path in sorted(models.glob(f"{kind}/*/model.onnx"))]
    assert len(paths) >= 50
    for path in paths:
        run = run_files(path, path.parent / "test_data_set_0", "--mode", "timing")
        assert run.status == 0, run.message
        assert not unknowns(run), path
