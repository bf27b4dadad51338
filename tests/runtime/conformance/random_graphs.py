"""Random small float networks that mix what the device runs with what it does not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import Feeds, Graph
from onnx import TensorProto, helper

# Around the device's tile sizes of 32 and 64.
SIZES = [1, 2, 3, 4, 6, 8, 8, 16, 31, 33, 64, 65, 96]
MAX_ELEMENTS = 60_000


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)


class Network(Graph):
    """Values stay near 1 and every step is continuous, so that rounding cannot change a result by much.

    With `open_batch`, axis 0 of every input and value is the batch, and the model takes any size of it.
    With `in_range`, the few values that are meant to be too large for the device are small too.
    """

    def __init__(
        self, opset: int, rng: np.random.Generator, open_batch: bool, in_range: bool, prefix: str = "v"
    ) -> None:
        super().__init__(opset, rng, prefix)
        self.in_range = in_range
        self.open_batch = open_batch
        self.first_axis = int(open_batch)
        self.values: list[Value] = []
        self.makers: dict[str, Callable[[Sequence[int]], np.ndarray]] = {}

    def normal(self, shape: Sequence[int], scale: float = 1) -> np.ndarray:
        return np.asarray(self.rng.normal(0, scale, shape), np.float32)

    def weights(self, *shape: int, fan_in: int = 1) -> str:
        return self.constant(self.normal(shape, fan_in**-0.5))

    def ints(self, values: Any) -> str:
        return self.constant(values, np.int64)

    def made_input(self, shape: Sequence[int], make: Callable[[Sequence[int]], np.ndarray]) -> str:
        name = self.input(make(shape))
        self.makers[name] = make
        return name

    def feeds_for(self, batch: int) -> Feeds:
        return {name: make((batch, *self.feeds[name].shape[1:])) for name, make in self.makers.items()}

    def axis(self, x: Value) -> int:
        return self.between(self.first_axis, x.rank - 1)

    def apply(
        self, op: str, x: Value, *more: str, shape: Sequence[int] | None = None, **attributes: Any
    ) -> Value:
        return Value(self.op(op, x.name, *more, **attributes), x.shape if shape is None else tuple(shape))

    def grow(self, x: Value, steps: int, kinds: Sequence["Step"]) -> Value:
        self.values.append(x)
        while steps > 0:
            source = x if self.chance(0.85) else self.pick(self.values)
            if y := self.pick(kinds)(self, source):
                x, steps = y, steps - 1
                self.values.append(x)
        return x


# A step returns None, having added nothing, if it does not suit the value.
Step = Callable[[Network, Value], Value | None]


def replaced(shape: Sequence[int], axis: int, length: int) -> tuple[int, ...]:
    return (*shape[:axis], length, *shape[axis + 1 :])


def width_after(n: Network, x: Value, axis: int) -> int:
    others = math.prod(x.shape) // x.shape[axis]
    return n.pick([size for size in SIZES if size == 1 or size * others <= MAX_ELEMENTS])


def activation(n: Network, x: Value) -> Value:
    op = n.pick(
        ["Relu", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "Clip", "Erf", "Neg", "Abs", "Identity", "Gelu"]
    )
    if op == "Clip":
        return n.apply(
            op, x, *(n.constant(limit, np.float32) for limit in n.pick([(0, 6), (0, 0.5), (-1, 1)]))
        )
    if op != "Gelu" or n.opset >= 20:
        return n.apply(op, x)
    root_two, one, half = (n.constant(c, np.float32) for c in (math.sqrt(2), 1, 0.5))
    gate = n.apply("Add", n.apply("Erf", n.apply("Div", x, root_two)), one)
    return n.apply("Mul", n.apply("Mul", x, gate.name), half)


def positive_function(n: Network, x: Value) -> Value:
    positive = n.apply("Add", n.apply("Sigmoid", x), n.constant(0.5, np.float32))
    op = n.pick(["Exp", "Log", "Sqrt", "Reciprocal", "Div", "Pow", "InverseRoot"])
    if op == "Div":
        return n.apply(op, x, positive.name)
    if op == "Pow":
        return n.apply(op, positive, n.constant(n.pick([2, 3, 0.5, -1]), np.float32))
    return n.apply("Reciprocal", n.apply("Sqrt", positive)) if op == "InverseRoot" else n.apply(op, positive)


def arithmetic(n: Network, x: Value) -> Value:
    op = n.pick(["Add", "Add", "Sub", "Mul", "Mul", "Max", "Min"])
    fitting = [
        y
        for y in n.values
        if (y.rank == x.rank or (y.rank < x.rank and not n.open_batch))
        and all(b in (1, a) for a, b in zip(x.shape[::-1], y.shape[::-1], strict=False))
    ]
    shape = [1 if i < n.first_axis or n.chance() else size for i, size in enumerate(x.shape)]
    if fitting and n.chance():
        y = n.pick(fitting)
        other = (n.apply("Tanh", y) if op == "Mul" else y).name
    else:
        other = n.constant(n.rng.uniform(-1.2, 1.2, shape[n.between(0, x.rank) :]), np.float32)
    return Value(n.op(op, *([x.name, other] if n.chance(0.7) else [other, x.name])), x.shape)


def transpose(n: Network, x: Value) -> Value:
    order = [*range(n.first_axis), *n.rng.permutation(range(n.first_axis, x.rank)).tolist()]
    return n.apply("Transpose", x, perm=order, shape=[x.shape[axis] for axis in order])


def reshape(n: Network, x: Value) -> Value:
    kept, rest, dims = x.shape[: n.first_axis], math.prod(x.shape[n.first_axis :]), []
    for _ in range(n.between(0, 4 - n.first_axis if n.chance(0.2) else 3 - n.first_axis)):
        dims.append(n.pick([d for d in range(1, min(rest, 130) + 1) if rest % d == 0]))
        rest //= dims[-1]
    dims.insert(n.between(0, len(dims)), rest)
    target = n.ints([0] * len(kept) + dims)
    if kept and n.chance():
        target = n.op("Concat", n.op("Gather", n.op("Shape", x.name), n.ints([0])), n.ints(dims), axis=0)
    return n.apply("Reshape", x, target, shape=[*kept, *dims])


def dense(n: Network, x: Value) -> Value:
    inner, width = x.shape[-1], width_after(n, x, x.rank - 1)
    shape = (*x.shape[:-1], width)
    if x.rank == 2 and n.chance():
        flipped, bias = n.between(0, 1), n.pick([[], [[width]], [[1, width]], [[]]])
        b = n.weights(*((width, inner) if flipped else (inner, width)), fan_in=inner)
        scales = {"alpha": n.pick([None, 0.5]), "beta": n.pick([None, -0.5])}
        return n.apply(
            "Gemm", x, b, *(n.weights(*each) for each in bias), transB=flipped, shape=shape, **scales
        )
    stack = [n.pick([1, size]) for size in x.shape[n.first_axis : -2]] if n.chance(0.25) else []
    y = n.apply("MatMul", x, n.weights(*stack, inner, width, fan_in=inner), shape=shape)
    return n.apply("Add", y, n.weights(width)) if n.chance() else y


def left_product(n: Network, x: Value) -> Value | None:
    if x.rank < 2 + n.first_axis:
        return None
    rows = width_after(n, x, x.rank - 2)
    a = n.weights(rows, x.shape[-2], fan_in=x.shape[-2])
    return Value(n.op("MatMul", a, x.name), replaced(x.shape, x.rank - 2, rows))


def attention(n: Network, x: Value) -> Value | None:
    if x.rank < 2 + n.first_axis or math.prod(x.shape[:-1]) * x.shape[-2] > MAX_ELEMENTS:
        return None
    length, bounded = x.shape[-2], n.apply("Tanh", x)
    keys = n.op("Transpose", bounded.name, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    scores = n.apply("MatMul", bounded, keys, shape=(*x.shape[:-1], length))
    scores = n.apply("Div", scores, n.constant(x.shape[-1], np.float32))
    low, mask = (
        n.pick([-np.inf, np.finfo(np.float32).min, -1e4]),
        n.pick(["none", "causal", "where", "input"]),
    )
    if mask == "input" and n.prefix == "v":
        low = -1e4 if n.in_range else low

        def make(shape: Sequence[int]) -> np.ndarray:
            return np.where((n.rng.random(shape) < 0.7) | (np.arange(length) == 0), 0, low).astype(np.float32)

        leading = (x.shape[0], *[1] * (x.rank - 2))
        scores = n.apply("Add", scores, n.made_input((*leading, length), make))
    elif mask == "where":
        visible = n.constant(np.tri(length, dtype=bool))
        scores = Value(n.op("Where", visible, scores.name, n.constant(low, np.float32)), scores.shape)
    elif mask == "causal":
        scores = n.apply("Add", scores, n.constant(np.triu(np.full((length, length), low), 1), np.float32))
    return n.apply("MatMul", n.apply("Softmax", scores, axis=x.rank - 1), x.name, shape=x.shape)


def window(n: Network, x: Value, dilates: bool) -> tuple[dict[str, Any], list[int]]:
    """A convolution's or a pool's attributes, and the spatial shape that results."""
    kernel = [n.pick([min(size, 9), *[k for k in (1, 2, 3, 3) if k <= size]]) for size in x.shape[2:]]
    strides = [n.pick([1, 1, 2, 3]) for _ in kernel]
    gaps = [
        2 if dilates and 2 * k <= size and n.chance(0.15) else 1
        for k, size in zip(kernel, x.shape[2:], strict=True)
    ]
    pads = n.pick(
        [[0 for _ in kernel * 2], [k // 2 for k in kernel * 2], [n.between(0, k - 1) for k in kernel * 2]]
    )
    sizes = [
        (size + pads[i] + pads[i + len(kernel)] - (kernel[i] - 1) * gaps[i] - 1) // strides[i] + 1
        for i, size in enumerate(x.shape[2:])
    ]
    return {
        "kernel_shape": kernel,
        "strides": strides,
        "pads": pads,
        "dilations": gaps if dilates else None,
    }, sizes


def convolution(n: Network, x: Value) -> Value | None:
    if x.rank not in (3, 4):
        return None
    attributes, sizes = window(n, x, dilates=True)
    groups = n.pick([1, 1, 1, x.shape[1], 2 - x.shape[1] % 2])
    channels = width_after(n, x, 1) if groups == 1 else x.shape[1]
    filters = (x.shape[1] // groups, *attributes["kernel_shape"])
    operands = [
        n.weights(channels, *filters, fan_in=math.prod(filters)),
        *[n.weights(channels)] * n.between(0, 1),
    ]
    return n.apply("Conv", x, *operands, group=groups, shape=(x.shape[0], channels, *sizes), **attributes)


def pool(n: Network, x: Value) -> Value | None:
    if x.rank not in (3, 4):
        return None
    op = n.pick(["MaxPool", "MaxPool", "AveragePool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"])
    if op.startswith("Global"):
        return n.apply(op, x, shape=(*x.shape[:2], *[1] * (x.rank - 2)))
    attributes, sizes = window(n, x, dilates=False)
    if op == "AveragePool":
        attributes["count_include_pad"] = n.between(0, 1)
    return n.apply(op, x, shape=(*x.shape[:2], *sizes), **attributes)


def batch_norm(n: Network, x: Value) -> Value | None:
    if x.rank < 2:
        return None
    scale, variance = (n.constant(n.rng.uniform(0.5, 1.2, x.shape[1]), np.float32) for _ in range(2))
    return n.apply("BatchNormalization", x, scale, n.weights(x.shape[1]), n.weights(x.shape[1]), variance)


def reduced(n: Network, op: str, x: Value, axis: int, keep: bool = True) -> Value:
    shape = replaced(x.shape, axis, 1) if keep else (*x.shape[:axis], *x.shape[axis + 1 :])
    if n.opset >= 18:
        return n.apply(op, x, n.ints([axis]), keepdims=int(keep), shape=shape)
    return n.apply(op, x, axes=[axis], keepdims=int(keep), shape=shape)


def reduction(n: Network, x: Value) -> Value:
    keep = x.rank <= 1 + n.first_axis or n.chance(0.7)
    return reduced(n, n.pick(["ReduceMean", "ReduceMax", "ReduceMin"]), x, n.axis(x), keep)


def layer_norm(n: Network, x: Value) -> Value:
    # A large epsilon, since a row may be nearly constant.
    gain, bias = n.weights(x.shape[-1], fan_in=2), n.weights(x.shape[-1])
    if n.opset >= 17 and n.chance():
        return n.apply("LayerNormalization", x, gain, *[bias] * n.between(0, 1), epsilon=0.25)
    centred = n.apply("Sub", x, reduced(n, "ReduceMean", x, x.rank - 1).name)
    variance = reduced(n, "ReduceMean", n.apply("Pow", centred, n.constant(2, np.float32)), x.rank - 1)
    deviation = n.apply("Sqrt", n.apply("Add", variance, n.constant(0.25, np.float32)))
    return n.apply("Add", n.apply("Mul", n.apply("Div", centred, deviation.name), gain), bias)


def softmax(n: Network, x: Value) -> Value:
    return n.apply(n.pick(["Softmax", "Softmax", "LogSoftmax"]), x, axis=n.axis(x))


def cut_or_join(n: Network, x: Value) -> Value:
    axis, op = n.axis(x), n.pick(["Slice", "Concat", "Gather", "Pad", "Split"])
    length = x.shape[axis]
    if op == "Concat" and math.prod(x.shape) < MAX_ELEMENTS:
        other = n.pick([x, *(y for y in n.values if y.shape == x.shape)])
        return n.apply(op, x, other.name, axis=axis, shape=replaced(x.shape, axis, 2 * length))
    if op == "Gather":
        return n.apply(op, x, n.ints([0, -1, length // 2]), axis=axis, shape=replaced(x.shape, axis, 3))
    if op == "Pad":
        pads = [*replaced([0] * x.rank, axis, 1), *replaced([0] * x.rank, axis, 2)]
        return n.apply(op, x, n.ints(pads), shape=replaced(x.shape, axis, length + 3))
    if op == "Split" and length % 2 == 0:
        halves = n.node(op, x.name, axis=axis, outputs=2, num_outputs=2 if n.opset >= 18 else None)
        return Value(n.op("Sub", *halves), replaced(x.shape, axis, length // 2))
    start, step = n.between(0, length // 2), n.pick([1, 1, 2])
    bounds = [n.ints([bound]) for bound in (start, length, axis, step)]
    return n.apply("Slice", x, *bounds, shape=replaced(x.shape, axis, len(range(start, length, step))))


def same_padding(n: Network, x: Value) -> Value | None:
    if x.rank not in (3, 4):
        return None
    kernel, strides = [n.between(2, 4) for _ in x.shape[2:]], [n.between(1, 2) for _ in x.shape[2:]]
    shape = (*x.shape[:2], *(-(-size // stride) for size, stride in zip(x.shape[2:], strides, strict=True)))
    op, padding = n.pick(["Conv", "MaxPool", "AveragePool"]), n.pick(["SAME_UPPER", "SAME_LOWER"])
    if x.shape[1] > max(SIZES):
        op = "MaxPool"
    filters = (
        [n.weights(x.shape[1], x.shape[1], *kernel, fan_in=x.shape[1] * math.prod(kernel))]
        if op == "Conv"
        else []
    )
    return n.apply(op, x, *filters, kernel_shape=kernel, strides=strides, auto_pad=padding, shape=shape)


def upsampling(n: Network, x: Value) -> Value | None:
    if x.rank != 4 or math.prod(x.shape) > MAX_ELEMENTS / 4:
        return None
    channels, sizes = width_after(n, x, 1) // 4 + 1, [2 * size for size in x.shape[2:]]
    filters = n.weights(x.shape[1], channels, 4, 4, fan_in=4 * x.shape[1])
    shape = (x.shape[0], channels, *sizes)
    return n.apply(
        "ConvTranspose", x, filters, n.weights(channels), strides=[2, 2], pads=[1] * 4, shape=shape
    )


def recurrence(n: Network, x: Value) -> Value | None:
    if x.rank != 3 or x.shape[1] > 33:
        return None
    (op, gates), hidden = n.pick([("LSTM", 4), ("GRU", 3), ("RNN", 1)]), n.pick([1, 8, 33, 65])
    direction, ways = n.pick([("forward", 1), ("reverse", 1), ("bidirectional", 2)])
    operands = [n.weights(ways, gates * hidden, width, fan_in=4 * width) for width in (x.shape[2], hidden)]
    operands += [n.weights(ways, 2 * gates * hidden, fan_in=4)] * n.between(0, 1)
    reset = n.between(0, 1) if op == "GRU" else None
    by_step = n.op("Transpose", x.name, perm=[1, 0, 2])
    every, last = n.node(
        op, by_step, *operands, outputs=2, hidden_size=hidden, direction=direction, linear_before_reset=reset
    )
    if n.chance():
        return Value(n.op("Transpose", last, perm=[1, 0, 2]), (x.shape[0], ways, hidden))
    return Value(n.op("Transpose", every, perm=[2, 0, 1, 3]), (*x.shape[:2], ways, hidden))


def gram_matrix(n: Network, x: Value) -> Value | None:
    if x.rank < 2 + n.first_axis or math.prod(x.shape[:-2]) * x.shape[-1] ** 2 > MAX_ELEMENTS:
        return None
    bounded, shape = n.apply("Tanh", x), replaced(x.shape, x.rank - 2, x.shape[-1])
    if n.opset >= 12 and n.chance():
        y = n.apply("Einsum", bounded, x.name, equation="...ki,...kj->...ij", shape=shape)
    else:
        flipped = n.apply("Transpose", bounded, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
        y = n.apply("MatMul", flipped, x.name, shape=shape)
    return n.apply("Mul", y, n.constant(1 / x.shape[-2], np.float32))


def overflow_and_back(n: Network, x: Value) -> Value:
    """The exponential is beyond DLFloat16's range, though its operand is not."""
    large = n.apply(
        "Exp", n.apply("Add", n.apply("Tanh", x), n.constant(2 if n.in_range else 25, np.float32))
    )
    # Such a value saturates on its way to the device, by design; the result must not depend on its size.
    return n.apply("Sub", x, n.apply("Tanh", large).name)


def data_dependent_shape(n: Network, x: Value) -> Value:
    """Keeps every position of an axis, by a condition that is known only at run time."""
    axis, first = n.axis(x), n.op("ReduceMean", next(iter(n.feeds)), keepdims=0)
    always = n.op("Less", first, n.constant([100] * x.shape[axis], np.float32))
    return n.apply("Compress", x, always, axis=axis)


def square_dense(n: Network, x: Value) -> Value:
    return n.apply("Tanh", n.apply("MatMul", x, n.weights(x.shape[-1], x.shape[-1], fan_in=x.shape[-1])))


def subgraph(n: Network, x: Value) -> Network:
    """A few steps that keep the shape, and that may read any value of the outer graph."""
    body = Network(n.opset, n.rng, n.open_batch, n.in_range, n.fresh_name())
    body.values = [y for y in n.values if y.shape == x.shape]
    result = body.grow(x, n.between(1, 3), [activation, arithmetic, square_dense, softmax, attention])
    body.outputs = [result.name]
    return body


def branch(n: Network, x: Value) -> Value:
    # Only an input decides, which no rounding touches.
    total = n.op("ReduceMean", next(iter(n.feeds)), keepdims=0)
    condition = n.op("Less", total, n.constant(0, np.float32)) if n.chance(0.8) else n.constant(n.chance())
    branches = {name: subgraph(n, x).proto() for name in ("then_branch", "else_branch")}
    return Value(n.op("If", condition, **branches), x.shape)


def loop(n: Network, x: Value) -> Value:
    trip, going, carried = n.fresh_name(), n.fresh_name(), n.fresh_name()
    body = subgraph(n, Value(carried, x.shape))
    body.outputs.insert(0, body.op("Identity", going))
    proto = body.proto()
    proto.input.append(helper.make_tensor_value_info(trip, TensorProto.INT64, []))
    proto.input.append(helper.make_tensor_value_info(going, TensorProto.BOOL, []))
    proto.input.append(helper.make_tensor_value_info(carried, TensorProto.FLOAT, None))
    return Value(n.op("Loop", n.ints(n.between(0, 3)), n.constant(True), x.name, body=proto), x.shape)


STEPS: list[Step] = [
    *[activation, arithmetic, dense, convolution] * 4,
    *[transpose, reshape, pool, attention, cut_or_join] * 2,
    *[positive_function, left_product, batch_norm, reduction, layer_norm, softmax, branch, loop],
    *[same_padding, upsampling, recurrence, recurrence, gram_matrix, overflow_and_back, data_dependent_shape],
]


def random_network(seed: int, steps: int | None = None, in_range: bool = False) -> Network:
    """Fewer `steps` give the start of the same network, which narrows a failure down.

    `in_range` changes values alone: the nodes and their shapes stay the same.
    """
    rng = np.random.default_rng(seed)
    n = Network(int(rng.choice([11, 13, 17, 21])), rng, open_batch=bool(seed % 2), in_range=in_range)
    shape = [MAX_ELEMENTS + 1]
    while math.prod(shape) > MAX_ELEMENTS:
        shape = [n.pick([1, 2, 3, 5]), *(n.pick(SIZES) for _ in range(n.between(1, 3)))]
    count = n.between(4, 14)
    last = n.grow(Value(n.made_input(shape, n.normal), tuple(shape)), steps or count, STEPS)
    n.outputs = sorted({last.name, *(y.name for y in n.values[1:] if n.chance(0.15))})
    return n
