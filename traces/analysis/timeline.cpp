// Merges a lane's slices as it fills.
#include "nnpa/traces/analysis/timeline.hpp"

#include <algorithm>
#include <utility>

namespace nnpa::traces {

void TimelineLane::add(Picoseconds start, Picoseconds end, std::int32_t label, double level) {
  if (end <= start || level == 0) return;
  append({start, end, static_cast<double>(end - start) * level, label});
  if (slices_.size() <= capacity_) return;
  while (slices_.size() > capacity_ * 3 / 4) {
    grain_ = std::max<Picoseconds>(grain_ * 2, (end - slices_.front().start) / (4 * capacity_) + 1);
    for (const Slice& slice : std::exchange(slices_, {})) append(slice);
  }
}

void TimelineLane::append(const Slice& slice) {
  if (slices_.empty() || slice.end - slices_.back().start > grain_) return slices_.push_back(slice);
  Slice& last = slices_.back();
  last.end = slice.end;
  last.area += slice.area;
  if (last.label != slice.label) last.label = kMixed;
}

}  // namespace nnpa::traces
