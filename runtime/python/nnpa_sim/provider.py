"""The execution provider for ONNX Runtime."""

import json
import os
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from nnpa_sim import _native
from nnpa_sim.errors import InvalidError, UnsupportedError
from nnpa_sim.paths import PACKAGE
from nnpa_sim.results import Report

PROVIDER: str = _native.PROVIDER
ProviderOptions = Mapping[str, object]
Providers = Sequence[str | tuple[str, ProviderOptions]]

_OLDEST_ONNX_RUNTIME = (1, 25)
_registering = threading.Lock()


def provider_path() -> str:
    """The provider's library, for a C or C++ program that registers it itself."""
    path = PACKAGE / "lib/libnnpa_onnxruntime.so"
    if not path.exists():
        raise UnsupportedError(
            "this nnpa-sim was built without ONNX Runtime's headers, and so has no provider. Set "
            "NNPA_ONNXRUNTIME to a folder with the headers of version 1.24 or later, and build it again"
        )
    return str(path)


def register_onnxruntime() -> None:
    """Makes `providers=["NnpaSimExecutionProvider"]` work in ONNX Runtime. Calling it again does nothing."""
    if "ORT_DISABLE_TELEMETRY" not in os.environ:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_ONNX_RUNTIME:
        raise UnsupportedError(
            f"the provider needs ONNX Runtime 1.25 or later, not {onnxruntime.__version__}"
        )
    with _registering:
        if all(device.ep_name != PROVIDER for device in onnxruntime.get_ep_devices()):
            onnxruntime.register_execution_provider_library(PROVIDER, provider_path())


def provider_report(session: Any) -> dict[str, Any]:
    """The report of the latest run of an ONNX Runtime session on the provider; see its "provider"."""
    if not hasattr(session, "set_ep_dynamic_options") or PROVIDER not in session.get_providers():
        raise InvalidError(f"this is not an ONNX Runtime session with {PROVIDER} among its providers")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "report.json")
        try:
            session.set_ep_dynamic_options({f"ep.{PROVIDER.lower()}.write_report": path})
        except RuntimeError as error:
            raise InvalidError(str(error).rpartition("nnpa-sim: ")[2]) from None
        with open(path, "rb") as file:
            return Report(json.load(file))


def own_options(providers: Providers | None, options: Sequence[ProviderOptions] | None) -> dict[str, str]:
    """What ONNX Runtime's two arguments give to our provider, for a session that stands in for its class."""
    listed = providers if isinstance(providers, list | tuple) else ()
    pairs = zip(listed, options, strict=False) if options else (p for p in listed if isinstance(p, tuple))
    own = {str(key): str(value) for name, given in pairs if name == PROVIDER for key, value in given.items()}
    for key in sorted(own.keys() & {"seed", "trace", "trace_detail", "report"}):
        raise InvalidError(
            f"the option '{key}' is for ONNX Runtime's own session; here, give `seed` and `trace` to run(), "
            "and call report()"
        )
    return own
