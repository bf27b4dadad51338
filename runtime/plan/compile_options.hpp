// The words of onnx-mlir's command line that bear on a simulation. The others are about code generation.
#pragma once

#include <optional>
#include <string>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/options.hpp"

namespace nnpa::plan {

struct CompileOptions {
  /// The last value given for each.
  std::string march, mcpu, maccel, shape_information;
  /// The value of each --nnpa-quant-dynamic and of each --nnpa-quant-op-types, in order.
  Strings quantization_schemes, quantized_types;

  /// Adds words that follow those already read.
  void read(const Strings& words);

  /// "z16" or "z17"; empty if the options name neither.
  std::string machine() const;
  /// What the two quantization flags ask of `stack`. Fails on a value that it would refuse.
  std::optional<Quantization> quantization(StackKind stack) const;
  /// Says which of the quantization flags `stack` ignores.
  Strings quantization_warnings(StackKind stack) const;
};

}  // namespace nnpa::plan
