// The filters that resizing and sampling share. Distances are in input elements.
#pragma once

#include <cmath>

namespace nnpa::ops {

inline double linear_weight(double distance) { return std::fmax(0, 1 - std::abs(distance)); }

/// Keys' cubic convolution kernel.
inline double cubic_weight(double distance, double a = -0.75) {
  const double x = std::abs(distance);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

}  // namespace nnpa::ops
