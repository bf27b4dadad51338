"""Random single-node cases for the neural-network, composite and quantized operators."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import MICROSOFT, Graph

Generator = Callable[[Graph, str], None]
NN_GENERATORS: dict[tuple[str, int], Generator] = {}


def nn_cases(ops: str, *opsets: int) -> Callable[[Generator], Generator]:
    def register(generator: Generator) -> Generator:
        NN_GENERATORS.update({(op, opset): generator for op in ops.split() for opset in opsets})
        return generator

    return register


def normal(g: Graph, *shape: int) -> np.ndarray:
    return np.asarray(g.rng.normal(0, 1, shape), np.float32)


def sizes(g: Graph, count: int, low: int = 1, high: int = 5) -> list[int]:
    return [g.between(low, high) for _ in range(count)]


def codes(g: Graph, dtype: Any, *shape: int) -> np.ndarray:
    """Small enough for ONNX Runtime's 16-bit pair sums, which saturate."""
    return np.asarray(g.rng.integers(-60 if dtype == np.int8 else 0, 61, shape), dtype)


def maybe(g: Graph, value: np.ndarray) -> str:
    return g.operand(value) if g.chance() else ""


def window(g: Graph, axes: int, dilates: bool = True) -> tuple[list[int], dict[str, Any]]:
    """The sizes of an input, and the attributes of a window that fits it."""
    kernel = sizes(g, axes, 1, 3)
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": sizes(g, axes, 1, 3)}
    if g.chance(0.3):
        attributes["auto_pad"] = g.pick(["SAME_UPPER", "SAME_LOWER", "VALID"])
        attributes["strides"] = [g.between(1, k) for k in kernel]
    else:
        attributes["pads"] = [g.between(0, k - 1) for k in kernel * 2]
        attributes["dilations"] = sizes(g, axes, 1, 2) if dilates else None
    return sizes(g, axes, 5, 20 if axes < 3 else 7), attributes


@nn_cases("Conv", 7, 22)
def conv(g: Graph, op: str) -> None:
    plane, attributes = window(g, g.between(1, 3))
    groups, channels, filters = g.pick([1, 1, 2, 5]), g.pick([1, 3, 17]), g.pick([1, 2, 19])
    x = g.input(normal(g, g.between(1, 2), groups * channels, *plane))
    w = g.operand(normal(g, groups * filters, channels, *attributes["kernel_shape"]))
    g.result(op, x, w, maybe(g, normal(g, groups * filters)), group=groups, **attributes)


@nn_cases("ConvTranspose", 11)
def conv_transpose(g: Graph, op: str) -> None:
    plane, attributes = window(g, g.between(1, 3))
    groups, channels, filters = sizes(g, 3, 1, 3)
    extra = [g.between(0, stride - 1) for stride in attributes["strides"]]
    x = g.input(normal(g, 2, groups * channels, *plane))
    w = g.operand(normal(g, groups * channels, filters, *attributes["kernel_shape"]))
    g.result(
        op, x, w, maybe(g, normal(g, groups * filters)), group=groups, output_padding=extra, **attributes
    )


@nn_cases("MaxPool AveragePool LpPool", 7, 19)
def pool(g: Graph, op: str) -> None:
    plane, attributes = window(g, g.between(1, 3), dilates=g.opset > 7)
    if g.opset > 7 and "pads" in attributes:
        attributes["ceil_mode"] = g.between(0, 1)
    if op == "AveragePool":
        attributes["count_include_pad"] = g.between(0, 1)
    if op == "MaxPool" and g.opset > 7:
        attributes |= {"outputs": g.between(1, 2), "storage_order": g.between(0, 1)}
    g.result(op, g.input(normal(g, 2, 3, *plane)), **attributes)


@nn_cases("GlobalMaxPool GlobalAveragePool GlobalLpPool", 17)
def global_pool(g: Graph, op: str) -> None:
    g.result(op, g.input(normal(g, *sizes(g, g.between(3, 5), 1, 7))))


@nn_cases("MatMul", 13)
def matmul(g: Graph, op: str) -> None:
    m, k, n = (g.pick([1, 2, 7, 35]) for _ in range(3))
    batch, dtype = sizes(g, 3, 2, 3), g.pick([np.float32, np.float32, np.float64, np.int32, np.int64])

    def operand(*matrix: int) -> np.ndarray:
        shape = (
            [k] if g.chance(0.15) else [*(g.pick([1, size]) for size in batch[g.between(0, 3) :]), *matrix]
        )
        return (3 * normal(g, *shape)).astype(dtype)

    g.result(op, g.input(operand(g.pick([m, m, m, 0]), k)), g.operand(operand(k, n)))


@nn_cases("Gemm", 13)
def gemm(g: Graph, op: str) -> None:
    m, k, n = sizes(g, 3, 1, 20)
    flip_a, flip_b = sizes(g, 2, 0, 1)
    dtype = g.pick([np.float32, np.float64])
    a, b = normal(g, *([k, m] if flip_a else [m, k])), normal(g, *([n, k] if flip_b else [k, n]))
    c = maybe(g, normal(g, *g.pick([[], [1], [n], [1, n], [m, 1], [m, n]])).astype(dtype))
    factors = {"alpha": g.pick([1.0, 0.5]), "beta": g.pick([1.0, 0.0, -2.0])}
    g.result(op, g.input(a, dtype), g.operand(b, dtype), c, transA=flip_a, transB=flip_b, **factors)


@nn_cases("Softmax LogSoftmax Hardmax", 11, 13)
def softmax(g: Graph, op: str) -> None:
    rank = g.between(2, 4)
    x = g.input(
        normal(g, *sizes(g, rank)), np.float32 if op == "Hardmax" else g.pick([np.float32, np.float64])
    )
    g.result(op, x, axis=g.pick([None, g.between(-rank, rank - 1)]))


@nn_cases("BatchNormalization", 9, 15)
@nn_cases("InstanceNormalization", 17)
@nn_cases("GroupNormalization", 21)
def channel_norm(g: Graph, op: str) -> None:
    x = g.input(normal(g, 2, 6, *sizes(g, g.between(0 if op == "BatchNormalization" else 1, 2), 3, 7)))
    parameters = [
        g.operand(np.abs(normal(g, 6)) + 0.1) for _ in range(4 if op == "BatchNormalization" else 2)
    ]
    g.result(
        op, x, *parameters, epsilon=0.01, num_groups=g.pick([1, 2, 6]) if op == "GroupNormalization" else None
    )


@nn_cases("LayerNormalization RMSNormalization", 23)
def layer_norm(g: Graph, op: str) -> None:
    shape = sizes(g, g.between(1, 4), 2, 6)
    axis = g.between(-len(shape), -1)
    parameters = [g.operand(normal(g, *g.pick([shape[axis:], shape[axis:], shape, shape[-1:]])))]
    if op == "LayerNormalization":
        parameters.append(maybe(g, normal(g, *shape[axis:])))
    outputs = g.between(1, 3) if op == "LayerNormalization" else 1
    g.result(op, g.input(normal(g, *shape)), *parameters, axis=axis, epsilon=0.01, outputs=outputs)


@nn_cases("SimplifiedLayerNormalization", 17)
def simplified_layer_norm(g: Graph, op: str) -> None:
    shape = sizes(g, g.between(1, 4), 2, 6)
    axis = g.between(-len(shape), -1)
    g.result(op, g.input(normal(g, *shape)), g.operand(normal(g, *shape[axis:])), axis=axis, epsilon=0.01)


@nn_cases("LRN LpNormalization MeanVarianceNormalization", 13)
def other_norm(g: Graph, op: str) -> None:
    attributes: dict[str, dict[str, Any]] = {
        "LRN": {"size": g.pick([1, 3, 5]), "alpha": 0.3},
        "LpNormalization": {"p": g.between(1, 2), "axis": g.between(-4, 3)},
    }
    g.result(op, g.input(normal(g, *sizes(g, 4, 2, 6))), **attributes.get(op, {}))


@nn_cases("LSTM GRU RNN", 7, 14)
def recurrent(g: Graph, op: str) -> None:
    steps, batch, features, hidden = *sizes(g, 3), g.pick([1, 4, 19])
    direction = g.pick(["forward", "reverse", "bidirectional"])
    ways, width = 2 if direction == "bidirectional" else 1, {"RNN": 1, "GRU": 3, "LSTM": 4}[op] * hidden
    inputs = [g.input(normal(g, steps, batch, features))]
    inputs += [g.operand(normal(g, ways, width, size) / 3) for size in (features, hidden)]
    inputs += [maybe(g, normal(g, ways, 2 * width)), maybe(g, np.array(sizes(g, batch, 1, steps), np.int32))]
    inputs.append(maybe(g, normal(g, ways, batch, hidden)))
    attributes: dict[str, Any] = {"direction": direction, "hidden_size": hidden, "clip": g.pick([None, 0.8])}
    if op == "LSTM":
        inputs += [maybe(g, normal(g, ways, batch, hidden)), maybe(g, normal(g, ways, 3 * hidden))]
        attributes["input_forget"] = g.between(0, 1)
    if op == "GRU":
        attributes["linear_before_reset"] = g.between(0, 1)
    if op != "RNN" and g.chance(0.3):
        attributes["activations"] = ["HardSigmoid", "Softsign", "LeakyRelu"][
            : 3 if op == "LSTM" else 2
        ] * ways
    g.result(op, *inputs, outputs=3 if op == "LSTM" else 2, **attributes)


@nn_cases("Upsample", 9)
@nn_cases("Resize", 10, 13, 19)
def resize(g: Graph, op: str) -> None:
    plane = sizes(g, 2, 4, 9)
    x = g.input(normal(g, 1, 2, *plane))
    if g.opset < 11:
        scales = [g.pick([1, 1.5, 2, 3] + ([0.5] if op == "Resize" else [])) for _ in plane]
        g.result(op, x, g.operand([1, 1, *scales], np.float32), mode=g.pick(["nearest", "linear"]))
        return
    mode = g.pick(["nearest", "linear", "cubic"])
    transform = g.pick(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"])
    attributes = {"mode": mode, "coordinate_transformation_mode": transform}
    # Coordinates that are exact in binary, so that nearest elements do not hang on rounding.
    wanted = [size * g.pick([1, 2, 4]) for size in plane] if mode == "nearest" else sizes(g, 2, 2, 14)
    if mode == "nearest":
        attributes["nearest_mode"] = g.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
        attributes["coordinate_transformation_mode"] = g.pick(["half_pixel", "asymmetric"])
    if mode == "cubic":
        attributes["exclude_outside"] = g.between(0, 1)
    g.result(op, x, "", "", g.operand([1, 2, *wanted], np.int64), **attributes)


@nn_cases("GridSample", 20)
def grid_sample(g: Graph, op: str) -> None:
    mode = g.pick(["nearest", "linear", "cubic"])
    axes = 2 if mode == "cubic" else g.between(2, 3)
    x, grid = normal(g, 2, 3, *sizes(g, axes, 2, 6)), normal(g, 2, *sizes(g, axes), axes)
    # ONNX Runtime clamps a cubic sample's centre, where the specification clamps each of its taps.
    padding = g.pick(["zeros", "border", "reflection"])
    grid = np.clip(grid, -0.5, 0.5) if mode == "cubic" and padding == "border" else grid
    g.result(op, g.input(x), g.input(grid), mode=mode, padding_mode=padding, align_corners=g.between(0, 1))


@nn_cases("NonMaxSuppression", 11)
def suppression(g: Graph, op: str) -> None:
    limits = [g.operand([g.between(1, 9)], np.int64), g.operand([0.2], np.float32), maybe(g, normal(g, 1))]
    boxes, scores = g.input(np.abs(normal(g, 2, 12, 4))), g.input(normal(g, 2, 3, 12))
    g.result(op, boxes, scores, *limits, center_point_box=g.between(0, 1))


@nn_cases("RoiAlign", 16)
def roi_align(g: Graph, op: str) -> None:
    corners = np.sort(g.rng.uniform(0, 18, (3, 2, 2)), axis=1).reshape(3, 4)
    inputs = g.input(normal(g, 2, 2, 7, 9)), g.input(corners, np.float32), g.input([1, 0, 1], np.int64)
    transform = g.pick(["half_pixel", "output_half_pixel"])
    shape = {"output_height": 2, "output_width": 3, "sampling_ratio": g.between(0, 2), "spatial_scale": 0.5}
    g.result(op, *inputs, coordinate_transformation_mode=transform, **shape)


@nn_cases("Einsum", 12)
def einsum(g: Graph, op: str) -> None:
    pairs = "ij,jk bhqd,bhkd->bhqk i,j->ji iji,j->i ...ij,...jk ij,ij->j"
    equation = g.pick(f"{pairs} ii->i ii ij-> i...->...i ab,bc,cd->da bi,ijk,bk->bj".split())
    size = {letter: g.between(1, 4) for letter in "abcdhijkq"} | {".": 2}
    terms = equation.split("->")[0].replace("...", "..").split(",")
    g.result(op, *(g.input(normal(g, *map(size.__getitem__, term))) for term in terms), equation=equation)


@nn_cases("Attention", 23)
def attention(g: Graph, op: str) -> None:
    batch, shared, group, queries, past, size = sizes(g, 6, 1, 3)
    inputs = [g.input(normal(g, batch, queries, heads * size)) for heads in (shared * group, shared, shared)]
    mask = normal(g, *g.pick([[], [batch, 1]]), queries, past + queries)
    mask[..., 0] = 1
    inputs.append(maybe(g, g.pick([mask, mask > 0])))
    inputs += [g.input(normal(g, batch, shared, past, size)) for _ in range(2)]
    heads = {"q_num_heads": shared * group, "kv_num_heads": shared}
    g.result(op, *inputs, outputs=3, is_causal=g.between(0, 1), scale=g.pick([None, 0.3]), **heads)


def microsoft(g: Graph, op: str, *inputs: str, **attributes: Any) -> None:
    g.result(op.removeprefix("ms."), *inputs, domain=MICROSOFT, **attributes)


def key_mask(g: Graph, batch: int, keys: int) -> str:
    lengths = np.array(sizes(g, batch, 1, keys), np.int32)
    ones = (np.arange(keys) < lengths[:, None]).astype(np.int32)
    return maybe(g, g.pick([lengths, ones, ones[:, ::-1].copy()]))


@nn_cases("ms.Attention", 17)
def packed_attention(g: Graph, op: str) -> None:
    batch, heads, queries, past, size = sizes(g, 5, 2, 4)
    past, width = g.pick([0, past]), 3 * heads * size
    inputs = [
        g.input(normal(g, batch, queries, 5)),
        g.operand(normal(g, 5, width) / 2),
        g.operand(normal(g, width)),
    ]
    inputs += [key_mask(g, batch, past + queries), g.input(normal(g, 2, batch, heads, past, size))]
    lowest = float(np.finfo(np.float32).min)
    microsoft(
        g, op, *inputs, outputs=2, num_heads=heads, unidirectional=g.between(0, 1), mask_filter_value=lowest
    )


@nn_cases("ms.MultiHeadAttention", 17)
def multi_head_attention(g: Graph, op: str) -> None:
    batch, heads, queries, keys, size = sizes(g, 5, 2, 4)
    inputs = [g.input(normal(g, batch, length, heads * size)) for length in (queries, keys, keys)]
    inputs += [maybe(g, normal(g, 3 * heads * size)), key_mask(g, batch, keys)]
    microsoft(g, op, *inputs, maybe(g, normal(g, 1, heads, queries, keys)), num_heads=heads)


@nn_cases("ms.GroupQueryAttention", 17)
def group_query_attention(g: Graph, op: str) -> None:
    shared, group, queries = sizes(g, 3, 1, 3)
    past, size, rotary = g.pick([0, 4]), 16, g.between(0, 1)
    inputs = [g.input(normal(g, 1, queries, heads * size)) for heads in (shared * group, shared, shared)]
    if g.chance():
        inputs = [g.input(normal(g, 1, queries, (group + 2) * shared * size)), "", ""]
    inputs += [g.input(normal(g, 1, shared, past, size)) for _ in range(2)]
    inputs += [g.input([past + queries - 1], np.int32), g.input(past + queries, np.int32)]
    inputs += [g.constant(normal(g, 8, size // 2) / 2) for _ in range(2 * rotary)]
    attributes = {
        "do_rotary": rotary,
        "rotary_interleaved": g.between(0, 1),
        "local_window_size": g.pick([-1, 2]),
    }
    microsoft(g, op, *inputs, outputs=3, num_heads=shared * group, kv_num_heads=shared, **attributes)


@nn_cases("RotaryEmbedding ms.RotaryEmbedding", 23)
def rotary_embedding(g: Graph, op: str) -> None:
    x, pairs = g.input(normal(g, *g.pick([[2, 3, 16], [2, 2, 3, 8]]))), g.pick([2, 4])
    caches, positions = (
        [g.constant(normal(g, 9, pairs)) for _ in range(2)],
        g.input(g.rng.integers(0, 9, (2, 3))),
    )
    attributes = {"interleaved": g.between(0, 1), "num_heads": 2, "rotary_embedding_dim": 2 * pairs}
    if op == "RotaryEmbedding":
        g.result(op, x, *caches, positions, **attributes)
    else:
        microsoft(g, op, x, g.pick([positions, g.input([4], np.int64)]), *caches, **attributes)


@nn_cases("ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization", 17)
def skip_norm(g: Graph, op: str) -> None:
    rows = [g.operand(normal(g, 7))] + [maybe(g, normal(g, 7)) for _ in range(1 if "Simplified" in op else 2)]
    microsoft(g, op, g.input(normal(g, 2, 3, 7)), g.input(normal(g, 2, 3, 7)), *rows, epsilon=0.01)


@nn_cases("ms.EmbedLayerNormalization", 17)
def embed_norm(g: Graph, op: str) -> None:
    ids = [g.input(g.rng.integers(0, 5, (2, 3)), np.int32) for _ in range(3)]
    tables = [g.constant(normal(g, *shape)) for shape in [(5, 7)] * 3 + [(7,)] * 2]
    mask = g.input([[1, 1, 0], [1, 0, 0]], np.int32)
    microsoft(g, op, *ids[:2], *tables, mask, g.pick([ids[2], ""]), outputs=3)


@nn_cases("ms.Gelu ms.BiasGelu ms.FastGelu ms.QuickGelu", 17)
def fused_gelu(g: Graph, op: str) -> None:
    bias = [g.operand(normal(g, 7))] if op in ("ms.BiasGelu", "ms.FastGelu") else []
    microsoft(g, op, g.input(normal(g, 3, 7)), *bias)


@nn_cases("ms.FusedMatMul", 17)
def scaled_matmul(g: Graph, op: str) -> None:
    flags = dict(zip(["transA", "transB", "transBatchA", "transBatchB"], sizes(g, 4, 0, 1), strict=True))
    microsoft(g, op, g.input(normal(g, 3, 3, 3)), g.operand(normal(g, 3, 3, 3)), alpha=0.5, **flags)


@nn_cases("ms.FusedConv", 17)
def fused_conv(g: Graph, op: str) -> None:
    activation, parameters = g.pick([("Relu", None), ("LeakyRelu", [0.1]), ("Clip", [0.0, 1.5])])
    x, w = g.input(normal(g, 1, 2, 5, 5)), g.constant(normal(g, 3, 2, 3, 3))
    microsoft(g, op, x, w, g.constant(normal(g, 3)), activation=activation, activation_params=parameters)


@nn_cases("ms.FusedGemm", 17)
def fused_gemm(g: Graph, op: str) -> None:
    operands = g.input(normal(g, 3, 4)), g.operand(normal(g, 5, 4)), g.operand(normal(g, 5))
    microsoft(g, op, *operands, transB=1, activation="LeakyRelu", activation_alpha=0.2)


@nn_cases("QuantizeLinear DequantizeLinear", 21)
def linear_quantization(g: Graph, op: str) -> None:
    shape, axis, block = [3, 10, 9], g.between(-3, 2), g.pick([0, 0, 4])
    blocks = [-(-size // block) if i == axis % 3 else size for i, size in enumerate(shape)] if block else []
    steps = blocks or g.pick([[], [shape[axis]]])
    dtype = g.pick([np.int8, np.uint8, np.int16, np.uint16])
    # Halves of a step that is a power of two are exact ties.
    x = np.round(99 * normal(g, *shape)) / 8 if op == "QuantizeLinear" else codes(g, dtype, *shape)
    scale = g.operand(2.0 ** g.rng.integers(-4, 0, steps), np.float32)
    g.result(op, g.input(x), scale, g.operand(codes(g, dtype, *steps)), axis=axis, block_size=block)


@nn_cases("DynamicQuantizeLinear", 11)
def dynamic_quantization(g: Graph, op: str) -> None:
    x = normal(g, *sizes(g, g.between(0, 4)))
    g.result(op, g.input(g.pick([x, np.abs(x), -np.abs(x), 0 * x])), outputs=3)


def coded(g: Graph, dtype: Any, *shape: int, scales: int = 0) -> list[str]:
    """Codes, their scale and their zero point."""
    return [g.operand(codes(g, dtype, *shape)), *step(g, dtype, 0.02, scales)]


def step(g: Graph, dtype: Any, typical: float, scales: int = 0) -> list[str]:
    shape = [scales] if scales else []
    zero = np.full(shape, codes(g, dtype))
    return [g.constant(typical * g.rng.uniform(0.7, 1.4, shape), np.float32), g.constant(zero)]


@nn_cases("QLinearConv ConvInteger", 13)
def integer_conv(g: Graph, op: str) -> None:
    plane, attributes = window(g, g.between(1, 3))
    groups, channels, filters = sizes(g, 3, 1, 3)
    x = coded(g, np.uint8, 2, groups * channels, *plane)
    scales = g.pick([0, groups * filters]) if op == "QLinearConv" else 0
    w = coded(g, np.uint8, groups * filters, channels, *attributes["kernel_shape"], scales=scales)
    bias = maybe(g, g.rng.integers(-999, 999, groups * filters, np.int32))
    inputs = [*x, *w, *step(g, np.uint8, 0.02), bias] if op == "QLinearConv" else [x[0], w[0], x[2], w[2]]
    g.result(op, *inputs, group=groups, **attributes)


@nn_cases("MatMulInteger QLinearMatMul ms.MatMulIntegerToFloat ms.DynamicQuantizeMatMul ms.QGemm", 13)
def integer_matmul(g: Graph, op: str) -> None:
    m, k, n = sizes(g, 3, 1, 40)
    a = coded(g, np.uint8, *([] if op == "ms.QGemm" else [2]), m, k)
    b = coded(g, g.pick([np.int8, np.uint8]), k, n, scales=g.pick([0, n]))
    if op == "MatMulInteger":
        g.result(op, a[0], b[0], a[2], b[2])
    elif op == "QLinearMatMul":
        g.result(op, *a, *b, *step(g, np.uint8, 0.05))
    elif op == "ms.QGemm":
        bias = maybe(g, g.rng.integers(-999, 999, n, np.int32))
        microsoft(g, op, *a, *b, bias, *g.pick([[], step(g, np.uint8, 0.05)]), alpha=g.pick([1.0, 0.5]))
    elif op == "ms.MatMulIntegerToFloat":
        microsoft(g, op, a[0], b[0], a[1], b[1], a[2], b[2], maybe(g, normal(g, n)))
    else:
        microsoft(g, op, g.input(normal(g, m, k)), *b, maybe(g, normal(g, n)))


@nn_cases("ms.QAttention", 17)
def integer_attention(g: Graph, op: str) -> None:
    batch, heads, queries, past, size = sizes(g, 5, 2, 4)
    past, width = g.pick([0, past]), 3 * heads * size
    x, x_scale, x_zero = coded(g, np.uint8, batch, queries, 5)
    w, w_scale, w_zero = coded(g, g.pick([np.int8, np.uint8]), 5, width, scales=g.pick([0, width]))
    inputs = [x, w, g.operand(normal(g, width)), x_scale, w_scale, key_mask(g, batch, past + queries)]
    inputs += [x_zero, w_zero, g.input(normal(g, 2, batch, heads, past, size))]
    lowest = float(np.finfo(np.float32).min)
    microsoft(
        g, op, *inputs, outputs=2, num_heads=heads, unidirectional=g.between(0, 1), mask_filter_value=lowest
    )


@nn_cases("ms.DynamicQuantizeLSTM", 17)
def integer_lstm(g: Graph, op: str) -> None:
    """One step, from a hidden state that 8 bits hold exactly: only ONNX Runtime quantizes that state."""
    batch, features, hidden = sizes(g, 3, 2, 9)
    direction, dtype = g.pick(["forward", "reverse", "bidirectional"]), g.pick([np.int8, np.uint8])
    ways, width = 2 if direction == "bidirectional" else 1, 4 * hidden
    state = g.rng.integers(0, 256, (ways, batch, hidden))
    state[..., 0] = 255
    inputs = [g.input(normal(g, 1, batch, features))]
    inputs += [g.constant(codes(g, dtype, ways, size, width)) for size in (features, hidden)]
    inputs += [maybe(g, normal(g, ways, 2 * width)), "", g.input(state / 255, np.float32)]
    inputs += [maybe(g, normal(g, ways, batch, hidden)), ""]
    steps, zero = g.pick([[ways], [ways, width]]), 0 if dtype == np.int8 else 30
    for _ in range(2):
        inputs += [g.constant(g.rng.uniform(0.005, 0.02, steps), np.float32)]
        inputs += [g.constant(np.full(steps, zero), dtype)]
    microsoft(g, op, *inputs, outputs=3, direction=direction, hidden_size=hidden)


@nn_cases("ms.QLinearAdd ms.QLinearMul ms.QLinearConcat ms.QLinearWhere", 17)
def qlinear_binary(g: Graph, op: str) -> None:
    dtype = g.pick([np.int8, np.uint8])
    operands, output = [*coded(g, dtype, 3, 9), *coded(g, dtype, g.pick([1, 3]), 9)], step(g, dtype, 0.03)
    if op == "ms.QLinearConcat":
        microsoft(g, op, *output, *operands, axis=0)
    else:
        microsoft(g, op, *([g.input(normal(g, 3, 9) > 0)] if "Where" in op else []), *operands, *output)


@nn_cases("ms.QLinearSigmoid ms.QLinearLeakyRelu ms.QLinearGlobalAveragePool ms.QLinearAveragePool", 17)
@nn_cases("ms.QLinearSoftmax", 17)
def qlinear_unary(g: Graph, op: str) -> None:
    attributes: dict[str, Any] = {"channels_last": g.between(0, 1)} if "Pool" in op else {}
    output = step(g, np.uint8, 0.01)
    if op == "ms.QLinearAveragePool":
        attributes["kernel_shape"] = [2, 3]
    if op == "ms.QLinearSoftmax":
        attributes = {"axis": g.between(1, 3), "opset": g.pick([11, 13])}
        output = [g.constant(1 / 256, np.float32), g.constant(0, np.uint8)]
    microsoft(g, op, *coded(g, np.uint8, 2, 3, 4, 5), *output, **attributes)


@nn_cases("ms.MatMulNBits", 17)
def block_matmul(g: Graph, op: str) -> None:
    k, n, bits = g.pick([16, 40, 96]), g.between(1, 9), g.pick([4, 8])
    blocks = -(-k // 16)
    weights = g.constant(g.rng.integers(0, 256, (n, blocks, 2 * bits)), np.uint8)
    zeros = g.constant(g.rng.integers(0, 256, (n, -(-blocks * bits // 8))), np.uint8)
    inputs = [
        g.input(normal(g, 2, 3, k)),
        weights,
        g.constant(normal(g, n, blocks) / 50),
        g.pick([zeros, ""]),
        "",
    ]
    microsoft(g, op, *inputs, g.constant(normal(g, n)), K=k, N=n, bits=bits, block_size=16)
