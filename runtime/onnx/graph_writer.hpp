// Brings a model's messages into line with an edited graph.
#pragma once

#include <functional>
#include <map>

#include "nnpa/runtime/onnx/graph_reader.hpp"

namespace nnpa::onnx {

/// The elements of tensor messages that have only their name, type and shape so far.
using NewTensors = std::map<const wire::Tensor*, Tensor>;

/// `model` is a copy of the one that `original` and `provenance` were read from.
NewTensors write_graph(const Graph& original, const Graph& edited, const Provenance& provenance,
                       wire::Model& model);

/// Visits the initializers and the attributes of all graphs and functions.
void for_each_tensor(wire::Model& model, const std::function<void(wire::Tensor&)>& visit);

/// The elements as a file stores them.
std::string raw_bytes(const Tensor& tensor);

}  // namespace nnpa::onnx
