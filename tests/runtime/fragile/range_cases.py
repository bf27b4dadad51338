"""A value inside a model is too large, too small or too near 1 for a cell. The result is ordinary."""

import numpy as np
from case_builder import Case, Cases

CASES = Cases()


def logits(g: Case, gain: float) -> tuple[str, np.ndarray]:
    """A layer's result, and its values in float64."""
    x, weights = g.normal(20, 48), gain * g.weights(48, 40)
    return g("MatMul", g.feed(x), weights, name="dense_logits"), x @ weights


@CASES.add(guard=["none", "add", "tiny_add", "clip", "neg_add"])
def log_of_one_minus_sigmoid(g: Case, guard: str) -> str:
    """The classifier is confident, so most probabilities round to 1 in a cell."""
    p = g("Sigmoid", g("Add", logits(g, 1)[0], 7.0))
    match guard:
        case "add":
            return g("Log", g("Add", g("Sub", 1.0, p), 1e-7))
        case "tiny_add":
            return g("Log", g("Add", g("Sub", 1.0, p), 1e-12))
        case "clip":
            return g("Log", g("Sub", 1.0, g("Clip", p, 1e-7, 1 - 1e-7)))
        case "neg_add":
            return g("Log", g("Add", g("Neg", p), 1.0))
    return g("Log", g("Sub", 1.0, p))


@CASES.add()
def log_odds(g: Case) -> str:
    p = g("Sigmoid", logits(g, 3)[0])
    return g("Log", g("Div", p, g("Sub", 1.0, p)))


@CASES.add()
def log_density_of_a_squashed_action(g: Case) -> str:
    action = g("Tanh", logits(g, 2)[0])
    return g("Log", g("Add", g("Sub", 1.0, g("Mul", action, action)), 1e-6))


@CASES.add()
def log_of_sigmoid(g: Case) -> str:
    z, exact = logits(g, 15)
    return g.expect(g("Log", g("Sigmoid", z)), -np.logaddexp(0, -exact))


@CASES.add(between=["Reshape", "Transpose", "Gather", "Slice", "Concat", "guard", "mixture", "ReduceMean"])
def log_after_softmax(g: Case, between: str) -> str:
    p = g("Softmax", logits(g, 9)[0])
    match between:
        case "Reshape":
            p = g(between, p, [4, 5, 40])
        case "Gather":
            p = g(between, p, [3, 17, 39], axis=1)
        case "Slice":
            p = g(between, p, [1], [30], [1])
        case "Concat":
            p = g(between, p, p, axis=0)
        case "guard":
            p = g("Add", p, 1e-30)
        case "mixture":
            p = g("Add", g("Mul", p, 0.3), g("Mul", g("Softmax", g("Mul", "dense_logits", 1.1)), 0.7))
        case "ReduceMean":
            p = g(between, g("Reshape", p, [10, 2, 40]), [1])
        case _:
            p = g(between, p)
    return g("Log", p)


@CASES.add()
def entropy(g: Case) -> str:
    p = g("Softmax", logits(g, 6)[0])
    return g("ReduceSum", g("Mul", p, g("Log", p)), [1])


@CASES.add(spelling=["softmax", "log_sum_exp", "log_of_negative_sum"])
def exponentials_by_hand(g: Case, spelling: str) -> str:
    if spelling == "log_of_negative_sum":
        return g("Log", g("ReduceSum", g("Exp", g("Sub", logits(g, 2)[0], 40.0)), [1]))
    weight = g("Exp", g("Add", logits(g, 1)[0], 22.0))
    total = g("ReduceSum", weight, [1])
    return g("Div", weight, total) if spelling == "softmax" else g("Log", total)


@CASES.add(points=["at_centres", "far_from_origin"], spelling=["MatMul", "Gemm"])
def expanded_distance(g: Case, points: str, spelling: str) -> str:
    """Rounding makes |x|^2 - 2 x.c + |c|^2 negative, where fp32 does not."""
    if points == "at_centres":
        centres = 2 * g.normal(24, 32)
        x = g.feed(np.tile(centres, (2, 1)) + 0.02 * g.normal(48, 32))
    else:
        centres = 10 + 0.2 * g.normal(24, 32)
        x = g.feed(10 + 0.2 * g.normal(48, 32))
    own, theirs = g("ReduceSum", g("Mul", x, x), [1]), (centres**2).sum(1)
    if spelling == "Gemm":
        return g("Sqrt", g("Add", g("Gemm", x, centres, theirs, alpha=-2.0, transB=1), own))
    return g("Sqrt", g("Add", g("Sub", own, g("Mul", g("MatMul", x, centres.T), 2.0)), theirs))


@CASES.add()
def deviation_from_moments(g: Case) -> str:
    x = g.feed(50 + 0.5 * g.normal(2, 32, 6, 6))
    mean = g("GlobalAveragePool", x)
    return g("Sqrt", g("Sub", g("GlobalAveragePool", g("Mul", x, x)), g("Mul", mean, mean)))


@CASES.add(size=[3e5, 1e8, 1e-6], spelling=["mean", "sum", "inverse_root", "ReduceL2"])
def norm_of_extreme_activations(g: Case, size: float, spelling: str) -> str:
    x = g.dense(g.feed(size * g.normal(2, 9, 40)), 40, 80)
    if spelling == "ReduceL2":
        root = g("Mul", g("Sqrt", g("ReduceSumSquare", x, [-1])), 0.1)
    else:
        square = g("ReduceSum" if spelling == "sum" else "ReduceMean", g("Mul", x, x), [-1])
        root = g("Sqrt", g("Add", square, 1e-6 if size > 1 else 1e-20))
    unit = g("Mul", x, g("Reciprocal", root)) if spelling == "inverse_root" else g("Div", x, root)
    return g.dense(unit, 80, 16)


@CASES.add(host_step=["Abs", "Transpose", "Gather"])
def overflow_that_returns(g: Case, host_step: str) -> str:
    """The product overflows, passes through a node that only the host has, and is scaled down again."""
    product = g("Mul", g.feed(1e6 * g.normal(4, 6, 40)), g.feed(1e6 * g.normal(4, 6, 40)))
    moved = g(host_step, product, *([[0, 2]] if host_step == "Gather" else []))
    return g("Mul", g("Relu", moved), 1e-8)
