"""The tails of the functions that the device builds from several instructions, against float64."""

from collections.abc import Callable

import numpy as np
from case_builder import Case, Cases

CASES = Cases()


def softplus(x: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, x)


def tanh_gelu(x: np.ndarray) -> np.ndarray:
    return x * np.exp(-softplus(-2 * np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


FORMULAS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Softplus": softplus,
    "Mish": lambda x: x * np.tanh(softplus(x)),
    "Gelu": tanh_gelu,
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "HardSigmoid": lambda x: np.clip(0.2 * x + 0.5, 0, 1),
}
SPANS = {
    "far_negative": (-20, -14),
    "negative": (-7, -5),
    "shoulder": (-4.5, -3.2),
    "tiny": (-1e-7, 1e-7),
    "positive": (15, 90),
    "huge": (-4e9, 4e9),
}


def tail(g: Case, op: str, span: str) -> str:
    x = g.uniform(*SPANS[span], 3, 5, 70)
    return g.expect(g(op, g.feed(x), approximate="tanh" if op == "Gelu" else None), FORMULAS[op](x))


CASES.add(op=["Softplus", "Mish"], span=list(SPANS))(tail)
CASES.add(op=["Gelu"], span=["shoulder", "tiny", "positive", "huge"])(tail)
CASES.add(op=["HardSwish", "HardSigmoid"], span=["tiny", "huge"])(tail)


@CASES.add(spelling=["mish", "log_sigmoid", "log_of_step", "beta"])
def softplus_inside(g: Case, spelling: str) -> str:
    values = g.uniform(-12, -8, 10, 64)
    x = g.feed(values)
    match spelling:
        case "mish":
            return g.expect(g("Mul", x, g("Tanh", g("Softplus", x))), FORMULAS["Mish"](values))
        case "log_sigmoid":
            return g.expect(g("Neg", g("Softplus", x)), -softplus(values))
        case "log_of_step":
            return g.expect(g("Log", g("Softplus", g("Mul", x, 4.0))), np.log(softplus(4 * values)))
    return g.expect(g("Div", g("Softplus", g("Mul", x, 0.75)), 0.75), softplus(0.75 * values) / 0.75)


@CASES.add(gain=[10, 200], classes=[10, 3000])
def log_softmax_of_wide_logits(g: Case, gain: float, classes: int) -> str:
    return g("LogSoftmax", g.feed(gain * g.normal(4, classes)))


@CASES.add(rows=["tiny", "some_tiny", "zero", "constant", "offset", "huge"], spelling=["op", "nodes"])
def layer_norm_of(g: Case, rows: str, spelling: str) -> str:
    values, every_other = g.normal(2, 6, 96), np.arange(6)[:, None] % 2
    values = {
        "tiny": 3e-6 * values,
        "some_tiny": values * np.where(every_other, 1, 3e-6),
        "zero": values * every_other,
        "constant": np.where(every_other, values, 0.75),
        "offset": 3000 + values,
        "huge": 1e6 * values,
    }[rows]
    x, gain, bias = g.feed(values), g.uniform(0.5, 1.5, 96), 0.1 * g.normal(96)
    if spelling == "op":
        y = g("LayerNormalization", x, gain, bias, epsilon=1e-12)
    else:
        centred = g("Sub", x, g("ReduceMean", x, [-1]))
        root = g("Sqrt", g("Add", g("ReduceMean", g("Pow", centred, 2.0), [-1]), 1e-12))
        y = g("Add", g("Mul", g("Div", centred, root), gain), bias)
    exact = (values - values.mean(-1, keepdims=True)) / np.sqrt(values.var(-1, keepdims=True) + 1e-12)
    return g.expect(y, exact * gain + bias)


@CASES.add(exponent=[32, 60])
def compound_interest(g: Case, exponent: int) -> str:
    """A power multiplies the relative error of its base by the exponent."""
    return g("Pow", g.feed(g.uniform(1, 1.02, 16, 64)), float(exponent))


@CASES.add(size=[1e4, 1e-4])
def cube_and_its_root(g: Case, size: float) -> str:
    """Generalised mean pooling."""
    cubes = g("Pow", g.feed(size * g.uniform(0.5, 2, 1, 32, 5, 5)), 3.0)
    return g("Pow", g("GlobalAveragePool", cubes), 1 / 3)


@CASES.add(slope=[1e-10, 1e-6])
def leaky_relu_with_a_tiny_slope(g: Case, slope: float) -> str:
    return g("LeakyRelu", g.feed(-g.uniform(1e7, 1e9, 8, 64)), alpha=slope)


@CASES.add(size=[4e9, 2e-9], pool=["global", "padded", "counted_padding"])
def average_of_extremes(g: Case, size: float, pool: str) -> str:
    x = g.feed(size * g.uniform(1, 2, 1, 16, 9, 9))
    if pool == "global":
        return g("GlobalAveragePool", x)
    counted = int(pool == "counted_padding")
    return g(
        "AveragePool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 0, 0], count_include_pad=counted
    )
