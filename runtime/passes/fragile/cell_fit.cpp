#include "nnpa/runtime/passes/fragile/cell_fit.hpp"

#include <algorithm>
#include <cmath>

namespace nnpa::passes {
namespace {

// The lost numbers matter if they hold a part of the constant's norm. They also matter if many of them are
// only just too small: those are the weights of features that are large, and still fit a cell. The weights of
// a dead channel decay much further.
bool loses_much(std::span<const float> numbers, float smallest) {
  constexpr double kMostOfNorm = 0.01, kMostOfCount = 0.1, kJustTooSmall = 1.0 / 64;
  double squares = 0, lost_squares = 0, nonzero = 0, narrowly_lost = 0;
  for (const float number : numbers) {
    const double magnitude = std::abs(number);
    squares += magnitude * magnitude;
    nonzero += magnitude != 0 ? 1 : 0;
    if (magnitude >= smallest) continue;
    lost_squares += magnitude * magnitude;
    narrowly_lost += magnitude >= smallest * kJustTooSmall ? 1 : 0;
  }
  return lost_squares > kMostOfNorm * kMostOfNorm * squares || narrowly_lost > kMostOfCount * nonzero;
}

}  // namespace

// Magnitudes order as their bits do, and integers vectorise without regard for NaN. Subtracting one makes a
// zero the largest.
Extremes extremes(std::span<const float> numbers) {
  constexpr std::int32_t kMagnitude = INT32_MAX;
  std::int32_t least = kMagnitude, below_nonzero = kMagnitude, most = 0;
  const float* const data = numbers.data();
  const std::int64_t count = std::ssize(numbers);
#pragma omp simd reduction(min : least, below_nonzero) reduction(max : most)
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int32_t bits = std::bit_cast<std::int32_t>(data[i]) & kMagnitude;
    const std::int32_t below = (bits - 1) & kMagnitude;
    least = bits < least ? bits : least;
    below_nonzero = below < below_nonzero ? below : below_nonzero;
    most = bits > most ? bits : most;
  }
  if (most == 0) return {};
  return {std::bit_cast<float>(least), std::bit_cast<float>(below_nonzero + 1), std::bit_cast<float>(most)};
}

CellFit fit_in_cells(std::span<const float> numbers, isa::CellFormat format) {
  const Extremes found = extremes(numbers);
  const bool loses_some = found.most != 0 && found.least_nonzero < smallest_cell(format);
  return {.largest = found.most,
          .overflows = !isa::is_finite_cell(format, isa::encode_cell(format, found.most)),
          .loses_some = loses_some,
          .vanishes = loses_some && loses_much(numbers, smallest_cell(format))};
}

}  // namespace nnpa::passes
