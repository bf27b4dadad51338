"""Weights and factors that are too small for a cell, as given or after a rewrite, and that matter."""

import numpy as np
from case_builder import Case, Cases
from harness import ML

CASES = Cases()
LARGE = 1e9


def units(count: int, large: str) -> np.ndarray:
    """The size of each feature."""
    every = {"all": 1, "some": 6, "one": count}[large]
    return np.where(np.arange(count) % every == 0, LARGE, 1)


def features(g: Case, source: str, rows: int, unit: np.ndarray) -> str:
    if source == "input":
        return g.feed(g.uniform(0, 4, rows, len(unit)) * unit)
    return g("Relu", g("MatMul", g.feed(g.normal(rows, 32)), g.weights(32, len(unit)) * unit))


@CASES.add(source=["input", "hidden"], large=["all", "some", "one"], width=[40, 300])
def tiny_matmul_weights(g: Case, source: str, large: str, width: int) -> str:
    unit = units(width, large)
    hidden = g("MatMul", features(g, source, 16, unit), g.weights(width, width) / unit[:, None])
    return g.dense(g("Tanh", hidden), width, 8)


@CASES.add(spelling=["transposed", "alpha", "left", "stacked", "einsum", "regressor", "input", "dequantized"])
def tiny_weights_in(g: Case, spelling: str) -> str:
    unit = units(48, "all" if spelling in ("alpha", "input") else "some")
    x, plain = features(g, "input", 20, unit), g.weights(48, 24)
    tiny = plain / unit[:, None]
    match spelling:
        case "transposed":
            return g("Gemm", x, tiny.T, g.normal(24), transB=1)
        case "alpha":
            return g("Gemm", x, plain, g.normal(24), alpha=1 / LARGE)
        case "left":
            return g("MatMul", tiny.T, g("Transpose", x))
        case "stacked":
            return g("MatMul", g("Reshape", x, [2, 10, 48]), np.stack([plain / LARGE, tiny]))
        case "einsum":
            return g("Einsum", x, tiny, equation="bi,io->bo")
        case "regressor":
            return g("LinearRegressor", x, domain=ML, coefficients=tiny.T.ravel().tolist(), targets=24)
        case "input":
            return g("MatMul", x, g.feed(tiny))
    codes = g.rng.integers(-127, 128, (48, 24), np.int8)
    return g("MatMul", x, g("DequantizeLinear", codes, 0.002 / unit, axis=0))


@CASES.add(op=["Conv", "ConvTranspose"], large=["all", "some"], channels=[12, 96])
def tiny_filters(g: Case, op: str, large: str, channels: int) -> str:
    unit = units(channels, large)[:, None, None]
    filters = g.filters(channels, channels, 3, 3) / unit
    image = g.feed(g.uniform(0, 4, 1, channels, 6, 6) * unit)
    return g(op, image, filters if op == "Conv" else filters.swapaxes(0, 1), pads=[1] * 4)


@CASES.add(op=["LSTM", "GRU"], large=["all", "some"])
def tiny_recurrent_weights(g: Case, op: str, large: str) -> str:
    unit, gates = units(24, large), 16 * (4 if op == "LSTM" else 3)
    steps = g.feed(g.uniform(0, 4, 5, 3, 24) * unit)
    weights = g.weights(24, gates).T[None] / unit, g.weights(16, gates).T[None]
    return g(op, steps, *weights, hidden_size=16, linear_before_reset=1 if op == "GRU" else None)


@CASES.add(layer=["MatMul", "Conv"], scale=["Mul", "Div", "twice", "BatchNormalization"], width=[32, 272])
def weights_shrunk_by_folding(g: Case, layer: str, scale: str, width: int) -> str:
    """Each constant fits a cell, but the product of the weights and the scale does not."""
    pixels = [4, 4] if layer == "Conv" else []
    x = g.feed(LARGE / 2 * g.normal(6, width, *pixels))
    y = g(layer, x, g.filters(width, width, *[1] * len(pixels)))
    if scale == "BatchNormalization":
        ones = np.ones(width)
        return g(scale, y, ones, 0.1 * g.normal(width), 0 * ones, LARGE**2 * ones)
    if scale == "twice":
        return g("Mul", g("Mul", y, 1e-4), 1e-5)
    return g(scale, y, LARGE if scale == "Div" else 1 / LARGE)


@CASES.add()
def tiny_columns_scaled_up_later(g: Case) -> str:
    unit = units(48, "some")
    hidden = g("Relu", g("MatMul", g.feed(g.normal(16, 64)), g.weights(64, 48) / unit))
    return g("MatMul", hidden, g.weights(48, 8) * unit[:, None])


@CASES.add(divisor=[3e9, 2.0**40, 2.0**63, 1e-12], spelling=["Div", "Mul", "row"])
def extreme_divisor(g: Case, divisor: float, spelling: str) -> str:
    if spelling == "row":
        row = np.where(np.arange(40) % 4 == 0, divisor, 1)
        return g.dense(g("Div", g.feed(g.uniform(0, 1, 12, 40) * row), row), 40, 24)
    x = g.feed(g.uniform(0, divisor, 3, 7, 40))
    return g.dense(g(spelling, x, divisor if spelling == "Div" else 1 / divisor), 40, 24)


@CASES.add(spelling=["Scaler", "BatchNormalization", "cast", "hidden"])
def byte_counts_scaled_down(g: Case, spelling: str) -> str:
    counts, ones = g.uniform(0, 4e9, 16, 32), np.ones(32)
    match spelling:
        case "Scaler":
            x = g(spelling, g.feed(counts), domain=ML, offset=[0.0] * 32, scale=[2.5e-10] * 32)
        case "BatchNormalization":
            x = g(spelling, g.feed(counts), ones, 0 * ones, 0 * ones, 1.6e19 * ones)
        case "cast":
            x = g("Div", g("Cast", g.feed(counts.astype(np.uint32)), to=1), 2.0**32)
        case _:
            x = g("Div", g("Relu", g("MatMul", g.feed(counts / 4), g.weights(32, 32))), 4e9)
    return g.dense(x, 32, 8)
