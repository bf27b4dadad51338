"""Runs ONNX models on a simulated NNPA accelerator, through an interface like ONNX Runtime's."""

from nnpa_sim._native import version as _version
from nnpa_sim.errors import Error, InvalidError, UnsupportedError, WriteError
from nnpa_sim.model import Model, NodeArg
from nnpa_sim.session import InferenceSession, device_file
from nnpa_sim.sweeps import sweep
from nnpa_sim.tokens import TokenStream

__version__: str = _version()
__all__ = [
    "Error",
    "InferenceSession",
    "InvalidError",
    "Model",
    "NodeArg",
    "TokenStream",
    "UnsupportedError",
    "WriteError",
    "device_file",
    "sweep",
]
