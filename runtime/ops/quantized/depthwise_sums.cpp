#include "nnpa/runtime/ops/quantized/depthwise_sums.hpp"

#include <limits>

#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/sim/kernels/depthwise.hpp"

namespace nnpa::ops {
namespace {

constexpr Index kLargestProduct = 255 * 255;
constexpr Index kMostExactTaps = (Index{1} << std::numeric_limits<float>::digits) / kLargestProduct;

/// Writes `count` codes from `first` on, less zero point `zero_index`.
void centre_codes(const kernels::IntegerOperand& codes, Index first, Index count, Index zero_index,
                  float* centred) {
  const std::int8_t zero = codes.zero_points.data != nullptr ? codes.zero_points.data[zero_index] : 0;
  const QuantizationStep step{.zero_point = codes.is_unsigned ? static_cast<std::uint8_t>(zero) : zero};
  dequantize_as(codes.is_unsigned ? DType::uint8 : DType::int8,
                reinterpret_cast<const std::byte*>(codes.values.data + first), step, centred, count);
}

}  // namespace

std::optional<DepthwiseSums> DepthwiseSums::of(const ConvShape& shape, const Shape& input) {
  std::optional<kernels::Convolution> problem = planar_convolution(shape, input);
  if (!problem || !kernels::suits_depthwise(*problem) || shape.filter_size > kMostExactTaps) return {};
  problem->batch = 1;
  return DepthwiseSums(*problem, shape.batch);
}

DepthwiseSums::DepthwiseSums(const kernels::Convolution& one_image, Index batch)
    : one_image_(one_image),
      batch_(batch),
      taps_(one_image.height.kernel * one_image.width.kernel),
      inputs_(one_image.channels * one_image.height.input * one_image.width.input),
      outputs_(one_image.out_channels * one_image.height.output * one_image.width.output) {}

std::size_t DepthwiseSums::scratch_bytes() const {
  return (one_image_.out_channels * taps_ + inputs_ + outputs_) * sizeof(float);
}

void DepthwiseSums::compute(const kernels::IntegerOperand& images, const kernels::IntegerOperand& filters,
                            Index zero_step, std::byte* scratch, std::int32_t* sums) const {
  auto* weights = reinterpret_cast<float*>(scratch);
  float* input = weights + one_image_.out_channels * taps_;
  float* output = input + inputs_;
  for (Index filter = 0; filter < one_image_.out_channels; ++filter)
    centre_codes(filters, filter * taps_, taps_, filter * zero_step, weights + filter * taps_);

  kernels::Convolution problem = one_image_;
  problem.weights = weights;
  problem.input = input;
  problem.output = output;
  for (Index image = 0; image < batch_; ++image, sums += outputs_) {
    centre_codes(images, image * inputs_, inputs_, 0, input);
    kernels::convolve(problem);
#pragma omp simd
    for (Index i = 0; i < outputs_; ++i) sums[i] = static_cast<std::int32_t>(output[i]);
  }
}

}  // namespace nnpa::ops
