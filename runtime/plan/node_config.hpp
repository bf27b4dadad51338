// onnx-mlir's JSON configuration file, which pins nodes to a unit and turns their quantization on or off.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/runtime/plan/compile_options.hpp"
#include "nnpa/runtime/plan/name_pattern.hpp"

namespace nnpa::plan {

/// Immutable and cheap to copy. A default-constructed one matches nothing.
class NodeConfig {
 public:
  /// Of the files that the runtime writes, under the key "schema".
  static constexpr int kSchema = 1;

  static NodeConfig load(const std::string& path);
  static NodeConfig parse(std::string_view json);

  /// What the first matching pattern asks for. An absent operand has an undefined element type.
  NodePin match(const Node& node, std::span<const TensorType> inputs,
                std::span<const TensorType> outputs) const;

  /// A warning for each pattern that names a node and fits none of `nodes`: most likely a misspelling.
  Strings unmatched_names(std::span<const Node* const> nodes) const;

  const CompileOptions& compile_options() const { return compile_options_; }
  std::optional<Quantization> quantization() const {
    return compile_options_.quantization(StackKind::nnpa_sim);
  }

 private:
  struct Rule;
  struct Rules;

  std::shared_ptr<const Rules> rules_;
  CompileOptions compile_options_;
};

}  // namespace nnpa::plan
