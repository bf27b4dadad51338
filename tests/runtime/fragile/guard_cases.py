"""A tiny constant keeps a value away from zero, and would itself be zero in a cell."""

import numpy as np
from case_builder import Case, Cases

CASES = Cases()


def with_silence(g: Case, *shape: int, level: float = 0) -> str:
    samples = g.normal(*shape)
    samples[::3] *= level
    return g.feed(samples)


def energy(g: Case, level: float = 0) -> str:
    amplitude = g.dense(with_silence(g, 24, 40, level=level), 40, 72)
    return g("Mul", amplitude, amplitude)


def guarded(g: Case, x: str, spelling: str) -> str:
    match spelling:
        case "add":
            return g("Add", 1e-12, x, name="fragile")
        case "smallest_float":
            return g("Add", x, np.finfo(np.float32).tiny)
        case "row":
            return g("Add", x, np.geomspace(1e-16, 1e-6, 72))
        case "sub":
            return g("Sub", x, -2e-10)
        case "sum":
            return g("Sum", x, x, 1e-11)
        case "max":
            return g("Max", x, 1e-10, name="fragile")
        case "clip":
            return g("Clip", x, 1e-10)
        case "clip_both":
            return g("Clip", x, 1e-15, 1e4)
        case "folded":
            return g("Add", x, g("Mul", 1e-6, 1e-6))
        case "input":
            return g("Add", x, g.feed(1e-10))
        case "gemm_bias":
            return g("Gemm", x, np.abs(g.weights(72, 72)), np.full(72, 1e-10))
        case "gemm_beta":
            return g("Gemm", x, np.abs(g.weights(72, 72)), np.full(72, 1e-5), beta=1e-6)
        case "scaled_bias":
            bands = g("Add", g("MatMul", x, np.abs(g.weights(72, 72))), 1e-7)
            return g("Mul", bands, 1e-4)
        case "batch_norm_bias":
            ones = np.ones(72)
            return g("BatchNormalization", x, ones, 1e-10 * ones, 0 * ones, ones)
    raise ValueError(spelling)


@CASES.add(
    spelling=["add", "smallest_float", "row", "sub", "sum", "max", "clip", "clip_both", "folded", "input"]
    + ["gemm_bias", "gemm_beta", "scaled_bias", "batch_norm_bias"]
)
def guard_before_log(g: Case, spelling: str) -> str:
    """Nothing cancels in the amplitudes, so only the silent rows come near the guard."""
    samples = np.abs(g.normal(24, 40))
    samples[::3] = 0
    amplitude = g("MatMul", g.feed(samples), np.abs(g.weights(40, 72)), name="dense")
    return g.dense(g("Log", guarded(g, g("Mul", amplitude, amplitude), spelling)), 72, 16)


@CASES.add(spelling=["add", "max", "gemm_bias"], reader=["Sqrt", "Div", "Reciprocal", "Pow"])
def guard_before(g: Case, spelling: str, reader: str) -> str:
    power = energy(g)
    safe = guarded(g, power, spelling)
    match reader:
        case "Sqrt":
            return g("Log", g("Sqrt", safe))
        case "Div":
            return g("Div", power, safe)
        case "Pow":
            return g("Pow", safe, -0.5)
    return g(reader, safe)


@CASES.add(rank=[3, 4])
def guard_in_conv_bias(g: Case, rank: int) -> str:
    signal = with_silence(g, 3, 8, *[10] * (rank - 2))
    filters = np.abs(g.filters(16, 8, *[3] * (rank - 2)))
    return g("Log", g("Conv", g("Mul", signal, signal), filters, np.full(16, 1e-10)))


@CASES.add(between=["nothing", "pool", "filter_bank"])
def quiet_frames_above_the_guard(g: Case, between: str) -> str:
    """The quiet frames' energy, near 1e-12, is too small for a cell, but far above the guard."""
    power = energy(g, level=1e-6)
    if between == "pool":
        power = g("AveragePool", g("Unsqueeze", power, [1]), kernel_shape=[4], strides=[4])
    if between == "filter_bank":
        power = g("MatMul", power, np.abs(g.weights(72, 20)))
    return g("Log", g("Add", power, 1e-20))


@CASES.add(spelling=["clip_norm", "add_inside_root", "inverse_root"])
def unit_vectors_of_padding_rows(g: Case, spelling: str) -> str:
    x = g.dense(with_silence(g, 18, 48), 48, 64)
    if spelling == "clip_norm":
        return g.dense(g("Div", x, g("Clip", g("ReduceL2", x, [1]), 1e-12)), 64, 8)
    root = g("Sqrt", g("Add", g("ReduceSum", g("Mul", x, x), [1]), 1e-12))
    unit = g("Div", x, root) if spelling == "add_inside_root" else g("Mul", x, g("Reciprocal", root))
    return g.dense(unit, 64, 8)


@CASES.add()
def decibels(g: Case) -> str:
    level = g("Mul", g("Log", g("Max", energy(g), 1e-10)), 10 / np.log(10))
    return g("Max", level, g("Sub", g("ReduceMax", level), 120.0))
