"""Write models of make_full_size.py as ONNX Runtime's quantize_static leaves them.

Usage: make_int8.py OUTDIR NAME...

NAME is resnet50_int8, mobilenet_v2_int8 or bert_base_int8. They are in the QDQ format, with unsigned
activations and signed weights that have a scale for each channel. Needs numpy, onnx and onnxruntime.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from make_full_size import RECIPES, write_named_models

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime import quantization

DIMS = {"batch": 1, "seq": 128}


class OneSample(quantization.CalibrationDataReader):
    def __init__(self, port: onnx.ValueInfoProto) -> None:
        shape = [DIMS.get(dim.dim_param, dim.dim_value) for dim in port.type.tensor_type.shape.dim]
        self.samples = iter([{port.name: np.random.default_rng(0).standard_normal(shape, np.float32)}])

    def get_next(self) -> dict | None:
        return next(self.samples, None)


def quantized(name: str) -> onnx.ModelProto:
    model = RECIPES[name]()
    with tempfile.TemporaryDirectory() as folder:
        plain, folded, result = (Path(folder) / f"{stage}.onnx" for stage in ("plain", "folded", "result"))
        onnx.save(model, plain)
        # This folds each BatchNormalization into its convolution, as the quantizer's manual advises.
        quantization.quant_pre_process(plain, folded, skip_symbolic_shape=True)
        quantization.quantize_static(
            folded,
            result,
            OneSample(model.graph.input[0]),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(result)


if __name__ == "__main__":
    names = ("resnet50", "mobilenet_v2", "bert_base")
    write_named_models({f"{name}_int8": partial(quantized, name) for name in names}, __doc__)
