"""Valid inputs for each fuzz target to start from."""

import io
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]


def onnx_seeds() -> Iterator[bytes]:
    def values(*names: str) -> list:
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 2]) for name in names]

    branch = helper.make_graph([helper.make_node("Neg", ["x"], ["t"])], "branch", [], values("t"))
    choice = helper.make_node("If", ["a"], ["b"], else_branch=helper.make_graph([], "bare", [], values("a")))
    choice.attribute.append(
        AttributeProto(name="then_branch", ref_attr_name="body", type=AttributeProto.GRAPH)
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    defaults = [helper.make_attribute("scale", 0.5)]
    function = helper.make_function("local", "F", ["a"], ["b", "a"], [choice], opsets, ["body"], defaults)
    nodes = [
        helper.make_node("Add", ["u", "w"], ["y"], name="add"),
        helper.make_node("F", ["x"], ["u", "v"], domain="local", body=branch),
        helper.make_node("Op", ["s", ""], ["z"], ints=[1, 2], reals=[0.5], texts=["a"], text="b", integer=3),
    ]
    indices = numpy_helper.from_array(np.array([[0, 1]], np.int64))
    sparse = helper.make_sparse_tensor(numpy_helper.from_array(np.ones(1, np.float32), "s"), indices, [2, 2])
    for weight in [
        numpy_helper.from_array(np.ones(300, np.float32), "w"),
        numpy_helper.from_array(np.ones((1, 2), bool), "w"),
        helper.make_tensor("w", TensorProto.FLOAT, [300], [1] * 300),
        helper.make_tensor("w", TensorProto.INT16, [2], [1, 2]),
    ]:
        graph = helper.make_graph(
            nodes, "g", values("x", "w"), values("y"), [weight], sparse_initializer=[sparse]
        )
        yield helper.make_model(graph, opset_imports=opsets, functions=[function]).SerializeToString()
        yield weight.SerializeToString()
    yield numpy_helper.from_list([{np.int64(1): np.float32(0.5)}] * 2).SerializeToString()  # type: ignore


def npy_seeds() -> Iterator[bytes]:
    savers: list[Callable] = [np.save, np.savez, np.savez_compressed]
    for array in [np.ones((2, 3), ">f4", order="F"), np.array(True), np.zeros((0, 2), np.int64)]:
        for save in savers:
            buffer = io.BytesIO()
            save(buffer, array)
            yield buffer.getvalue()


def trace_seeds() -> Iterator[bytes]:
    for pattern in ["*.vcd", "*.json"]:
        yield from sorted(map(Path.read_bytes, (ROOT / "traces/samples").glob(pattern)), key=len)[:2]


def device_file_seeds() -> Iterator[bytes]:
    for path in (ROOT / "sim/presets").glob("*.toml"):
        yield b"\n".join(line.split(b"#")[0] for line in path.read_bytes().splitlines())


def parameter_block_seeds() -> Iterator[bytes]:
    """Each function code with operands that suit an element-wise function, a reduction and a product."""
    full, row, square, column = (1, 1, 5, 70), (1, 1, 1, 70), (1, 1, 70, 70), (1, 1, 5, 1)
    for code in range(256):
        for result, *operands in [
            (full, full, full, full),
            (column, full, full, full),
            (full, full, square, row),
        ]:
            block = bytearray(448)
            struct.pack_into("<H54xQ", block, 0, 1, 4096)
            for offset, dims in zip([64, 96, 192, 224, 256], [result, result, *operands], strict=True):
                struct.pack_into("<8x4IQ", block, offset, *dims, offset << 20)
            yield bytes([code]) + block


SEEDS = {
    "onnx": onnx_seeds,
    "npy": npy_seeds,
    "trace": trace_seeds,
    "device_file": device_file_seeds,
    "parameter_block": parameter_block_seeds,
}
