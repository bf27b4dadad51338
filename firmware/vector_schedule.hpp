// Cuts the functions that stream through the activation array: element-wise ones, and those along rows.
#pragma once

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/firmware/schedule.hpp"

namespace nnpa::firmware {

class VectorSchedule final : public Schedule {
 public:
  VectorSchedule(const isa::Instruction& instruction, const Target& target);

  Buffers buffers() const override { return buffers_for(block_); }
  std::uint64_t tiles() const override { return tiles_.size(); }
  std::uint64_t steps(std::uint64_t /*tile*/) const override { return pieces_ * passes_; }
  BlockStep step(std::uint64_t tile, std::uint64_t index) const override;

 private:
  /// `block`, widened over the axes that the function reduces.
  isa::Dims with_whole_reduction(isa::Dims block) const;
  Box operand_box(std::size_t operand, const Box& box) const;
  Buffers buffers_for(isa::Dims block) const;
  std::uint64_t rows_started(const Box& box) const;

  const isa::Instruction* instruction_;
  const isa::FunctionInfo* info_;
  /// The elements that the function walks, and those of one step.
  isa::Dims domain_, block_;
  Grid tiles_;
  std::uint64_t pieces_ = 1, passes_ = 1;
};

}  // namespace nnpa::firmware
