// A picture of a trace of any length, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nnpa/traces/events.hpp"

namespace nnpa::traces {

/// Slices in order of time. Past its capacity, a lane merges neighbours, the shortest first.
class TimelineLane {
 public:
  /// The label of a merged slice whose parts had different ones.
  static constexpr std::int32_t kMixed = -1;

  struct Slice {
    Picoseconds start = 0, end = 0;
    /// The integral of the level over the slice. Merging keeps the lane's sum.
    double area = 0;
    std::int32_t label = kMixed;
  };

  TimelineLane(std::string track, std::string kind, std::size_t capacity)
      : track_(std::move(track)), kind_(std::move(kind)), capacity_(capacity) {}

  void add(Picoseconds start, Picoseconds end, std::int32_t label, double level = 1);

  /// Lanes of one track share a row.
  const std::string& track() const { return track_; }
  const std::string& kind() const { return kind_; }
  std::span<const Slice> slices() const { return slices_; }
  /// The longest that a merged slice can be; zero if the lane is exact.
  Picoseconds grain() const { return grain_; }

 private:
  void append(const Slice& slice);

  std::string track_, kind_;
  std::size_t capacity_;
  std::vector<Slice> slices_;
  Picoseconds grain_ = 0;
};

struct Timeline {
  std::vector<TimelineLane> lanes;
  /// What slices' labels index, except in a lane of kind "node": there they index the analysis's nodes.
  std::vector<std::string> labels;
};

}  // namespace nnpa::traces
