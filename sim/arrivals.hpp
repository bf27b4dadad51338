// Requests that arrive independently of one another.
#pragma once

#include <cmath>
#include <random>

namespace nnpa::sim {

class PoissonArrivals {
 public:
  PoissonArrivals(double rate, std::uint64_t seed) : rate_(rate), random_(seed) {}

  /// The picoseconds until the next one. The standard's distributions differ between libraries; its engines
  /// do not.
  double gap() { return -std::log1p(-static_cast<double>(random_() >> 11) * 0x1p-53) / rate_ * 1e12; }

 private:
  double rate_;
  std::mt19937_64 random_;
};

}  // namespace nnpa::sim
