"""Write FOLDER/chain_N.onnx: N nodes, as residual layers of 64 units. Usage: FOLDER chain_N"""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 64


def main(folder: str, name: str) -> None:
    random = np.random.default_rng(0)
    nodes, weights = [], []
    layers = int(name.removeprefix("chain_")) // 4
    for i in range(layers):
        for prefix, shape in (("w", (WIDTH, WIDTH)), ("b", (WIDTH,))):
            weights.append(
                numpy_helper.from_array(random.normal(0, 0.1, shape).astype(np.float32), f"{prefix}{i}")
            )
        nodes += [
            helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"product{i}"]),
            helper.make_node("Add", [f"product{i}", f"b{i}"], [f"biased{i}"]),
            helper.make_node("Add", [f"biased{i}", f"x{i}"], [f"sum{i}"]),
            helper.make_node("Tanh", [f"sum{i}"], [f"x{i + 1}"]),
        ]
    first, last = (
        helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, ["batch", WIDTH]) for i in (0, layers)
    )
    graph = helper.make_graph(nodes, name, [first], [last], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, Path(folder) / f"{name}.onnx")


if __name__ == "__main__":
    main(*sys.argv[1:])
