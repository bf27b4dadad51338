"""Models in IEEE fp16, which has one more bit of fraction than a cell and so can be fragile too."""

import numpy as np
from case_builder import Case, Cases
from onnx import TensorProto

CASES = Cases()


def half_precision_output(g: Case, kind: str) -> str:
    match kind:
        case "index":
            rows, columns = (g.feed(g.rng.integers(0, 45, (8, 40)).astype(float)) for _ in range(2))
            return g("Cast", g("Add", g("Mul", rows, 45.0), columns, name="fragile"), to=TensorProto.INT32)
        case "peaks":
            x = g.feed(g.uniform(0, 1, 1, 8, 12, 12))
            return g("Equal", x, g("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, name="fragile"))
        case "offset":
            years = g.feed(g.rng.integers(2010, 2025, (16, 32)).astype(float))
            return g.dense(g("Div", g("Sub", years, 2017.0), 4.0), 32, 8)
        case "angles":
            return g("Sin", g("Mul", g.feed(np.arange(1500.0, 1540)[:, None]), 0.5 ** np.arange(8)))
        case "softplus":
            return g("Softplus", g.feed(g.uniform(-9, -7, 8, 64)))

    # Mixed precision: the layers are in fp16, and the delicate part is cast to fp32.
    x = g.normal(12, 48)
    x[::3] *= kind != "guard"
    hidden = g("Cast", g.dense(g.feed(x), 48, 64, gain=8), to=TensorProto.FLOAT)
    g.float_type = np.float32
    if kind == "log_softmax":
        y = g("Log", g("Softmax", hidden))
    elif kind == "guard":
        y = g("Log", g("Add", g("ReduceMean", g("Mul", hidden, hidden), [1]), 1e-12))
    else:
        large = g("Mul", hidden, 3e4)
        y = g("Div", large, g("Sqrt", g("ReduceMean", g("Pow", large, 2.0), [1])))
    return g("Cast", y, to=TensorProto.FLOAT16)


@CASES.add(kind=["index", "peaks", "offset", "angles", "softplus", "log_softmax", "guard", "norm"])
def half_precision(g: Case, kind: str) -> str:
    g.float_type = np.float16
    output = half_precision_output(g, kind)
    if kind not in ("index", "peaks"):
        g.output_types[output] = TensorProto.FLOAT16
    return output
