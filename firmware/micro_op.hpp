// What the firmware asks of the accelerator's units.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/schedule.hpp"

namespace nnpa::firmware {

/// The micro-ops of a queue run one at a time, in order. The queues run side by side.
enum class Queue : std::uint8_t { control, load, compute, store };
inline constexpr std::size_t kQueues = 4;

enum class Opcode : std::uint8_t { set_up_stack, load, fp16_matmul, s8_matmul, vector, store };

/// A box of an operand, packed in the scratchpad.
struct Region {
  Box box;
  std::uint32_t offset = 0, bytes = 0;
  bool is_written = false;
  /// The region is occupied from the start of its first micro-op to the end of its last.
  bool is_first_use = false, is_last_use = false;
};

struct MicroOp {
  Opcode opcode{};
  /// By queue: how many of its micro-ops must have ended before this one starts.
  std::array<std::uint64_t, kQueues> after{};

  /// Bit i is set if the micro-op reads or writes regions[i]. They are numbered as Buffers are. A compute
  /// micro-op also has the boxes of the operands that it does not touch yet.
  unsigned touched = 0;
  std::array<Region, kOperands + 1> regions{};

  // The set-up of a stack.
  std::uint8_t operands_to_set_up = 0;

  // Loads and stores.
  std::uint8_t operand = 0;
  std::uint64_t memory_bytes = 0, pages = 0;

  // Compute.
  Work work;
  Fold fold{};
  bool writes_outputs = false;

  template <typename Visit>
  void for_each_touched(Visit visit) const {
    for (unsigned rest = touched; rest != 0; rest &= rest - 1) visit(regions[std::countr_zero(rest)]);
  }
};

}  // namespace nnpa::firmware
