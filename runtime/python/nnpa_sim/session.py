"""InferenceSession: one model on one simulated machine."""

import json
import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from nnpa_sim import _native
from nnpa_sim.arrays import InputFeed, make_feed, to_python
from nnpa_sim.errors import InvalidError, UnsupportedError
from nnpa_sim.model import Model, ModelMetadata, NodeArg, Path, as_model, decode_name, encode_name
from nnpa_sim.options import Settings, assignments, comma_list, generation, session_options
from nnpa_sim.provider import PROVIDER, ProviderOptions, Providers, own_options
from nnpa_sim.results import Capacity, Report, Result
from nnpa_sim.tokens import TokenStream

Traces = Path | Sequence[Path]
TraceDetail = Literal["nodes", "instructions", "micro-ops"]
Stack = Literal["nnpa-sim", "onnx-mlir", "onnx-mlir-2023"]


def device_file(device: Path = "z17", settings: Settings | None = None) -> str:
    """A complete, commented device file for a preset or a file, with the settings applied."""
    return _native.device_file(os.fsencode(device), assignments(settings))


def _trace_paths(trace: Traces) -> list[bytes]:
    return [os.fsencode(path) for path in ([trace] if isinstance(trace, str | os.PathLike) else trace)]


def _integers(values: ArrayLike, what: str) -> list[int]:
    """A tokenizer may give a list, or an array with one row."""
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iu" or array.size != max(array.shape, default=1)):
        raise InvalidError(f"{what} must be one sequence of integers")
    return array.reshape(-1).tolist()


class InferenceSession:
    """Follows ONNX Runtime's class, but runs the whole model on the simulator.

    Of ONNX Runtime's arguments, only the options that they give to our own provider have any effect. The
    other keywords are the command line's options. Threads may share a session, and then take turns.
    """

    def __init__(
        self,
        path_or_bytes: Path | bytes | Model,
        sess_options: object = None,
        providers: Providers | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
        *,
        device: Path | None = None,
        settings: Settings | None = None,
        mode: Literal["full", "functional", "timing", "lockstep"] = "full",
        placement: Literal["auto", "device", "host"] = "auto",
        quantize: bool | str = False,
        quantize_ops: Sequence[str] = (),
        config_file: Path = "",
        threads: int = 0,
        max_memory: int = 0,
        stack: Stack = "nnpa-sim",
        shape_information: str = "",
        disabled_optimizers: object = None,
        enable_fallback: object = None,
        read_config_from_model: object = None,
    ) -> None:
        self._model = as_model(path_or_bytes)
        self._sess_options = sess_options
        self._provider_options = own_options(providers, provider_options)
        self._lock = threading.Lock()
        self._options = session_options(
            device,
            settings,
            mode,
            placement,
            quantize,
            quantize_ops,
            config_file,
            threads,
            max_memory,
            stack,
            shape_information,
        ).with_provider_options({encode_name(k): encode_name(v) for k, v in self._provider_options.items()})
        self._has_values = self._options.has_values()
        self._session = _native.Session(self._model.native, self._options)
        self._shape_information = self._options.shape_information()
        self._bound: set[bytes] = set()
        self._kept: set[str] = set()
        self._idle_generators: list[_native.Generator] = []

    def get_inputs(self) -> list[NodeArg]:
        return list(self._model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._model.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return list(self._model.overridable_initializers)

    def get_modelmeta(self) -> ModelMetadata:
        return self._model.metadata()

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: dict(self._provider_options)}

    def get_session_options(self) -> Any:
        """What was given as `sess_options`."""
        return self._sess_options

    def disable_fallback(self) -> None:
        """There is no other provider to fall back to."""

    enable_fallback = disable_fallback

    def io_binding(self) -> NoReturn:
        raise UnsupportedError(
            "only ONNX Runtime's own session has I/O binding; call nnpa_sim.register_onnxruntime(), "
            f'and give that session providers=["{PROVIDER}"]'
        )

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: InputFeed,
        run_options: object = None,
        *,
        seed: int = 0,
        trace: Traces = (),
        trace_detail: TraceDetail = "micro-ops",
    ) -> list[Any]:
        """The named outputs, or all of them: arrays, or lists of dictionaries from a ZipMap.

        `input_feed` may be a pandas DataFrame. `seed` is for the model's random operators.
        """
        if not self._has_values:
            raise InvalidError("a session in timing mode computes no outputs; call simulate()")
        given = [output.name for output in self._model.outputs if output.name not in self._kept]
        names = {name: position for position, name in enumerate(given)}
        for name in output_names or ():
            if name in self._kept:
                raise InvalidError(f"the output '{name}' is bound as state; read it with state()")
            if name not in names:
                raise InvalidError(f"the model has no output '{name}'; it has {', '.join(names)}")
        feed = make_feed(self._model, input_feed)
        with self._lock:
            outputs = self._run(feed, seed, trace, trace_detail)
            wanted = [outputs[names[name]] for name in output_names] if output_names else outputs
            return [to_python(output) for output in wanted]

    def simulate(
        self,
        input_feed: InputFeed | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        batch: int | None = None,
        seed: int = 0,
        cores: int = 1,
        requests: int | None = None,
        arrival_rate: float = 0,
        trace: Traces = (),
        trace_detail: TraceDetail = "micro-ops",
    ) -> dict[str, Any]:
        """Runs with generated data for the inputs that are neither given nor bound, and returns the report.

        With `cores`, `requests` or `arrival_rate`, cores share the accelerator: see its "shared_use".
        """
        sizes = generation(seed, dims, shapes, self._shape_information, batch)
        feed = make_feed(self._model, input_feed, sizes, self._bound)
        shared = cores != 1 or requests is not None or arrival_rate != 0
        if requests is None:
            requests = cores * (_native.REQUESTS_FOR_EACH_CORE if arrival_rate else 1)
        load = _native.Load(cores, requests, arrival_rate, seed)
        with self._lock:
            self._run(feed, seed, trace, trace_detail, load if shared else None)
            for warning in self._session.load_warnings() if shared else ():
                warnings.warn(warning, stacklevel=2)
            report = Report(json.loads(self._session.report()))
            # A second session would not have this one's state, so its time would not be comparable.
            if not self._bound and any(node["precision"] == "s8" for node in report["nodes"]):
                for slower in _native.slow_quantization(self._session, feed, self._options):
                    warnings.warn(decode_name(slower), stacklevel=2)
            return report

    def generate(
        self,
        prompt_ids: ArrayLike = (),
        new_tokens: int = 32,
        *,
        prompt_tokens: int = 0,
        stop_ids: ArrayLike = (),
        input_feed: InputFeed | None = None,
        dims: Mapping[str, int] | None = None,
        batch: int | None = None,
        seed: int = 0,
        trace: Traces = (),
        trace_detail: TraceDetail = "micro-ops",
    ) -> TokenStream:
        """Decodes greedily, as `nnpa-sim generate` does, and gives each token as soon as it is computed.

        `prompt_tokens` makes up a prompt of that length. The trace is written with the last token.
        """
        prompt, stops = _integers(prompt_ids, "prompt_ids"), _integers(stop_ids, "stop_ids")
        sizes = generation(seed, dims, None, self._shape_information, batch)
        with self._lock:
            idle = self._idle_generators
            generator = idle.pop() if idle else _native.Generator(self._model.native, self._options)
        generator.start(
            prompt,
            prompt_tokens,
            new_tokens,
            stops,
            sizes,
            make_feed(self._model, input_feed),
            _trace_paths(trace),
            trace_detail,
        )
        return TokenStream(generator, idle)

    def capacity(
        self,
        p99: float,
        *,
        rate: float | None = None,
        batches: Iterable[int] = (),
        cores: Iterable[int] = (),
        batch_timeout: float | None = None,
        input_feed: InputFeed | None = None,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """The most requests a second that meet a p99 goal, as the "capacity" of `nnpa-sim capacity --json`.

        Times are seconds. A `rate` that nothing carries raises nothing: see "passed".
        """
        sizes = generation(seed, dims, shapes, self._shape_information)
        search = (p99, rate, list(batches), list(cores), batch_timeout)
        report = _native.capacity(
            self._model.native, make_feed(self._model, input_feed), self._options.seeded(seed), sizes, *search
        )
        return Capacity(json.loads(report)["capacity"])

    def bind_state(
        self,
        pairs: Mapping[str, str] | None = None,
        initial: Mapping[str, ArrayLike] | None = None,
        *,
        mask: str | None = None,
        dims: Mapping[str, int] | None = None,
        batch: int | None = None,
    ) -> None:
        """Keeps outputs in the session, and gives each to the next run as the input that `pairs` maps to it.

        Without `pairs` it finds the model's KV cache and its `mask`, and starts it empty. A kept output is
        left out of what `run` returns. A run that is given a bound input starts from that value.
        """
        names = (
            None
            if pairs is None
            else [(encode_name(one), encode_name(other)) for one, other in pairs.items()]
        )
        sizes = generation(0, dims, None, self._shape_information, batch)
        feed = make_feed(self._model, initial)
        with self._lock:
            kept = self._session.bind_state(names, feed, None if mask is None else encode_name(mask), sizes)
            self._bound = {name for name, _ in kept}
            self._kept = {decode_name(name) for _, name in kept}

    def state(self, name: str) -> np.ndarray:
        """A copy of what the next run would get for a bound input."""
        with self._lock:
            return to_python(self._session.state(encode_name(name)))

    def reset_state(self) -> None:
        """Gives each state its initial value again, as for a new prompt."""
        with self._lock:
            self._session.reset_state()

    def report(self) -> dict[str, Any]:
        """The latest run's report, as `nnpa-sim run --json` writes it."""
        with self._lock:
            return Report(json.loads(self._session.report()))

    def check(
        self,
        input_feed: InputFeed | None = None,
        *,
        max_error: float = 0.05,
        find_culprit: bool = True,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        batch: int | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Runs, and compares the outputs with the fp32 host path's, as the "check" of `nnpa-sim run --json`.

        An error over `max_error` raises nothing: see "passed", and "culprit" for the node to blame.
        """
        if not self._has_values:
            raise InvalidError("a session in timing mode computes no values to check")
        if self._bound:
            raise InvalidError("a session with bound state cannot be checked; check one without")
        feed = make_feed(
            self._model, input_feed, generation(seed, dims, shapes, self._shape_information, batch)
        )
        with self._lock:
            outputs = self._run(feed, seed, (), "nodes")
        options = self._options.seeded(seed)
        return Result(
            json.loads(_native.check(self._model.native, feed, outputs, options, max_error, find_culprit))
        )

    def estimate_onnx_mlir(
        self,
        input_feed: InputFeed | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        batch: int | None = None,
        seed: int = 0,
        time_limit: float = 10,
    ) -> dict[str, Any]:
        """What the same work would take under onnx-mlir: "total_s" and its parts, or else a "reason"."""
        feed = make_feed(
            self._model, input_feed, generation(seed, dims, shapes, self._shape_information, batch)
        )
        return Result(
            json.loads(_native.estimate(self._model.native, feed, self._options.seeded(seed), time_limit))
        )

    def advise(
        self,
        input_feed: InputFeed | None = None,
        *,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        batch: int | None = None,
        seed: int = 0,
        kinds: Sequence[str] = ("shapes", "pins", "quantize"),
        time_limit: float = 10,
        config_path: Path = "pins.json",
    ) -> dict[str, Any]:
        """What to change under an onnx-mlir stack, as the "advice" of `nnpa-sim plan --json`.

        It writes no file. If the result has a "config_file", save that text as `config_path`.
        """
        feed = make_feed(
            self._model, input_feed, generation(seed, dims, shapes, self._shape_information, batch)
        )
        search = (comma_list(kinds), time_limit, os.fsencode(config_path))
        return Result(
            json.loads(_native.advise(self._model.native, feed, self._options.seeded(seed), *search))
        )

    def _run(
        self,
        feed: _native.Feed,
        seed: int,
        trace: Traces,
        detail: TraceDetail,
        load: _native.Load | None = None,
    ) -> list[_native.Output]:
        return self._session.run(feed, _trace_paths(trace), detail, load, seed)
