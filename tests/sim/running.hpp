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

inline sim::Activity activity_of(const Config& config, const Instruction& instruction) {
  Simulator simulator(config, Mode::timing);
  complete(simulator, instruction);
  return simulator.counters().total();
}

inline Picoseconds time_of(const Config& config, const Instruction& instruction) {
  return activity_of(config, instruction).time;
}

}  // namespace nnpa::testing
