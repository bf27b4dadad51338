"""The studies that start from a model, as the commands of the same names do."""

import inspect
import json
import os
import pathlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from nnpa_sim import _native
from nnpa_sim.arrays import InputFeed, make_feed
from nnpa_sim.errors import InvalidError
from nnpa_sim.model import Model, Path, as_model, decode_name
from nnpa_sim.options import generation, session_options
from nnpa_sim.results import Comparison, Quantization
from nnpa_sim.session import InferenceSession
from nnpa_sim.tokens import TokenStream

Samples = InputFeed | Path | Iterable[InputFeed | Path]


def _input_sets(samples: Any) -> list[Any]:
    """A folder may hold one set, or else a folder or an .npz file for each."""
    if isinstance(samples, str | os.PathLike) and os.path.isdir(samples):
        return list(map(os.fsdecode, _native.input_sets_in(os.fsencode(samples)))) or [samples]
    if samples is None or isinstance(samples, str | os.PathLike) or hasattr(samples, "items"):
        return [samples]
    sets = list(samples)
    if not sets or not all(isinstance(one, str | os.PathLike) or hasattr(one, "items") for one in sets):
        raise InvalidError(
            "the inputs must be a dictionary by input name, a DataFrame, a path, or a list of those"
        )
    return sets


def _holds(input_set: Path, file: Path) -> bool:
    """Whether the file is the set, or one of the tensor files in its folder."""
    folder = pathlib.Path(input_set)
    members = [folder, *folder.glob("*.np[yz]"), *folder.glob("*.pb")]
    return os.path.exists(file) and any(member.exists() and member.samefile(file) for member in members)


def _split(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for a session, and the rest."""
    names = inspect.signature(session_options).parameters
    return (
        {key: value for key, value in keywords.items() if key in names},
        {key: value for key, value in keywords.items() if key not in names},
    )


def compare(
    model: Path | bytes | Model,
    inputs: Samples | None = None,
    *,
    reference: Path | bytes | Model | None = None,
    threshold: float | None = None,
    max_error: float | None = None,
    error_range: bool | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    batch: int | None = None,
    seed: int = 0,
    **session: Any,
) -> dict[str, Any]:
    """What fp16 and s8 gain in time and cost in accuracy, as `nnpa-sim compare --json` writes it.

    With `max_error` it searches for a mix. The result's "config_file" is then the text of the file that gives
    the mix, or None if there is no mix. The errors are against the fp32 outputs of `reference`, if that is
    given. `session` holds keywords of InferenceSession.
    """
    loaded = as_model(model)
    options = session_options(**{"placement": "device", **session}).seeded(seed)
    sizes = generation(seed, dims, shapes, options.shape_information(), batch)
    feeds = [make_feed(loaded, given, sizes) for given in _input_sets(inputs)]
    truth = None if reference is None else as_model(reference).native
    figures, config_file = _native.compare(
        loaded.native, feeds, options, threshold, error_range, max_error, truth
    )
    return Comparison(json.loads(figures) | ({} if max_error is None else {"config_file": config_file}))


def quantize(
    path: Path,
    inputs: Samples,
    output: Path,
    *,
    max_error: float = _native.MAX_QUANTIZATION_ERROR,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    batch: int | None = None,
    seed: int = 0,
    **session: Any,
) -> dict[str, Any]:
    """Writes the float model at `path` as int8 ONNX, and returns what `nnpa-sim quantize --json` writes.

    If s8 cannot be both faster and within `max_error`, "written" is False and "refusal" says why. `session`
    holds keywords of InferenceSession.
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidError("quantize takes the path of a model's file")
    loaded, sets = Model(path), _input_sets(inputs)
    for given in sets:
        if isinstance(given, str | os.PathLike) and _holds(given, output):
            raise InvalidError(f"writing '{output}' would overwrite a sample")
    options = session_options(**session).seeded(seed)
    sizes = generation(seed, dims, shapes, options.shape_information(), batch)
    feeds = [make_feed(loaded, given, sizes) for given in sets]
    if made_up := sorted({decode_name(name) for feed in feeds for name in feed.generated()}):
        warnings.warn(
            f"the scales will suit made-up data, since no samples were given for: {', '.join(made_up)}",
            stacklevel=2,
        )
    figures = _native.quantize(os.fsencode(path), feeds, os.fsencode(output), options, max_error)
    return Quantization(json.loads(figures))


def generate(
    model: Path | bytes | Model, prompt_ids: ArrayLike = (), new_tokens: int = 32, **keywords: Any
) -> TokenStream:
    """InferenceSession.generate on a new session. The keywords are those of both."""
    session, rest = _split(keywords)
    return InferenceSession(model, **session).generate(prompt_ids, new_tokens, **rest)


def capacity(model: Path | bytes | Model, p99: float, **keywords: Any) -> dict[str, Any]:
    """InferenceSession.capacity on a new session. The keywords are those of both."""
    session, rest = _split(keywords)
    return InferenceSession(model, **{"mode": "timing", **session}).capacity(p99, **rest)
