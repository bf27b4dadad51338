#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa::stacks {

const plan::Stack& find(StackKind kind) {
  switch (kind) {
    case StackKind::nnpa_sim: return nnpa_sim();
    case StackKind::onnx_mlir: return onnx_mlir_today();
    case StackKind::onnx_mlir_2023: return onnx_mlir_2023();
  }
  fail("there is no such stack");
}

}  // namespace nnpa::stacks
