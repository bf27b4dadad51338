"""Moves part of a case into control flow, or behind a data-dependent shape. Its answer stays the same.

Each function cuts the list of nodes at `cut`, so that the planner meets the two parts in different regions.
"""

from collections.abc import Callable, Sequence

import numpy as np
import onnx
from case_builder import Case
from harness import Graph
from onnx import TensorProto, helper

Nodes = Sequence[onnx.NodeProto]


def emptied(case: Case) -> Graph:
    graph = Graph(case.opset, case.rng, "around")
    graph.feeds, graph.constants, graph.outputs = dict(case.feeds), dict(case.constants), case.outputs
    graph.output_types = case.output_types
    return graph


def escaping(part: Nodes, later: Nodes, outputs: list[str]) -> list[str]:
    wanted = {*outputs, *(name for node in later for name in node.input)}
    return [name for node in part for name in node.output if name in wanted]


def renamed(nodes: Nodes, names: dict[str, str], suffix: str = "") -> list[onnx.NodeProto]:
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    for node in copies:
        node.name += suffix
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return copies


def subgraph(nodes: Nodes, results: list[str], suffix: str) -> onnx.GraphProto:
    names = {name: name + suffix for node in nodes for name in node.output}
    outputs = [helper.make_empty_tensor_value_info(names[name]) for name in results]
    return helper.make_graph(renamed(nodes, names, suffix), suffix, [], outputs)


def branch(graph: Graph, nodes: Nodes, results: list[str]) -> None:
    bodies = {f"{side}_branch": subgraph(nodes, results, f"_{side}") for side in ("then", "else")}
    graph.nodes.append(helper.make_node("If", [graph.input(True)], results, **bodies))


def loop(graph: Graph, nodes: Nodes, results: list[str]) -> None:
    """Two trips compute the same, and the second one's results are kept."""
    body = subgraph(nodes, results, "_body")
    body.input.append(helper.make_tensor_value_info("trip", TensorProto.INT64, []))
    body.input.append(helper.make_tensor_value_info("going", TensorProto.BOOL, []))
    body.node.append(helper.make_node("Identity", ["going"], ["still_going"]))
    body.output.insert(0, helper.make_tensor_value_info("still_going", TensorProto.BOOL, []))
    stacks = graph.node("Loop", graph.input(2), graph.constant(True), outputs=len(results), body=body)
    for stack, result in zip(stacks, results, strict=True):
        graph.nodes.append(helper.make_node("Gather", [stack, graph.constant(1)], [result]))


def enclosed(case: Case, start: int, stop: int, enclose: Callable[[Graph, Nodes, list[str]], None]) -> Graph:
    graph, part, later = emptied(case), case.nodes[start:stop], case.nodes[stop:]
    graph.nodes += case.nodes[:start]
    enclose(graph, part, escaping(part, later, case.outputs))
    graph.nodes += later
    return graph


def across_shape(case: Case, cut: int) -> Graph:
    """Each value that crosses the cut is flattened, compressed by a mask that keeps all, and reshaped."""
    graph, head, tail = emptied(case), case.nodes[:cut], case.nodes[cut:]
    graph.nodes += head
    keep, names = graph.input(np.ones(1, bool)), {}
    for name in escaping(head, tail, []):
        mask = graph.op("Expand", keep, graph.op("Unsqueeze", graph.op("Size", name), graph.constant([0])))
        names[name] = graph.op("Reshape", graph.op("Compress", name, mask), graph.op("Shape", name))
    graph.nodes += renamed(tail, names)
    return graph


SURROUNDINGS: dict[str, Callable[[Case, int], Graph]] = {
    "inside_loop": lambda case, _: enclosed(case, 0, len(case.nodes), loop),
    "into_if": lambda case, cut: enclosed(case, cut, len(case.nodes), branch),
    "out_of_if": lambda case, cut: enclosed(case, 0, cut, branch),
    "into_loop": lambda case, cut: enclosed(case, cut, len(case.nodes), loop),
    "out_of_loop": lambda case, cut: enclosed(case, 0, cut, loop),
    "across_shape": across_shape,
}
