"""Between Python's arrays and tables, and the runtime's tensors."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from nnpa_sim import _native
from nnpa_sim.errors import InvalidError
from nnpa_sim.model import Model, decode_name, encode_name


class DataFrame(Protocol):
    """What is used of pandas' class, which the package does not import."""

    @property
    def columns(self) -> Any: ...

    def items(self) -> Iterable[tuple[Any, Any]]: ...


InputFeed = Mapping[str, ArrayLike] | DataFrame


def _to_tensor(array: np.ndarray, what: str) -> _native.Tensor:
    if array.dtype.kind in "OSTU":
        words = array.reshape(-1).tolist()
        for word in words:
            if not isinstance(word, str | bytes):
                raise InvalidError(f"{what} is an array of objects, and holds {word!r}, which is no string")
        encoded = [word if isinstance(word, bytes) else encode_name(word) for word in words]
        return _native.Tensor.of_strings(array.shape, encoded)
    if array.dtype.name in ("int4", "uint4", "int2", "uint2"):
        array = array.astype(np.uint8 if array.dtype.name.startswith("u") else np.int8)
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise InvalidError(f"{what} is an array of {array.dtype}, which is not supported")
    flat = np.ascontiguousarray(array, array.dtype.newbyteorder("=")).reshape(-1)
    return _native.Tensor.of_numbers(array.dtype.name, array.shape, flat.view(np.uint8).data)


def _column_values(series: Any) -> np.ndarray:
    """As in a CSV file, a missing number is NaN and a missing string is empty."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return series.to_numpy()
    missing = series.isna().to_numpy()
    present = series[~missing].tolist()
    if not all(isinstance(value, int | float | np.number | np.bool_) for value in present) or (
        not present and series.dtype.kind not in "biuf"
    ):
        values = np.full(len(series), "", object)
        values[~missing] = [value if isinstance(value, bytes) else str(value) for value in present]
        return values
    if not missing.any():
        return np.array(present)
    numbers = np.full(len(series), np.nan)
    numbers[~missing] = present
    return numbers


def _as_array(value: Any) -> np.ndarray:
    """Older versions of ONNX Runtime's OrtValue do not convert themselves."""
    return value.numpy() if hasattr(value, "is_tensor") and hasattr(value, "numpy") else np.asarray(value)


def _fill(feed: _native.Feed, given: Any) -> list[str]:
    """Adds an InputFeed's inputs, or those at a path, and returns what the user should be told."""
    if isinstance(given, str | os.PathLike):
        notes = feed.add_path(os.fsencode(given))
    elif hasattr(given, "columns"):
        notes = feed.add_columns(
            [
                (encode_name(str(name)), _to_tensor(_column_values(series), f"the column '{name}'"))
                for name, series in given.items()
            ]
        )
    else:
        notes = [
            note
            for name, value in given.items()
            for note in feed.add(encode_name(name), _to_tensor(_as_array(value), f"the input '{name}'"))
        ]
    return [decode_name(note) for note in notes]


def make_feed(
    model: Model, given: Any, generate: _native.Generation | None = None, bound: Iterable[bytes] = ()
) -> _native.Feed:
    """With `generate`, it makes up the inputs that are neither given nor bound."""
    feed = _native.Feed(model.native)
    for note in _fill(feed, {} if given is None else given):
        warnings.warn(note, stacklevel=3)
    if generate is not None:
        feed.generate(generate, set(bound))
    return feed


def to_python(output: _native.Output) -> Any:
    dtype, shape, data, keys, has_string_keys = output.read()
    if isinstance(data, list):
        return np.array([decode_name(word) for word in data], object).reshape(shape)
    array = np.frombuffer(data, dtype).reshape(shape)
    if not keys:
        return array
    labels = [decode_name(key) if has_string_keys else int(key) for key in keys]
    return [dict(zip(labels, row, strict=True)) for row in array.reshape(-1, len(labels)).tolist()]
