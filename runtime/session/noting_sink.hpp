// Adds to a trace what the plans know of each node: why it runs where it does, and its shapes.
#pragma once

#include <map>
#include <string>

#include "nnpa/runtime/execution/engine.hpp"

namespace nnpa {

class NotingSink final : public traces::Sink {
 public:
  /// The notes are of the engine's latest run.
  NotingSink(traces::Sink& target, const execution::Engine& engine);

  void begin_node(traces::Picoseconds time, const traces::NodeEvent& event) override;

  traces::Detail detail() const override { return target_->detail(); }
  void begin(const traces::Header& header) override { target_->begin(header); }
  void end_node(traces::Picoseconds time, int core) override { target_->end_node(time, core); }
  void host(traces::Picoseconds time, const traces::HostEvent& event) override { target_->host(time, event); }
  void begin_instruction(traces::Picoseconds time, const traces::InstructionEvent& event) override {
    target_->begin_instruction(time, event);
  }
  void end_instruction(traces::Picoseconds time, const traces::InstructionTotals& totals) override {
    target_->end_instruction(time, totals);
  }
  void unit(traces::Picoseconds time, const traces::UnitEvent& event) override { target_->unit(time, event); }
  void scratchpad_fill(traces::Picoseconds time, int accelerator, std::uint64_t bytes) override {
    target_->scratchpad_fill(time, accelerator, bytes);
  }
  void finish(traces::Picoseconds time) override { target_->finish(time); }

 private:
  struct Note {
    std::string reason, shapes;
  };

  traces::Sink* target_;
  std::map<std::string, Note, std::less<>> notes_;
};

}  // namespace nnpa
