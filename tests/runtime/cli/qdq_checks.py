"""Judges a model that `nnpa-sim quantize` has written, by ONNX's checker and by ONNX Runtime."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from cli_support import relative_error

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Inputs = dict[str, np.ndarray]


def in_onnxruntime(model: str | Path, sets: list[Inputs], optimized: bool = False) -> list[np.ndarray]:
    """Each float output, flat, over all the sets. Fused int8 kernels can saturate on a processor without
    VNNI, so only the values of nodes that run as they stand can be trusted."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    names = [output.name for output in session.get_outputs() if output.type.startswith("tensor(float")]
    runs = [session.run(names, inputs) for inputs in sets]
    return [np.concatenate([run[k].ravel() for run in runs]) for k in range(len(names))]


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_nodes(attribute.g)


def count_of(op: str, model: str | Path) -> int:
    return sum(node.op_type == op for node in all_nodes(onnx.load(model).graph))


def real_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    initializers = {tensor.name for tensor in model.graph.initializer}
    return [entry for entry in model.graph.input if entry.name not in initializers]


def checked_error(quantized: str | Path, original: str | Path, sets: list[Inputs]) -> float:
    """Checks that the file is standard and keeps the signature, and gives its worst output's error."""
    onnx.checker.check_model(quantized, full_check=True)
    new, old = onnx.load(quantized), onnx.load(original)
    assert real_inputs(new) == real_inputs(old)
    assert new.graph.output == old.graph.output
    assert count_of("QuantizeLinear", quantized) > 0
    in_onnxruntime(quantized, sets, optimized=True)
    return max(map(relative_error, in_onnxruntime(quantized, sets), in_onnxruntime(original, sets)))
