#include "nnpa/runtime/ops/quantized/quantized_depthwise.hpp"

#include <bit>
#include <limits>

#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"
#include "nnpa/sim/kernels/depthwise.hpp"
#include "nnpa/sim/kernels/phased_plane.hpp"

namespace nnpa::ops {
namespace {

constexpr Index kLargestExact = Index{1} << std::numeric_limits<float>::digits;
constexpr Index kMostExactTaps = kLargestExact / (255 * 255);

/// An input that has one value for all the channels, or one for each.
Index place_of(const Tensor& values, Index channel) { return values.size() == 1 ? 0 : channel; }

std::int32_t zero_point(const KernelArgs& args, QuantizedInput input, Index channel = 0) {
  return args.has(input) ? code_at(args.inputs[input], place_of(args.inputs[input], channel)) : 0;
}

/// Writes a plane of A's codes, less their zero point.
void centre_plane(const KernelArgs& args, Index plane, std::span<float> centred) {
  const Tensor& a = args.inputs[kOperandA];
  const Index count = std::ssize(centred);
  const std::int32_t zero = zero_point(args, kZeroA);
  if (is_8_bit(a.dtype()))
    return dequantize_as(a.dtype(), a.bytes() + plane * count, {1, zero}, centred.data(), count);
  const std::int32_t least = args.has(kZeroA) && args.inputs[kZeroA].dtype() == DType::uint8 ? 0 : -128;
  kernels::count_steps(a.data<float>() + plane * count, *args.in<float>(kScaleA), least - zero,
                       least + 255 - zero, centred.data(), count);
}

/// The rounding of QuantizedConv's other path: the integer bias is added exactly, and the sum is then scaled.
void rescale_sums(const KernelArgs& args, Index channel, kernels::Clamp clamp, std::span<float> sums) {
  const Tensor& scales = args.inputs[kScaleB];
  const float scale = *args.in<float>(kScaleA) * scales.data<float>()[place_of(scales, channel)];
  float bias = -0.0F;  // Adding this changes no value.
  if (args.has(kProductBias) && args.inputs[kProductBias].dtype() == DType::float32) {
    bias = args.in<float>(kProductBias)[channel];
  } else if (args.has(kProductBias)) {
    const Index shift = args.in<std::int32_t>(kProductBias)[channel];
    if (std::abs(shift) <= kLargestExact) {
      kernels::binary(kernels::Binary::add, sums.data(), static_cast<float>(shift), sums.data(),
                      std::ssize(sums));
    } else {
      for (float& sum : sums) sum = static_cast<float>(static_cast<Index>(sum) + shift);
    }
  }
  kernels::affine(sums.data(), scale, bias, clamp, sums.data(), std::ssize(sums));
}

}  // namespace

std::optional<QuantizedDepthwise> QuantizedDepthwise::of(const ConvShape& shape, const Shape& input,
                                                         kernels::Clamp clamp) {
  std::optional<kernels::Convolution> problem = planar_convolution(shape, input);
  if (!problem || !kernels::suits_depthwise(*problem) || shape.filter_size > kMostExactTaps) return {};
  problem->clamp = clamp;
  return QuantizedDepthwise(*problem);
}

void QuantizedDepthwise::operator()(const KernelArgs& args) const {
  const kernels::ConvAxis &height = problem_.height, &width = problem_.width;
  const Index multiplier = problem_.out_channels / problem_.groups, taps = height.kernel * width.kernel;
  const Tensor& filters = args.inputs[kOperandB];
  const auto convolve_planes = [&](Index begin, Index end) {
    kernels::PhasedPlane phased(height, width, 0);
    std::vector<float> centred(height.input * width.input);
    float weights[kMostExactTaps];
    for (Index plane = begin; plane < end; ++plane) {
      centre_plane(args, plane, centred);
      phased.load(centred.data());
      for (Index out_plane = plane * multiplier; out_plane < (plane + 1) * multiplier; ++out_plane) {
        const Index channel = out_plane % problem_.out_channels;
        dequantize_as(filters.dtype(), filters.bytes() + channel * taps,
                      {1, zero_point(args, kZeroB, channel)}, weights, taps);
        const std::span<float> sums = phased.weighted_sums(weights, 0, {});
        if (args.has(kScaleA)) {
          rescale_sums(args, channel, problem_.clamp, sums);
        } else {
          for (float& sum : sums) sum = std::bit_cast<float>(static_cast<std::int32_t>(sum));
        }
        phased.store(reinterpret_cast<float*>(args.out<std::byte>()) +
                     out_plane * height.output * width.output);
      }
    }
  };
  kernels::parallel_for(problem_.batch * problem_.channels, kernels::PhasedPlane::grain(height, width),
                        convolve_planes);
}

}  // namespace nnpa::ops
