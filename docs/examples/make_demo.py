"""Write demo.onnx: a small image classifier with random weights, for trying the simulator.

usage: python make_demo.py [FILE]
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def build() -> onnx.ModelProto:
    random = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def node(op: str, name: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name=name, **attributes))
        return name

    def weight(name: str, shape: tuple[int, ...], fan_in: int) -> str:
        values = random.normal(0, np.sqrt(2 / fan_in), shape).astype(np.float32)
        weights.append(numpy_helper.from_array(values, name))
        return name

    def conv(name: str, x: str, channels_in: int, channels_out: int) -> str:
        fan_in = channels_in * 9
        kernel = weight(f"{name}.weight", (channels_out, channels_in, 3, 3), fan_in)
        bias = weight(f"{name}.bias", (channels_out,), fan_in)
        return node("Relu", f"{name}_relu", node("Conv", name, x, kernel, bias, pads=[1, 1, 1, 1]))

    def dense(name: str, x: str, width_in: int, width_out: int) -> str:
        matrix = weight(f"{name}.weight", (width_in, width_out), width_in)
        return node("Gemm", name, x, matrix, weight(f"{name}.bias", (width_out,), width_in))

    def pool(op: str, name: str, x: str, size: int) -> str:
        return node(op, name, x, kernel_shape=[size, size], strides=[size, size])

    x = conv("conv1", "image", 3, 64)
    x = pool("MaxPool", "pool1", x, 2)
    x = node("Add", "residual", x, conv("conv2", x, 64, 64))
    x = pool("AveragePool", "pool2", x, 8)
    x = node("Flatten", "flatten", x)
    x = node("Relu", "dense1_relu", dense("dense1", x, 256, 192))
    node("Softmax", "scores", dense("dense2", x, 192, 10))

    graph = helper.make_graph(
        nodes,
        "demo",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 32, 32])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 10])],
        weights,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    model = build()
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("demo.onnx"))
