"""A mean that dwarfs the spread is subtracted, so rounding before the subtraction leaves only noise."""

import numpy as np
from case_builder import Case, Cases
from harness import ML
from onnx import TensorProto

CASES = Cases()
WIDTH = 36
# A mean and a spread for each.
COLUMNS = {"pressure": (101325, 40), "longitude": (-122.4, 0.03), "timestamp": (1.76e9, 4e5)}


def table(g: Case, columns: str = "mixed") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of features, and each column's mean and spread."""
    mean, spread = np.zeros(WIDTH), np.ones(WIDTH)
    if columns == "mixed":
        mean[[1, 20, 35]], spread[[1, 20, 35]] = zip(*COLUMNS.values(), strict=True)
    else:
        mean[:], spread[:] = COLUMNS[columns]
    return mean + spread * g.normal(30, WIDTH), mean, spread


def network(g: Case, x: str) -> str:
    return g.dense(g("Relu", g.dense(x, WIDTH, 48)), 48, 6)


def standardised(g: Case, x: str, mean: np.ndarray, spread: np.ndarray, spelling: str) -> str:
    match spelling:
        case "sub_div":
            return g("Div", g("Sub", x, mean, name="fragile"), spread)
        case "add_mul":
            return g("Mul", 1 / spread, g("Add", -mean, x, name="fragile"))
        case "mul_add":
            return g("Add", g("Mul", x, 1 / spread), -mean / spread)
        case "div_sub":
            return g("Sub", g("Div", x, spread), mean / spread)
        case "reversed":
            return g("Div", g("Sub", mean, x), spread)
        case "batch_norm":
            ones = np.ones_like(mean)
            return g("BatchNormalization", x, ones, 0 * ones, mean, spread**2, name="fragile")
        case "scaler":
            return g("Scaler", x, domain=ML, offset=mean.tolist(), scale=(1 / spread).tolist())
        case "given_mean":
            return g("Div", g("Sub", x, g.feed(mean)), g.feed(spread))
        case "computed_mean":
            return g("Div", g("Sub", x, g("ReduceMean", x, [0])), spread)
        case "min_max":
            low = g("ReduceMin", x, [0])
            return g("Div", g("Sub", x, low), g("Sub", g("ReduceMax", x, [0]), low))
    raise ValueError(spelling)


@CASES.add(
    spelling=["sub_div", "add_mul", "mul_add", "div_sub", "reversed", "batch_norm", "scaler"]
    + ["given_mean", "computed_mean", "min_max"]
)
def standardise(g: Case, spelling: str) -> str:
    rows, mean, spread = table(g)
    return network(g, standardised(g, g.feed(rows), mean, spread, spelling))


@CASES.add(column=list(COLUMNS), scaled=["by_spread", "by_weights"])
def one_mean_for_all(g: Case, column: str, scaled: str) -> str:
    rows, mean, spread = table(g, column)
    centred = g("Sub", g.feed(rows), mean[0])
    if scaled == "by_weights":
        return g.dense(centred, WIDTH, 16, gain=1 / spread[0])
    return network(g, g("Div", centred, spread[0]))


@CASES.add(before=["Cast", "Concat", "Max", "units", "Log", "imputed"])
def standardise_after(g: Case, before: str) -> str:
    rows, mean, spread = table(g, "pressure")
    match before:
        case "Cast":
            x = g("Cast", g.feed(rows.astype(np.int64)), to=TensorProto.FLOAT)
        case "Concat":
            x = g("Concat", g("Relu", g.feed(rows[:, :10])), g.feed(rows[:, 10:]), axis=1)
        case "Max":
            x = g("Max", g.feed(rows), mean - 2 * spread)
        case "units":
            x, mean, spread = g("Mul", g.feed(rows), 0.01), mean / 100, spread / 100
        case "Log":
            x, mean, spread = g("Log", g.feed(rows)), np.log(mean), spread / mean
        case _:
            x = g.feed(np.where(g.normal(*rows.shape) > 1, np.nan, rows))
            x = g("Where", g("IsNaN", x), mean, x)
    return network(g, standardised(g, x, mean, spread, "sub_div"))


@CASES.add(spelling=["sub_div", "batch_norm", "pooled", "own_mean", "InstanceNormalization"])
def pressure_maps(g: Case, spelling: str) -> str:
    mean, spread = np.full(4, 101325.0), np.full(4, 40.0)
    x = g.feed(101325 + 40 * g.normal(2, 4, 10, 10))
    match spelling:
        case "batch_norm":
            x = standardised(g, x, mean, spread, spelling)
        case "own_mean":
            x = g("Sub", x, g("GlobalAveragePool", x))
        case "InstanceNormalization":
            x = g(spelling, x, np.ones(4), np.zeros(4))
        case _:
            x = g("AveragePool", x, kernel_shape=[2, 2]) if spelling == "pooled" else x
            x = standardised(g, x, mean[:, None, None], spread[:, None, None], "sub_div")
    return g("Conv", x, g.filters(16, 4, 3, 3), name="dense")


@CASES.add(spelling=["two_inputs", "neighbours", "since_first", "in_hours"])
def time_between_events(g: Case, spelling: str) -> str:
    times = 1.76e9 + np.cumsum(g.uniform(1e3, 1e5, 20, WIDTH + 1), 1)
    if spelling in ("two_inputs", "in_hours"):
        later, earlier = g.feed(times[:, 1:]), g.feed(times[:, :-1])
    else:
        x = g.feed(times)
        later = g("Slice", x, [1], [WIDTH + 1], [1])
        earlier = g("Slice", x, [0], [WIDTH if spelling == "neighbours" else 1], [1])
    if spelling == "in_hours":
        later, earlier = g("Div", later, 3600.0), g("Div", earlier, 3600.0)
    return network(g, g("Sub", later, earlier))


@CASES.add()
def scaler_folded_into_the_first_layer(g: Case) -> str:
    rows, mean, spread = table(g)
    weights = g.weights(WIDTH, 24) / spread[:, None]
    return g.dense(g("Relu", g("Gemm", g.feed(rows), weights, -mean @ weights)), 24, 6)
