// Which models and options the compiler takes at all.
#pragma once

#include <span>

#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

/// As Stack::admit.
Strings admit(const Target& target, std::span<const Node* const> nodes, SessionOptions& options);

}  // namespace nnpa::stacks::onnx_mlir
