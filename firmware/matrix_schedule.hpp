// Cuts the matmuls and CONVOLUTION. A matmul is taken as a convolution with one tap, over an image one row
// high.
#pragma once

#include "nnpa/firmware/schedule.hpp"
#include "nnpa/firmware/window.hpp"

namespace nnpa::firmware {

class MatrixSchedule final : public Schedule {
 public:
  class KnownCuts;

  MatrixSchedule(const isa::Instruction& instruction, const Target& target, KnownCuts& known);

  Buffers buffers() const override { return buffers_for(cut_); }
  std::uint64_t tiles() const override { return output_.e4 * positions_.size() * column_blocks_; }
  std::uint64_t steps(std::uint64_t /*tile*/) const override { return depth_steps(cut_); }
  BlockStep step(std::uint64_t tile, std::uint64_t index) const override;

 private:
  /// Kernel rows, kernel columns and channels: the order of summation.
  struct Depth {
    std::uint32_t height = 1, width = 1, channels = 1;

    bool operator==(const Depth&) const = default;
  };

  struct Cut {
    /// The results of a tile.
    isa::Dims block;
    /// What one step sums.
    Depth depth;
    /// All of A that a tile needs is loaded at once, and only B comes step by step.
    bool holds_a = false;
    /// Consecutive tiles share their columns, and not their positions.
    bool columns_outermost = false;
  };

  struct Choice {
    Cut cut;
    double cycles = 0;
  };

  Cut choose_cut() const;
  void try_depths(std::uint32_t columns, Choice& best) const;
  void try_positions(Cut cut, Choice& best) const;
  /// Also picks the better order of tiles.
  double estimate_cycles(Cut& cut) const;

  bool fits(const Cut& cut) const { return buffers_for(cut).total_sticks() <= scratchpad_sticks_; }
  Buffers buffers_for(const Cut& cut) const;
  std::uint64_t depth_steps(const Cut& cut) const;

  const isa::Instruction* instruction_;
  std::uint64_t scratchpad_sticks_;
  Target::Array array_;
  bool is_convolution_;
  isa::Dims output_;
  Depth depth_;
  WindowAxis height_, width_;

  Cut cut_;
  Grid positions_;
  std::uint64_t column_blocks_ = 0;
};

/// The latest results of the search for a cut. A model has few different shapes, and every run repeats them.
class MatrixSchedule::KnownCuts {
 public:
  Cut cut_for(const MatrixSchedule& schedule, const Target& target);

 private:
  struct Entry {
    /// It has no addresses.
    isa::Instruction instruction;
    Target target;
    Cut cut;
  };

  std::array<Entry, 64> entries_{};
  std::size_t oldest_ = 0;
};

}  // namespace nnpa::firmware
