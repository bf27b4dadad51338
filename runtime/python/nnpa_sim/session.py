"""InferenceSession: one model on one simulated machine."""

import json
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from nnpa_sim import _native
from nnpa_sim.arrays import InputFeed, fill, to_python
from nnpa_sim.errors import InvalidError
from nnpa_sim.model import Model, NodeArg, Path
from nnpa_sim.options import Settings, assignments, comma_list, generation, session_options

Traces = Path | Sequence[Path]
TraceDetail = Literal["nodes", "instructions", "micro-ops"]
Stack = Literal["nnpa-sim", "onnx-mlir", "onnx-mlir-2023"]


def device_file(device: Path = "z17", settings: Settings | None = None) -> str:
    """A complete, commented device file for a preset or a file, with the settings applied."""
    return _native.device_file(os.fsencode(device), assignments(settings))


class InferenceSession:
    """Follows ONNX Runtime's class, and ignores its `sess_options` and `providers`.

    The keywords are the command line's options. Threads may share a session, and then take turns.
    """

    def __init__(
        self,
        path_or_bytes: Path | bytes | Model,
        sess_options: object = None,
        providers: object = None,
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
    ) -> None:
        self._model = path_or_bytes if isinstance(path_or_bytes, Model) else Model(path_or_bytes)
        self._has_values = mode != "timing"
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
        )
        self._session = _native.Session(self._model.native, self._options)
        self._shape_information = self._options.shape_information()

    def get_inputs(self) -> list[NodeArg]:
        return list(self._model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._model.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return list(self._model.overridable_initializers)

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
        names = {output.name: position for position, output in enumerate(self._model.outputs)}
        for name in output_names or ():
            if name not in names:
                raise InvalidError(f"the model has no output '{name}'; it has {', '.join(names)}")
        feed = self._feed(input_feed)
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
        """Runs with generated data for the inputs that are not given, and returns the report.

        With `cores`, `requests` or `arrival_rate`, cores share the accelerator: see its "shared_use".
        """
        feed = self._feed(input_feed, generation(seed, dims, shapes, self._shape_information, batch))
        shared = cores != 1 or requests is not None or arrival_rate != 0
        load = _native.Load(cores, cores if requests is None else requests, arrival_rate, seed)
        with self._lock:
            self._run(feed, seed, trace, trace_detail, load if shared else None)
            return json.loads(self._session.report())

    def report(self) -> dict[str, Any]:
        """The latest run's report, as `nnpa-sim run --json` writes it."""
        with self._lock:
            return json.loads(self._session.report())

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
        feed = self._feed(input_feed, generation(seed, dims, shapes, self._shape_information, batch))
        with self._lock:
            outputs = self._run(feed, seed, (), "nodes")
        return json.loads(
            _native.check(
                self._model.native, feed, outputs, self._options.seeded(seed), max_error, find_culprit
            )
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
        feed = self._feed(input_feed, generation(seed, dims, shapes, self._shape_information, batch))
        return json.loads(_native.estimate(self._model.native, feed, self._options.seeded(seed), time_limit))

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
        feed = self._feed(input_feed, generation(seed, dims, shapes, self._shape_information, batch))
        search = (comma_list(kinds), time_limit, os.fsencode(config_path))
        return json.loads(_native.advise(self._model.native, feed, self._options.seeded(seed), *search))

    def _feed(self, input_feed: InputFeed | None, generate: _native.Generation | None = None) -> _native.Feed:
        feed = _native.Feed(self._model.native)
        for note in fill(feed, {} if input_feed is None else input_feed):
            warnings.warn(note, stacklevel=3)
        if generate is not None:
            feed.generate(generate)
        return feed

    def _run(
        self,
        feed: _native.Feed,
        seed: int,
        trace: Traces,
        detail: TraceDetail,
        load: _native.Load | None = None,
    ) -> list[_native.Output]:
        paths = [trace] if isinstance(trace, str | os.PathLike) else trace
        return self._session.run(feed, [os.fsencode(path) for path in paths], detail, load, seed)
