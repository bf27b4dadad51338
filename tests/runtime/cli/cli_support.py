"""Runs nnpa-sim, and writes the small models and cases that the tests give it."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = str(Path(os.environ.get("NNPA_SIM", ROOT / "build/bin/nnpa-sim")).resolve())
DEMO = ROOT / "docs/examples/demo.onnx"


def nnpa_sim(*arguments: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def refusal(*arguments: object, status: int = 2) -> str:
    """The one message of a command that fails."""
    result = nnpa_sim(*arguments, status=status)
    assert result.stdout == ""
    assert result.stderr.count("nnpa-sim: error: ") == 1
    return result.stderr


def report(*arguments: object, status: int = 0) -> dict[str, Any]:
    return json.loads(nnpa_sim(*arguments, "--json", "-", status=status).stdout)


def outputs(*arguments: object) -> list[np.ndarray]:
    """What `run` computes."""
    count = len(report("run", *arguments, "--output-dir", "out")["outputs"])
    return [np.load(f"out/output_{k}.npy") for k in range(count)]


def value(
    name: str, shape: Iterable[int | str] | None = None, dtype: int = TensorProto.FLOAT
) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, dtype, shape)


def constant(name: str, values: object, dtype: object = np.float32) -> TensorProto:
    return numpy_helper.from_array(np.asarray(values, dtype), name)


def save_model(
    nodes: list[onnx.NodeProto],
    inputs: list[onnx.ValueInfoProto],
    results: list[onnx.ValueInfoProto],
    initializers: Iterable[TensorProto] = (),
    path: str = "model.onnx",
    opset: int = 18,
    functions: Iterable[onnx.FunctionProto] = (),
    sparse: Iterable[onnx.SparseTensorProto] = (),
) -> str:
    graph = helper.make_graph(
        nodes, "test", inputs, results, list(initializers), sparse_initializer=list(sparse)
    )
    opsets = [helper.make_opsetid(*entry) for entry in [("", opset), ("ai.onnx.ml", 1), ("local", 1)]]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets, functions=list(functions))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(model.SerializeToString())
    return path


def identity_model(
    shape: Iterable[int | str] | None, dtype: int = TensorProto.FLOAT, path: str = "model.onnx"
) -> str:
    return save_model(
        [helper.make_node("Identity", ["x"], ["y"])],
        [value("x", shape, dtype)],
        [value("y", None, dtype)],
        path=path,
    )


def save_data_set(folder: str, inputs: list[np.ndarray], expected: list[np.ndarray]) -> None:
    Path(folder).mkdir(parents=True)
    for kind, arrays in [("input", inputs), ("output", expected)]:
        for k, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), f"{folder}/{kind}_{k}.pb")


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    return float(np.linalg.norm(got.astype(np.float64) - want) / np.linalg.norm(want.astype(np.float64)))


def other_messages(result: subprocess.CompletedProcess[str]) -> list[str]:
    """The lines of standard error, less the warning that quantizing makes a model as small as ours slower."""
    return [line for line in result.stderr.splitlines() if "quantization made the model slower" not in line]
