// A short cut for CONVOLUTION with a kernel that is zero between different channels, which is how a depthwise
// layer reaches the device. Sums start at +0, so leaving out the products with zero changes no bit of them.
#include <algorithm>
#include <span>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"

#ifndef NNPA_DATAPATH_DIAGONAL_RUN
#define NNPA_DATAPATH_DIAGONAL_RUN
namespace nnpa::datapath {

/// `count` neighbouring outputs. Values, and sums, are `pitch` apart from one pixel to the next.
struct DiagonalRun {
  /// What a tap reads for the first output, and its weight for each channel.
  struct Tap {
    const float *values, *weights;
  };

  std::span<const Tap> taps;
  Index count, stride, pitch;
  float* sums;
};

}  // namespace nnpa::datapath
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diagonal_convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The sums of kOutputs neighbouring outputs. The products are exact, so fusing changes no bit.
template <int kOutputs>
HWY_INLINE void sum_outputs(const DiagonalRun& run, Index first) {
  const hn::CappedTag<float, kGroup> d;
  constexpr int kLanes = hn::MaxLanes(d), kVectors = std::min<int>(2, kGroup / kLanes);
  const Index step = run.stride * run.pitch;
  for (Index lane = 0; lane < run.pitch; lane += kVectors * kLanes) {
    hn::Vec<decltype(d)> sums[kOutputs * kVectors];
#pragma GCC unroll 8
    for (auto& sum : sums) sum = hn::Zero(d);
    for (const DiagonalRun::Tap& tap : run.taps) {
      const float* values = tap.values + first * step + lane;
#pragma GCC unroll 8
      for (int i = 0; i < kOutputs * kVectors; ++i) {
        const int at = i % kVectors * kLanes;
        sums[i] = hn::MulAdd(hn::LoadU(d, tap.weights + lane + at),
                             hn::LoadU(d, values + i / kVectors * step + at), sums[i]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kOutputs * kVectors; ++i)
      hn::StoreU(sums[i], d, run.sums + (first + i / kVectors) * run.pitch + lane + i % kVectors * kLanes);
  }
}

void sum_diagonal(const DiagonalRun& given) {
  const DiagonalRun run = given;  // Stores of vectors could alias the original.
  constexpr int kOutputs = 4;
  if (run.count < kOutputs) {
    for (Index i = 0; i < run.count; ++i) sum_outputs<1>(run, i);
    return;
  }
  // The last outputs overlap those before them.
  for (Index i = 0; i < run.count; i += kOutputs)
    sum_outputs<kOutputs>(run, std::min(i, run.count - kOutputs));
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(sum_diagonal);

namespace {

constexpr Index kMostTaps = 256;
/// Decoded input that a band of outputs keeps: little enough for the first-level cache, unless one window is
/// more.
constexpr Index kWindowValues = 6 * 1024;

/// Writes the weight on the diagonal for each channel, and returns whether all the others are +0.
bool read_diagonal(const Codec& codec, const Block& kernel, Index tap, float* weights) {
  const Index channels = kernel.dims.e1;
  std::uint16_t diagonal[kCells] = {}, nonzeros[kCells] = {};
  const Sticks sticks =
      down_rows(kernel, {tap / kernel.dims.e3, tap % kernel.dims.e3, 0}, channels, {0, channels});
  for (Index row = 0; row < channels; ++row) {
    const auto* cells = reinterpret_cast<const std::uint16_t*>(sticks.data + row * sticks.stride);
    diagonal[row] = cells[row];
#pragma GCC unroll 8
    for (Index lane = 0; lane < kCells; ++lane) nonzeros[lane] += cells[lane] != 0 ? 1 : 0;
  }
  for (Index lane = 0; lane < channels; ++lane) {
    if (nonzeros[lane] != (diagonal[lane] != 0 ? 1 : 0)) return false;
  }
  // A non-number among the weights would spoil even the outputs that meet it in the padding.
  return codec.decode({reinterpret_cast<std::byte*>(diagonal), 0, 1, kCells}, weights, kCells);
}

class DiagonalConvolution {
 public:
  DiagonalConvolution(const ComputeStep& step, const Encoding& encoding)
      : input_(step.inputs[0]),
        kernel_(step.inputs[1]),
        output_(step.outputs[0]),
        codec_(step.extensions.cell_format),
        height_(step.instruction->parameters.padding, step.instruction->inputs[0].dims.e3,
                step.instruction->outputs[0].dims.e3, kernel_.dims.e4, step.instruction->parameters.stride_h),
        width_(step.instruction->parameters.padding, step.instruction->inputs[0].dims.e2,
               step.instruction->outputs[0].dims.e2, kernel_.dims.e3, step.instruction->parameters.stride_w),
        pitch_(kernels::divide_up(kernel_.dims.e1, kGroup) * kGroup),
        encoding_(encoding) {
    codec_.decode(down_rows(step.inputs[2], {}, 1, {0, kCells}), bias_, kCells);
    encoding_.bias = bias_;
  }

  /// Returns false if the kernel is not diagonal, or a result is not a number. A non-number spoils every
  /// channel, even through a zero weight, so that takes a full product.
  bool run() {
    const Index taps = height_.size * width_.size;
    if (taps > kMostTaps) return false;
    for (Index tap = 0; tap < taps; ++tap) {
      if (!read_diagonal(codec_, kernel_, tap, weights_[tap])) return false;
    }
    const isa::Dims& box = output_.dims;
    const Index widest = std::clamp<Index>(
        (kWindowValues / pitch_ / height_.size - width_.size) / width_.stride + 1, 1, kRunValues / pitch_);
    const Index runs = kernels::divide_up(box.e2, widest), count = kernels::divide_up(box.e2, runs);
    constexpr Index kBandRows = 7;
    const Index bands = kernels::divide_up(box.e3, kBandRows);
    return !any_index(box.e4 * bands * runs, kBandRows * count * height_.size, [&](Index index) {
      const Range rows{output_.origin.e3 + index / runs % bands * kBandRows, kBandRows};
      const Range columns{output_.origin.e2 + index % runs * count, count};
      return convolve_band(output_.origin.e4 + index / runs / bands, overlap(rows, e3_range(output_)),
                           overlap(columns, e2_range(output_)));
    });
  }

 private:
  /// Returns the range-violation flag. Each row of input is decoded once, into a ring of the kernel's height.
  bool convolve_band(Index image, Range rows, Range columns) const {
    if (columns.size == 0) return false;
    alignas(64) float window[kMostTaps * kCells];
    alignas(64) float sums[kRunValues];
    const Range wanted{width_.input_of(columns.begin, 0), (columns.size - 1) * width_.stride + width_.size};
    const Range present = overlap(wanted, e2_range(input_));
    if (present.size < wanted.size) std::fill_n(window, height_.size * wanted.size * pitch_, 0.0F);
    bool violation = false;
    for (Index row = rows.begin, undecoded = 0; row < rows.end(); ++row) {
      DiagonalRun::Tap taps[kMostTaps];
      std::size_t count = 0;
      const Range lines = overlap({height_.input_of(row, 0), height_.size}, e3_range(input_));
      for (Index line = lines.begin; line < lines.end() && present.size > 0; ++line) {
        float* values = window + line % height_.size * wanted.size * pitch_;
        if (line >= undecoded) {
          codec_.decode(down_rows(input_, {image, line, present.begin}, present.size, {0, pitch_}),
                        values + (present.begin - wanted.begin) * pitch_, pitch_);
        }
        const Index first = (line - height_.input_of(row, 0)) * width_.size;
        for (Index kw = 0; kw < width_.size; ++kw)
          taps[count++] = {values + kw * pitch_, weights_[first + kw]};
      }
      undecoded = lines.size > 0 ? lines.end() : undecoded;
      HWY_DYNAMIC_DISPATCH(sum_diagonal)({{taps, count}, columns.size, width_.stride, pitch_, sums});
      violation |= codec_.encode(
          sums, pitch_, down_rows(output_, {image, row, columns.begin}, columns.size, e1_range(output_)),
          encoding_);
    }
    return violation;
  }

  const Block &input_, &kernel_, &output_;
  const Codec codec_;
  const WindowAxis height_, width_;
  const Index pitch_;
  Encoding encoding_;
  alignas(64) float weights_[kMostTaps][kCells], bias_[kCells];
};

}  // namespace

bool try_diagonal_convolution(const ComputeStep& step, const Encoding& encoding) {
  const isa::Dims& kernel = step.inputs[1].dims;
  return step.extensions.accumulation == isa::Accumulation::fp32 &&
         kernel == step.instruction->inputs[1].dims && kernel.e1 == kernel.e2 && kernel.e1 <= kCells &&
         DiagonalConvolution(step, encoding).run();
}

}  // namespace nnpa::datapath
#endif
