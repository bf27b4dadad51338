"""Sessions of ONNX Runtime with and without the provider, and small models for them."""

import os
from pathlib import Path
from typing import Any

import nnpa_sim
import numpy as np
import onnx
from onnx import numpy_helper, parser

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

nnpa_sim.register_onnxruntime()

NAME = "NnpaSimExecutionProvider"
# An operator that ONNX Runtime has and we lack. It passes a matrix on as its inverse.
LACKING = "com.microsoft.Inverse"


def session_options(optimised: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options


def on_provider(model: Path | bytes, optimised: bool = False, **options: object) -> Any:
    return onnxruntime.InferenceSession(model, session_options(optimised), providers=[(NAME, options)])


def on_cpu(model: Path | bytes) -> Any:
    return onnxruntime.InferenceSession(model, session_options(False), providers=["CPUExecutionProvider"])


def model_of(text: str, **weights: np.ndarray) -> bytes:
    model = parser.parse_model('<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>' + text)
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    return model.SerializeToString()


def normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def near_identity(size: int, seed: int = 0) -> np.ndarray:
    """Its inverse is well conditioned."""
    return np.eye(size, dtype=np.float32) + normal(size, size, seed=seed) / (2 * size)


def stored_tensors(folder: Path, kind: str) -> list[onnx.TensorProto]:
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [onnx.load_tensor(path) for path in paths]


def stored_inputs(folder: Path, session: Any) -> dict[str, np.ndarray]:
    """Named tensors bind by name, and the others by position."""
    names = [entry.name for entry in session.get_inputs()]
    tensors = stored_tensors(folder, "input")
    return {tensor.name or names[k]: numpy_helper.to_array(tensor) for k, tensor in enumerate(tensors)}


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    assert got.shape == want.shape
    return float(np.linalg.norm(got.astype(np.float64) - want) / np.linalg.norm(want.astype(np.float64)))
