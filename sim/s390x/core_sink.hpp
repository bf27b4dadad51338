// Books the events of a Simulator, which has a single core, to whichever core has its turn.
#pragma once

#include "nnpa/traces/forwarding_sink.hpp"

namespace nnpa::s390x {

class CoreSink final : public traces::ForwardingSink {
 public:
  using Picoseconds = traces::Picoseconds;

  using ForwardingSink::ForwardingSink;

  int core = 0;

  void begin_node(Picoseconds time, const traces::NodeEvent& event) override {
    ForwardingSink::begin_node(time, on_core(event));
  }
  void end_node(Picoseconds time, int /*core*/) override { ForwardingSink::end_node(time, core); }
  void host(Picoseconds time, const traces::HostEvent& event) override {
    ForwardingSink::host(time, on_core(event));
  }
  void begin_instruction(Picoseconds time, const traces::InstructionEvent& event) override {
    ForwardingSink::begin_instruction(time, on_core(event));
  }
  void end_instruction(Picoseconds time, const traces::InstructionTotals& totals) override {
    ForwardingSink::end_instruction(time, on_core(totals));
  }

 private:
  template <typename Event>
  Event on_core(Event event) const {
    event.core = core;
    return event;
  }
};

}  // namespace nnpa::s390x
