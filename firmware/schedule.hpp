// What every way of cutting an instruction produces. An instruction is a row of tiles that share no state;
// a tile is a row of steps; a step is one compute micro-op and the boxes that it needs.
#pragma once

#include <array>
#include <cstdint>

#include "nnpa/firmware/box.hpp"
#include "nnpa/firmware/operand.hpp"

namespace nnpa::firmware {

/// What the firmware knows of the machine. It is blind to bandwidths and latencies, so those change only
/// how fast a program runs.
struct Target {
  struct Array {
    std::uint32_t rows = 0, columns = 0;

    bool operator==(const Array&) const = default;
  };

  std::uint64_t scratchpad_sticks = 0;
  Array fp16_array, s8_array;
  std::uint64_t yield_after_steps = 0;

  bool operator==(const Target&) const = default;
};

/// What a step does with the running state of a tile whose inputs do not fit at once.
enum class Fold : std::uint8_t {
  stateless,
  first,
  next,
  second_pass,  ///< SOFTMAX sums its exponentials.
  done,         ///< Only reads the state, to write results.
};

/// A matrix array passes `rows` rows over `taps` matrices of `depth` by `columns`. The activation array
/// streams `sticks` sticks, and works across the lanes of `rows` rows.
struct Work {
  std::uint64_t rows = 0, taps = 0, depth = 0, columns = 0, sticks = 0;
};

/// A matmul or convolution has A, B, the bias and the result.
inline constexpr std::uint8_t kStackOperands = 4;

struct BlockStep {
  /// By operand. An input whose box is that of the step before is not loaded again.
  std::array<Box, kOperands> boxes{};
  Work work;
  Fold fold = Fold::stateless;
  bool writes_outputs = true;
  /// Not zero in the first step of a matrix or image: how many of its kStackOperands must be set up.
  std::uint8_t operands_to_set_up = 0;
};

/// How the scratchpad is shared out: by operand, and last for the running state.
struct Buffers {
  static constexpr std::size_t kState = kOperands;

  std::array<std::uint64_t, kOperands + 1> sticks{};
  std::array<std::uint8_t, kOperands + 1> copies{2, 2, 2, 2, 2, 1};

  std::uint64_t total_sticks() const {
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < sticks.size(); ++i) total += sticks[i] * copies[i];
    return total;
  }
};

class Schedule {
 public:
  virtual ~Schedule() = default;

  virtual Buffers buffers() const = 0;
  virtual std::uint64_t tiles() const = 0;
  virtual std::uint64_t steps(std::uint64_t tile) const = 0;
  virtual BlockStep step(std::uint64_t tile, std::uint64_t index) const = 0;
};

constexpr Fold fold_of(std::uint64_t index, std::uint64_t steps) {
  if (steps == 1) return Fold::stateless;
  return index == 0 ? Fold::first : Fold::next;
}

/// The first load and the last store overlap nothing, so a stream is cut into some sixteen blocks even if
/// it would fit whole; but none is smaller than a page, nor so large that latency has long ceased to count.
constexpr std::uint64_t stream_block_sticks(std::uint64_t total_sticks) {
  return std::clamp(isa::ceil_div(total_sticks, 16), isa::kSticksPerPage, 32 * isa::kSticksPerPage);
}

}  // namespace nnpa::firmware
