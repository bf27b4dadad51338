// Where the compiler does without a value's fp32 array, by merging the loops that would write and read it.
#pragma once

#include "nnpa/runtime/stacks/onnx_mlir/neighbours.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

/// How a value passes through the CPU. Our kernels need the array all the same, so this decides only the
/// time.
struct Passage {
  enum class Kind : std::uint8_t {
    array,      ///< It has an fp32 array of its own.
    registers,  ///< One loop makes and uses it. If that loop reads or writes tiled data, it converts too.
    tiled,      ///< It is only moved, from one tiled tensor to another, and stays in 16 bits.
  };

  Kind kind = Kind::array;
  /// For Kind::tiled: a reader that wants this tiling finds the cells in place, and nothing moves at all.
  std::optional<lowering::Tiling> in_place;
};

/// By value.
std::vector<Passage> find_passages(const passes::Program& program, std::span<const plan::PlacedOp> placed,
                                   const Version& version);

}  // namespace nnpa::stacks::onnx_mlir
