// A depthwise convolution of 8-bit codes. Its filters are too short for a matrix product to pay, and short
// enough for fp32 to hold every sum exactly, so the fp32 kernel computes them.
#pragma once

#include <optional>

#include "nnpa/runtime/ops/nn/conv.hpp"

namespace nnpa::ops {

class QuantizedDepthwise {
 public:
  /// Nothing if the convolution does not suit.
  static std::optional<QuantizedDepthwise> of(const ConvShape& shape, const Shape& input,
                                              kernels::Clamp clamp);

  /// Takes the operands of QuantizedConv. One plane at a time goes from them to its results, in the cache.
  void operator()(const KernelArgs& args) const;

 private:
  explicit QuantizedDepthwise(const kernels::Convolution& problem) : problem_(problem) {}

  kernels::Convolution problem_;
};

}  // namespace nnpa::ops
