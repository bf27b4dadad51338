// The instructions and layouts that the compiler uses for an operation that qualifies.
#pragma once

#include "nnpa/runtime/lowering/lowering.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

lowering::Rules device_forms(const Version& version);

/// The layout of a tensor of rank 1 to 4 whose reader has no wish of its own.
lowering::Tiling plain_tiling(const Shape& shape);

/// Whether the elements of a stick lie apart on the host, as the channels of an NCHW image do.
inline bool is_image(const lowering::Tiling& tiling) { return tiling.e1.stride > 1; }

}  // namespace nnpa::stacks::onnx_mlir
