"""TokenStream: the tokens of a language model, one at a time."""

import json
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from nnpa_sim import _native
from nnpa_sim.arrays import to_python
from nnpa_sim.results import Report


class TokenStream(Iterator[int | None]):
    """From InferenceSession.generate. Each step runs when its token is asked for. Timing mode gives None."""

    def __init__(self, generator: _native.Generator, idle: list[_native.Generator]) -> None:
        self._generator: _native.Generator | None = generator
        self._idle = idle
        self._lock = threading.Lock()
        self._report = ""
        self.logits: np.ndarray | None = None
        """The scores of which the latest token had the highest."""

    def __next__(self) -> int | None:
        with self._lock:
            if self._generator is None or self._generator.is_done():
                raise StopIteration
            token = self._generator.next()
            self.logits = None if token is None else to_python(self._generator.logits())
            if self._generator.is_done():
                self._report = self._generator.report()
                self._release()
            return token

    def __del__(self) -> None:
        self._release()

    def report(self) -> dict[str, Any]:
        """Of the tokens so far, as `nnpa-sim generate --json` writes it; see its "generation"."""
        with self._lock:
            return Report(json.loads(self._report if self._generator is None else self._generator.report()))

    def _release(self) -> None:
        """The session's next prompt then finds the plans made and the weights tiled."""
        if self._generator is not None and not self._idle:
            self._idle.append(self._generator)
        self._generator = None
