// Conversion between host arrays and the tiled layouts, on the host. Large tensors use the caller's oneTBB
// arena. Pad cells are neither read nor written.
#pragma once

#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::driver {

/// Elements between neighbours of a host array along each device dimension. Zero broadcasts a source.
struct Strides {
  std::int64_t e4 = 0, e3 = 0, e2 = 0, e1 = 0;

  static constexpr Strides dense(isa::Dims dims) {
    const std::int64_t row = dims.e1;
    return {row * dims.e2 * dims.e3, row * dims.e2, row, 1};
  }
  constexpr bool operator==(const Strides&) const = default;
};

/// What becomes of a finite value that is too large for a cell. saturate_all clamps infinities too.
enum class Overflow : std::uint8_t { saturate, to_ninf, saturate_all };

struct ConversionCounts {
  std::uint64_t saturated = 0;
  /// Cells that hold no number.
  std::uint64_t non_finite = 0;
};

/// To a 16-bit feature or kernel tensor.
ConversionCounts tile(const float* source, Strides strides, const isa::TensorView& target,
                      isa::CellFormat format, Overflow overflow);
/// To an int8 feature or weights tensor.
void tile(const std::int8_t* source, Strides strides, const isa::TensorView& target);

ConversionCounts untile(const isa::TensorView& source, float* target, Strides strides,
                        isa::CellFormat format);
void untile(const isa::TensorView& source, std::int32_t* target, Strides strides);

/// Copies a 16-bit feature tensor into one with other E3 and E2, `top` and `left` in from the corner.
/// The border gets `fill`; whatever falls outside the target is dropped.
void pad(const isa::TensorView& source, const isa::TensorView& target, std::uint32_t top, std::uint32_t left,
         std::uint16_t fill);

}  // namespace nnpa::driver
