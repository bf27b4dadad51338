// Seeded data, and ways to run a kernel, for the kernel and datapath tests.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "nnpa/sim/kernels/instruction_sets.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

/// Gives the same sequence on every platform, which the standard distributions do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x9E3779B97F4A7C15 + 1) {}

  std::uint32_t bits() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint32_t>(state_ >> 32);
  }
  /// Both ends included.
  Index between(Index low, Index high) { return low + bits() % (high - low + 1); }
  bool chance(int one_in = 2) { return bits() % one_in == 0; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }
  float real(float low, float high) {
    return low + (high - low) * static_cast<float>(bits() >> 8) * 0x1p-24F;
  }

  std::vector<float> reals(Index count, float low = -1, float high = 1) {
    std::vector<float> values(count);
    for (float& value : values) value = real(low, high);
    return values;
  }
  std::vector<std::int8_t> codes(Index count) {
    std::vector<std::int8_t> values(count);
    for (std::int8_t& value : values) value = static_cast<std::int8_t>(bits());
    return values;
  }

 private:
  std::uint64_t state_;
};

inline bool same_value(float a, float b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b);
}

/// Runs `work` on each instruction set, with one thread and with all of them.
template <typename Work>
void in_every_setting(const Work& work) {
  static ThreadScope one_thread(1);
  for_each_instruction_set([&](const char* name) {
    SCOPED_TRACE(name);
    one_thread.run(work);
    work();
  });
}

}  // namespace nnpa::kernels
