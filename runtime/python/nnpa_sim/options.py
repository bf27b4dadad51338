"""From Python's keywords to the runtime's options."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from nnpa_sim import _native
from nnpa_sim.model import Path, encode_name

Settings = Mapping[str, object]


def value_text(value: object) -> str:
    """As a device file spells it."""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def assignments(settings: Settings | None) -> list[str]:
    return [f"{key}={value_text(value)}" for key, value in (settings or {}).items()]


def comma_list(words: Sequence[str]) -> str:
    return words if isinstance(words, str) else ",".join(words)


def _quantization_flags(quantize: bool | str, quantize_ops: Sequence[str]) -> list[str]:
    if not isinstance(quantize, str) and not quantize:
        return []
    scheme = f"={quantize}" if isinstance(quantize, str) and quantize else ""
    op_types = [f"--nnpa-quant-op-types={comma_list(quantize_ops)}"] if quantize_ops else []
    return [f"--nnpa-quant-dynamic{scheme}", *op_types]


def session_options(
    device: Path | None = None,
    settings: Settings | None = None,
    mode: str = "full",
    placement: str = "auto",
    quantize: bool | str = False,
    quantize_ops: Sequence[str] = (),
    config_file: Path = "",
    threads: int = 0,
    max_memory: int = 0,
    stack: str = "nnpa-sim",
    shape_information: str = "",
) -> _native.Options:
    return _native.Options(
        None if device is None else os.fsencode(device),
        assignments(settings),
        mode,
        placement,
        _quantization_flags(quantize, quantize_ops),
        os.fsencode(config_file),
        threads,
        max_memory,
        stack,
        shape_information,
    )


def generation(
    seed: int,
    dims: Mapping[str, int] | None,
    shapes: Mapping[str, Sequence[int]] | None,
    shape_information: str = "",
    batch: int | None = None,
) -> _native.Generation:
    return _native.Generation(
        seed,
        {encode_name(name): size for name, size in (dims or {}).items()},
        {encode_name(name): list(shape) for name, shape in (shapes or {}).items()},
        shape_information,
        batch,
    )
