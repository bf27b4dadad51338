"""Time 1024-cubed matmuls through libzdnn.so and NumPy's OpenBLAS, in turn. Usage: LIBRARY RUNS"""

import ctypes
import json
import sys
import time
from statistics import median

import numpy as np

SIZE = 1024
# From zdnn.h.
LAYOUT_1D, LAYOUT_2D, INT8, FP32, ADDITION = 0, 1, 251, 255, 0
QUANTIZED_DLFLOAT16, QUANTIZED_INT8, QUANTIZED_WEIGHTS_INT8 = 0, 1, 2
# Room for a zdnn_tensor_desc or a zdnn_ztensor, which only the library looks into.
Opaque = ctypes.c_uint64 * 16


class Zdnn:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.descriptors: list[object] = []

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            sys.exit(f"{function} returned status {status:#x}")

    def tensor(self, values: np.ndarray, kind: int | None = None, scale: float = 1) -> object:
        """A ztensor of the values, quantized if `kind` is given."""
        host, device, tensor = Opaque(), Opaque(), Opaque()
        self.descriptors += [host, device]
        layout = LAYOUT_1D if values.ndim == 1 else LAYOUT_2D
        self.library.zdnn_init_pre_transformed_desc(
            layout, INT8 if values.itemsize == 1 else FP32, host, *values.shape
        )
        data = ctypes.c_void_p(values.ctypes.data)
        if kind is None:
            self.call("zdnn_generate_transformed_desc", host, device)
            self.call("zdnn_init_ztensor_with_malloc", host, device, tensor)
            self.call("zdnn_transform_ztensor", tensor, data)
            return tensor
        self.call("zdnn_generate_quantized_transformed_desc", host, kind, device)
        self.call(
            "zdnn_init_quantized_ztensor_with_malloc", host, device, *map(ctypes.c_float, (scale, 0)), tensor
        )
        self.call("zdnn_transform_quantized_ztensor", tensor, False, -128, 127, data)
        return tensor

    def result(self, tensor: object) -> np.ndarray:
        values = np.empty((SIZE, SIZE), np.float32)
        self.call("zdnn_transform_origtensor", tensor, ctypes.c_void_p(values.ctypes.data))
        return values


def main(library: str, runs: str) -> None:
    if "openblas" not in np.show_config(mode="dicts")["Build Dependencies"]["blas"]["name"]:
        sys.exit("this NumPy does not use OpenBLAS")
    zdnn = Zdnn(library)
    a, b = np.random.default_rng(0).integers(-127, 128, (2, SIZE, SIZE)).astype(np.float32)
    bias, product = np.zeros(SIZE, np.float32), np.zeros_like(a)
    fp16 = [zdnn.tensor(values) for values in (a, b, bias, product)]
    step = 8192
    s8 = [zdnn.tensor(a, QUANTIZED_INT8), zdnn.tensor(b.astype(np.int8), QUANTIZED_WEIGHTS_INT8)]
    s8 += [zdnn.tensor(bias, QUANTIZED_INT8), zdnn.tensor(product, QUANTIZED_DLFLOAT16, step)]
    # The s8 call includes zDNN's host work: folding the bias, and rounding and clipping the result.
    s8_options = [ADDITION, -128, 127, False, False, False, None]
    calls = {
        "sgemm": lambda: np.matmul(a, b, out=product),
        "fp16": lambda: zdnn.call("zdnn_matmul_op", *fp16[:3], ADDITION, fp16[3]),
        "s8": lambda: zdnn.call("zdnn_quantized_matmul_op", *s8[:3], *s8_options, s8[3]),
    }
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(int(runs) + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)

    np.testing.assert_allclose(zdnn.result(fp16[3]), product, rtol=2**-10)
    np.testing.assert_allclose(zdnn.result(s8[3]), np.clip(product / step, -128, 127), atol=0.6)
    print(json.dumps({name: 2 * SIZE**3 / median(times[1:]) for name, times in seconds.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
