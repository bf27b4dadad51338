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


def session_options(
    device: Path = "z17",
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
    scheme = quantize if isinstance(quantize, str) else "" if quantize else None
    op_types = quantize_ops if isinstance(quantize_ops, str) else ",".join(quantize_ops)
    return _native.Options(
        os.fsencode(device),
        assignments(settings),
        mode,
        placement,
        scheme,
        op_types,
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
) -> _native.Generation:
    return _native.Generation(
        seed,
        {encode_name(name): size for name, size in (dims or {}).items()},
        {encode_name(name): list(shape) for name, shape in (shapes or {}).items()},
        shape_information,
    )
