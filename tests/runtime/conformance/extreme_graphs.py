"""Random chains that swing between magnitudes of 1e-25 and 1e25, and end in a reader that may need fp32.

All values are positive and no step subtracts, so each step adds a known amount to a bound on the relative
error of every element. A chain carries that bound, and its values in float64.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from harness import Graph
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

# The largest relative error of one rounding.
CELL, FP32 = 2.0**-10, 2.0**-24
SMALLEST_CELL, LARGEST_CELL = 2.0**-31, 2.0**33
DECADES = [-24, -20, -16, -13, -5, -2, 0, 0, 3, 6, 9, 10, 13, 18, 24]


@dataclass(frozen=True)
class Value:
    name: str
    exact: np.ndarray
    # The bound on the relative error, as a number of roundings.
    roundings: float

    @property
    def size(self) -> float:
        return float(np.median(self.exact))


@dataclass(frozen=True)
class Answer:
    """Each element of the output must lie between these."""

    low: np.ndarray
    high: np.ndarray


def is_usable(exact: np.ndarray) -> bool:
    """It fits fp32, and a cell loses either all of it or nothing: to lose a few elements is no fault."""
    low, high = exact.min(), exact.max()
    straddles = low < 4 * SMALLEST_CELL and high > SMALLEST_CELL / 4
    return bool(low > 1e-30 and high < 1e30 and high < 100 * low and not straddles)


class Chain(Graph):
    def __init__(self, seed: int) -> None:
        super().__init__(18, np.random.default_rng(seed))
        self.leaves_range = False

    def near(self, size: float, *shape: int) -> np.ndarray:
        return (size * self.rng.uniform(0.7, 1.4, shape)).astype(np.float32)

    def any_size(self) -> float:
        return float(10.0 ** self.pick(DECADES))

    def add(self, op: str, *inputs: str, **attributes: object) -> str:
        output = self.op(op, *inputs, **attributes)
        self.nodes[-1].name = output
        return output

    def step(
        self, exact: np.ndarray, roundings: float, op: str, *inputs: str | np.ndarray, **attributes: object
    ) -> Value | None:
        """Adds nothing if the result is not usable. Two roundings are allowed for the node's own formula."""
        if not is_usable(exact):
            return None
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        return self.noted(Value(self.add(op, *names, **attributes), exact, roundings + 2))

    def noted(self, x: Value) -> Value:
        self.leaves_range |= bool(x.exact.min() < SMALLEST_CELL or x.exact.max() > LARGEST_CELL)
        return x

    def rescaled(self, x: Value, size: float) -> Value:
        """In two steps, since the whole factor may not fit fp32."""
        half = np.float32(np.sqrt(size / x.size))
        for _ in range(2):
            x = self.noted(
                Value(self.add("Mul", x.name, self.constant(half)), x.exact * half, x.roundings + 3)
            )
        return x


def scale(c: Chain, x: Value) -> Value | None:
    ratio = c.any_size() / x.size
    if not 1e-30 < ratio < 1e30:
        return None
    shape = c.pick([(), x.exact.shape[-1:]])
    if c.chance():
        factor = c.near(ratio, *shape)
        return c.step(x.exact * factor, x.roundings + 1, "Mul", x.name, factor)
    divisor = c.near(1 / ratio, *shape)
    return c.step(x.exact / divisor, x.roundings + 1, "Div", x.name, divisor)


def combine(c: Chain, x: Value) -> Value | None:
    op, formula = c.pick([("Add", np.add), ("Max", np.maximum), ("Min", np.minimum)])
    other = c.near(x.size, *c.pick([(), x.exact.shape[-1:]]))
    return c.step(formula(x.exact, other), x.roundings, op, x.name, other)


def power(c: Chain, x: Value) -> Value | None:
    op, exponent = c.pick([("Sqrt", 0.5), ("Reciprocal", -1), ("Mul", 2), ("Pow", 2), ("Relu", 1)])
    more = {"Mul": [x.name], "Pow": [np.asarray(2, np.float32)]}.get(op, [])
    return c.step(x.exact**exponent, x.roundings * abs(exponent), op, x.name, *more)


def pool(c: Chain, x: Value) -> Value | None:
    if min(x.exact.shape[2:]) < 3:
        return None
    windows = sliding_window_view(x.exact, (2, 2), (2, 3))
    op, formula = c.pick([("MaxPool", np.max), ("AveragePool", np.mean)])
    return c.step(formula(windows, (4, 5)), x.roundings + 1, op, x.name, kernel_shape=[2, 2])


def move(c: Chain, x: Value) -> Value | None:
    return c.step(x.exact.swapaxes(2, 3), x.roundings - 2, "Transpose", x.name, perm=[0, 1, 3, 2])


def layer(c: Chain, x: Value) -> Value | None:
    ratio = c.any_size() / x.size
    if not 1e-28 < ratio < 1e28:
        return None
    channels, width = x.exact.shape[1], x.exact.shape[3]
    if c.chance():
        weights = c.near(ratio / width, width, c.pick([4, 33, 65]))
        return c.step(x.exact @ weights, x.roundings + 1, "MatMul", x.name, weights)
    filters = c.near(ratio / channels, c.pick([3, 16]), channels, 1, 1)
    exact = np.einsum("nchw,oc->nohw", x.exact, filters[:, :, 0, 0])
    return c.step(exact, x.roundings + 1, "Conv", x.name, filters)


def bounds(x: Value, rounding: float) -> tuple[np.ndarray, np.ndarray]:
    return x.exact * (1 - rounding) ** x.roundings, x.exact * (1 + rounding) ** x.roundings


def as_it_is(c: Chain, x: Value) -> Answer:
    c.outputs = [x.name]
    return Answer(*bounds(x, CELL))


def guarded_log(c: Chain, x: Value) -> Answer:
    """Every other row is multiplied by zero, and rests on the guard."""
    kept, guard = np.arange(x.exact.shape[2], dtype=np.float32)[:, None] % 2, c.near(x.size / 1e4)
    silenced = c.add("Mul", x.name, c.input(kept))
    op, formula = c.pick([("Add", np.add), ("Max", np.maximum)])
    safe = Value(c.add(op, silenced, c.constant(guard)), formula(x.exact * kept, guard), x.roundings + 4)
    c.outputs = [c.add("Log", safe.name)]
    low, high = np.log(bounds(safe, CELL))
    return Answer(low - 2 * CELL * np.abs(low), high + 2 * CELL * np.abs(high))


def whole_number(c: Chain, x: Value) -> Answer:
    x = c.rescaled(x, 5000)
    op, formula = c.pick([("Floor", np.floor), ("Ceil", np.ceil), ("Round", np.rint), ("Cast", np.trunc)])
    c.outputs = [c.add(op, x.name, to=TensorProto.INT64 if op == "Cast" else None)]
    return Answer(*formula(bounds(x, FP32)))


def wave(c: Chain, x: Value) -> Answer:
    x = c.rescaled(x, 2000)
    op, formula = c.pick([("Sin", np.sin), ("Cos", np.cos)])
    c.outputs = [c.add(op, x.name)]
    slack = np.subtract(*bounds(x, FP32)[::-1]) + 1e-6
    return Answer(formula(x.exact) - slack, formula(x.exact) + slack)


def peaks(c: Chain, x: Value) -> Answer:
    """An element must be a peak if it clearly leads its row, and must not if another clearly leads it."""
    width = x.exact.shape[3]
    if c.chance():
        top = c.add("MaxPool", x.name, kernel_shape=[1, width])
    else:
        top = c.add("ReduceMax", x.name, c.constant([3]))
    c.outputs = [c.add(c.pick(["Equal", "GreaterOrEqual"]), x.name, top)]
    low, high = bounds(x, FP32)
    runner_up = np.sort(high)[..., -2:-1]
    return Answer(low > runner_up, high >= low.max(3, keepdims=True))


def offset_and_back(c: Chain, x: Value) -> Answer:
    """The sum and the difference must be in fp32. What comes before and after them may be in cells."""
    mean = c.near(2000 * x.size)
    raised = c.noted(Value(c.add("Add", x.name, c.constant(mean)), x.exact + mean, 0))
    c.outputs = [c.add("Sub", c.add("Relu", raised.name), c.constant(mean))]
    low, high = bounds(x, CELL)
    return Answer(low - 4 * FP32 * raised.exact, high + 4 * FP32 * raised.exact)


Step = Callable[[Chain, Value], Value | None]
ELEMENTWISE: list[Step] = [scale, scale, combine, power, power, pool, move]
LAYERS: list[Step] = [*ELEMENTWISE, layer, layer, layer]
# Each reader, and what may come before it. A layer's result has only 16 bits, whatever reads it.
READERS = [
    *[(reader, LAYERS) for reader in (as_it_is, as_it_is, guarded_log)],
    *[(reader, ELEMENTWISE) for reader in (whole_number, wave, peaks, offset_and_back)],
]


def extreme_chain(seed: int) -> tuple[Chain, Answer]:
    c = Chain(seed)
    reader, steps = READERS[seed % len(READERS)]
    shape = c.pick([1, 2]), c.pick([3, 16]), c.pick([4, 9]), c.pick([8, 33, 70])
    values = c.near(c.pick([1, c.any_size()]), *shape)
    x = c.noted(Value(c.input(values), values.astype(np.float64), 1))
    count = c.between(2, 6)
    while len(c.nodes) < count:
        x = c.pick(steps)(c, x) or x
    return c, reader(c, x)
