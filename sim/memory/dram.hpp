// Shares DRAM's bandwidth among the transfers that are under way.
#pragma once

#include <vector>

#include "nnpa/traces/events.hpp"

namespace nnpa::sim {

using traces::Picoseconds;

/// First come, first served: a transfer gets the bandwidth that earlier ones have left. So its end is known
/// when it starts, and no bandwidth is unused while a transfer could use it.
class Dram {
 public:
  explicit Dram(double gbps) : bytes_per_picosecond_(gbps / 1e3) {}

  /// Books a transfer that would move `bytes` evenly in the time `alone`, and returns how long it takes now.
  /// Transfers are booked in order of time, and none asks for more than the whole bandwidth.
  Picoseconds carry(Picoseconds now, Picoseconds alone, double bytes);
  void clear() { periods_.clear(); }

 private:
  /// Each begins where the one before it ends.
  struct Period {
    Picoseconds end = 0;
    double booked = 0;
  };

  double bytes_per_picosecond_;
  std::vector<Period> periods_;
};

}  // namespace nnpa::sim
