// A calendar of the bandwidth that is booked.
#include "nnpa/sim/memory/dram.hpp"

#include <algorithm>
#include <cmath>

namespace nnpa::sim {

Picoseconds Dram::carry(Picoseconds now, Picoseconds alone, double bytes) {
  if (bytes == 0 || alone == 0) return alone;
  std::erase_if(periods_, [&](const Period& period) { return period.end <= now; });
  const double wanted = bytes / static_cast<double>(alone);

  // `left` is the time that the rest would take at the wanted rate.
  Picoseconds from = now;
  Picoseconds left = alone;
  for (auto period = periods_.begin(); period != periods_.end(); ++period) {
    const double granted = std::clamp(bytes_per_picosecond_ - period->booked, 0.0, wanted);
    const double pace = granted / wanted;
    const Picoseconds progress = std::llround(pace * static_cast<double>(period->end - from));
    if (progress > left) {
      const Picoseconds end = from + std::llround(static_cast<double>(left) / pace);
      periods_.insert(period, {end, period->booked + granted});
      return end - now;
    }
    period->booked += granted;
    left -= progress;
    from = period->end;
    if (left == 0) return from - now;
  }
  periods_.push_back({from + left, wanted});
  return from + left - now;
}

}  // namespace nnpa::sim
