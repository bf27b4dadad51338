// A loaded ONNX model.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/metadata.hpp"
#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa {

struct Graph;

/// Immutable and cheap to copy: any number of sessions, on any threads, may share one.
class Model {
 public:
  /// Reads and validates the graph. Large weights stay in the file until something needs them.
  static Model load(const std::string& path);
  /// Copies what it needs. External data is refused.
  static Model from_memory(std::span<const std::byte> bytes, std::string name = "model");

  Model(std::shared_ptr<const Graph> graph, std::string name);

  const std::string& name() const { return name_; }
  const std::vector<ValueInfo>& inputs() const;
  const std::vector<ValueInfo>& outputs() const;
  const ModelMetadata& metadata() const;
  const Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const Graph> graph_;
  std::string name_;
};

}  // namespace nnpa
