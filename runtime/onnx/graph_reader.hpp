// Builds the runtime's graph from a parsed model: resolves names and inlines functions.
#pragma once

#include <memory>

#include "nnpa/runtime/onnx/tensor_reader.hpp"

namespace nnpa::onnx {

/// Establishes what Graph and Node promise. Lists everything unsupported in one error.
std::shared_ptr<const Graph> read_graph(const wire::Model& model, TensorReader& tensors);

}  // namespace nnpa::onnx
