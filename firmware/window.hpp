// Which input positions a sliding window reads, along one axis.
#pragma once

#include <algorithm>
#include <cstdint>

#include "nnpa/firmware/box.hpp"
#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::firmware {

struct Interval {
  std::uint32_t start = 0, size = 0;
};

class WindowAxis {
 public:
  WindowAxis() = default;
  WindowAxis(std::uint32_t input, std::uint32_t output, std::uint32_t window, std::uint32_t stride,
             isa::Padding padding)
      : input_(input), stride_(stride) {
    const std::int64_t overhang = (output - 1) * stride_ + window - input_;
    if (padding == isa::Padding::same) before_ = std::max<std::int64_t>(overhang, 0) / 2;
  }

  /// The real positions under some taps of some outputs; empty if all lie in the padding.
  Interval under(Interval outputs, Interval taps) const {
    const std::int64_t first = outputs.start * stride_ + taps.start - before_;
    const std::int64_t start = std::clamp<std::int64_t>(first, 0, input_);
    const std::int64_t end =
        std::clamp<std::int64_t>(first + (outputs.size - 1) * stride_ + taps.size, 0, input_);
    if (end == start) return {};
    return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start)};
  }

  /// The most that `under` gives for intervals of these sizes.
  std::uint32_t most_under(std::uint32_t outputs, std::uint32_t taps) const {
    return static_cast<std::uint32_t>(std::min(input_, (outputs - 1) * stride_ + taps));
  }

 private:
  std::int64_t input_ = 0, stride_ = 0, before_ = 0;
};

}  // namespace nnpa::firmware
