"""Runs ONNX models on a simulated NNPA accelerator: within ONNX Runtime, or in a session like its own."""

from nnpa_sim._native import version as _version
from nnpa_sim.errors import Error, InvalidError, UnsupportedError, WriteError
from nnpa_sim.model import Model, ModelMetadata, NodeArg
from nnpa_sim.paths import ZdnnPaths, zdnn_paths
from nnpa_sim.provider import PROVIDER, provider_path, provider_report, register_onnxruntime
from nnpa_sim.session import InferenceSession, device_file
from nnpa_sim.studies import capacity, compare, generate, quantize
from nnpa_sim.sweeps import sweep
from nnpa_sim.tokens import TokenStream

__version__: str = _version()
__all__ = [
    "PROVIDER",
    "Error",
    "InferenceSession",
    "InvalidError",
    "Model",
    "ModelMetadata",
    "NodeArg",
    "TokenStream",
    "UnsupportedError",
    "WriteError",
    "ZdnnPaths",
    "capacity",
    "compare",
    "device_file",
    "generate",
    "provider_path",
    "provider_report",
    "quantize",
    "register_onnxruntime",
    "sweep",
    "zdnn_paths",
]
