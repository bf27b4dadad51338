"""Builds small ONNX models, and runs them in nnpa-sim and in ONNX Runtime."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

ML = "ai.onnx.ml"
MICROSOFT = "com.microsoft"
Feeds = dict[str, np.ndarray]


class Graph:
    """A model under construction, with values for its inputs. All its names start with `prefix`."""

    def __init__(self, opset: int, rng: np.random.Generator, prefix: str = "v") -> None:
        self.opset, self.rng, self.prefix = opset, rng, prefix
        self.nodes: list[onnx.NodeProto] = []
        self.feeds: Feeds = {}
        self.constants: Feeds = {}
        self.outputs: list[str] = []
        self.output_types: dict[str, int] = {}
        self.names = 0

    def fresh_name(self) -> str:
        self.names += 1
        return f"{self.prefix}_{self.names}"

    def input(self, value: Any, dtype: Any = None) -> str:
        name = self.fresh_name()
        self.feeds[name] = np.asarray(value, dtype)
        return name

    def constant(self, value: Any, dtype: Any = None) -> str:
        name = self.fresh_name()
        self.constants[name] = np.asarray(value, dtype)
        return name

    def operand(self, value: Any, dtype: Any = None) -> str:
        """An input or a constant, by chance."""
        return (self.input if self.chance() else self.constant)(value, dtype)

    def node(self, op: str, *inputs: str, outputs: int = 1, domain: str = "", **attributes: Any) -> list[str]:
        """Attributes that are None are left out."""
        names = [self.fresh_name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, domain=domain, **attributes))
        return names

    def op(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.node(op, *inputs, **attributes)[0]

    def result(self, op: str, *inputs: str, **attributes: Any) -> None:
        """Adds a node whose outputs are the model's."""
        self.outputs += self.node(op, *inputs, **attributes)

    def absorb(self, other: "Graph") -> None:
        self.nodes += other.nodes
        self.feeds |= other.feeds
        self.constants |= other.constants
        self.outputs += other.outputs

    def proto(self, open_batch: bool = False) -> onnx.GraphProto:
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), ("N", *x.shape[1:]) if open_batch else x.shape
            )
            for name, x in self.feeds.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        for output in outputs:
            if output.name in self.output_types:
                output.type.tensor_type.elem_type = self.output_types[output.name]
        constants = [numpy_helper.from_array(x, name) for name, x in self.constants.items()]
        return helper.make_graph(self.nodes, self.prefix, inputs, outputs, constants)

    def model(self, open_batch: bool = False) -> onnx.ModelProto:
        opsets = [
            helper.make_opsetid("", self.opset),
            helper.make_opsetid(ML, 3),
            helper.make_opsetid(MICROSOFT, 1),
        ]
        return helper.make_model(self.proto(open_batch), opset_imports=opsets, ir_version=10)

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return int(self.rng.integers(low, high + 1))

    def pick(self, choices: Sequence[Any]) -> Any:
        return choices[self.between(0, len(choices) - 1)]


def run_onnxruntime(model: onnx.ModelProto, feeds: Feeds) -> list[np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


@dataclass
class Run:
    status: int
    message: str
    outputs: list[np.ndarray]
    report: dict[str, Any]


def nnpa_sim(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [os.environ["NNPA_SIM"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def run_files(model: Path, inputs: Path, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        saving = [] if "timing" in options else ["--output-dir", folder]
        done = nnpa_sim("run", model, "--inputs", inputs, "--json", "-", *saving, *options)
        report = json.loads(done.stdout) if done.returncode == 0 else {}
        outputs = [np.load(path) for path in numbered(Path(folder), "output_*.npy")]
        return Run(done.returncode, done.stderr, outputs, report)


def numbered(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern), key=lambda path: int(path.stem.rpartition("_")[2]))


def save_tensors(folder: Path, stem: str, tensors: Feeds) -> None:
    """In the layout of ONNX's tests."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, value) in enumerate(tensors.items()):
        onnx.save_tensor(numpy_helper.from_array(value, name), folder / f"{stem}_{number}.pb")


def run_graph(graph: Graph, folder: Path, *options: str) -> Run:
    save_tensors(folder / "inputs", "input", graph.feeds)
    onnx.save(graph.model(), folder / "model.onnx")
    return run_files(folder / "model.onnx", folder / "inputs", *options)


def spell_out_defaults(nodes: Sequence[onnx.NodeProto], opset: int) -> None:
    """Gives each node the attributes that it leaves to their defaults, as many exporters do."""
    for node in nodes:
        if not onnx.defs.has(node.op_type, opset, node.domain):
            continue
        given = {attribute.name for attribute in node.attribute}
        for name, attribute in onnx.defs.get_schema(node.op_type, opset, node.domain).attributes.items():
            if name not in given and attribute.default_value.name:
                node.attribute.append(attribute.default_value)


def unknowns(run: Run) -> list[str]:
    """The warnings of attributes and opsets that nnpa-sim does not know."""
    return [text for text in run.report["warnings"] if "the attribute" in text or "uses opset" in text]


def mismatch(got: np.ndarray, want: np.ndarray, rtol: float, atol: float) -> str:
    """Empty if they agree. Integers must be equal, and infinities and NaN in the same places."""
    if got.dtype.kind == "U":
        got = got.astype(object)
    if got.dtype != want.dtype or got.shape != want.shape:
        return f"got {got.dtype}{list(got.shape)}, want {want.dtype}{list(want.shape)}"
    if want.dtype.kind == "f":
        agrees = np.isclose(got.astype(np.float64), want.astype(np.float64), rtol, atol, equal_nan=True)
    else:
        agrees = np.asarray(got == want)
    if agrees.all():
        return ""
    return f"{(~agrees).sum()} of {want.size} differ: got {got[~agrees][:4]}, want {want[~agrees][:4]}"


def assert_like_onnxruntime(graph: Graph, folder: Path, *options: str, tolerance: float = 1e-5) -> Run:
    """Runs the graph in both, and compares every output."""
    run = run_graph(graph, folder, *options)
    assert run.status == 0, run.message
    assert not unknowns(run)
    for number, (got, want) in enumerate(
        zip(run.outputs, run_onnxruntime(graph.model(), graph.feeds), strict=True)
    ):
        fault = mismatch(got, want, rtol=tolerance, atol=tolerance)
        assert not fault, f"output {number}: {fault}"
    return run
