// Cuts MAXPOOL2D and AVGPOOL2D.
#pragma once

#include "nnpa/firmware/schedule.hpp"
#include "nnpa/firmware/window.hpp"

namespace nnpa::firmware {

class PoolingSchedule final : public Schedule {
 public:
  PoolingSchedule(const isa::Instruction& instruction, const Target& target);

  Buffers buffers() const override { return buffers_; }
  std::uint64_t tiles() const override { return tiles_.size(); }
  std::uint64_t steps(std::uint64_t tile) const override;
  BlockStep step(std::uint64_t tile, std::uint64_t index) const override;

 private:
  Box input_under(const Box& output) const;

  std::uint32_t window_h_, window_w_;
  WindowAxis height_, width_;
  Buffers buffers_;
  Grid tiles_;
  /// The input of one step. If it is less than a window, a tile is one stick of output.
  isa::Dims piece_;
  bool splits_windows_ = false;
};

}  // namespace nnpa::firmware
