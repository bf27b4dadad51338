"""A loaded model, and what it declares about its inputs and outputs."""

import os
from dataclasses import dataclass

from nnpa_sim import _native

Path = str | os.PathLike[str]

# ONNX Runtime gives this for a model that has no version.
_NO_VERSION = 2**63 - 1
_ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


def decode_name(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dimension is a size, a symbol, or None; a type is like "tensor(float)"."""

    name: str
    shape: list[int | str | None]
    type: str


@dataclass(frozen=True)
class ModelMetadata:
    """With the fields of ONNX Runtime's class."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def _node_arg(name: bytes, dtype: str, shape: list[tuple[int, bytes]], container: str) -> NodeArg:
    return NodeArg(
        decode_name(name),
        [size if size >= 0 else decode_name(symbol) or None for size, symbol in shape],
        container or f"tensor({_ONNX_TYPE_NAMES.get(dtype, dtype)})",
    )


class Model:
    """Read once, and shared by any number of sessions."""

    def __init__(self, path_or_bytes: Path | bytes) -> None:
        if isinstance(path_or_bytes, bytes):
            self.native = _native.Model.from_bytes(path_or_bytes)
        else:
            self.native = _native.Model.load(os.fsencode(path_or_bytes))
        inputs = self.native.inputs()
        self.inputs = [_node_arg(*value[:4]) for value in inputs if not value[4]]
        self.overridable_initializers = [_node_arg(*value[:4]) for value in inputs if value[4]]
        self.outputs = [_node_arg(*value[:4]) for value in self.native.outputs()]

    def metadata(self) -> ModelMetadata:
        texts, version, properties = self.native.metadata()
        producer, graph, domain, description, graph_description = map(decode_name, texts)
        return ModelMetadata(
            producer,
            graph,
            domain,
            description,
            graph_description,
            _NO_VERSION if version is None else version,
            {decode_name(key): decode_name(value) for key, value in properties.items()},
        )


def as_model(model: Path | bytes | Model) -> Model:
    return model if isinstance(model, Model) else Model(model)
