// How well the numbers of a constant fit the device's cells.
#pragma once

#include <cstdint>
#include <span>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::passes {

/// Planning reads no larger constant than this, so that `timing` mode need not load a model's weights. The
/// larger ones are judged when they are tiled.
inline constexpr std::int64_t kMostInspected = 1 << 16;

/// A cell's rounding error is about 0.04%. An operation may magnify that this much, to about 0.6%.
inline constexpr float kMostMagnification = 16;

/// The smallest magnitude that a cell holds.
constexpr float smallest_cell(isa::CellFormat format) { return isa::decode_cell(format, 1); }

/// Magnitudes. A NaN is larger than any other.
struct Extremes {
  float least = 0, least_nonzero = 0, most = 0;
};

/// All are zero if there are no numbers, or none but zeros.
Extremes extremes(std::span<const float> numbers);

struct CellFit {
  float largest = 0;
  /// Whether a number is too large for a cell, or is no number.
  bool overflows = false;
  /// Whether any number that is not zero would become zero.
  bool loses_some = false;
  /// Whether those are more than a few negligible ones.
  bool vanishes = false;
};

CellFit fit_in_cells(std::span<const float> numbers, isa::CellFormat format);

}  // namespace nnpa::passes
