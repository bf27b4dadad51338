// The compiler's default placement: all that qualifies goes to the device, whatever that costs.
#pragma once

#include "nnpa/runtime/plan/placement/placer.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

std::vector<plan::PlacedOp> place(passes::Program& program, const plan::PlacementContext& context,
                                  const Version& version);

}  // namespace nnpa::stacks::onnx_mlir
