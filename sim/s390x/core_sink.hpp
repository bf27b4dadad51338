// Books the events of a Simulator, which has a single core, to whichever core has its turn.
#pragma once

#include "nnpa/traces/events.hpp"

namespace nnpa::s390x {

class CoreSink final : public traces::Sink {
 public:
  using Picoseconds = traces::Picoseconds;

  explicit CoreSink(traces::Sink& next) : next_(next) {}

  int core = 0;

  traces::Detail detail() const override { return next_.detail(); }
  void begin(const traces::Header& header) override { next_.begin(header); }
  void begin_node(Picoseconds time, const traces::NodeEvent& event) override {
    next_.begin_node(time, on_core(event));
  }
  void end_node(Picoseconds time, int /*core*/) override { next_.end_node(time, core); }
  void host(Picoseconds time, const traces::HostEvent& event) override { next_.host(time, on_core(event)); }
  void begin_instruction(Picoseconds time, const traces::InstructionEvent& event) override {
    next_.begin_instruction(time, on_core(event));
  }
  void end_instruction(Picoseconds time, const traces::InstructionTotals& totals) override {
    next_.end_instruction(time, on_core(totals));
  }
  void unit(Picoseconds time, const traces::UnitEvent& event) override { next_.unit(time, event); }
  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    next_.scratchpad_fill(time, accelerator, bytes);
  }
  void finish(Picoseconds time) override { next_.finish(time); }

 private:
  template <typename Event>
  Event on_core(Event event) const {
    event.core = core;
    return event;
  }

  traces::Sink& next_;
};

}  // namespace nnpa::s390x
