"""One-node models on large tensors, for the host's operators."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

IMAGE = (1, 64, 256, 256)
ROWS = (4096, 1024)


@dataclass(frozen=True)
class Varying:
    """An input of the model, with uniform values. Every other operand is a constant."""

    shape: tuple[int, ...] = ROWS
    dtype: type = np.float32
    low: float = -3
    high: float = 3

    def values(self, random: np.random.Generator) -> np.ndarray:
        values = random.random(self.shape, np.float32) * (self.high - self.low) + self.low
        return values > 0 if self.dtype is np.bool_ else values.astype(self.dtype)


@dataclass(frozen=True)
class Case:
    op: str
    operands: list
    attributes: dict = field(default_factory=dict)
    variant: str = ""
    outputs: int = 1

    @property
    def name(self) -> str:
        return f"{self.op}, {self.variant}" if self.variant else self.op

    def build(self) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
        """The model and its inputs. An operand that is None is left out."""
        random = np.random.default_rng(0)
        named = {f"x{k}": operand for k, operand in enumerate(self.operands)}
        feeds = {name: each.values(random) for name, each in named.items() if isinstance(each, Varying)}
        constants = [
            numpy_helper.from_array(np.asarray(each), name)
            for name, each in named.items()
            if name not in feeds and each is not None
        ]
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in feeds.items()
        ]
        results = [f"y{k}" for k in range(self.outputs)]
        operands = ["" if each is None else name for name, each in named.items()]
        node = helper.make_node(self.op, operands, results, **self.attributes)
        outputs = [helper.make_empty_tensor_value_info(name) for name in results]
        graph = helper.make_graph([node], "main", inputs, outputs, constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        return onnx.shape_inference.infer_shapes(model), feeds


X, PICTURE, MASK = Varying(), Varying(IMAGE), Varying(dtype=np.bool_)
POSITIVE, FRACTION = Varying(low=1, high=9), Varying(low=-1, high=1)
INTEGERS = Varying(dtype=np.int32, low=1, high=1000)
HALVES = Varying(dtype=np.float16)


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def weights(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).random(shape, np.float32)


def elementwise() -> Iterator[Case]:
    any_number = (
        "Abs Neg Sign Ceil Floor Round Exp Erf Sin Cos Tan Atan Sinh Cosh Tanh Asinh IsNaN IsInf Identity "
        "Relu LeakyRelu Elu Selu Celu ThresholdedRelu Sigmoid HardSigmoid HardSwish Softplus Softsign Mish "
        "Gelu Shrink"
    )
    yield from (Case(op, [X]) for op in any_number.split())
    yield from (Case(op, [POSITIVE]) for op in ("Log", "Sqrt", "Reciprocal", "Acosh"))
    yield from (Case(op, [FRACTION]) for op in ("Asin", "Acos", "Atanh"))
    yield Case("Gelu", [X], {"approximate": "tanh"}, "tanh")
    yield Case("Clip", [X, np.float32(0), np.float32(1)])
    pairs = "Add Sub Mul Div Min Max Sum Mean PRelu Equal Less Greater LessOrEqual GreaterOrEqual"
    yield from (Case(op, [X, X]) for op in pairs.split())
    yield Case("Add", [X, weights(1024)], variant="a row")
    yield Case("Mul", [PICTURE, weights(64, 1, 1)], variant="by channel")
    yield Case("Pow", [POSITIVE, X])
    yield Case("Pow", [X, np.float32(2)], variant="square")
    yield Case("Mod", [X, POSITIVE], {"fmod": 1})
    integer_pairs = "Add Mul Div Mod Max Equal BitwiseAnd"
    yield from (Case(op, [INTEGERS, INTEGERS], variant="int32") for op in integer_pairs.split())
    yield from (Case(op, [MASK, MASK]) for op in ("And", "Or", "Xor"))
    yield Case("Not", [MASK])
    yield Case("Where", [MASK, X, X])


def conversions() -> Iterator[Case]:
    for name in ("FLOAT16", "DOUBLE", "INT32", "INT64", "INT8", "BOOL"):
        yield Case("Cast", [X], {"to": getattr(TensorProto, name)}, f"to {name.lower()}")
    for dtype in (np.float16, np.float64, np.int64, np.uint8, np.bool_):
        source = Varying(dtype=dtype, low=0 if dtype is np.uint8 else -3)
        yield Case("Cast", [source], {"to": TensorProto.FLOAT}, f"from {np.dtype(dtype).name}")
    yield Case("Add", [HALVES, HALVES], variant="float16")
    yield Case("QuantizeLinear", [X, np.float32(0.03), np.uint8(128)])
    yield Case("DequantizeLinear", [Varying(dtype=np.int8, low=-99, high=99), np.float32(0.03)])
    yield Case("DynamicQuantizeLinear", [X], outputs=3)


def movement() -> Iterator[Case]:
    small = Varying((1, 64, 128, 128))
    rows, places = Varying((4096,), np.int64, 0, 4095), Varying(ROWS, np.int64, 0, 1023)
    yield Case("Transpose", [X])
    yield Case("Transpose", [PICTURE], {"perm": [0, 2, 3, 1]}, "to NHWC")
    yield Case("Transpose", [PICTURE], {"perm": [0, 2, 1, 3]}, "heads")
    yield Case("Concat", [X, X], {"axis": 1})
    yield Case("Split", [X], {"axis": 1, "num_outputs": 2}, outputs=2)
    yield Case("Slice", [X, [1], [1000], [1]])
    yield Case("Slice", [X, [0], [1024], [1], [2]], variant="every other")
    yield Case("Expand", [Varying((4096, 1)), ROWS])
    yield Case("Tile", [small, [1, 1, 2, 2]])
    yield Case("Tile", [Varying((1024, 1024)), [4, 1]], variant="rows")
    yield from (
        Case("Pad", [PICTURE, [0, 0, 1, 1] * 2], {"mode": mode}, mode) for mode in ("constant", "reflect")
    )
    yield Case("DepthToSpace", [PICTURE], {"blocksize": 2})
    yield Case("SpaceToDepth", [PICTURE], {"blocksize": 2})
    yield Case("Trilu", [X])
    yield Case("Gather", [X, rows])
    yield Case("Gather", [X, Varying((1024,), np.int64, 0, 1023)], {"axis": 1}, "columns")
    yield Case("GatherElements", [X, places], {"axis": 1})
    yield Case("GatherND", [X, Varying((4096, 1), np.int64, 0, 4095)])
    yield Case("ScatterElements", [X, places, X], {"axis": 1})
    yield Case("ScatterND", [X, np.arange(4096).reshape(-1, 1), X])
    yield Case("OneHot", [Varying((4096,), np.int64, 0, 1023), np.int64(1024), floats(0, 1)])
    yield Case("NonZero", [MASK])
    yield Case("Compress", [X, Varying((4096,), np.bool_)], {"axis": 0})
    for mode in ("nearest", "linear", "cubic"):
        yield Case("Resize", [small, None, floats(1, 1, 2, 2)], {"mode": mode}, f"{mode}, up")
        yield Case("Resize", [PICTURE, None, floats(1, 1, 0.5, 0.5)], {"mode": mode}, f"{mode}, down")
    yield Case("GridSample", [small, Varying((1, 128, 128, 2), low=-1, high=1)])


def reductions() -> Iterator[Case]:
    for kind in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"):
        yield Case(f"Reduce{kind}", [Varying(low=0.99, high=1.01), [1]])
    yield from (Case(f"Reduce{kind}", [X, [0]], variant="columns") for kind in ("Sum", "Max"))
    yield from (Case(op, [X], {"axis": 1}) for op in ("ArgMax", "ArgMin"))
    yield Case("CumSum", [X, np.int64(1)])
    yield Case("TopK", [X, [10]], outputs=2)
    yield from (Case(op, [X]) for op in ("Softmax", "LogSoftmax", "Hardmax", "LpNormalization"))
    yield Case("Softmax", [PICTURE], {"axis": 1}, "channels")


def layers() -> Iterator[Case]:
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    features = Varying((1, 64, 64, 64))
    yield from (Case(op, [PICTURE], window) for op in ("MaxPool", "AveragePool", "LpPool"))
    yield from (Case(op, [PICTURE]) for op in ("GlobalAveragePool", "GlobalMaxPool"))
    yield Case("BatchNormalization", [PICTURE, *[weights(64)] * 4])
    yield Case("InstanceNormalization", [PICTURE, *[weights(64)] * 2])
    yield Case("GroupNormalization", [PICTURE, *[weights(64)] * 2], {"num_groups": 8})
    yield Case("LayerNormalization", [X, *[weights(1024)] * 2])
    yield Case("LRN", [PICTURE], {"size": 5})
    yield Case("MatMul", [Varying((512, 1024)), weights(1024, 1024)])
    yield Case("Einsum", [Varying((12, 256, 64))] * 2, {"equation": "bik,bjk->bij"})
    yield Case("Conv", [features, weights(64, 64, 3, 3)], {"pads": [1] * 4})
    yield Case("Conv", [PICTURE, weights(64, 1, 3, 3)], {"pads": [1] * 4, "group": 64}, "depthwise")
    yield Case("ConvTranspose", [features, weights(64, 64, 3, 3)], {"strides": [2, 2]})
    codes = np.random.default_rng(1).integers(-99, 99, (1024, 1024), np.int8)
    yield Case("MatMulInteger", [Varying((512, 1024), np.uint8, 0, 255), codes, np.uint8(3)])
    for op, gates in (("LSTM", 4), ("GRU", 3)):
        operands = [Varying((16, 64, 256)), *[weights(1, gates * 256, 256) / 256] * 2]
        yield Case(op, operands, {"hidden_size": 256})


CASES = [*elementwise(), *conversions(), *movement(), *reductions(), *layers()]
