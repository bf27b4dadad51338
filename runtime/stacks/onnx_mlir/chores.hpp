// What the compiled model makes the core do at each step: its loops, its conversions and its allocations.
#pragma once

#include "nnpa/runtime/plan/region.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

/// As Stack::assign_chores.
void assign_chores(plan::Region& region, const Version& version);

}  // namespace nnpa::stacks::onnx_mlir
