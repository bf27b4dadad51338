"""Look-alikes of the fragile cases that 16 bits do not harm. All their `dense` nodes stay on the device."""

import numpy as np
from case_builder import Case, Cases
from onnx import TensorProto

CASES = Cases()


def network(g: Case, x: str, width: int) -> str:
    return g.dense(g("Relu", g.dense(x, width, 64), name="dense_relu"), 64, 16)


def clear_scores(g: Case) -> str:
    """One class leads in each row by far more than any rounding."""
    x = 6 * np.eye(32)[g.rng.integers(0, 32, 24)] + 0.3 * g.normal(24, 32)
    scores = g("MatMul", g.feed(x), np.eye(32) + 0.1 * g.weights(32, 32), name="dense_scores")
    return g("Sub", scores, 3.0, name="dense_bias")


@CASES.add(use=["label", "looked_up", "as_float", "compared", "top_k"])
def class_label(g: Case, use: str) -> str:
    p = g("Softmax", clear_scores(g), name="dense_softmax")
    if use == "top_k":
        return g.node("TopK", p, g.constant([1]), outputs=2)[1]
    label = g("ArgMax", p, axis=1)
    match use:
        case "looked_up":
            return g("Gather", np.arange(100, 132), label)
        case "as_float":
            return g("Cast", g("Cast", label, to=TensorProto.FLOAT), to=TensorProto.INT32)
        case "compared":
            return g("Not", g("Equal", label, 3))
    return label


@CASES.add(test=["Greater", "GreaterOrEqual", "Less"], use=["mask", "integer"])
def threshold_on_a_score(g: Case, test: str, use: str) -> str:
    mask = g(test, g("Sigmoid", clear_scores(g), name="dense_sigmoid"), 0.5)
    return mask if use == "mask" else g("Cast", mask, to=TensorProto.INT64)


@CASES.add(negligible=["scattered", "dead_outputs", "dead_inputs", "pruned", "bias"], width=[48, 300])
def negligible_weights(g: Case, negligible: str, width: int) -> str:
    x, weights, bias = g.normal(12, width), g.weights(width, width), g.normal(width)
    match negligible:
        case "scattered":
            weights[g.uniform(0, 1, width, width) < 0.02] *= 1e-12
        case "dead_outputs":
            weights[:, ::7] *= 1e-20
            bias[::7] *= 1e-20
        case "dead_inputs":
            weights[::7] *= 1e-20
        case "pruned":
            weights[g.uniform(0, 1, width, width) < 0.9] = 0
        case _:
            bias *= 1e-12
    return network(g, g("Gemm", g.feed(x), weights, bias, name="dense_first"), width)


@CASES.add(dead=["gain", "variance"])
def dead_channels(g: Case, dead: str) -> str:
    """Weight decay leaves channels like these in trained convolutional networks."""
    filters, gain, variance = g.filters(24, 8, 3, 3), np.ones(24), np.ones(24)
    gain[::5] = 1e-15
    if dead == "variance":
        filters[::5] *= 1e-18
        variance[::5] = 1e-36
    y = g("Conv", g.feed(g.normal(1, 8, 10, 10)), filters, name="dense_first")
    y = g("BatchNormalization", y, gain, gain * g.normal(24), np.zeros(24), variance, name="dense_norm")
    later = g.filters(16, 24, 3, 3)
    later[:, ::5] *= 1e-15
    return g("Conv", g("Relu", y, name="dense_relu"), later, name="dense_second")


@CASES.add(spelling=["unit_range", "bytes", "minus_one_to_one", "batch_norm"])
def image_normalisation(g: Case, spelling: str) -> str:
    x = g.feed(g.rng.integers(0, 256, (1, 3, 16, 16)).astype(float))
    mean, spread = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    match spelling:
        case "unit_range":
            x = g("Sub", g("Div", x, 255.0, name="dense_unit"), mean[:, None, None], name="dense_centred")
            x = g("Div", x, spread[:, None, None], name="dense_scaled")
        case "bytes":
            x = g("Sub", x, 255 * mean[:, None, None], name="dense_centred")
            x = g("Mul", x, 1 / (255 * spread[:, None, None]), name="dense_scaled")
        case "minus_one_to_one":
            x = g("Sub", g("Div", x, 127.5, name="dense_scaled"), 1.0, name="dense_centred")
        case _:
            statistics = 255 * mean, (255 * spread) ** 2
            x = g("BatchNormalization", x, np.ones(3), np.zeros(3), *statistics, name="dense_norm")
    return g("Conv", x, g.filters(16, 3, 3, 3), name="dense_stem")


@CASES.add(zero=["all", "rows", "after_relu"])
def zero_inputs(g: Case, zero: str) -> str:
    x = g.uniform(0, 1, 16, 40)
    x[:: 2 if zero == "rows" else 1] *= -1 if zero == "after_relu" else 0
    y = network(g, g("Relu", g.feed(x), name="dense_input"), 40)
    return g("Add", g("Mul", y, y, name="dense_square"), g.normal(16), name="dense_bias")


@CASES.add(spelling=["op", "nodes"])
def bert_epsilon(g: Case, spelling: str) -> str:
    x = g.feed(g.normal(2, 10, 64))
    x, gain, bias = (
        g("Add", x, g.dense(x, 64, 64), name="dense_residual"),
        g.uniform(0.5, 2, 64),
        g.normal(64),
    )
    if spelling == "op":
        return network(g, g("LayerNormalization", x, gain, bias, epsilon=1e-12, name="layer_norm"), 64)
    centred = g("Sub", x, g("ReduceMean", x, [-1]))
    root = g("Sqrt", g("Add", g("ReduceMean", g("Pow", centred, 2.0), [-1]), 1e-12))
    return network(g, g("Add", g("Mul", g("Div", centred, root, name="layer_norm"), gain), bias), 64)


@CASES.add()
def sharp_attention(g: Case) -> str:
    """Most of the probabilities underflow, and none of those matters."""
    scores = 60 * np.eye(48) + g.normal(48, 48)
    weights = g("Softmax", g.feed(scores), name="dense_softmax")
    return g("MatMul", weights, g.feed(g.normal(48, 32)), name="dense_values")


@CASES.add()
def gates_that_are_mostly_shut(g: Case) -> str:
    x = g.feed(g.normal(16, 40))
    shut = np.resize([40.0, 40.0, 0.0], 40)
    gate = g("Sigmoid", g("Sub", g.dense(x, 40, 40), shut, name="dense_bias"), name="dense_gate")
    kept = g("Mul", g("Sub", 1.0, gate, name="dense_rest"), x, name="dense_kept")
    return g("Add", kept, g("Mul", gate, g.dense(x, 40, 40), name="dense_new"), name="dense_mixed")


@CASES.add()
def difference_of_two_embeddings(g: Case) -> str:
    left, right = (g.dense(g.feed(g.normal(16, 40)), 40, 64) for _ in range(2))
    return network(g, g("Sub", left, right, name="dense_difference"), 64)


@CASES.add()
def shape_of_an_activation(g: Case) -> str:
    """Only the activation's shape ends in a size, not its values."""
    y = g(
        "Relu",
        g("Conv", g.feed(g.normal(1, 4, 8, 8)), g.filters(8, 4, 3, 3), name="dense"),
        name="dense_relu",
    )
    doubled = g("Floor", g("Mul", g("Cast", g("Shape", y), to=TensorProto.FLOAT), [1.0, 1, 2, 2]))
    return g("Resize", y, "", "", g("Cast", doubled, to=TensorProto.INT64))
