"""Times a model at every combination of settings, on any executor."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from nnpa_sim import _native
from nnpa_sim.model import Model, Path, decode_name, encode_name
from nnpa_sim.options import generation, session_options, value_text
from nnpa_sim.results import Rows

# What may be fixed besides the options of a session.
_STUDY_KEYS = ("batch", "cores", "arrival_rate", "prompt_tokens", "new_tokens", "p99")


@functools.lru_cache(maxsize=1)
def _load(source: str | bytes, modified: int) -> Model:
    """Each worker reads the model once, and again if its file has changed."""
    return Model(source)


def _time_point(
    source: str | bytes, modified: int, fixed: dict[str, Any], point: dict[str, Any]
) -> dict[str, Any]:
    options: dict[str, Any] = {"threads": 1, **fixed}
    inputs = generation(0, options.pop("dims", None), options.pop("shapes", None))
    values = {key: options.pop(key) for key in _STUDY_KEYS if key in options} | point
    if isinstance(values.get("p99"), int | float):
        values["p99"] = f"{values['p99']}s"
    axes = [(encode_name(key), encode_name(value_text(value))) for key, value in values.items()]
    figures, reason, warning = _native.time_point(
        _load(source, modified).native, session_options(**options), inputs, axes
    )
    return {
        **point,
        "stack": point.get("stack", fixed.get("stack", "nnpa-sim")),
        **figures,
        "error": decode_name(reason) or None,
        "warning": decode_name(warning) or None,
    }


def sweep(
    model: Path | bytes, vary: Mapping[str, Iterable[Any]], executor: Executor | None = None, **fixed: Any
) -> list[dict[str, Any]]:
    """One row for each point of the cross product, in order, with the last key varying fastest.

    The keys, the values and the figures are those of `nnpa-sim sweep`. An unknown key raises, and a
    point that is invalid gets its reason in "error". `fixed` holds what does not vary: keywords of
    InferenceSession, `dims`, `shapes`, `batch`, `cores`, `arrival_rate`, `prompt_tokens`, `new_tokens`, and
    `p99` in seconds. Workers must be able to open a path; bytes are sent to them.
    """
    source = model if isinstance(model, bytes) else os.path.abspath(model)
    modified = 0 if isinstance(source, bytes) else os.stat(source).st_mtime_ns
    points = [dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]
    time_point = functools.partial(_time_point, source, modified, fixed)
    return Rows(map(time_point, points) if executor is None else executor.map(time_point, points))
