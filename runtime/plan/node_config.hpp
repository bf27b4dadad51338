// onnx-mlir's JSON configuration file, whose rules pin nodes to a unit and turn their quantization on or off.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/runtime/graph/types.hpp"
#include "nnpa/runtime/plan/compile_options.hpp"
#include "nnpa/runtime/plan/name_pattern.hpp"

namespace nnpa::plan {

/// One entry of "nnpa_ops_config".
struct ConfigRule {
  using Operands = std::span<const TensorType>;

  /// As "onnx.MatMul".
  NamePattern type;
  std::optional<NamePattern> name;
  /// An absent operand has an undefined element type, and a symbolic dimension is -1.
  std::function<bool(Operands inputs, Operands outputs)> operands_fit;
  NodePin pin;

  /// Whether it constrains both inputs and outputs, as every rule that onnx-mlir saves does.
  bool lists_operands = false;
  /// Whether it has a "-1" or a {}, which describe operands as only the compiler sees them.
  bool needs_compiled_operands = false;
  /// Set if it names an element type that no operand can have. It says which, and what was probably meant.
  std::string unknown_type;
};

struct NodeConfig {
  /// Of the files that the runtime writes, under the key "schema".
  static constexpr int kSchema = 1;

  static NodeConfig load(const std::string& path);
  static NodeConfig parse(std::string_view json);

  CompileOptions compile_options;
  /// The first that matches a node decides it.
  std::vector<ConfigRule> rules;
};

}  // namespace nnpa::plan
