"""Small models on which onnx-mlir's choices matter."""

import numpy as np
import onnx
from cli_support import constant, save_model, value
from onnx.helper import make_node


def weights(name: str, *shape: int) -> onnx.TensorProto:
    return constant(name, np.random.default_rng(len(name)).standard_normal(shape) / np.sqrt(shape[0]))


def scaled_products(rows: int | str = "batch", width: int = 256, path: str = "scaled.onnx") -> str:
    """The Mul by a vector joins the products on the device only if `rows` is static."""
    nodes = [
        make_node("MatMul", ["x", "w"], ["a"], name="first"),
        make_node("Mul", ["a", "scale"], ["b"], name="scale"),
        make_node("MatMul", ["b", "w"], ["c"], name="second"),
        make_node("Add", ["c", "bias"], ["y"], name="bias"),
        make_node("Neg", ["side"], ["z"], name="aside"),
    ]
    return save_model(
        nodes,
        [value("x", [rows, width]), value("side", ["other"])],
        [value("y"), value("z")],
        [weights("w", width, width), weights("scale", width), weights("bias", width)],
        path=path,
    )


def large_and_tiny_products(rows: int = 512, width: int = 1024, path: str = "mixed.onnx") -> str:
    """The product "large" belongs on the device. Each "tiny" one costs more to send there than to compute."""
    nodes, last = [make_node("MatMul", ["x", "w"], ["y"], name="large")], "t"
    for layer in range(6):
        nodes += [
            make_node("MatMul", [last, "v"], [f"p{layer}"], name=f"tiny{layer}"),
            make_node("Add", [f"p{layer}", "bias"], [f"q{layer}"], name=f"bias{layer}"),
            make_node("Neg", [f"q{layer}"], [last := f"n{layer}"], name=f"neg{layer}"),
        ]
    return save_model(
        nodes,
        [value("x", [rows, width]), value("t", [1, 4])],
        [value("y"), value(last)],
        [weights("w", width, width), weights("v", 4, 4), weights("bias", 4)],
        path=path,
    )


def microsoft_model(path: str = "microsoft.onnx") -> str:
    node = make_node("Gelu", ["x"], ["y"], name="gelu", domain="com.microsoft")
    model = onnx.load(save_model([node], [value("x", [4, 64])], [value("y")], path=path))
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
    return path
