// How far an instruction has come, and where that is kept between executions.
#pragma once

#include <cstdint>

#include "nnpa/firmware/isa/parameter_block.hpp"

namespace nnpa::firmware {

struct Progress {
  /// Zero before the first execution, and again after the last.
  std::uint64_t next_tile = 0;
  bool range_violation = false;

  bool is_partial() const { return next_tile != 0; }
};

/// A block without the continuation flag, or whose state this model did not write, starts afresh.
Progress load_progress(const isa::ParameterBlock& block);

/// Sets the continuation flag and saves the state, or clears the flag if the instruction is complete.
void save_progress(const Progress& progress, isa::ParameterBlock& block);

}  // namespace nnpa::firmware
