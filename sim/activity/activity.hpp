// The counters of one instruction, or of many.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/unit_names.hpp"

namespace nnpa::sim {

using traces::kUnitNames;
using traces::Picoseconds;

struct UnitActivity {
  std::uint64_t micro_ops = 0;
  Picoseconds busy = 0;
  /// Waiting for inputs, for room in the scratchpad, and for DRAM or another chip.
  Picoseconds operand_stall = 0, buffer_stall = 0, memory_stall = 0;

  Picoseconds stalled() const { return operand_stall + buffer_stall + memory_stall; }
};

struct Activity {
  /// Instructions that completed, and executions, which also count each condition code 3.
  std::uint64_t instructions = 0, executions = 0;
  /// As the core sees it, and two parts of that: library call and start-up, and waiting for the arbiter.
  Picoseconds time = 0, overhead = 0, waiting = 0;
  /// For which an accelerator was held.
  Picoseconds occupied = 0;
  /// Useful multiply-adds, and those that the arrays executed, padding included.
  std::uint64_t fp16_macs = 0, s8_macs = 0, issued_fp16_macs = 0, issued_s8_macs = 0;
  /// Loaded and stored, and what that made DRAM read and write.
  std::uint64_t bytes_read = 0, bytes_written = 0, dram_bytes = 0;
  std::array<UnitActivity, kUnitNames.size()> units{};
  /// The executions that ran on another chip's accelerator.
  std::uint64_t remote_executions = 0;

  UnitActivity& unit(traces::Unit which) { return units[static_cast<std::size_t>(which)]; }
  const UnitActivity& unit(traces::Unit which) const { return units[static_cast<std::size_t>(which)]; }
  Activity& operator+=(const Activity& other);
};

}  // namespace nnpa::sim
