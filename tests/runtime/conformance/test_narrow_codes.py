"""4-bit integers, and weights that are quantized in blocks, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from harness import (
    MICROSOFT,
    Graph,
    assert_like_onnxruntime,
    run_files,
    run_graph,
    run_onnxruntime,
    save_tensors,
)
from onnx import TensorProto, helper

INT4, UINT4 = (helper.tensor_dtype_to_np_dtype(code) for code in (TensorProto.INT4, TensorProto.UINT4))


def codes(g, dtype, *shape):
    low = -8 if dtype in (INT4, np.int8) else 0
    return g.constant(g.rng.integers(low, low + 16, shape).astype(dtype))


def scales(g, *shape):
    return g.constant(g.rng.uniform(0.01, 0.1, shape), np.float32)


def blocks(shape, axis, block):
    return [-(-size // block) if i == axis % len(shape) else size for i, size in enumerate(shape)]


@pytest.mark.parametrize("dtype", [INT4, UINT4])
@pytest.mark.parametrize(("shape", "axis", "block"), [((5, 7), 1, 3), ((9, 3), 0, 4), ((2, 37, 3), 1, 16)])
def test_blocked_quantization_and_back(dtype, shape, axis, block, tmp_path):
    g = Graph(21, np.random.default_rng(0))
    step = [scales(g, *blocks(shape, axis, block)), codes(g, dtype, *blocks(shape, axis, block))]
    x = g.input(g.rng.normal(size=shape), np.float32)
    quantized = g.op("QuantizeLinear", x, *step, axis=axis, block_size=block)
    g.result("DequantizeLinear", quantized, *step, axis=axis, block_size=block)
    assert_like_onnxruntime(g, tmp_path)


def product_with_blocks(g, dtype, spelling, k, n, block=32):
    shape, axis = ((k, n), 0) if spelling in ("MatMul", "scaled") else ((n, k), 1)
    zeros = [codes(g, dtype, *blocks(shape, axis, block))] if g.chance() else []
    weights = g.op(
        "DequantizeLinear",
        codes(g, dtype, *shape),
        scales(g, *blocks(shape, axis, block)),
        *zeros,
        axis=axis,
        block_size=block,
    )
    x, bias = g.input(g.rng.normal(size=(5, k)), np.float32), scales(g, n)
    if spelling == "Gemm":
        g.result("Relu", g.op("Gemm", x, weights, bias, transB=1))
    else:
        y = g.op("MatMul", x, g.op("Transpose", weights) if spelling == "Transpose" else weights)
        g.result("Mul" if spelling == "scaled" else "Add", y, bias)


@pytest.mark.parametrize("spelling", ["MatMul", "Gemm", "Transpose", "scaled"])
@pytest.mark.parametrize("dtype", [INT4, UINT4, np.int8])
def test_products(spelling, dtype, tmp_path):
    g = Graph(21, np.random.default_rng(0))
    for k, n in [(64, 48), (75, 131), (33, 257)]:
        product_with_blocks(g, dtype, spelling, k, n)
    assert_like_onnxruntime(g, tmp_path, "--placement", "host")
    run = assert_like_onnxruntime(g, tmp_path, "--placement", "device", tolerance=0.03)
    assert run.report["macs"]["host"] == 0


@pytest.mark.parametrize("spelling", ["MatMul", "Gemm", "Transpose", "scaled", "MatMulNBits", "Gather"])
def test_the_weights_stay_packed_on_the_host(spelling, tmp_path):
    """They are 1 MiB as codes, with 0.25 MiB of scales, and would be 8 MiB in fp32."""
    k, n = 1024, 2048
    g = Graph(21, np.random.default_rng(0))
    if spelling == "MatMulNBits":
        packed = g.constant(g.rng.integers(0, 256, (n, k // 32, 16)), np.uint8)
        x = g.input(np.ones((1, k), np.float32))
        g.result(spelling, x, packed, scales(g, n * k // 32), domain=MICROSOFT, K=k, N=n, block_size=32)
    elif spelling == "Gather":
        table = codes(g, INT4, n, k)
        g.result(
            "GatherBlockQuantized",
            table,
            g.input([3]),
            scales(g, n, k // 32),
            domain=MICROSOFT,
            block_size=32,
        )
    else:
        product_with_blocks(g, INT4, spelling, k, n)
    assert_like_onnxruntime(g, tmp_path, "--placement", "host", "--max-memory", "2.5M", tolerance=1e-4)


@pytest.mark.parametrize("has_zeros", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_gather_from_packed_bytes(bits, has_zeros, tmp_path):
    g = Graph(21, np.random.default_rng(0))
    table = g.constant(g.rng.integers(0, 256, (40, 48 * bits // 8)), np.uint8)
    zeros = [g.constant(g.rng.integers(0, 256, (40, -(-3 * bits // 8))), np.uint8)] if has_zeros else []
    indices = g.input(g.rng.integers(-40, 40, (2, 5)))
    g.result(
        "GatherBlockQuantized",
        table,
        indices,
        scales(g, 40, 3),
        *zeros,
        domain=MICROSOFT,
        bits=bits,
        block_size=16,
    )
    assert_like_onnxruntime(g, tmp_path)


@pytest.mark.parametrize("dtype", [INT4, UINT4])
@pytest.mark.parametrize("gather_axis", [0, 1, 2])
@pytest.mark.parametrize("quantize_axis", [0, 1, 2])
def test_gather_along_any_axis(dtype, gather_axis, quantize_axis, tmp_path):
    g = Graph(21, np.random.default_rng(0))
    shape = (18, 20, 35)
    each = blocks(shape, quantize_axis, 16)
    axes = {"gather_axis": gather_axis, "quantize_axis": quantize_axis}
    for zeros in ([], [codes(g, dtype, *each)]):
        operands = [codes(g, dtype, *shape), g.input([[17, 0], [-1, 4]]), scales(g, *each), *zeros]
        g.result("GatherBlockQuantized", *operands, domain=MICROSOFT, block_size=16, **axes)
    assert_like_onnxruntime(g, tmp_path)


def test_external_data_with_a_length_of_zero(tmp_path):
    g = Graph(21, np.random.default_rng(0))
    product_with_blocks(g, INT4, "MatMul", 75, 131)
    model = g.model()
    (want,) = run_onnxruntime(model, g.feeds)
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=0, location="data")
    model = onnx.load(tmp_path / "model.onnx", load_external_data=False)
    lengths = [
        entry for tensor in model.graph.initializer for entry in tensor.external_data if entry.key == "length"
    ]
    assert lengths
    for entry in lengths:
        entry.value = "0"
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    save_tensors(tmp_path / "inputs", "input", g.feeds)
    (got,) = run_files(tmp_path / "model.onnx", tmp_path / "inputs", "--placement", "host").outputs
    np.testing.assert_allclose(got, want, atol=1e-5)


def test_a_cast_rounds_to_even_and_keeps_the_low_bits(tmp_path):
    g = Graph(21, np.random.default_rng(0))
    g.result("Cast", g.input([0.5, 1.5, -2.6, 8, 17], np.float32), to=TensorProto.INT4)
    assert run_graph(g, tmp_path).outputs[0].tolist() == [0, 2, -3, -8, 1]
