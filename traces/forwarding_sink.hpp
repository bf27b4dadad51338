// A base for sinks that change a few kinds of event, and pass on the rest.
#pragma once

#include "nnpa/traces/events.hpp"

namespace nnpa::traces {

class ForwardingSink : public Sink {
 public:
  explicit ForwardingSink(Sink& next) : next_(&next) {}

  Detail detail() const override { return next_->detail(); }
  void begin(const Header& header) override { next_->begin(header); }
  void begin_node(Picoseconds time, const NodeEvent& event) override { next_->begin_node(time, event); }
  void end_node(Picoseconds time, int core) override { next_->end_node(time, core); }
  void host(Picoseconds time, const HostEvent& event) override { next_->host(time, event); }
  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    next_->begin_instruction(time, event);
  }
  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    next_->end_instruction(time, totals);
  }
  void unit(Picoseconds time, const UnitEvent& event) override { next_->unit(time, event); }
  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    next_->scratchpad_fill(time, accelerator, bytes);
  }
  void finish(Picoseconds time) override { next_->finish(time); }

 private:
  Sink* next_;
};

}  // namespace nnpa::traces
