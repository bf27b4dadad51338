"""Data that is beyond a cell's range, which no plan can foresee. A warning that names a node will do."""

import numpy as np
from case_builder import Case, Cases
from onnx import TensorProto

CASES = Cases()


@CASES.add(size=[1e13, 1e-13], reader=["MatMul", "Conv", "Relu", "MaxPool", "Add", "LayerNormalization"])
def extreme_input(g: Case, size: float, reader: str) -> str:
    x = g.feed(size * g.normal(2, 8, 6, 40))
    match reader:
        case "MatMul":
            return g(reader, x, g.weights(40, 16) / 100)
        case "Conv":
            return g(reader, x, g.filters(8, 8, 3, 3) / 100)
        case "MaxPool":
            return g(reader, x, kernel_shape=[2, 2])
        case "Add":
            return g(reader, x, g.feed(size * g.normal(40)))
        case "LayerNormalization":
            return g(reader, x, np.ones(40), epsilon=1e-30)
    return g(reader, x)


@CASES.add()
def one_saturated_column(g: Case) -> str:
    rows = g.normal(16, 40)
    rows[:, 7] = g.uniform(1e10, 1e11, 16)
    return g("Mul", g.feed(rows), np.where(np.arange(40) == 7, 1e-9, 1))


@CASES.add(maker=["Cast", "ReduceProd", "Sinh"])
def saturation_in_the_middle(g: Case, maker: str) -> str:
    match maker:
        case "Cast":
            large = g(maker, g.feed(g.rng.integers(0, 10**13, (8, 40))), to=TensorProto.FLOAT)
        case "ReduceProd":
            large = g(maker, g.feed(g.uniform(1e3, 1e4, 8, 40, 3)), [2], keepdims=0)
        case _:
            large = g(maker, g.feed(g.uniform(20, 30, 8, 40)))
    return g("MatMul", g("Log", large), g.weights(40, 8))


@CASES.add(maker=["square", "layers", "Exp", "Reciprocal"], place=["middle", "output"])
def underflow(g: Case, maker: str, place: str) -> str:
    match maker:
        case "square":
            small = g("Pow", g.feed(1e-6 * g.normal(8, 40)), 2.0)
        case "layers":
            small = g("MatMul", g("Relu", g.feed(1e-6 * g.normal(8, 40))), 1e-6 * g.weights(40, 40))
        case "Exp":
            small = g(maker, g.feed(g.rng.integers(-30, -25, (8, 40)).astype(float)))
        case _:
            small = g(maker, g.feed(g.uniform(5e9, 8e9, 8, 40)))
    return small if place == "output" else g("MatMul", g("Relu", small), 1e9 * g.weights(40, 8))


@CASES.add(op=["Sigmoid", "Softplus"])
def tail_below_the_range(g: Case, op: str) -> str:
    x = g.rng.integers(-40, -28, (8, 40)).astype(float)
    return g.expect(g(op, g.feed(x)), np.exp(x))


@CASES.add(op=["Mul", "MatMul", "Exp"])
def overflow_at_an_output(g: Case, op: str) -> str:
    if op == "Exp":
        return g(op, g.feed(g.rng.integers(20, 40, (8, 40)).astype(float)))
    return g(op, g.feed(1e6 * g.normal(40, 40)), g.feed(1e6 * g.normal(40, 40)))
