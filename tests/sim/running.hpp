// Runs an instruction to its end on a new simulator.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "firmware/instructions.hpp"
#include "nnpa/sim/counters.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::testing {

using sim::Config;
using sim::Mode;
using sim::Picoseconds;
using sim::Simulator;

/// Returns the last completion. A rejection throws.
inline isa::Completion complete(Simulator& simulator, const Instruction& instruction) {
  isa::ParameterBlock block = isa::encode(instruction);
  while (true) {
    isa::Completion completion = simulator.execute(instruction.function, block);
    if (completion.condition == isa::ConditionCode::rejected) throw std::runtime_error(completion.detail);
    if (completion.condition == isa::ConditionCode::complete) return completion;
  }
}

/// Runs the instruction so that its operands are in the cache, and sets the clock back.
inline void warm_up(Simulator& simulator, const Instruction& instruction) {
  complete(simulator, instruction);
  simulator.reset();
}

/// With a warm cache.
inline sim::Activity activity_of(const Config& config, const Instruction& instruction) {
  Simulator simulator(config, Mode::timing);
  warm_up(simulator, instruction);
  complete(simulator, instruction);
  return simulator.counters().total();
}

/// A cycle is a nanosecond, and a stick moves in a cycle, after 10 cycles of latency for each block.
inline Config round_device(const std::vector<std::string>& overrides = {}) {
  return Config::load("z17", {"accelerator.clock_ghz=1", "memory.read_gbps=128", "memory.write_gbps=128",
                              "memory.latency_ns=10", "memory.page_cycles=0", "command.call_ns=1000",
                              "command.stack_cycles=100", "function.matmul.start_cycles=500",
                              "function.tanh.start_cycles=500", "function.tanh.issue_cycles=20"})
      .with(overrides);
}

inline Picoseconds time_of(const Config& config, const Instruction& instruction) {
  return activity_of(config, instruction).time;
}

}  // namespace nnpa::testing
