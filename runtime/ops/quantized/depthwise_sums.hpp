// The exact sums of a depthwise convolution of 8-bit codes. Its filters are too short for a matrix product to
// pay, and short enough for fp32 to hold every sum, so the fp32 kernel computes them.
#pragma once

#include <optional>

#include "nnpa/runtime/ops/nn/conv.hpp"
#include "nnpa/sim/kernels/gemm.hpp"

namespace nnpa::ops {

class DepthwiseSums {
 public:
  /// Nothing if the convolution does not suit.
  static std::optional<DepthwiseSums> of(const ConvShape& shape, const Shape& input);

  std::size_t scratch_bytes() const;

  /// The operands are dense. The images have one zero point; the filters' are `zero_step` apart.
  void compute(const kernels::IntegerOperand& images, const kernels::IntegerOperand& filters, Index zero_step,
               std::byte* scratch, std::int32_t* sums) const;

 private:
  explicit DepthwiseSums(const kernels::Convolution& one_image, Index batch);

  kernels::Convolution one_image_;
  Index batch_, taps_, inputs_, outputs_;
};

}  // namespace nnpa::ops
