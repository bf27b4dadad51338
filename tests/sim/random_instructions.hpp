// Seeded instructions of ragged shapes, and memory to run them on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/instructions.hpp"
#include "nnpa/driver/tiled_tensor.hpp"

namespace nnpa::testing {

/// SplitMix64.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
  /// From 1 to `most`.
  std::uint32_t roll(std::uint32_t most) { return 1 + static_cast<std::uint32_t>(bits() % most); }
  bool one_in(std::uint32_t sides) { return roll(sides) == 1; }

 private:
  std::uint64_t state_;
};

/// A `large` one has rows, windows or sums that do not fit the smallest scratchpad.
Instruction random_instruction(Function function, Dice& dice, bool large);

std::string describe(const Instruction& instruction);

/// An instruction with random inputs. Their padding holds NINF.
class Operands {
 public:
  Operands(const Instruction& shape, Dice& dice);

  const Instruction& instruction() const { return instruction_; }
  /// The bytes of the real elements of the outputs, which are then wiped.
  std::string take_results() const;

 private:
  Instruction instruction_;
  std::vector<driver::TiledTensor> buffers_;
};

}  // namespace nnpa::testing
