// Takes the blocks of one instruction through the cache.
#pragma once

#include <array>
#include <cstdint>

#include "nnpa/firmware/micro_op.hpp"
#include "nnpa/sim/memory/cache.hpp"

namespace nnpa::sim {

using OperandAddresses = std::array<Address, firmware::kOperands>;

/// All of an operand, as the instruction reads or writes it.
Access whole_operand(const isa::Instruction& instruction, const OperandAddresses& addresses,
                     std::size_t operand);

class Footprint {
 public:
  OperandAddresses addresses{};

  /// The DRAM traffic of a load or a store. No more is fetched than the block holds.
  Traffic move(Cache& cache, const isa::Instruction& instruction, const firmware::MicroOp& op);

 private:
  /// Most instructions neither miss nor evict. Their operands are used whole, once, and no block is looked
  /// up.
  enum class Tracking : std::uint8_t { undecided, whole, by_block };

  /// A block of few rows lies in many short ranges. The rows that follow are looked up with it, and their
  /// traffic is charged to the blocks that follow.
  struct Window {
    firmware::Box box;
    Traffic owed;
  };

  bool use_whole(Cache& cache, const isa::Instruction& instruction) const;

  Tracking tracking_ = Tracking::undecided;
  std::array<Window, firmware::kOperands> windows_{};
};

}  // namespace nnpa::sim
