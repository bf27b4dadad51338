// The loops over a plane's phases, compiled for each instruction set.
#include "nnpa/sim/kernels/phased_plane.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phased_plane.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {
namespace {

/// A row's last piece overlaps the one before it.
template <Index kPiece>
HWY_INLINE void copy_rows_by(const float* source, Index source_stride, Index rows, Index columns,
                             float* target, Index target_stride) {
  for (; rows > 0; --rows, source += source_stride, target += target_stride) {
    for (Index i = 0; i < columns - kPiece; i += kPiece) {
      hn::StoreU(hn::LoadU(hn::CappedTag<float, kPiece>(), source + i), hn::CappedTag<float, kPiece>(),
                 target + i);
    }
    std::memcpy(target + columns - kPiece, source + columns - kPiece, kPiece * sizeof(float));
  }
}

/// Takes every step-th value of each row. Rows are often too short to pay for a call of memcpy.
void copy_rows(const float* __restrict source, Index source_stride, Index step, Index rows, Index columns,
               float* __restrict target, Index target_stride) {
  constexpr Index kShort = std::min<Index>(4, kLanes);
  if (step == 1 && columns >= kLanes)
    return copy_rows_by<kLanes>(source, source_stride, rows, columns, target, target_stride);
  if (step == 1 && columns >= kShort)
    return copy_rows_by<kShort>(source, source_stride, rows, columns, target, target_stride);
  for (; rows > 0; --rows, source += source_stride, target += target_stride) {
    // A constant step vectorises.
    if (step == 2) {
      for (Index i = 0; i < columns; ++i) target[i] = source[2 * i];
    } else {
      for (Index i = 0; i < columns; ++i) target[i] = source[step * i];
    }
  }
}

/// y = finish(the fold of `step(state, values, tap)` over the taps), for kStripColumns results at most at
/// once.
template <typename Step, typename Finish>
HWY_INLINE void fold_taps(const float* x, std::span<const Index> offsets, float first, std::span<float> y,
                          Step step, Finish finish) {
  constexpr int kVectors = std::min<int>(8, kStripColumns / kLanes);
  for (std::size_t i = 0; i < y.size(); i += kVectors * kLanes) {
    Floats states[kVectors];
#pragma GCC unroll 8
    for (Floats& state : states) state = splat(first);
    for (std::size_t tap = 0; tap < offsets.size(); ++tap) {
      const float* values = x + offsets[tap] + i;
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v)
        states[v] = step(states[v], hn::LoadU(FloatTag(), values + v * kLanes), tap);
    }
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) hn::StoreU(finish(states[v]), FloatTag(), y.data() + i + v * kLanes);
  }
}

void sum_taps(const float* x, std::span<const Index> offsets, const float* weights, float bias, Clamp limits,
              std::span<float> y) {
  fold_taps(
      x, offsets, bias, y,
      [=](Floats sum, Floats value, std::size_t tap)
          HWY_ATTR { return hn::MulAdd(splat(weights[tap]), value, sum); },
      [=](Floats sum) HWY_ATTR { return at_most(at_least(sum, splat(limits.low)), splat(limits.high)); });
}

void max_taps(const float* x, std::span<const Index> offsets, std::span<float> y) {
  fold_taps(
      x, offsets, -kInfinity, y,
      [](Floats best, Floats value, std::size_t /*tap*/) HWY_ATTR { return at_least(best, value); },
      [](Floats best) HWY_ATTR { return best; });
}

void mean_taps(const float* x, std::span<const Index> offsets, const double* divisors, std::span<float> y) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  constexpr int kWidth = hn::MaxLanes(wide), kVectors = 4;
  for (std::size_t i = 0; i < y.size(); i += kVectors * kWidth) {
    hn::Vec<decltype(wide)> sums[kVectors];
#pragma GCC unroll 4
    for (auto& sum : sums) sum = hn::Zero(wide);
    for (const Index offset : offsets) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        sums[v] = sums[v] + hn::PromoteTo(wide, hn::LoadU(narrow, x + offset + i + v * kWidth));
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const std::size_t at = i + v * kWidth;
      hn::StoreU(hn::DemoteTo(narrow, sums[v] / hn::LoadU(wide, divisors + at)), narrow, y.data() + at);
    }
  }
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(copy_rows);
HWY_EXPORT(sum_taps);
HWY_EXPORT(max_taps);
HWY_EXPORT(mean_taps);

namespace {

/// Positions in one phase of an axis: the outputs, and the halo that the last tap reaches.
Index phase_length(const ConvAxis& axis) {
  return axis.output + (axis.kernel - 1) * axis.dilation / axis.stride;
}

/// The positions of a phase that hold input rather than padding.
Range filled_positions(const ConvAxis& axis, Index phase) {
  const Index begin = divide_up(std::max<Index>(0, axis.pad_before - phase), axis.stride);
  const Index end = divide_up(std::max<Index>(0, axis.input + axis.pad_before - phase), axis.stride);
  return {begin, std::min(end, phase_length(axis)) - begin};
}

}  // namespace

bool PhasedPlane::suits(const ConvAxis& height, const ConvAxis& width) {
  const auto compact = [](const ConvAxis& axis) {
    return axis.stride <= 4 && axis.kernel <= kBlockDepth &&
           phase_length(axis) <= 4 * (axis.output + axis.kernel);
  };
  return compact(height) && compact(width) && height.kernel * width.kernel <= kBlockDepth;
}

Index PhasedPlane::grain(const ConvAxis& height, const ConvAxis& width) {
  constexpr Index kOutputsPerThread = 1 << 13;
  return divide_up(kOutputsPerThread, height.output * width.output);
}

PhasedPlane::PhasedPlane(const ConvAxis& height, const ConvAxis& width, float padding)
    : height_(height),
      width_(width),
      pitch_(phase_length(width)),
      count_((height.output - 1) * pitch_ + width.output) {
  const Index phase_size = phase_length(height) * pitch_;
  const auto phase_at = [&](Index y, Index x) { return (y * width.stride + x) * phase_size; };
  for (Index y = 0; y < height.kernel * height.dilation; y += height.dilation) {
    for (Index x = 0; x < width.kernel * width.dilation; x += width.dilation)
      offsets_.push_back(phase_at(y % height.stride, x % width.stride) + y / height.stride * pitch_ +
                         x / width.stride);
  }
  for (Index y = 0; y < height.stride; ++y) {
    for (Index x = 0; x < width.stride; ++x) {
      const Range rows = filled_positions(height, y), columns = filled_positions(width, x);
      if (rows.size <= 0 || columns.size <= 0) continue;
      const Index top = rows.begin * height.stride + y - height.pad_before;
      fills_.push_back({.source = top * width.input + columns.begin * width.stride + x - width.pad_before,
                        .target = phase_at(y, x) + rows.begin * pitch_ + columns.begin,
                        .rows = rows.size,
                        .columns = columns.size});
    }
  }
  // The padding is written once, since every plane fills the same positions. The loops run past the end.
  phases_.assign(phase_at(height.stride, 0) + kStripColumns, padding);
  results_.resize(count_ + kStripColumns);
}

void PhasedPlane::load(const float* plane) {
  for (const Fill& fill : fills_) {
    HWY_DYNAMIC_DISPATCH(copy_rows)(plane + fill.source, height_.stride * width_.input, width_.stride,
                                    fill.rows, fill.columns, &phases_[fill.target], pitch_);
  }
}

std::span<float> PhasedPlane::weighted_sums(const float* weights, float bias, Clamp limits) {
  HWY_DYNAMIC_DISPATCH(sum_taps)(phases_.data(), offsets_, weights, bias, limits, results());
  return results();
}

void PhasedPlane::maxima() { HWY_DYNAMIC_DISPATCH(max_taps)(phases_.data(), offsets_, results()); }

std::vector<double> PhasedPlane::divisors(const ConvAxis& height, const ConvAxis& width,
                                          FunctionRef<Index(Index, Index)> divisor) {
  const Index pitch = phase_length(width);
  std::vector<double> all(height.output * pitch + kStripColumns, 1);
  for (Index y = 0; y < height.output; ++y) {
    for (Index x = 0; x < width.output; ++x) all[y * pitch + x] = static_cast<double>(divisor(y, x));
  }
  return all;
}

void PhasedPlane::means(std::span<const double> divisors) {
  HWY_DYNAMIC_DISPATCH(mean_taps)(phases_.data(), offsets_, divisors.data(), results());
}

void PhasedPlane::store(float* plane) const {
  HWY_DYNAMIC_DISPATCH(copy_rows)(results_.data(), pitch_, 1, height_.output, width_.output, plane,
                                  width_.output);
}

}  // namespace nnpa::kernels
#endif
