// A window's geometry as the device takes it, for convolution and pooling.
#pragma once

#include <array>
#include <functional>

#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/ops/nn/window.hpp"

namespace nnpa::lowering {

struct SlidingAxis {
  std::int64_t input = 1, kernel = 1, stride = 1, before = 0, output = 1;

  /// The positions that the windows cover, padding included.
  std::int64_t span() const { return (output - 1) * stride + kernel; }
  bool is_valid() const { return before == 0 && input >= kernel && output == (input - kernel) / stride + 1; }
  bool is_same() const {
    return output == (input + stride - 1) / stride && before == std::max<std::int64_t>(span() - input, 0) / 2;
  }
};

/// Height and width; a 1-D window has a height of one.
struct Sliding {
  SlidingAxis h, w;

  /// Throws NotLowered for what the device cannot slide.
  Sliding(const ops::Window& window, const Shape& input);
  Sliding(SlidingAxis h, SlidingAxis w) : h(h), w(w) {}

  bool is_valid() const { return h.is_valid() && w.is_valid(); }
  /// Padding that is neither VALID nor SAME has to be written out by the host.
  bool needs_padding() const { return !is_valid() && !(h.is_same() && w.is_same()); }
  /// The padding and the strides.
  isa::Parameters parameters(bool padded) const;
  /// A copy of `input` with the padding written out.
  isa::TensorView padded(DeviceCall& call, const isa::TensorView& input, float fill) const;

  /// The size of one image as the device would get it.
  isa::Dims image(bool padded, std::uint32_t channels) const;

  /// Issues the instructions for an input and an output, with the padding and strides that it is given.
  using Apply = std::function<void(const isa::TensorView&, const isa::TensorView&, const isa::Parameters&)>;
  /// Covers the output with blocks whose inputs, with the padding written out, are at most `tallest` by
  /// `widest`.
  void in_blocks(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                 float fill, std::int64_t tallest, std::int64_t widest, const Apply& apply) const;
};

inline constexpr const char* kInBlocks = "in blocks, since the map is over the device's limit";

inline constexpr const char* kPaddedFirst =
    "padded by the host first, since its padding is neither SAME nor VALID";

}  // namespace nnpa::lowering
