// Builds the runtime's graph from a parsed model: resolves names and inlines functions.
#pragma once

#include <map>
#include <memory>

#include "nnpa/runtime/onnx/tensor_reader.hpp"

namespace nnpa::onnx {

/// Where a Graph's nodes and values are in the model's messages.
struct Provenance {
  /// By node: its own message or, if it lies in a function, that of the outermost call.
  std::map<std::string, const wire::Node*> nodes;
  /// The values outside functions that had to be given another name, with the name that the file has.
  std::map<std::string, std::string> file_names;
};

/// Skims and parses a model's file. Its large tensors stay there.
wire::Model parse_model(const InputFile& file);

/// Establishes what Graph and Node promise. Lists everything unsupported in one error.
std::shared_ptr<const Graph> read_graph(const wire::Model& model, TensorReader& tensors,
                                        Provenance* provenance = nullptr);

}  // namespace nnpa::onnx
