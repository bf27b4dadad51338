"""Write look-alikes of the ONNX Model Zoo files whose latency was measured on a z16.

Usage: make_zoo.py OUTDIR NAME...

NAME is resnet{18,34,50,101,152}-v2-7, mobilenetv2-12, shufflenet-v2-12 or bertsquad-12, as in
tests/sim/calibration/timings/model-points.csv. The graphs are rebuilt from the published architectures,
with random weights, and keep what decides a compiler's placement: the spelling of norms and activations,
and which dimensions are symbolic. bertsquad-12 lacks its embeddings. Needs numpy and onnx.
"""

from functools import partial

import numpy as np
import onnx
from make_full_size import RESNET_STAGES, Builder, Recipes, mobilenet_v2, resnet, write_named_models
from onnx import TensorProto, helper


def floats(name: str, shape: list) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def reshape(b: Builder, x: str, *shape: int) -> str:
    return b.op("Reshape", x, b.constant(np.array(shape)))


def split(b: Builder, x: str, axis: int, parts: int) -> list[str]:
    name = f"Split_{len(b.nodes)}"
    outputs = [f"{name}_{k}" for k in range(parts)]
    b.nodes.append(helper.make_node("Split", [x], outputs, name, axis=axis))
    return outputs


def resnet_v2(depth: int) -> onnx.ModelProto:
    """Gluon's form starts by normalising the image."""
    model, b = resnet(depth, preactivate=True), Builder()
    b.batch_norm("image", 3)
    norm = b.nodes[0]
    for k, weight in enumerate(b.weights):
        weight.name = norm.input[k + 1] = f"image_norm_{k}"
    norm.name = norm.output[0] = model.graph.node[0].input[0] = "image_norm"
    model.graph.node.insert(0, norm)
    model.graph.initializer.extend(b.weights)
    return model


def shufflenet_v2() -> onnx.ModelProto:
    b = Builder()

    def pointwise(x: str, c_in: int, c_out: int) -> str:
        return b.op("Relu", b.batch_norm(b.conv(x, c_in, c_out, 1, 1), c_out))

    def depthwise(x: str, channels: int, stride: int) -> str:
        w = b.normal(channels, 1, 3, 3, std=1 / 3)
        y = b.op("Conv", x, w, group=channels, kernel_shape=[3, 3], strides=[stride] * 2, pads=[1] * 4)
        return b.batch_norm(y, channels)

    x = b.op("Relu", b.batch_norm(b.conv("image", 3, 24, 3, 2), 24))
    x, c_in, side = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), 24, 56
    for channels, blocks in ((116, 4), (232, 8), (464, 4)):
        half, side = channels // 2, side // 2
        for block in range(blocks):
            if block:
                left, right = split(b, x, 1, 2)
                right = depthwise(pointwise(right, half, half), half, 1)
            else:
                left = pointwise(depthwise(x, c_in, 2), c_in, half)
                right = depthwise(pointwise(x, c_in, half), half, 2)
            x = b.op("Concat", left, pointwise(right, half, half), axis=1)
            x = b.op("Transpose", reshape(b, x, 1, 2, half, side, side), perm=[0, 2, 1, 3, 4])
            x, c_in = reshape(b, x, 1, channels, side, side), channels
    x = b.op("ReduceMean", pointwise(x, c_in, 1024), axes=[2, 3], keepdims=0)
    logits = b.op("Gemm", x, b.normal(1000, 1024, std=1 / 32), b.normal(1000, std=0.02), transB=1)
    return b.model([floats("image", [1, 3, 224, 224])], logits, [1, 1000])


def bertsquad() -> onnx.ModelProto:
    """BERT-base at 256 tokens as TensorFlow spells it, on rows of batch x tokens."""
    b = Builder()

    def scalar(value: float) -> str:
        return b.constant(np.float32(value))

    def norm(x: str) -> str:
        mean = b.op("ReduceMean", x, axes=[1])
        centred = b.op("Sub", x, mean)
        variance = b.op("ReduceMean", b.op("Mul", centred, centred), axes=[1])
        inverse = b.op("Reciprocal", b.op("Sqrt", b.op("Add", variance, scalar(1e-12))))
        gain = b.op("Mul", inverse, b.normal(768, std=0.05, mean=1))
        shift = b.op("Sub", b.normal(768, std=0.05), b.op("Mul", mean, gain))
        return b.op("Add", b.op("Mul", x, gain), shift)

    def gelu(x: str) -> str:
        inner = b.op("Add", x, b.op("Mul", scalar(0.044715), b.op("Pow", x, scalar(3))))
        gate = b.op("Add", scalar(1), b.op("Tanh", b.op("Mul", scalar(0.7978846), inner)))
        return b.op("Mul", x, b.op("Mul", scalar(0.5), gate))

    def heads(x: str, perm: list[int]) -> str:
        return b.op("Transpose", reshape(b, b.dense(x, 768, 768), -1, 256, 12, 64), perm=perm)

    visible = b.op("Mul", b.constant(np.ones((1, 1, 256, 1), np.float32)), reshape(b, "mask", -1, 1, 1, 256))
    x = norm(reshape(b, "embeddings", -1, 768))
    for _ in range(12):
        q, k, v = heads(x, [0, 2, 1, 3]), heads(x, [0, 2, 3, 1]), heads(x, [0, 2, 1, 3])
        mask = b.op("Mul", b.op("Sub", scalar(1), visible), scalar(-10000))
        scores = b.op("Add", b.op("Mul", b.op("MatMul", q, k), scalar(0.125)), mask)
        context = b.op("Transpose", b.op("MatMul", b.op("Softmax", scores, axis=3), v), perm=[0, 2, 1, 3])
        x = norm(b.op("Add", b.dense(reshape(b, context, -1, 768), 768, 768), x))
        x = norm(b.op("Add", b.dense(gelu(b.dense(x, 768, 3072)), 3072, 768), x))
    inputs = [floats("embeddings", ["batch", 256, 768]), floats("mask", ["batch", 256])]
    return b.model(inputs, reshape(b, b.dense(x, 768, 2), -1, 256, 2), ["batch", 256, 2])


RECIPES: Recipes = {
    **{f"resnet{depth}-v2-7": partial(resnet_v2, depth) for depth in RESNET_STAGES},
    "mobilenetv2-12": mobilenet_v2,
    "shufflenet-v2-12": shufflenet_v2,
    "bertsquad-12": bertsquad,
}

if __name__ == "__main__":
    write_named_models(RECIPES, __doc__)
