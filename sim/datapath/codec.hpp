// The seam between cells and fp32: every function reads and writes 16-bit cells through here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/sim/kernels/product.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::datapath {

using kernels::Index;
using kernels::Range;

/// 16-bit cells in a stick.
inline constexpr Index kCells = 64;
/// Cells move in groups, each as wide as the widest vector and as a panel.
inline constexpr Index kGroup = kernels::kPanelColumns;

/// `count` sticks, `stride` bytes apart, of which the first `lanes` cells matter.
struct Sticks {
  std::byte* data = nullptr;
  Index stride = 0, count = 0, lanes = 0;
};

/// What happens to values on their way into cells.
struct Encoding {
  /// Rows of values that every stick is multiplied by, then added to. A gain needs a bias.
  const float* gain = nullptr;
  const float* bias = nullptr;
  /// Applied after a bias without a gain, and to the finite values of a conversion.
  kernels::Clamp clamp;
  /// A conversion keeps the sign of NaN. Arithmetic drops it, since processors disagree on it.
  bool conversion = false;
};

class Codec {
 public:
  explicit Codec(isa::CellFormat format) : format_(format) {}

  /// A cell that holds no finite number reads as NaN, so that it spoils whatever depends on it.
  float value(std::uint16_t cell) const;

  /// Writes stick i's values at i * stride, with their groups `group_stride` apart. It may read and write on
  /// to the end of the last group. Returns whether all that it read are finite numbers.
  bool decode(const Sticks& sticks, float* values, Index stride, Index group_stride = kGroup) const;

  /// Rounds values into whole sticks, with zeros past `lanes`; it may read to the end of the last group.
  /// Returns whether any cell holds no finite number, which is a range violation.
  bool encode(const float* values, Index stride, const Sticks& sticks, const Encoding& encoding = {}) const;

 private:
  isa::CellFormat format_;
};

}  // namespace nnpa::datapath
