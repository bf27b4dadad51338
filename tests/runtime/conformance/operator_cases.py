"""Random single-node cases for the standard operators, in the spelling of any opset."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from harness import Graph
from onnx import helper, numpy_helper

Generator = Callable[[Graph, str], None]
GENERATORS: dict[str, Generator] = {}

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = {f"tensor({name})": np.dtype(name) for name in [*INTEGERS, "bool", "double"]}
DTYPES["tensor(float)"] = np.dtype(np.float32)
INT64 = np.iinfo(np.int64)


def cases_for(ops: str) -> Callable[[Generator], Generator]:
    def register(generator: Generator) -> Generator:
        GENERATORS.update(dict.fromkeys(ops.split(), generator))
        return generator

    return register


def dtype_for(g: Graph, op: str, position: int = 0) -> np.dtype:
    """One of the types that the schema allows for an input; float32 more often than the others."""
    schema = onnx.defs.get_schema(op, g.opset)
    allowed = [DTYPES[name] for name in sorted(schema.inputs[position].types) if name in DTYPES]
    return np.dtype(np.float32) if np.float32 in allowed and g.chance(0.4) else g.pick(allowed)


def shape_of(g: Graph, min_rank: int = 0, max_rank: int = 4, empty: bool = True) -> list[int]:
    """Mostly tiny; sometimes empty, or with one axis that is long enough for vector loops."""
    shape = [g.pick([1, 2, 3, 4, 5]) for _ in range(g.between(min_rank, max_rank))]
    if shape and g.chance(0.4):
        shape[g.between(0, len(shape) - 1)] = g.pick([0, 0, 33, 70, 259] if empty else [33, 70, 259])
    return shape


def values(g: Graph, dtype: np.dtype, shape: Sequence[int]) -> np.ndarray:
    if dtype.kind == "f":
        return np.asarray(g.rng.normal(0, 2, shape), dtype)
    low, high = {"i": (-9, 9), "u": (0, 9), "b": (0, 1)}[dtype.kind]
    return np.asarray(g.rng.integers(low, high + 1, shape), dtype)


def data(g: Graph, op: str, min_rank: int = 0, max_rank: int = 4, empty: bool = True) -> np.ndarray:
    return values(g, dtype_for(g, op), shape_of(g, min_rank, max_rank, empty))


def broadcastable(g: Graph, shape: Sequence[int]) -> list[int]:
    return [1 if g.chance(0.3) else n for n in shape[g.between(0, len(shape)) if g.chance(0.4) else 0 :]]


def spelled(g: Graph, axis: int, rank: int) -> int:
    """Opset 11 brought negative axes."""
    return axis - rank if g.opset >= 11 and g.chance() else axis


def some_axes(g: Graph, rank: int) -> list[int]:
    return [spelled(g, int(axis), rank) for axis in g.rng.permutation(rank)[: g.between(1, rank)]]


def flag(g: Graph, since: int = 0) -> int | None:
    return g.pick([None, 0, 1]) if g.opset >= since else None


def with_list(g: Graph, op: str, x: np.ndarray, since: int, name: str, items: Any, **attributes: Any) -> None:
    """The list is an attribute before the opset `since`, and an input from then on."""
    if items is None or g.opset < since:
        g.result(op, g.input(x), **{name: items}, **attributes)
    else:
        g.result(op, g.input(x), g.operand(items, np.int64), **attributes)


def indices_into(g: Graph, length: int, shape: Sequence[int]) -> np.ndarray:
    return np.asarray(g.rng.integers(-length if g.opset >= 11 else 0, length, shape))


@cases_for(
    "Abs Neg Sign Reciprocal Exp Log Sqrt Tanh Erf Ceil Floor Round Sin Cos Tan Asin Acos Atan Sinh Cosh "
    "Asinh Acosh Atanh Relu LeakyRelu ThresholdedRelu Sigmoid HardSigmoid HardSwish Elu Selu Celu "
    "Softplus Softsign Mish Shrink Gelu Swish Not BitwiseNot IsNaN IsInf Identity Size"
)
def unary(g: Graph, op: str) -> None:
    x = data(g, op)
    if op in ("IsNaN", "IsInf", "Round") and x.size:
        x.flat[g.rng.integers(0, x.size, 6)] = [np.nan, np.inf, -np.inf, 0.5, 1.5, -2.5]
    attributes: dict[str, Any] = {}
    for name, schema in sorted(onnx.defs.get_schema(op, g.opset).attributes.items()):
        choices: Any = {"FLOAT": [0.25, 1.5], "INT": [0, 1], "STRING": ["none", "tanh"]}[schema.type.name]
        attributes[name] = g.pick([None, *choices]) if x.dtype.kind == "f" else None
    g.result(op, g.input(x), **attributes)


@cases_for(
    "Add Sub Mul Div Mod Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor BitwiseAnd BitwiseOr "
    "BitwiseXor BitShift PRelu"
)
def binary(g: Graph, op: str) -> None:
    dtype, shape = dtype_for(g, op), shape_of(g, max_rank=5)
    a = values(g, dtype, shape if op == "PRelu" else broadcastable(g, shape))
    b = values(g, dtype, broadcastable(g, shape))
    attributes: dict[str, Any] = {}
    if op in ("Div", "Mod"):
        b[b == 0] = 3
    if op == "Mod":
        attributes["fmod"] = 1 if dtype.kind == "f" else flag(g)
    if op == "BitShift":
        attributes["direction"], b = g.pick(["LEFT", "RIGHT"]), b % 8
    g.result(op, g.input(a), g.operand(b), **attributes)


@cases_for("Pow")
def power(g: Graph, op: str) -> None:
    shape = shape_of(g)
    base = values(g, dtype_for(g, op), broadcastable(g, shape))
    dtype = dtype_for(g, op, 1) if g.opset >= 12 else base.dtype
    exponent = g.rng.integers(0, 9, broadcastable(g, shape)) / (2 if base.dtype.kind == "f" else 1)
    g.result(op, g.input(base), g.operand(exponent if g.chance() else g.pick([2, 3]), dtype))


@cases_for("Max Min Sum Mean")
def variadic(g: Graph, op: str) -> None:
    dtype, shape = dtype_for(g, op), shape_of(g)
    shapes = [broadcastable(g, shape) if g.opset >= 8 else shape for _ in range(g.between(1, 4))]
    g.result(op, *(g.input(values(g, dtype, each)) for each in shapes))


@cases_for("Where")
def where(g: Graph, op: str) -> None:
    dtype, shape = dtype_for(g, op, 1), shape_of(g)
    g.result(op, *(g.operand(values(g, t, broadcastable(g, shape))) for t in (np.dtype(bool), dtype, dtype)))


@cases_for("Clip")
def clip(g: Graph, op: str) -> None:
    x, low, high = data(g, op), g.pick([None, 1.0, 2.0 if g.opset < 11 else 4.0]), g.pick([None, 3.0])
    if g.opset < 11:
        g.result(op, g.input(x), min=low, max=high)
    else:
        g.result(
            op, g.input(x), *("" if limit is None else g.operand(limit, x.dtype) for limit in (low, high))
        )


@cases_for("Cast CastLike")
def cast(g: Graph, op: str) -> None:
    source, target = (g.pick([*DTYPES.values(), np.dtype(np.float16)]) for _ in range(2))
    x = values(g, source, shape_of(g))
    if source.kind == "f" and target.kind == "u":
        x = np.abs(x)
    if op == "Cast":
        g.result(op, g.input(x), to=helper.np_dtype_to_tensor_dtype(target))
    else:
        g.result(op, g.input(x), g.operand([1], target))


@cases_for("Shape")
def shape_slice(g: Graph, op: str) -> None:
    start, end = (g.between(-5, 5) if g.opset >= 15 and g.chance() else None for _ in range(2))
    g.result(op, g.input(data(g, op)), start=start, end=end)


@cases_for("ConstantOfShape")
def constant_of_shape(g: Graph, op: str) -> None:
    value = numpy_helper.from_array(values(g, g.pick([*DTYPES.values(), np.dtype(np.float16)]), [1]))
    g.result(op, g.operand(shape_of(g), np.int64), value=value if g.chance(0.8) else None)


@cases_for("Range")
def number_range(g: Graph, op: str) -> None:
    dtype = dtype_for(g, op)
    bounds = np.array([g.between(-20, 20), g.between(-20, 20), g.pick([-7, -2, -1, 1, 3])])
    g.result(op, *(g.operand(bound / 4 if dtype.kind == "f" else bound, dtype) for bound in bounds))


@cases_for("EyeLike")
def eye_like(g: Graph, op: str) -> None:
    g.result(op, g.input(data(g, op, 2, 2)), k=g.between(-4, 4), dtype=g.pick([None, 1, 6, 7, 11]))


@cases_for("Reshape")
def reshape(g: Graph, op: str) -> None:
    x = data(g, op, 1, empty=False)
    shape = [*g.rng.permutation(x.shape), *[1] * g.between(0, 2)]
    shape = [0 if i < x.ndim and n == x.shape[i] and g.chance() else n for i, n in enumerate(shape)]
    shape[g.between(0, len(shape) - 1)] = -1
    g.result(op, g.input(x), g.operand(shape, np.int64))


@cases_for("Flatten")
def flatten(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    g.result(op, g.input(x), axis=g.between(-x.ndim if g.opset >= 11 else 0, x.ndim))


@cases_for("Squeeze Unsqueeze")
def squeeze(g: Graph, op: str) -> None:
    x = data(g, op)
    rank = x.ndim + g.between(1, 2)
    axes = [spelled(g, int(axis), rank) for axis in g.rng.permutation(rank)[x.ndim :]]
    if op == "Squeeze":
        with_list(g, op, np.expand_dims(x, axes), 13, "axes", axes if g.chance(0.7) else None)
    else:
        with_list(g, op, x, 13, "axes", axes)


@cases_for("Transpose")
def transpose(g: Graph, op: str) -> None:
    x = data(g, op, 1, 6)
    g.result(op, g.input(x), perm=g.rng.permutation(x.ndim).tolist() if g.chance(0.8) else None)


@cases_for("Slice")
def slicing(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    axes = some_axes(g, x.ndim)
    steps = [g.pick([1, 1, 2, 3, -1, -2, 1000]) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.between(-x.shape[axis], x.shape[axis] + 2) for axis in axes]
    ends = [g.pick([g.between(-7, 7), INT64.max if step > 0 else INT64.min]) for step in steps]
    if g.opset < 10:
        g.result(op, g.input(x), starts=starts, ends=ends, axes=axes)
    else:
        g.result(op, g.input(x), *(g.operand(items, np.int64) for items in (starts, ends, axes, steps)))


@cases_for("Expand")
def expand(g: Graph, op: str) -> None:
    shape = shape_of(g, 1, empty=False)
    x = values(g, dtype_for(g, op), broadcastable(g, shape))
    g.result(op, g.input(x), g.operand(broadcastable(g, shape), np.int64))


@cases_for("Tile")
def tile(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    g.result(op, g.input(x), g.operand([g.pick([0, 1, 1, 1, 2, 2, 3]) for _ in x.shape], np.int64))


@cases_for("DepthToSpace SpaceToDepth")
def blocks(g: Graph, op: str) -> None:
    size = g.between(1, 3)
    factors = [1, size * size, 1, 1] if op == "DepthToSpace" else [1, 1, size, size]
    x = values(g, dtype_for(g, op), [factor * g.between(1, 3) for factor in factors])
    has_mode = "mode" in onnx.defs.get_schema(op, g.opset).attributes
    g.result(op, g.input(x), blocksize=size, mode=g.pick(["DCR", "CRD"]) if has_mode else None)


@cases_for("Concat Split")
def concat(g: Graph, op: str) -> None:
    dtype, shape = dtype_for(g, op), shape_of(g, 1)
    axis, even = spelled(g, g.between(0, len(shape) - 1), len(shape)), g.chance(0.3)
    parts = []
    for _ in range(g.between(1, 4)):
        shape[axis] = 2 if even else g.between(0, 5)
        parts.append(values(g, dtype, shape))
    if op == "Concat":
        g.result(op, *map(g.operand, parts), axis=axis)
        return
    lengths = None if even else [part.shape[axis] for part in parts]
    count = len(parts) if even and g.opset >= 18 else None
    whole = np.concatenate(parts, axis)
    with_list(g, op, whole, 13, "split", lengths, axis=axis, outputs=len(parts), num_outputs=count)


@cases_for("Pad")
def pad(g: Graph, op: str) -> None:
    mode = g.pick(["constant", "reflect", "edge", "wrap"][: 4 if g.opset >= 19 else 3])
    x = data(g, op, 1, empty=False)
    axes = some_axes(g, x.ndim) if g.opset >= 18 and g.chance() else None
    lengths = [x.shape[axis] for axis in axes or range(x.ndim)] * 2
    pads = [g.between(-1 if n > 4 else 0, min(n - 1, 2)) if g.chance(0.7) else 0 for n in lengths]
    if g.opset < 11:
        g.result(op, g.input(x), pads=pads, mode=mode, value=g.pick([None, 1.5]))
        return
    inputs = [g.input(x), g.operand(pads, np.int64), g.operand(1, x.dtype) if g.chance() else ""]
    g.result(op, *inputs, *([g.operand(axes, np.int64)] if axes else []), mode=mode)


@cases_for("CenterCropPad")
def center_crop_pad(g: Graph, op: str) -> None:
    x = data(g, op, 1, empty=False)
    axes = some_axes(g, x.ndim)
    g.result(op, g.input(x), g.operand([g.between(1, 8) for _ in axes], np.int64), axes=axes)


@cases_for("Trilu")
def trilu(g: Graph, op: str) -> None:
    diagonal = [g.operand(g.between(-6, 6), np.int64)] if g.chance(0.8) else []
    g.result(op, g.input(data(g, op, 2)), *diagonal, upper=flag(g))


@cases_for("Gather")
def gather(g: Graph, op: str) -> None:
    x = data(g, op, 1, 3, empty=False)
    axis = g.between(-x.ndim, x.ndim - 1)
    indices = indices_into(g, x.shape[axis], shape_of(g, 0, 2))
    g.result(op, g.input(x), g.operand(indices, dtype_for(g, op, 1)), axis=axis)


def scatter_reduction(g: Graph, x: np.ndarray) -> str | None:
    return g.pick(
        [None, "add", "mul", "max", "min"][
            : 1 if g.opset < 16 else 3 if g.opset < 18 or x.dtype == bool else 5
        ]
    )


@cases_for("GatherElements ScatterElements Scatter")
def by_element(g: Graph, op: str) -> None:
    x = data(g, op, 1, empty=False)
    axis = g.between(-x.ndim, x.ndim - 1)
    indices = indices_into(g, x.shape[axis], [g.between(1, n) for n in x.shape])
    inputs = [g.input(x), g.operand(indices, dtype_for(g, op, 1))]
    if op == "GatherElements":
        g.result(op, *inputs, axis=axis)
    else:
        g.result(
            op,
            *inputs,
            g.operand(values(g, x.dtype, indices.shape)),
            axis=axis,
            reduction=scatter_reduction(g, x),
        )


@cases_for("GatherND ScatterND")
def by_tuple(g: Graph, op: str) -> None:
    x = data(g, op, 1, empty=False)
    batch = g.between(0, x.ndim - 1) if op == "GatherND" and g.opset >= 12 else 0
    end = g.between(batch + 1, x.ndim)
    tuples = [*x.shape[:batch], *(g.between(1, 3) for _ in range(g.between(0, 2)))]
    indices = g.operand(np.stack([indices_into(g, n, tuples) for n in x.shape[batch:end]], -1))
    if op == "GatherND":
        g.result(op, g.input(x), indices, batch_dims=batch or None)
    else:
        updates = g.operand(values(g, x.dtype, [*tuples, *x.shape[end:]]))
        g.result(op, g.input(x), indices, updates, reduction=scatter_reduction(g, x))


@cases_for("ReverseSequence")
def reverse_sequence(g: Graph, op: str) -> None:
    x, time = data(g, op, 2, empty=False), g.between(0, 1)
    lengths = g.operand(g.rng.integers(1, x.shape[time] + 1, x.shape[1 - time]))
    g.result(op, g.input(x), lengths, time_axis=time, batch_axis=1 - time)


@cases_for("OneHot")
def one_hot(g: Graph, op: str) -> None:
    depth, shape = g.between(1, 6), shape_of(g, 1, 3)
    indices = g.input(indices_into(g, depth + 2, shape), g.pick([np.int64, np.int32, np.float32]))
    pair = g.operand([2, 5], g.pick([np.int64, np.float32]))
    g.result(op, indices, g.operand(depth, np.int64), pair, axis=g.between(-1, len(shape)))


@cases_for("TopK")
def top_k(g: Graph, op: str) -> None:
    x = data(g, op, 1, 3, empty=False)
    axis = int(np.argmax(x.shape)) if g.chance() else g.between(-1, x.ndim - 1)
    k = g.between(1, x.shape[axis] if g.chance() else min(x.shape[axis], 3))
    with_list(g, op, x, 10, "k", k if g.opset < 10 else [k], axis=axis, largest=flag(g, 11), outputs=2)


@cases_for("NonZero")
def non_zero(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    x[g.rng.random(x.shape) < 0.5] = 0
    g.result(op, g.operand(x))


@cases_for("Compress")
def compress(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    axis = spelled(g, g.between(0, x.ndim - 1), x.ndim) if g.chance(0.7) else None
    length = x.size if axis is None else x.shape[axis]
    g.result(op, g.input(x), g.operand(g.rng.random(g.between(length // 2, length)) < 0.5), axis=axis)


@cases_for("Unique")
def unique(g: Graph, op: str) -> None:
    x = g.rng.integers(-1, 2, shape_of(g, 1, 2, empty=False)).astype(g.pick([np.float32, np.int64, np.int8]))
    axis = g.between(-x.ndim, x.ndim - 1) if g.chance() else None
    g.result(op, g.input(x), axis=axis, sorted=flag(g), outputs=g.between(1, 4))


@cases_for(
    "ReduceSum ReduceMean ReduceLogSum ReduceL1 ReduceL2 ReduceSumSquare ReduceProd ReduceMax ReduceMin "
    "ReduceLogSumExp"
)
def reduction(g: Graph, op: str) -> None:
    x = data(g, op, 1, 5, empty=False)
    if "Log" in op:
        x = np.abs(x.astype(g.pick([np.float32, np.float64])))
    if op == "ReduceProd":
        x = np.sign(x) if x.dtype.kind != "f" else 1 + x / 50
    since = 13 if op == "ReduceSum" else 18
    axes = some_axes(g, x.ndim) if g.chance(0.8) else None
    with_list(g, op, x, since, "axes", axes, keepdims=flag(g), noop_with_empty_axes=flag(g, since))


@cases_for("ArgMax ArgMin")
def arg_extremum(g: Graph, op: str) -> None:
    x = data(g, op, 1, empty=False)
    axis = spelled(g, g.between(0, x.ndim - 1), x.ndim)
    g.result(op, g.input(x), axis=axis, keepdims=flag(g), select_last_index=flag(g, 12))


@cases_for("CumSum CumProd")
def cumulative(g: Graph, op: str) -> None:
    x = data(g, op, 1)
    axis = g.operand(g.between(-x.ndim, x.ndim - 1), dtype_for(g, op, 1))
    g.result(op, g.input(x if op == "CumSum" else np.sign(x)), axis, exclusive=flag(g), reverse=flag(g))
