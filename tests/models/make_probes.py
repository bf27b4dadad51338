"""Write models that each stress one thing in the timing model, or in how the runtime's work grows.

Usage: make_probes.py OUTDIR NAME...

  granite_2b           a decoder shaped like Granite 3.3 2B, as onnxruntime-genai spells one. Its
                       weights are external, in a sparse 10 GB file of zeros
  granite_2b_int4      the same with MatMulNBits weights
  granite_2b_constant  the same with weights from ConstantOfShape
  granite_2b_absent    the same as granite_2b, without the weights' file
  granite_8b_absent    the shape of Granite 3.3 8B, likewise without the file
  llama_135m           the same spelling in the shape of SmolLM2-135M, with random weights
  tall_matmul          [rows, 768] x [768, 768]
  long_attention       one head of 64 over `tokens`
  masked_attention     twelve heads over `tokens`, with a padding mask of the lowest float
  negative_scale       a scale of -10552 before a convolution, and no softmax
  dilated_conv         a 1-D convolution with dilation 3
  dynamic_chain_N      N stages whose shapes depend on data
  many_ports_N         N inputs, each with an output

Each becomes OUTDIR/NAME.onnx. Needs numpy and onnx.
"""

import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from make_full_size import Builder
from onnx import TensorProto, helper

# The hidden and feed-forward widths, layers, query heads, key heads and vocabulary.
DECODERS = {
    "granite_2b": (2048, 8192, 40, 32, 8, 49159),
    "granite_8b": (4096, 12800, 40, 32, 8, 49159),
    "llama_135m": (576, 1536, 30, 9, 3, 49152),
}
POSITIONS = 8192


def port(name: str, shape: list | None, element: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element, shape)


def assemble(b: Builder, inputs: list, outputs: list) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(
        helper.make_graph(b.nodes, "main", inputs, outputs, b.weights), opset_imports=opsets, ir_version=9
    )


def decoder(path: Path, shape_name: str, storage: str) -> onnx.ModelProto:
    width, inner, layers, heads, kv_heads, vocabulary = DECODERS[shape_name]
    b, data, end = Builder(), path.with_suffix(".data"), 0
    head = width // heads

    def weight(*shape: int, element: int = TensorProto.FLOAT) -> str:
        nonlocal end
        if storage == "random":
            return b.normal(*shape, std=width**-0.5, mean=len(shape) == 1)
        if storage == "constant":
            return b.op(
                "ConstantOfShape",
                b.constant(np.array(shape)),
                value=helper.make_tensor("", element, [1], [0.01]),
            )
        tensor = TensorProto(
            name=f"w{len(b.weights)}", data_type=element, dims=shape, data_location=TensorProto.EXTERNAL
        )
        length = math.prod(shape) * (4 if element == TensorProto.FLOAT else 1)
        for key, value in (("location", data.name), ("offset", end), ("length", length)):
            tensor.external_data.add(key=key, value=str(value))
        end += length
        b.weights.append(tensor)
        return tensor.name

    def project(x: str, k: int, n: int) -> str:
        if storage != "int4":
            return b.op("MatMul", x, weight(k, n))
        codes, scales = weight(n, k // 32, 16, element=TensorProto.UINT8), weight(n * k // 32)
        return b.op("MatMulNBits", x, codes, scales, domain="com.microsoft", K=k, N=n, bits=4, block_size=32)

    def norm(x: str) -> str:
        return b.op("SimplifiedLayerNormalization", x, weight(width), epsilon=1e-5, axis=-1)

    inputs = [
        port("input_ids", ["batch_size", "sequence_length"], TensorProto.INT64),
        port("attention_mask", ["batch_size", "total_sequence_length"], TensorProto.INT64),
    ]
    one, outputs = b.constant(np.array([1])), []
    last = b.op(
        "Cast", b.op("Sub", b.op("ReduceSum", "attention_mask", one, keepdims=0), one), to=TensorProto.INT32
    )
    total = b.op(
        "Cast", b.op("Gather", b.op("Shape", "attention_mask"), b.constant(np.array(1))), to=TensorProto.INT32
    )
    rotary = [weight(POSITIONS, head // 2) for _ in ("cos", "sin")]
    x = b.op("Gather", weight(vocabulary, width), "input_ids")
    for layer in range(layers):
        past, present = (
            [f"{kind}.{layer}.{part}" for part in ("key", "value")] for kind in ("past_key_values", "present")
        )
        inputs += [port(name, ["batch_size", kv_heads, "past_sequence_length", head]) for name in past]
        outputs += [port(name, ["batch_size", kv_heads, "total_sequence_length", head]) for name in present]
        h = norm(x)
        qkv = [project(h, width, n * head) for n in (heads, kv_heads, kv_heads)]
        options = {"domain": "com.microsoft", "num_heads": heads, "kv_num_heads": kv_heads, "do_rotary": 1}
        context = b.op("GroupQueryAttention", *qkv, *past, last, total, *rotary, **options)
        b.nodes[-1].output.extend(present)
        x = b.op("Add", x, project(context, width, width))
        h = norm(x)
        gate = project(h, width, inner)
        h = b.op("Mul", b.op("Mul", gate, b.op("Sigmoid", gate)), project(h, width, inner))
        x = b.op("Add", x, project(h, inner, width))
    project(norm(x), width, vocabulary)
    b.nodes[-1].output[0] = "logits"
    if storage in ("float", "int4"):
        with data.open("wb") as file:
            file.truncate(end)
    return assemble(b, inputs, [port("logits", ["batch_size", "sequence_length", vocabulary]), *outputs])


def tall_matmul(b: Builder) -> tuple[list, list[str]]:
    return [port("x", ["rows", 768])], [b.op("MatMul", "x", b.normal(768, 768, std=0.03))]


def long_attention(b: Builder) -> tuple[list, list[str]]:
    scores = b.op("MatMul", "q", b.op("Transpose", "k", perm=[0, 2, 1]))
    return [port(name, [1, "tokens", 64]) for name in "qkv"], [b.op("MatMul", b.op("Softmax", scores), "v")]


def masked_attention(b: Builder) -> tuple[list, list[str]]:
    mask = b.op("Mul", b.op("Sub", b.constant(np.float32(1)), "mask"), b.constant(np.finfo(np.float32).min))
    scores = b.op("Add", b.op("MatMul", "q", b.op("Transpose", "k", perm=[0, 1, 3, 2])), mask)
    inputs = [port(name, ["batch", 12, "tokens", 64]) for name in "qkv"] + [
        port("mask", ["batch", 1, 1, "tokens"])
    ]
    return inputs, [b.op("MatMul", b.op("Softmax", scores), "v")]


def negative_scale(b: Builder) -> tuple[list, list[str]]:
    scale = np.ones((1, 64, 1), np.float32)
    scale[0, 0] = -10552
    x = b.op("Add", b.op("Mul", "x", b.constant(scale)), "x")
    return [port("x", [1, 64, 4096])], [b.op("Conv", x, b.normal(64, 64, 3, std=0.07), pads=[1, 1])]


def dilated_conv(b: Builder) -> tuple[list, list[str]]:
    return [port("x", [1, 64, 4096])], [
        b.op("Conv", "x", b.normal(64, 64, 3, std=0.07), pads=[3, 3], dilations=[3])
    ]


def dynamic_chain(b: Builder, stages: int) -> tuple[list, list[str]]:
    x, floor = "x", b.constant(np.float32(-2))
    for _ in range(stages):
        x = b.op("Tanh", b.op("Compress", x, b.op("Greater", x, floor)))
    return [port("x", [16])], [x]


def many_ports(b: Builder, count: int) -> tuple[list, list[str]]:
    return [port(f"x{k}", [4]) for k in range(count)], [b.op("Relu", f"x{k}") for k in range(count)]


PROBES: dict[str, Callable[..., tuple[list, list[str]]]] = {
    "tall_matmul": tall_matmul,
    "long_attention": long_attention,
    "masked_attention": masked_attention,
    "negative_scale": negative_scale,
    "dilated_conv": dilated_conv,
    "dynamic_chain_N": dynamic_chain,
    "many_ports_N": many_ports,
}


def build(path: Path) -> onnx.ModelProto:
    if granite := re.fullmatch(r"(granite_[28]b)(?:_(int4|constant|absent))?", path.stem):
        return decoder(path, granite[1], granite[2] or "float")
    if path.stem in DECODERS:
        return decoder(path, path.stem, "random")
    family, _, count = path.stem.rpartition("_")
    name, sizes = (f"{family}_N", [int(count)]) if count.isdigit() else (path.stem, [])
    if name not in PROBES or count == "N":
        sys.exit(f"There is no probe called {path.stem}.\n\n{__doc__}")
    b = Builder()
    inputs, outputs = PROBES[name](b, *sizes)
    return assemble(b, inputs, [port(output, None) for output in outputs])


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:]:
        path = folder / f"{name}.onnx"
        path.write_bytes(build(path).SerializeToString())


if __name__ == "__main__":
    main()
