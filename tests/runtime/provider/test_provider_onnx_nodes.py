"""ONNX's operator tests: what ONNX Runtime can run also runs with the provider, which takes all it can."""

import os
import tarfile
from pathlib import Path

import nnpa_sim
import numpy as np
import onnx
from provider_support import on_cpu, on_provider, stored_inputs

# Their ratio is zero, which makes training mode harmless. The provider cannot know that before the run.
LEFT_OUT = {"test_training_dropout_zero_ratio", "test_training_dropout_zero_ratio_mask"}


def with_open_shapes(path):
    model = onnx.load(path)
    for value in model.graph.input:
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            dimension.dim_param = f"{value.name}_{axis}"
    return model.SerializeToString()


def test_every_case_runs_and_what_we_support_is_claimed(tmp_path):
    with tarfile.open(Path(os.environ["NNPA_SHARED_DIR"]) / "models/onnx-node-1.22.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    claimed, left = 0, 0
    for path in sorted(tmp_path.glob("*/*/model.onnx")):
        case, model = path.parent, with_open_shapes(path)
        try:
            cpu = on_cpu(model)
            feed = stored_inputs(case / "test_data_set_0", cpu)
            cpu.run(None, feed)
        except Exception:
            continue
        session = on_provider(model, placement="host")
        results = session.run(None, feed)
        outside = nnpa_sim.provider_report(session)["provider"]["outside"]
        try:
            own = nnpa_sim.InferenceSession(model, placement="host").run(None, feed)
        except nnpa_sim.UnsupportedError:
            left += 1
            continue
        assert bool(outside) == (case.name in LEFT_OUT), (case.name, outside)
        claimed += 1
        # Unnamed nodes get other names here, and a random operator's numbers depend on its name.
        if "bernoulli" not in case.name:
            for got, want in zip(results, own, strict=True):
                np.testing.assert_array_equal(got, want, case.name, strict=True)
    assert claimed > 1400
    assert left > 30
