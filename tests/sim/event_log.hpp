// A sink that keeps sums, and checks that time never runs backwards.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "nnpa/traces/events.hpp"

namespace nnpa::testing {

class EventLog final : public traces::Sink {
 public:
  using Time = traces::Picoseconds;

  Time last = 0, overlap = 0;
  std::map<traces::Unit, Time> busy;
  std::set<int> cores, accelerators;
  std::uint64_t bytes = 0, fill = 0, most_fill = 0, nodes = 0;
  /// Throws at the unit event with this number, as a full disk would.
  int fail_after = -1;

  void begin(const traces::Header& /*header*/) override {}
  void begin_node(Time time, const traces::NodeEvent& /*event*/) override {
    advance(time);
    ++nodes;
  }
  void end_node(Time time, int /*core*/) override { advance(time); }
  void host(Time time, const traces::HostEvent& /*event*/) override { advance(time); }
  void begin_instruction(Time time, const traces::InstructionEvent& event) override {
    advance(time);
    cores.insert(event.core);
  }
  void end_instruction(Time time, const traces::InstructionTotals& /*totals*/) override { advance(time); }
  void unit(Time time, const traces::UnitEvent& event) override {
    if (fail_after-- == 0) throw std::length_error("disk full");
    advance(time);
    accelerators.insert(event.accelerator);
    bytes += event.bytes;
    running_.erase(event.unit);
    if (!event.micro_op.empty()) running_.insert(event.unit);
  }
  void scratchpad_fill(Time time, int /*accelerator*/, std::uint64_t now) override {
    advance(time);
    fill = now;
    most_fill = std::max(most_fill, now);
  }
  void finish(Time time) override { advance(time); }

 private:
  void advance(Time time) {
    EXPECT_GE(time, last);
    for (const traces::Unit unit : running_) busy[unit] += time - last;
    if (running_.contains(traces::Unit::mover) && running_.contains(traces::Unit::fp16_array))
      overlap += time - last;
    last = time;
  }

  std::set<traces::Unit> running_;
};

}  // namespace nnpa::testing
