// Follows the state of an accelerator's units, for the counters and the trace.
#pragma once

#include <array>
#include <string_view>

#include "nnpa/sim/model/protocols.hpp"

namespace nnpa::sim {

class Monitor {
 public:
  Monitor(Environment& environment, int accelerator) : environment_(environment), accelerator_(accelerator) {}

  Environment& environment() const { return environment_; }
  bool is_remote() const { return accelerator_ != 0; }

  /// Every unit is idle between jobs.
  void count_into(Activity& activity) { activity_ = &activity; }

  void busy(traces::Unit unit, std::string_view micro_op, std::uint64_t bytes = 0) {
    UnitActivity& counters = activity_->unit(unit);
    ++counters.micro_ops;
    enter(&counters.busy, {accelerator_, unit, micro_op, traces::Stall::none, bytes});
  }

  /// Stall::none means idle.
  void wait(traces::Unit unit, traces::Stall cause) {
    UnitActivity& counters = activity_->unit(unit);
    Picoseconds* counter = nullptr;
    if (cause == traces::Stall::operands) counter = &counters.operand_stall;
    if (cause == traces::Stall::buffer) counter = &counters.buffer_stall;
    if (cause == traces::Stall::memory) counter = &counters.memory_stall;
    if (counter != states_[static_cast<std::size_t>(unit)].counter)
      enter(counter, {accelerator_, unit, {}, cause});
  }

  void fill(std::uint64_t bytes) const {
    if (environment_.sink != nullptr)
      environment_.sink->scratchpad_fill(environment_.now(), accelerator_, bytes);
  }

 private:
  struct State {
    Picoseconds* counter = nullptr;
    Picoseconds since = 0;
  };

  void enter(Picoseconds* counter, const traces::UnitEvent& event) {
    const Picoseconds now = environment_.now();
    State& state = states_[static_cast<std::size_t>(event.unit)];
    if (state.counter != nullptr) *state.counter += now - state.since;
    state = {counter, now};
    if (environment_.sink != nullptr) environment_.sink->unit(now, event);
  }

  Environment& environment_;
  int accelerator_;
  Activity* activity_ = nullptr;
  std::array<State, kUnitNames.size()> states_{};
};

}  // namespace nnpa::sim
