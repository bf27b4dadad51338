"""Times single operations through libzdnn.so, as the measurements on hardware did."""

import ctypes
import os
from collections.abc import Mapping
from pathlib import Path

Shape = tuple[int, ...]

LAYOUT_2DS, LAYOUT_3D, LAYOUT_3DS, FP32 = 2, 3, 4, 255
UNARY = {"Exp", "Gelu", "Log", "Sigmoid", "Tanh"}
BINARY = {"Add", "Div", "Max", "Mul"}


class Tensor:
    """A ztensor and its two descriptors. Timing mode never looks inside."""

    def __init__(self, zdnn: ctypes.CDLL, layout: int, shape: Shape) -> None:
        self.zdnn = zdnn
        self.given, self.tiled, self.handle = (ctypes.create_string_buffer(128) for _ in range(3))
        zdnn.zdnn_init_pre_transformed_desc(layout, FP32, self.given, *shape)
        check(zdnn.zdnn_generate_transformed_desc(self.given, self.tiled))
        check(zdnn.zdnn_init_ztensor_with_malloc(self.given, self.tiled, self.handle))

    def __del__(self) -> None:
        self.zdnn.zdnn_free_ztensor_buffer(self.handle)


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"zDNN status {status:#x}")


class Stopwatch:
    def __init__(self, library: Path) -> None:
        self.zdnn = ctypes.CDLL(str(library))
        self.zdnn.nnpa_sim_seconds.restype = ctypes.c_double
        self.host_data = ctypes.create_string_buffer(4 << 20)
        self.tensors: dict[tuple[str, Shape], Tensor] = {}

    def select(self, machine: str, settings: Mapping[str, float] | None = None) -> None:
        os.environ["NNPA_SIM_DEVICE"] = machine
        os.environ["NNPA_SIM_MODE"] = "timing"
        os.environ["NNPA_SIM_SET"] = ",".join(f"{key}={value}" for key, value in (settings or {}).items())
        self.zdnn.zdnn_init()

    def operand(self, shape: Shape, role: str = "input") -> ctypes.Array[ctypes.c_char]:
        if (role, shape) not in self.tensors:
            layout = LAYOUT_3DS if len(shape) == 3 else LAYOUT_2DS
            tensor = self.tensors[role, shape] = Tensor(
                self.zdnn, LAYOUT_3D if role == "tiled" else layout, shape
            )
            check(self.zdnn.zdnn_transform_ztensor(tensor.handle, self.host_data))
        return self.tensors[role, shape].handle

    def call_for(self, op: str, shape: Shape) -> tuple[str, list[object]]:
        if op == "MatMul":
            stacks, rows, depth, columns = shape
            inputs = [(stacks, rows, depth), (stacks, depth, columns), (stacks, columns)]
            return "matmul_op", [
                *map(self.operand, inputs),
                0,
                self.operand((stacks, rows, columns), "output"),
            ]
        if op == "Stick":
            # Not stacked, so that the library hands all but the smallest to the accelerator.
            tiled = self.operand(shape, "tiled")
            self.zdnn.zdnn_reset_ztensor(tiled)
            return "transform_ztensor", [tiled, self.host_data]
        source, result = self.operand(shape), self.operand(shape, "output")
        if op in UNARY:
            return op.lower(), [source, result]
        if op in BINARY:
            return op.lower(), [source, source, result]
        if op == "Relu":
            return "relu", [source, None, result]
        if op == "Softmax":
            return "softmax", [source, None, 0, result]
        raise ValueError(f"zDNN has no {op}")

    def seconds(self, op: str, shape: Shape) -> float:
        """`op` and `shape` are as in op-points.csv."""
        name, arguments = self.call_for(op, shape)
        start = self.zdnn.nnpa_sim_seconds()
        check(getattr(self.zdnn, f"zdnn_{name}")(*arguments))
        return self.zdnn.nnpa_sim_seconds() - start
