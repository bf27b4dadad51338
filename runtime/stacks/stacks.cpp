#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa::stacks {

const plan::Stack& find(StackKind kind) {
  if (kind != StackKind::nnpa_sim) unsupported("onnx-mlir's stacks are not built in");
  return nnpa_sim();
}

}  // namespace nnpa::stacks
