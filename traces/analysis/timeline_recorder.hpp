// Sorts the analyzer's slices into the lanes of a timeline.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "nnpa/traces/analysis/analyzer.hpp"

namespace nnpa::traces {

enum class CoreLane : std::uint8_t { node, device, layout, host };

class TimelineRecorder {
 public:
  /// Records nothing.
  TimelineRecorder() = default;
  /// Lays out the lanes of `analysis.timeline` for its header, and records there.
  explicit TimelineRecorder(AnalysisData& analysis);

  std::int32_t label(std::string_view text) {
    return timeline_ == nullptr ? TimelineLane::kMixed : find_label(text);
  }

  void node(int core, Picoseconds start, Picoseconds end, std::int32_t row) {
    core_work(core, CoreLane::node, start, end, row);
  }
  void core_work(int core, CoreLane lane, Picoseconds start, Picoseconds end, std::int32_t label) {
    add(core * kCoreLanes + index_of(lane), start, end, label, 1);
  }
  void unit(std::size_t unit, bool busy, Picoseconds start, Picoseconds end, std::int32_t label) {
    add(first_unit_lane_ + unit / units_ + 2 * unit + (busy ? 0 : 1), start, end, label, 1);
  }
  void fill(int accelerator, Picoseconds start, Picoseconds end, double bytes) {
    add(first_unit_lane_ + (accelerator + 1) * accelerator_lanes() - 1, start, end, TimelineLane::kMixed,
        bytes);
  }

 private:
  static constexpr std::size_t kCoreLanes = 4;

  /// Each unit has one lane for its work and one for its stalls, and the scratchpad has the last.
  std::size_t accelerator_lanes() const { return 2 * units_ + 1; }
  void add(std::size_t lane, Picoseconds start, Picoseconds end, std::int32_t label, double level) {
    if (timeline_ != nullptr) timeline_->lanes[lane].add(start, end, label, level);
  }
  std::int32_t find_label(std::string_view text);

  Timeline* timeline_ = nullptr;
  std::size_t first_unit_lane_ = 0, units_ = kUnits;
  std::unordered_map<std::string, std::int32_t> labels_;
  std::string key_;
};

}  // namespace nnpa::traces
