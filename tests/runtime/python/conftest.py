"""A small model for the package's tests."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A dense layer of 64 by 32 with a ReLU, and the index of each row's maximum."""
    proto = parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        dense (float[batch, 64] x) => (float[batch, 32] y, int64[batch] best) {
            product = MatMul(x, w)
            y = Relu(product)
            best = ArgMax<axis = 1, keepdims = 0>(x)
        }""")
    weights = np.random.default_rng(1).standard_normal((64, 32), np.float32) / 8
    proto.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    path = tmp_path_factory.mktemp("models") / "dense é.onnx"
    onnx.save(proto, path)
    return path
