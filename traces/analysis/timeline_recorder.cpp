// Lays out a timeline's lanes and keeps its labels.
#include "nnpa/traces/analysis/timeline_recorder.hpp"

#include <algorithm>

namespace nnpa::traces {
namespace {

// These keep a page to a few megabytes, which a browser opens at once.
constexpr std::size_t kSlicesInTimeline = 500'000;
constexpr std::size_t kMaxLabels = 4096, kMaxLabelBytes = 200;

}  // namespace

TimelineRecorder::TimelineRecorder(AnalysisData& analysis)
    : timeline_(&analysis.timeline),
      first_unit_lane_(analysis.header.cores * kCoreLanes),
      units_(analysis.unit_list.size()) {
  const Header& header = analysis.header;
  const std::size_t count = first_unit_lane_ + header.accelerators * accelerator_lanes();
  const auto add_lane = [&](const std::string& track, const char* kind) {
    timeline_->lanes.emplace_back(track, kind, std::max<std::size_t>(kSlicesInTimeline / count, 16));
  };
  for (int core = 0; core < header.cores; ++core) {
    const std::string name = header.cores == 1 ? "core" : "core " + std::to_string(core);
    add_lane(header.cores == 1 ? "node" : name + " node", "node");
    for (const char* kind : {"device", "layout", "host"}) add_lane(name, kind);
  }
  for (int accelerator = 0; accelerator < header.accelerators; ++accelerator) {
    for (std::size_t unit = accelerator * units_; unit < (accelerator + 1) * units_; ++unit) {
      for (const char* kind : {"busy", "stall"}) add_lane(analysis.unit_name(unit), kind);
    }
    add_lane(header.accelerators == 1 ? "scratchpad"
                                      : "accelerator " + std::to_string(accelerator) + " scratchpad",
             "fill");
  }
}

std::int32_t TimelineRecorder::find_label(std::string_view text) {
  key_ = text.substr(0, kMaxLabelBytes);
  if (const auto found = labels_.find(key_); found != labels_.end()) return found->second;
  if (labels_.size() == kMaxLabels) return TimelineLane::kMixed;
  timeline_->labels.push_back(key_);
  return labels_.emplace(key_, static_cast<std::int32_t>(labels_.size())).first->second;
}

}  // namespace nnpa::traces
