"""A short way to write a small model together with its inputs and its right answer."""

import functools
import itertools
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from harness import Graph, run_onnxruntime
from onnx import helper


class Case(Graph):
    """Calling it adds a node. Two kinds of node name tell the tests what to expect:

    - `dense...` is an ordinary layer, which no protection may take off the device.
    - `fragile` is a node that the plan can tell, without any data, must stay in fp32.
    """

    def __init__(self, name: str) -> None:
        super().__init__(20, np.random.default_rng(zlib.crc32(name.encode())))
        self.float_type: type = np.float32
        self.known: dict[str, np.ndarray] = {}

    def __call__(self, op: str, *operands: Any, name: str = "", domain: str = "", **attributes: Any) -> str:
        """An operand that is not a name becomes a constant. The output is named after the node."""
        inputs = [x if isinstance(x, str) else self.constant(self.stored(x)) for x in operands]
        name = name or f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, domain=domain, **attributes))
        return name

    def stored(self, value: Any) -> np.ndarray:
        array = np.asarray(value)
        return array.astype(self.float_type) if array.dtype == np.float64 else array

    def feed(self, value: Any) -> str:
        return self.input(self.stored(value))

    def normal(self, *shape: int) -> np.ndarray:
        return self.rng.standard_normal(shape)

    def uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return self.rng.uniform(low, high, shape)

    def weights(self, rows: int, columns: int) -> np.ndarray:
        return self.normal(rows, columns) / np.sqrt(rows)

    def filters(self, *shape: int) -> np.ndarray:
        return self.normal(*shape) / np.sqrt(np.prod(shape[1:]))

    def dense(self, x: str, rows: int, columns: int, gain: float = 1) -> str:
        return self("MatMul", x, gain * self.weights(rows, columns), name=f"dense_{len(self.nodes)}")

    def expect(self, output: str, values: np.ndarray) -> str:
        """Gives the answer in float64, where ONNX Runtime's approximations are too coarse to judge by."""
        self.known[output] = self.stored(values)
        return output

    @functools.cached_property
    def answers(self) -> list[np.ndarray]:
        if self.known:
            return [self.known[name] for name in self.outputs]
        return run_onnxruntime(self.model(), self.feeds)

    def named(self, prefix: str) -> list[str]:
        return [node.name for node in self.nodes if node.name.startswith(prefix)]


Recipe = Callable[..., str | list[str]]


class Cases(dict[str, Case]):
    """Cases by name."""

    def add(self, **choices: Sequence[Any]) -> Callable[[Recipe], Recipe]:
        """Decorates a function that returns its outputs. Each combination of `choices` makes a case."""

        def build(recipe: Recipe) -> Recipe:
            for chosen in itertools.product(*choices.values()):
                name = "-".join([recipe.__name__, *map(str, chosen)])
                assert name not in self, name
                case = self[name] = Case(name)
                outputs = recipe(case, **dict(zip(choices, chosen, strict=True)))
                case.outputs = [outputs] if isinstance(outputs, str) else outputs
            return recipe

        return build
