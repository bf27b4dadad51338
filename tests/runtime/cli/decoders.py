"""Small decoders with a KV cache, in the many ways that exporters spell one, and their oracle."""

import os
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

VOCABULARY, POSITIONS, LAYERS, HEADS = 97, 150, 2, 4
LOWEST = np.finfo(np.float32).min


@dataclass(frozen=True)
class Decoder:
    # "spelled" in simple operators, ONNX's "Attention", or "GroupQueryAttention".
    attention: str = "spelled"
    kv_heads: int = 2
    head: int = 16
    repeats_with: str = "Expand"
    # "position_ids", "cache_position", or "length": the model counts on from its cache's length.
    positions: str = "position_ids"
    # The rank of the mask that it takes; zero for none.
    mask_rank: int = 2
    window: int = 0
    alibi: bool = False
    softcap: bool = False
    half_cache: bool = False
    single_tokens: bool = False
    # Something other than attention reads the cache.
    peeks: bool = False
    names_outputs: bool = True
    # The values lie in the same cache as the keys, which therefore has another axis.
    stacked: bool = False


class Writer:
    def __init__(self, form: Decoder) -> None:
        self.form, self.random = form, np.random.default_rng(3)
        self.graph = onnx.GraphProto(name="decoder")

    def op(self, kind: str, *inputs: object, count: int = 1, **attributes: object) -> str:
        """An input that is no name becomes a constant. Further outputs have the first's name and 1, 2..."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                array = np.asarray(given)
                array = array.astype(np.float32) if array.dtype == np.float64 else array
                given = f"c{len(self.graph.initializer)}"
                self.graph.initializer.append(numpy_helper.from_array(array, given))
            names.append(given)
        name = f"{kind}_{len(self.graph.node)}_"
        outputs = [name, *(f"{name}{k}" for k in range(1, count))]
        self.graph.node.append(helper.make_node(kind, names, outputs, name, **attributes))
        return name

    def take(self, name: str, shape: list, dtype: int = TensorProto.INT64) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def give(self, value: str, name: str, dtype: int = TensorProto.FLOAT) -> None:
        self.graph.node.append(helper.make_node("Cast", [value], [name], to=dtype))
        self.graph.output.append(helper.make_tensor_value_info(name, dtype, None))

    def linear(self, x: str, rows: int, columns: int) -> str:
        return self.op("MatMul", x, self.random.normal(size=(rows, columns)) / np.sqrt(rows))

    def size(self, value: str, axis: int) -> str:
        return self.op("Gather", self.op("Shape", value), axis)

    def split(self, x: str, heads: int) -> str:
        return self.op("Transpose", self.op("Reshape", x, [0, 0, heads, -1]), perm=[0, 2, 1, 3])

    def bias(self, first: str, total: str) -> str:
        form = self.form
        if form.mask_rank == 4:
            return self.take("attention_mask", ["batch", 1, "seq", "total"], TensorProto.FLOAT)
        queries = self.op("Unsqueeze", self.op("Range", first, total, 1), [1])
        behind = self.op("Sub", queries, self.op("Range", 0, total, 1))
        seen = self.op("GreaterOrEqual", behind, 0)
        if form.window:
            seen = self.op("And", seen, self.op("Less", behind, form.window))
        if form.mask_rank:
            real = self.op("Cast", self.take("attention_mask", ["batch", "total"]), to=TensorProto.BOOL)
            seen = self.op("And", seen, self.op("Unsqueeze", real, [1, 2]))
        slope = self.op("Mul", self.op("Cast", behind, to=TensorProto.FLOAT), -0.1) if form.alibi else 0.0
        return self.op("Where", seen, slope, LOWEST)

    def repeated(self, cache: str) -> str:
        form = self.form
        if form.kv_heads in (1, HEADS):
            return cache
        copies = self.op(
            form.repeats_with, self.op("Unsqueeze", cache, [2]), [1, 1, HEADS // form.kv_heads, 1, 1]
        )
        return self.op(
            "Reshape",
            copies,
            self.op("Concat", self.op("Shape", cache, end=1), [HEADS, -1, form.head], axis=0),
        )

    def spelled(self, q: str, keys: str, values: str, bias: str) -> str:
        scaled = self.op(
            "Mul", self.op("Transpose", self.repeated(keys), perm=[0, 1, 3, 2]), self.form.head**-0.5
        )
        scores = self.op("MatMul", self.split(q, HEADS), scaled)
        if self.form.softcap:
            scores = self.op("Mul", self.op("Tanh", self.op("Div", scores, 2.0)), 2.0)
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, bias)), self.repeated(values))
        if self.form.peeks:
            mixed = self.op("Add", mixed, self.op("Slice", self.repeated(values), [0], [1], [2]))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def attend(self, qkv: list[str], past: list[str], bias: str) -> tuple[str, list[str]]:
        form = self.form
        if form.attention == "spelled":
            present = [
                self.op("Concat", old, self.split(new, form.kv_heads), axis=-2)
                for old, new in zip(past, qkv[1:], strict=True)
            ]
            return self.spelled(qkv[0], present[0], present[1], bias), present
        if form.attention == "Attention":
            mixed = self.op(
                "Attention", *qkv, bias, *past, count=3, q_num_heads=HEADS, kv_num_heads=form.kv_heads
            )
        else:
            last = self.op("Sub", self.op("ReduceSum", "attention_mask", [1], keepdims=0), 1)
            lengths = [
                self.op("Cast", n, to=TensorProto.INT32) for n in (last, self.size("attention_mask", 1))
            ]
            options = {
                "num_heads": HEADS,
                "kv_num_heads": form.kv_heads,
                "local_window_size": form.window or -1,
            }
            mixed = self.op(form.attention, *qkv, *past, *lengths, count=3, domain="com.microsoft", **options)
        return mixed, [f"{mixed}1", f"{mixed}2"]

    def take_cache(self, layer: int) -> list[str]:
        form = self.form
        shape = ["batch", form.kv_heads, "past", form.head]
        if form.stacked:
            both = self.take(f"past_{layer}", [2, *shape], TensorProto.FLOAT)
            return [self.op("Gather", both, part) for part in (0, 1)]
        dtype = TensorProto.FLOAT16 if form.half_cache else TensorProto.FLOAT
        names = [self.take(f"past_key_values.{layer}.{part}", shape, dtype) for part in ("key", "value")]
        return [self.op("Cast", name, to=TensorProto.FLOAT) for name in names]

    def give_cache(self, layer: int, present: list[str]) -> None:
        if self.form.stacked:
            both = self.op("Concat", *(self.op("Unsqueeze", part, [0]) for part in present), axis=0)
            return self.give(both, f"present_{layer}")
        # The values come first, so that only the names or the graph can pair them.
        for part, value in reversed(list(zip(("key", "value"), present, strict=True))):
            name = f"present.{layer}.{part}" if self.form.names_outputs else f"cat_{len(self.graph.output)}"
            self.give(value, name, TensorProto.FLOAT16 if self.form.half_cache else TensorProto.FLOAT)

    def write(self) -> onnx.ModelProto:
        form, width = self.form, HEADS * self.form.head
        ids = self.take("input_ids", ["batch", 1 if form.single_tokens else "seq"])
        caches = [self.take_cache(layer) for layer in range(LAYERS)]
        first = self.size(caches[0][0], 2)
        total = self.op("Add", first, self.size(ids, 1))
        if form.positions == "length":
            positions = self.op("Range", first, total, 1)
        else:
            positions = self.take(
                form.positions, ["batch", "seq"] if form.positions == "position_ids" else ["seq"]
            )
        tables = (self.random.normal(size=(rows, width)) for rows in (VOCABULARY, POSITIONS))
        x = self.op(
            "Add",
            *(self.op("Gather", table, index) for table, index in zip(tables, (ids, positions), strict=True)),
        )
        bias = self.bias(first, total)
        for layer, past in enumerate(caches):
            qkv = [
                self.linear(x, width, heads * form.head) for heads in (HEADS, form.kv_heads, form.kv_heads)
            ]
            mixed, present = self.attend(qkv, past, bias)
            x = self.op("Tanh", self.op("Add", x, self.linear(self.op("Mul", mixed, 3.0), width, width)))
            self.give_cache(layer, present)
        self.give(self.linear(x, width, VOCABULARY), "logits")
        opsets = [
            helper.make_opsetid("", 23 if form.attention == "Attention" else 18),
            helper.make_opsetid("com.microsoft", 1),
        ]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10)


def save_decoder(form: Decoder, path: str = "decoder.onnx") -> str:
    onnx.save(Writer(form).write(), path)
    return path


def step_inputs(declared: list, tokens: list[int], past: int = 0) -> dict[str, np.ndarray]:
    """For a session's inputs. The caches are empty."""
    total, feed = past + len(tokens), {}
    for entry in declared:
        dtype = {"float": np.float32, "float16": np.float16, "int32": np.int32}.get(
            entry.type[7:-1], np.int64
        )
        if "past" in entry.name:
            shape = [size if isinstance(size, int) else int("batch" in size) for size in entry.shape]
            feed[entry.name] = np.zeros(shape, dtype)
        elif entry.name == "attention_mask" and len(entry.shape) == 4:
            feed[entry.name] = np.triu(np.full((1, 1, len(tokens), total), LOWEST), past + 1)
        else:
            row = {"input_ids": tokens, "attention_mask": [1] * total}.get(entry.name, range(past, total))
            feed[entry.name] = np.array(row, dtype).reshape([1] * (len(entry.shape) - 1) + [-1])
    return feed


def oracle(path: object) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(str(path))


def logits_without_a_cache(path: object, tokens: list[int]) -> np.ndarray:
    """ONNX Runtime's, for all the tokens at once. So it shares nothing with a loop over steps."""
    session = oracle(path)
    return session.run(["logits"], step_inputs(session.get_inputs(), tokens))[0][0]
