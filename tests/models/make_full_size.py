"""Write full-size graphs with seeded random weights, for speed and timing work.

Usage: make_full_size.py OUTDIR NAME...

NAME is resnet50 (v1.5), resnet{18,34,50,101,152}_v2 (pre-activation), mobilenet_v2,
bert_base or fraud_lstm.
Each becomes OUTDIR/NAME.onnx. Dimensions `batch` and, for BERT, `seq` are symbolic.
Needs numpy and onnx.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Recipes = dict[str, Callable[[], onnx.ModelProto]]

RESNET_STAGES = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}

# expansion, output channels, blocks, stride of the first block
MOBILENET_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


class Builder:
    """Collects nodes and weights. Weights are scaled so that activations stay near unit size."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def constant(self, value: np.ndarray | np.generic) -> str:
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def normal(self, *shape: int, std: float, mean: float = 0.0) -> str:
        values = self.random.standard_normal(shape, dtype=np.float32)
        return self.constant(values * np.float32(std) + np.float32(mean))

    def op(self, op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def conv(self, x: str, c_in: int, c_out: int, k: int, stride: int, gain: float = 1.0) -> str:
        w = self.normal(c_out, c_in, k, k, std=gain * (2 / (c_in * k * k)) ** 0.5)
        return self.op("Conv", x, w, kernel_shape=[k, k], strides=[stride] * 2, pads=[k // 2] * 4)

    def batch_norm(self, x: str, channels: int) -> str:
        statistics = (self.normal(channels, std=0.05, mean=mean) for mean in (1, 0, 0, 1))
        return self.op("BatchNormalization", x, *statistics)

    def dense(self, x: str, n_in: int, n_out: int) -> str:
        product = self.op("MatMul", x, self.normal(n_in, n_out, std=n_in**-0.5))
        return self.op("Add", product, self.normal(n_out, std=0.02))

    def layer_norm(self, x: str, width: int) -> str:
        gain, bias = self.normal(width, std=0.05, mean=1), self.normal(width, std=0.05)
        return self.op("LayerNormalization", x, gain, bias, axis=-1, epsilon=1e-12)

    def model(self, inputs: list[onnx.ValueInfoProto], output: str, shape: list) -> onnx.ModelProto:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self.nodes, "main", inputs, [result], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def residual_block(b: Builder, x: str, c_in: int, layers: list, preactivate: bool) -> str:
    """`layers` holds (output channels, kernel size, stride) for each convolution."""
    c_out, stride = layers[-1][0], max(layer[2] for layer in layers)
    y = b.op("Relu", b.batch_norm(x, c_in)) if preactivate else x
    if c_in != c_out or stride != 1:
        x = b.conv(y, c_in, c_out, 1, stride, gain=0.7)
        x = x if preactivate else b.batch_norm(x, c_out)
    for channels, k, step in layers[:-1]:
        y = b.op("Relu", b.batch_norm(b.conv(y, c_in, channels, k, step), channels))
        c_in = channels
    _, k, step = layers[-1]
    y = b.conv(y, c_in, c_out, k, step, gain=0.2)
    if preactivate:
        return b.op("Add", x, y)
    return b.op("Relu", b.op("Add", x, b.batch_norm(y, c_out)))


def resnet(depth: int, preactivate: bool) -> onnx.ModelProto:
    b = Builder()
    x = b.op("Relu", b.batch_norm(b.conv("image", 3, 64, 7, 2), 64))
    x = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for stage, blocks in enumerate(RESNET_STAGES[depth]):
        width = 64 << stage
        for block in range(blocks):
            stride = 2 if stage and not block else 1
            basic = [(width, 3, stride), (width, 3, 1)]
            bottleneck = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            layers = basic if depth < 50 else bottleneck
            x, channels = residual_block(b, x, channels, layers, preactivate), layers[-1][0]
    if preactivate:
        x = b.op("Relu", b.batch_norm(x, channels))
    logits = b.dense(b.op("Flatten", b.op("GlobalAveragePool", x)), channels, 1000)
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 224, 224])
    return b.model([image], logits, ["batch", 1000])


def mobilenet_v2() -> onnx.ModelProto:
    b = Builder()
    low, high = b.constant(np.float32(0)), b.constant(np.float32(6))

    def activate(x: str, channels: int) -> str:
        return b.op("Clip", b.batch_norm(x, channels), low, high)

    x, c_in = activate(b.conv("image", 3, 32, 3, 2), 32), 32
    for expansion, c_out, blocks, first_stride in MOBILENET_STAGES:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = c_in * expansion
            y = activate(b.conv(x, c_in, wide, 1, 1), wide) if expansion > 1 else x
            w = b.normal(wide, 1, 3, 3, std=(2 / 9) ** 0.5)
            y = b.op("Conv", y, w, group=wide, strides=[stride] * 2, pads=[1] * 4)
            y = b.batch_norm(b.conv(activate(y, wide), wide, c_out, 1, 1, gain=0.6), c_out)
            x, c_in = b.op("Add", x, y) if c_in == c_out else y, c_out
    x = b.op("GlobalAveragePool", activate(b.conv(x, c_in, 1280, 1, 1), 1280))
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 224, 224])
    return b.model([image], b.dense(b.op("Flatten", x), 1280, 1000), ["batch", 1000])


def fraud_lstm() -> onnx.ModelProto:
    """The shape of IBM's card-fraud network: 7 steps of 220 features, two layers of 200 units."""
    b, x = Builder(), "history"
    for features in (220, 200):
        w, r = (b.normal(1, 800, n, std=n**-0.5) for n in (features, 200))
        x = b.op("LSTM", x, w, r, b.normal(1, 1600, std=0.05), hidden_size=200)
        x = b.op("Squeeze", x, b.constant(np.array([1])))
    history = helper.make_tensor_value_info("history", TensorProto.FLOAT, [7, "batch", 220])
    return b.model([history], b.op("Sigmoid", b.dense(x, 200, 1)), [7, "batch", 1])


def encoder_layer(b: Builder, x: str, width: int, heads: int) -> str:
    def scalar(value: float) -> str:
        return b.constant(np.float32(value))

    def project(perm: list[int]) -> str:
        split = b.constant(np.array([0, 0, heads, width // heads]))
        return b.op("Transpose", b.op("Reshape", b.dense(x, width, width), split), perm=perm)

    q, k, v = project([0, 2, 1, 3]), project([0, 2, 3, 1]), project([0, 2, 1, 3])
    scores = b.op("Div", b.op("MatMul", q, k), scalar((width // heads) ** 0.5))
    context = b.op("MatMul", b.op("Softmax", scores, axis=-1), v)
    context = b.op("Transpose", context, perm=[0, 2, 1, 3])
    context = b.op("Reshape", context, b.constant(np.array([0, 0, width])))
    x = b.layer_norm(b.op("Add", x, b.dense(context, width, width)), width)
    h = b.dense(x, width, 4 * width)
    gate = b.op("Add", b.op("Erf", b.op("Div", h, scalar(2**0.5))), scalar(1))
    h = b.op("Mul", b.op("Mul", h, gate), scalar(0.5))
    return b.layer_norm(b.op("Add", x, b.dense(h, 4 * width, width)), width)


def bert_base() -> onnx.ModelProto:
    """The twelve encoder layers, fed with embeddings."""
    b, x, shape = Builder(), "embeddings", ["batch", "seq", 768]
    for _ in range(12):
        x = encoder_layer(b, x, 768, 12)
    return b.model([helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape)], x, shape)


def write_named_models(recipes: Recipes, usage: str) -> None:
    """Serves the command line OUTDIR NAME..."""
    if len(sys.argv) < 3 or any(name not in recipes for name in sys.argv[2:]):
        sys.exit(usage)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:]:
        model = recipes[name]()
        onnx.checker.check_model(model)
        onnx.save(model, folder / f"{name}.onnx")


RECIPES: Recipes = {
    "resnet50": partial(resnet, 50, preactivate=False),
    **{f"resnet{depth}_v2": partial(resnet, depth, preactivate=True) for depth in RESNET_STAGES},
    "mobilenet_v2": mobilenet_v2,
    "bert_base": bert_base,
    "fraud_lstm": fraud_lstm,
}

if __name__ == "__main__":
    write_named_models(RECIPES, __doc__)
