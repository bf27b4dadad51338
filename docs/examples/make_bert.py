"""Write bert.onnx: the twelve encoder layers of BERT-base with random weights (340 MB), for timing studies.

usage: python make_bert.py [FILE]
"""

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

LAYERS, WIDTH, HEADS, INNER = 12, 768, 12, 3072

random = np.random.default_rng(0)
graph = onnx.GraphProto(name="bert")


def node(op: str, name: str, *inputs: str | np.ndarray, **attributes: object) -> str:
    """An input that is an array becomes an initializer."""
    names = [value if isinstance(value, str) else f"{name}.{slot}" for slot, value in enumerate(inputs)]
    for value, value_name in zip(inputs, names, strict=True):
        if not isinstance(value, str):
            graph.initializer.append(numpy_helper.from_array(value, value_name))
    graph.node.append(helper.make_node(op, names, [name], name=name, **attributes))
    return name


def noise(*shape: int) -> np.ndarray:
    return 0.02 * random.standard_normal(shape, np.float32)


def linear(name: str, x: str, width_in: int, width_out: int) -> str:
    return node("Add", f"{name}/bias", node("MatMul", name, x, noise(width_in, width_out)), noise(width_out))


def add_and_norm(name: str, x: str, update: str) -> str:
    total = node("Add", f"{name}/residual", x, update)
    return node("LayerNormalization", f"{name}/norm", total, 1 + noise(WIDTH), noise(WIDTH))


def attention(name: str, x: str) -> str:
    def heads(role: str, order: list[int]) -> str:
        projected = linear(f"{name}/{role}", x, WIDTH, WIDTH)
        split = node("Reshape", f"{name}/{role}/split", projected, np.array([0, 0, HEADS, -1], np.int64))
        return node("Transpose", f"{name}/{role}/heads", split, perm=order)

    scores = node("MatMul", f"{name}/scores", heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]))
    scaled = node("Mul", f"{name}/scale", scores, np.array((WIDTH / HEADS) ** -0.5, np.float32))
    shares = node("Softmax", f"{name}/softmax", scaled)
    mixed = node("MatMul", f"{name}/mix", shares, heads("value", [0, 2, 1, 3]))
    by_token = node("Transpose", f"{name}/tokens", mixed, perm=[0, 2, 1, 3])
    merged = node("Reshape", f"{name}/merge", by_token, np.array([0, 0, WIDTH], np.int64))
    return add_and_norm(name, x, linear(f"{name}/output", merged, WIDTH, WIDTH))


def feed_forward(name: str, x: str) -> str:
    inner = node("Gelu", f"{name}/gelu", linear(f"{name}/up", x, WIDTH, INNER))
    return add_and_norm(name, x, linear(f"{name}/down", inner, INNER, WIDTH))


if __name__ == "__main__":
    state = "embeddings"
    graph.input.append(helper.make_tensor_value_info(state, TensorProto.FLOAT, ["batch", "seq", WIDTH]))
    for layer in range(LAYERS):
        state = feed_forward(f"layer{layer}/ffn", attention(f"layer{layer}/attention", state))
    graph.output.append(helper.make_tensor_value_info(state, TensorProto.FLOAT, ["batch", "seq", WIDTH]))
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    onnx.save(model, sys.argv[1] if len(sys.argv) > 1 else "bert.onnx")
