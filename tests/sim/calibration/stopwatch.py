"""Times single operations through libzdnn.so, as the measurements on hardware did."""

import ctypes
import mmap
import os
from collections.abc import Mapping
from pathlib import Path

Shape = tuple[int, ...]

LAYOUT_1D, LAYOUT_2D, LAYOUT_2DS, LAYOUT_3D, LAYOUT_3DS = range(5)
INT8, FP32 = 251, 255
QUANTIZED_DLFLOAT16, QUANTIZED_INT8, QUANTIZED_WEIGHTS_INT8 = range(3)
UNARY = {"Exp", "Gelu", "Log", "Sigmoid", "Sqrt", "Tanh"}
BINARY = {"Add", "Div", "Max", "Mul"}
MATMULS = {"MatMul", "MatMul-bcast23", "MatMul-int8"}


class Tensor:
    """A ztensor and its two descriptors. Timing mode never looks inside."""

    def __init__(self, zdnn: ctypes.CDLL, layout: int, shape: Shape, quantized: int | None) -> None:
        self.zdnn = zdnn
        self.given, self.tiled, self.handle = (ctypes.create_string_buffer(128) for _ in range(3))
        host_type = INT8 if quantized == QUANTIZED_WEIGHTS_INT8 else FP32
        zdnn.zdnn_init_pre_transformed_desc(layout, host_type, self.given, *shape)
        if quantized is None:
            check(zdnn.zdnn_generate_transformed_desc(self.given, self.tiled))
            check(zdnn.zdnn_init_ztensor_with_malloc(self.given, self.tiled, self.handle))
        else:
            scale, offset = ctypes.c_float(1), ctypes.c_float(0)
            check(zdnn.zdnn_generate_quantized_transformed_desc(self.given, quantized, self.tiled))
            check(
                zdnn.zdnn_init_quantized_ztensor_with_malloc(
                    self.given, self.tiled, scale, offset, self.handle
                )
            )

    def __del__(self) -> None:
        self.zdnn.zdnn_free_ztensor_buffer(self.handle)


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"zDNN status {status:#x}")


class Stopwatch:
    def __init__(self, library: Path) -> None:
        self.zdnn = ctypes.CDLL(str(library))
        self.zdnn.nnpa_sim_seconds.restype = ctypes.c_double
        # This is room for the largest operand, 4096 x 4096 floats. Pages that nothing touches cost nothing.
        self.host_data = ctypes.byref(ctypes.c_char.from_buffer(mmap.mmap(-1, 64 << 20)))
        self.tensors: dict[tuple[str, int, Shape, int | None], Tensor] = {}

    def select(self, machine: str, settings: Mapping[str, float] | None = None) -> None:
        os.environ["NNPA_SIM_DEVICE"] = machine
        os.environ["NNPA_SIM_MODE"] = "timing"
        os.environ["NNPA_SIM_SET"] = ",".join(f"{key}={value}" for key, value in (settings or {}).items())
        self.zdnn.zdnn_init()

    def operand(
        self, role: str, layout: int, shape: Shape, quantized: int | None = None
    ) -> ctypes.Array[ctypes.c_char]:
        """Operands of different roles never share a buffer."""
        key = role, layout, shape, quantized
        if key not in self.tensors:
            handle = self.tensors.setdefault(key, Tensor(self.zdnn, layout, shape, quantized)).handle
            if quantized is None:
                check(self.zdnn.zdnn_transform_ztensor(handle, self.host_data))
            else:
                check(self.zdnn.zdnn_transform_quantized_ztensor(handle, False, -128, 127, self.host_data))
        return self.tensors[key].handle

    def matmul_call(self, op: str, shape: Shape) -> tuple[str, list[object]]:
        stacks, rows, depth, columns = shape
        cells, weights, biases = (
            (QUANTIZED_DLFLOAT16, QUANTIZED_WEIGHTS_INT8, QUANTIZED_INT8)
            if op == "MatMul-int8"
            else (None, None, None)
        )
        a = self.operand("input", LAYOUT_3DS, (stacks, rows, depth), cells)
        result = self.operand("output", LAYOUT_3DS, (stacks, rows, columns), cells)
        if op == "MatMul-bcast23":
            b = self.operand("weights", LAYOUT_2D, (depth, columns))
            return "matmul_bcast_op", [a, b, self.operand("bias", LAYOUT_1D, (columns,)), 0, result]
        b = self.operand("weights", LAYOUT_3DS, (stacks, depth, columns), weights)
        bias = self.operand("bias", LAYOUT_2DS, (stacks, columns), biases)
        if op == "MatMul-int8":
            # The result is neither clipped nor dequantized, so the host makes no pass over it.
            return "quantized_matmul_op", [a, b, bias, 0, -128, 127, True, False, False, None, result]
        return "matmul_op", [a, b, bias, 0, result]

    def call_for(self, op: str, shape: Shape) -> tuple[str, list[object]]:
        if op in MATMULS:
            return self.matmul_call(op, shape)
        if op == "Stick":
            # Not stacked, so that the library hands all but the smallest to the accelerator.
            tiled = self.operand("output", LAYOUT_3D, shape)
            self.zdnn.zdnn_reset_ztensor(tiled)
            return "transform_ztensor", [tiled, self.host_data]
        source, result = self.operand("input", LAYOUT_3DS, shape), self.operand("output", LAYOUT_3DS, shape)
        if op in UNARY:
            return op.lower(), [source, result]
        if op in BINARY:
            return op.lower(), [source, source, result]
        if op == "Relu":
            return "relu", [source, None, result]
        if op == "Softmax":
            return "softmax", [source, None, 0, result]
        raise ValueError(f"zDNN has no {op}")

    def time_one_call(self, op: str, shape: Shape) -> float:
        name, arguments = self.call_for(op, shape)
        start = self.zdnn.nnpa_sim_seconds()
        check(getattr(self.zdnn, f"zdnn_{name}")(*arguments))
        return self.zdnn.nnpa_sim_seconds() - start

    def seconds(self, op: str, shape: Shape) -> float:
        """`op` and `shape` are as in op-points.csv. As on hardware, an earlier call has warmed the cache."""
        self.time_one_call(op, shape)
        return self.time_one_call(op, shape)
