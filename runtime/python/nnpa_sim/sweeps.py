"""Times a model at every combination of settings, on any executor."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from nnpa_sim.errors import Error
from nnpa_sim.model import Model, Path
from nnpa_sim.session import InferenceSession

_SESSION_OPTIONS = ("device", "placement", "quantize", "quantize_ops", "config_file")


@functools.lru_cache(maxsize=1)
def _load(source: str | bytes, modified: int) -> Model:
    """Each worker reads the model once, and again if its file has changed."""
    return Model(source)


def _time_point(
    source: str | bytes, modified: int, fixed: dict[str, Any], point: dict[str, Any]
) -> dict[str, Any]:
    model = _load(source, modified)
    symbols = {dim for value in model.inputs for dim in value.shape if isinstance(dim, str)}
    options: dict[str, Any] = {"mode": "timing", "threads": 1, **fixed}
    dims = dict(options.pop("dims", {}))
    shapes = options.pop("shapes", None)
    settings = dict(options.pop("settings", {}))
    for key, value in point.items():
        (options if key in _SESSION_OPTIONS else dims if key in symbols else settings)[key] = value
    try:
        report = InferenceSession(model, settings=settings, **options).simulate(dims=dims, shapes=shapes)
    except Error as error:
        return {**point, "error": str(error)}
    macs = {f"macs_{unit}": count for unit, count in report["macs"].items()}
    return {**point, **report["simulated"], **macs, "energy_j": report["energy_j"], "error": None}


def sweep(
    model: Path | bytes, vary: Mapping[str, Iterable[Any]], executor: Executor | None = None, **fixed: Any
) -> list[dict[str, Any]]:
    """One row for each point of the cross product, in order, with the last key varying fastest.

    A key is a keyword of InferenceSession such as "placement", a symbolic dimension, or a device setting. A
    point that is invalid gets its reason in "error". `fixed` holds what does not vary: keywords of
    InferenceSession, `dims` and `shapes`. Workers must be able to open a path; bytes are sent to them.
    """
    source = model if isinstance(model, bytes) else os.path.abspath(model)
    modified = 0 if isinstance(source, bytes) else os.stat(source).st_mtime_ns
    points = [dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]
    time_point = functools.partial(_time_point, source, modified, fixed)
    return list(map(time_point, points) if executor is None else executor.map(time_point, points))
