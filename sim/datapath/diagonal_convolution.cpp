// A short cut for CONVOLUTION with a kernel that is zero between different channels, which is how a depthwise
// layer reaches the device. Sums start at +0, so leaving out the products with zero changes no bit of them.
#include <array>
#include <cmath>
#include <vector>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diagonal_convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Adds one row of the kernel to `count` sticks of sums. The products are exact, so fusing changes no bit.
void add_kernel_row(const float* values, Index stride, const float* weights, Index taps, float* sums,
                    Index count) {
  const hn::ScalableTag<float> tag;
  for (Index i = 0; i < count; ++i, values += stride * kCells, sums += kCells) {
    for (Index lane = 0; lane < kCells; lane += static_cast<Index>(hn::Lanes(tag))) {
      auto sum = hn::Load(tag, sums + lane);
      for (Index at = lane; at < taps * kCells; at += kCells)
        sum = hn::MulAdd(hn::Load(tag, values + at), hn::LoadU(tag, weights + at), sum);
      hn::Store(sum, tag, sums + lane);
    }
  }
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(add_kernel_row);

namespace {

/// The most input positions along the width that a run of outputs may read.
constexpr Index kMostColumns = 3 * kRunSticks;

/// A stick of weights for each tap, or nothing if the kernel is not diagonal.
std::vector<float> diagonal_of(const Codec& codec, const Block& kernel) {
  static constexpr std::array<std::uint16_t, kCells> kZeros{};
  const Index channels = kernel.dims.e1;
  std::vector<float> diagonal;
  for (Index tap = 0; tap < Index{kernel.dims.e4} * kernel.dims.e3; ++tap) {
    for (Index row = 0; row < channels; ++row) {
      const auto* cells = reinterpret_cast<const std::uint16_t*>(
          kernel.stick(tap / kernel.dims.e3, tap % kernel.dims.e3, row, 0));
      const auto is_zero = [&](Index begin, Index end) {
        return std::equal(cells + begin, cells + end, kZeros.begin());
      };
      if (!is_zero(0, row) || !is_zero(row + 1, channels)) return {};
      // A non-number among the weights would spoil even the outputs that meet it in the padding.
      if (std::isnan(diagonal.emplace_back(codec.value(cells[row])))) return {};
    }
    diagonal.resize((tap + 1) * kCells);
  }
  return diagonal;
}

}  // namespace

bool try_diagonal_convolution(const ComputeStep& step, Encoding encoding) {
  const Block &input = step.inputs[0], &kernel = step.inputs[1], &output = step.outputs[0];
  const isa::Instruction& whole = *step.instruction;
  const isa::Parameters& parameters = whole.parameters;
  const WindowAxis height(parameters.padding, whole.inputs[0].dims.e3, whole.outputs[0].dims.e3,
                          kernel.dims.e4, parameters.stride_h);
  const WindowAxis width(parameters.padding, whole.inputs[0].dims.e2, whole.outputs[0].dims.e2,
                         kernel.dims.e3, parameters.stride_w);
  if (step.extensions.accumulation != isa::Accumulation::fp32 || kernel.dims != whole.inputs[1].dims ||
      kernel.dims.e1 != kernel.dims.e2 || kernel.dims.e1 > kCells ||
      (kRunSticks - 1) * width.stride + width.size > kMostColumns)
    return false;
  const Codec codec(step.extensions.cell_format);
  const std::vector<float> weights = diagonal_of(codec, kernel);
  if (weights.empty()) return false;

  float bias[kCells];
  codec.decode(down_rows(step.inputs[2], {}, 1, {0, kCells}), bias, kCells);
  encoding.bias = bias;

  // A non-number spoils every channel, even through a zero weight, so one in the result means a full product.
  return !any_run(output, [&](const Run& run) {
    alignas(64) float sums[kRunValues] = {};
    alignas(64) float values[kMostColumns * kCells];
    const Range wanted{width.input_of(run.row.e2, 0), (run.count - 1) * width.stride + width.size};
    const Range present = overlap(wanted, e2_range(input));
    std::fill_n(values, wanted.size * kCells, 0.0F);
    for (Index kh = 0; kh < height.size; ++kh) {
      const Index e3 = height.input_of(run.row.e3, kh);
      if (present.size == 0 || overlap({e3, 1}, e3_range(input)).size == 0) continue;
      codec.decode(down_rows(input, {run.row.e4, e3, present.begin}, present.size, {0, run.lanes}),
                   values + (present.begin - wanted.begin) * kCells, kCells);
      HWY_DYNAMIC_DISPATCH(add_kernel_row)(values, width.stride, &weights[kh * width.size * kCells],
                                           width.size, sums, run.count);
    }
    return codec.encode(sums, kCells, run.in(output), encoding);
  });
}

}  // namespace nnpa::datapath
#endif
