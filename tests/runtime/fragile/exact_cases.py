"""Float arithmetic whose every digit counts: angles, indices, sizes, equal values and boxes."""

import numpy as np
from case_builder import Case, Cases
from onnx import TensorProto

CASES = Cases()


def floats(g: Case, integers: np.ndarray) -> str:
    return g("Cast", g.feed(integers), to=TensorProto.FLOAT)


def whole(g: Case, x: str) -> str:
    return g("Cast", x, to=TensorProto.INT64)


@CASES.add(spelling=["Mul", "Div", "Einsum", "Gemm", "MatMul", "phase", "computed_rates"])
def position_angles(g: Case, spelling: str) -> str:
    positions, rates = floats(g, np.arange(7000, 7040)[:, None]), 500.0 ** -np.linspace(0, 1, 24)
    match spelling:
        case "Mul":
            angles = g("Mul", positions, rates, name="fragile")
        case "Div":
            angles = g("Div", positions, 1 / rates, name="fragile")
        case "Einsum":
            angles = g("Einsum", g("Squeeze", positions, [1]), rates, equation="i,j->ij")
        case "Gemm":
            angles = g("Gemm", positions, rates[:, None], g.normal(24), transB=1, name="fragile")
        case "MatMul":
            angles = g("MatMul", positions, rates[None])
        case "phase":
            angles = g("Add", g("MatMul", positions, rates[None]), g.normal(24))
        case _:
            angles = g("Mul", positions, g("Exp", g("Mul", g.feed(np.arange(24.0)), -0.27)))
    return g.dense(g("Concat", g("Sin", angles), g("Cos", angles), axis=1), 48, 32)


@CASES.add(op=["Sin", "Cos"])
def time_of_day(g: Case, op: str) -> str:
    seconds = g.feed(g.uniform(0, 3e7, 16, 40))
    return g.dense(g(op, g("Mul", g("Div", seconds, 86400.0, name="fragile"), 2 * np.pi)), 40, 8)


@CASES.add(coordinates=[3, 16])
def fourier_features(g: Case, coordinates: int) -> str:
    angles = g("MatMul", g.feed(g.uniform(0, 1, 32, coordinates)), 200 * g.normal(coordinates, 64))
    return g.dense(g("Sin", angles), 64, 8)


@CASES.add(op=["Floor", "Ceil", "Round", "Cast", "Mod"])
def whole_cents(g: Case, op: str) -> str:
    cents = g("Mul", g.feed(g.uniform(0, 900, 5, 3, 33)), 100.0, name="fragile")
    if op == "Cast":
        return whole(g, cents)
    if op == "Mod":
        return g("Mod", cents, 100.0, fmod=1)
    return g("Sub", cents, g(op, cents))


@CASES.add(between=["Transpose", "Concat", "Where", "Clip", "Relu", "MaxPool", "AveragePool", "ReduceSum"])
def index_through(g: Case, between: str) -> str:
    x = g("Add", floats(g, 4 * g.rng.integers(0, 1200, (1, 8, 6, 6))), 4.0, name="fragile")
    match between:
        case "Concat":
            x = g(between, x, x, axis=1)
        case "Where":
            x = g(between, g.feed(g.normal(6, 6) > 0), x, 0.0)
        case "Clip":
            x = g(between, x, 0.0, 4500.0)
        case "MaxPool" | "AveragePool":
            x = g(between, x, kernel_shape=[2, 2])
        case "ReduceSum":
            x = g("Div", g(between, x, [1]), 8.0)
        case _:
            x = g(between, x)
    return g("Gather", g.normal(5000), whole(g, x))


@CASES.add(reader=["OneHot", "GatherElements", "GatherND", "ScatterElements", "embedding"])
def crossed_features(g: Case, reader: str) -> str:
    """Two categories are combined into one number, in floats."""
    first, second = np.divmod(g.rng.permutation(3000)[:24, None], 50)
    code = g("Add", g("Mul", floats(g, first), 50.0), floats(g, second), name="fragile")
    match reader:
        case "OneHot":
            return g(reader, whole(g, code), 3000, [0.0, 1.0])
        case "ScatterElements":
            return g(reader, np.zeros((3000, 1)), whole(g, code), g.feed(g.normal(24, 1)))
        case "embedding":
            return g.dense(g("Gather", g.normal(3000, 8), whole(g, code)), 8, 16)
    return g(reader, g.normal(3000, 1), whole(g, code))


@CASES.add()
def index_by_strides(g: Case) -> str:
    cell = floats(g, g.rng.integers(0, 20, (40, 3)))
    return g("Gather", g.normal(8000), whole(g, g("MatMul", cell, [[400.0], [20.0], [1.0]])))


@CASES.add()
def logarithmic_buckets(g: Case) -> str:
    scaled = g("Mul", g("Log", g.feed(g.uniform(1, 5000, 16, 64))), 37.0)
    return whole(g, g("Min", scaled, 300.0))


@CASES.add(reader=["Range", "Resize_sizes", "Resize_scales", "Slice", "ConstantOfShape"])
def computed_length(g: Case, reader: str) -> str:
    """The length is 2055, and the nearest cells hold 2052 and 2056."""
    length = g("Mul", g.feed([1370.0]), 1.5)
    match reader:
        case "Range":
            return g("Range", 0.0, g("Squeeze", length), 1.0)
        case "Resize_sizes":
            return g("Resize", g.feed(g.normal(1, 100)), "", "", whole(g, length), mode="linear", axes=[1])
        case "Resize_scales":
            return g("Resize", g.feed(g.normal(128)), "", g("Div", length, 128.0))
        case "Slice":
            return g("Slice", g.feed(g.normal(3000)), [0], whole(g, length))
    return g("Add", g("ConstantOfShape", whole(g, length)), 1.0)


@CASES.add(mode=["linear", "nearest"])
def warp_by_a_flow(g: Case, mode: str) -> str:
    pixels = g("Add", g.feed(g.normal(1, 8, 32, 2)), g.uniform(5, 595, 1, 8, 32, 2) * [1, 0.01])
    grid = g("Sub", g("Mul", pixels, [2 / 599, 2 / 7]), 1.0)
    return g("GridSample", g.feed(g.normal(1, 2, 8, 600)), grid, mode=mode, align_corners=1)


def is_extreme(g: Case, x: str, extreme: str, test: str) -> str:
    match test:
        case "Sub_Equal":
            return g("Equal", g("Sub", extreme, x), 0.0)
        case "Not_Less":
            return g("Not", g("Less", x, extreme))
        case "LessOrEqual":
            return g(test, extreme, x)
        case "Where":
            return g("Where", g("Equal", extreme, x), x, 0.0)
    return g(test, x, extreme)


@CASES.add(test=["Equal", "GreaterOrEqual", "LessOrEqual", "Not_Less", "Sub_Equal", "Where"])
def local_peaks(g: Case, test: str) -> str:
    x = g.feed(g.uniform(0, 1, 2, 5, 11, 14))
    return is_extreme(g, x, g("MaxPool", x, kernel_shape=[5, 5], pads=[2] * 4, name="fragile"), test)


@CASES.add(
    extreme=["last_axis", "spatial", "global", "one_axis_pool", "Max"], test=["Equal", "GreaterOrEqual"]
)
def largest_of(g: Case, extreme: str, test: str) -> str:
    values = g.normal(2, 12, 6, 40)
    x = g.feed(values[0] if extreme == "one_axis_pool" else values)
    match extreme:
        case "last_axis":
            top = g("ReduceMax", x, [-1])
        case "spatial":
            top = g("ReduceMax", x, [2, 3])
        case "global":
            top = g("GlobalMaxPool", x)
        case "one_axis_pool":
            top = g("MaxPool", x, kernel_shape=[3], pads=[1, 1])
        case _:
            top = g("Max", x, g.feed(g.normal(2, 12, 6, 40)))
    return is_extreme(g, x, top, test)


@CASES.add()
def valleys(g: Case) -> str:
    x = g.feed(g.normal(1, 6, 12, 12))
    return g("Equal", x, g("Neg", g("MaxPool", g("Neg", x), kernel_shape=[3, 3], pads=[1] * 4)))


@CASES.add()
def peaks_of_a_confident_heat_map(g: Case) -> str:
    """The logits are exact in a cell, so the layer changes nothing. Their sigmoids are all near 1."""
    logits = g(
        "Conv",
        g.feed(g.rng.integers(48, 112, (1, 16, 12, 12)) / 16),
        np.eye(16)[..., None, None],
        name="dense",
    )
    heat = g("Sigmoid", logits)
    return g("Equal", heat, g("MaxPool", heat, kernel_shape=[3, 3], pads=[1] * 4))


@CASES.add()
def matching_identifiers(g: Case) -> str:
    ids = floats(g, 5000 + g.rng.integers(0, 9, (12, 40)))
    return g("Equal", g("Add", ids, 1.0, name="fragile"), floats(g, 5000 + g.rng.integers(0, 9, (12, 40))))


@CASES.add(spelling=["largest_coordinate", "tile_origin", "centre_and_size"])
def boxes_moved_apart(g: Case, spelling: str) -> str:
    centres = g.uniform(100, 1200, 1, 16, 2).repeat(4, 1) + g.normal(1, 64, 2)
    group = floats(g, g.rng.integers(10, 90, (1, 16, 1)).repeat(4, 1))
    if spelling == "centre_and_size":
        moved = g("Add", g.feed(centres), g("Mul", group, 7680.0), name="fragile")
        half = g("Div", g.feed(np.full((1, 64, 2), 30.0)), 2.0)
        boxes = g("Concat", g("Sub", moved, half), g("Add", moved, half), axis=2)
    else:
        corners = g.feed(np.concatenate([centres - 15, centres + 15], 2))
        step = g("Add", g("ReduceMax", corners), 1.0) if spelling == "largest_coordinate" else 2048.0
        boxes = g("Add", corners, g("Mul", group, step), name="fragile")
    return g("NonMaxSuppression", boxes, g.feed(g.uniform(0.2, 1, 1, 1, 64)), [100], [0.5])
