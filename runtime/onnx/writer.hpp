// Writes an edited model back as ONNX. Whatever the edits leave alone is copied from the original's file,
// fields that the runtime does not know included.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::onnx {

class SourceModel {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// Where large tensors go if they would make the model's own file too large.
  struct DataFile {
    /// As the model will name it: relative to its folder.
    std::string location;
    std::uint64_t most_embedded_bytes = 0;
    /// Not called unless the file is needed.
    Sink sink;
  };

  /// Reads the model as read_model does.
  explicit SourceModel(const std::string& path);
  SourceModel(const SourceModel&) = delete;
  SourceModel& operator=(const SourceModel&) = delete;
  ~SourceModel();

  const std::shared_ptr<const Graph>& graph() const;
  /// The version of ONNX's own operators that the model imports; zero if it imports none.
  int opset() const;
  /// The model's file, and those of its external data.
  Strings files() const;

  /// `edited` is graph() with nodes and initializers added or removed, operands changed or attributes erased.
  /// A node is known by its name. A call of a local function stays one unless its nodes were edited.
  void write(const Graph& edited, int opset, const Sink& sink, const DataFile& data) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnpa::onnx
