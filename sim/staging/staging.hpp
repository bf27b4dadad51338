// Executes instructions whose tensors lie in a guest's memory, which this process cannot point into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "nnpa/sim/simulator.hpp"

namespace nnpa::sim {

/// Checks a block that holds the guest's addresses, so that the response codes for alignment are right.
/// Address zero may well be memory there. No size in a block means anything until it has passed.
isa::Completion validate_guest_block(const Config& config, isa::Function function,
                                     const isa::ParameterBlock& block);

/// One tensor of an instruction.
struct StagedOperand {
  /// As "input 1".
  std::string_view name;
  std::uint64_t guest_address = 0;
  isa::TensorView copy;

  std::span<std::byte> bytes() const { return {copy.data, copy.bytes()}; }
};

/// Holds copies of an instruction's tensors. The caller stages the instruction, fills the inputs from the
/// guest's memory, executes, and stores the outputs there. Only the execution needs the simulator, so a slow
/// memory holds up nobody else.
class Staging {
 public:
  /// Makes room for a block that has passed validate_guest_block. The copies' contents are undefined, and so
  /// is the outputs' padding after the execution. Throws std::bad_alloc.
  void stage(isa::Function function, const isa::ParameterBlock& block);

  /// Those that the function has.
  std::span<const StagedOperand> inputs() const { return std::span(operands_).first(inputs_); }
  std::span<const StagedOperand> outputs() const { return std::span(operands_).subspan(inputs_); }

  /// Repeats the instruction until it is complete. The cache sees the guest's addresses, not the copies'.
  isa::Completion execute(Simulator& simulator) const;

 private:
  isa::Instruction on_copies_;
  std::vector<StagedOperand> operands_;
  std::size_t inputs_ = 0;
  /// Kept for the next instruction: fresh pages would cost as much as the copying does.
  std::unique_ptr<std::byte, decltype(&std::free)> memory_{nullptr, std::free};
  std::uint64_t capacity_ = 0;
};

}  // namespace nnpa::sim
