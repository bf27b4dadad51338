// The fused decoding and product of one row, compiled for each instruction set.
#include "nnpa/sim/datapath/row_product.hpp"

#include <algorithm>

#include "nnpa/firmware/isa/tensor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "row_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/firmware/isa/float16-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
bool multiply_row(const kernels::Strip<float, float>& /*strip*/, const std::byte* /*weights*/) {
  return false;
}
#else
namespace hn = hwy::HWY_NAMESPACE;

constexpr Index kStick = isa::kStickBytes;
/// Far enough ahead to cover the latency of DRAM.
constexpr Index kSticksAhead = 24;

bool multiply_row(const kernels::Strip<float, float>& strip, const std::byte* weights) {
  const hn::ScalableTag<std::int16_t> d;
  const hn::Repartition<float, decltype(d)> floats;
  constexpr Index kWidth = hn::MaxLanes(d), kVectors = 2 * kCells / kWidth;

  // Joining the halves of the values shuffles the columns, so the sums are held in that order too.
  std::int16_t column_of[2 * kCells];
  for (Index first = 0; first < kCells; first += kWidth) {
    const auto columns = hn::Iota(d, static_cast<std::int16_t>(first));
    hn::StoreU(hn::InterleaveLower(d, columns, columns), d, column_of + 2 * first);
    hn::StoreU(hn::InterleaveUpper(d, columns, columns), d, column_of + 2 * first + kWidth);
  }
  float shuffled[kCells];
  for (Index i = 0; i < kCells; ++i) shuffled[i] = strip.resume ? strip.sums[column_of[2 * i]] : 0;
  hn::Vec<decltype(floats)> sums[kVectors];
#pragma GCC unroll 16
  for (Index v = 0; v < kVectors; ++v) sums[v] = hn::LoadU(floats, shuffled + v * kWidth / 2);

  auto largest = hn::Zero(d);
  const Index depth = strip.depth, next_depth = strip.prefetch.size / kStick;
  const auto* next = static_cast<const std::byte*>(strip.prefetch.data);
  for (Index k = 0; k < depth; ++k) {
    if (const Index ahead = k + kSticksAhead; ahead < depth + next_depth) {
      const std::byte* stick = ahead < depth ? weights + ahead * kStick : next + (ahead - depth) * kStick;
      __builtin_prefetch(stick, 0, 0);
      __builtin_prefetch(stick + kStick / 2, 0, 0);
    }
    const auto a = hn::Set(floats, strip.left.data[k]);
    const auto* cells = reinterpret_cast<const std::int16_t*>(weights + k * kStick);
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; v += 2) {
      const auto [lower, upper] =
          isa::HWY_NAMESPACE::decode_numbers(hn::LoadU(d, cells + v * kWidth / 2), largest);
      sums[v] = hn::MulAdd(a, hn::BitCast(floats, hn::InterleaveLower(d, lower, upper)), sums[v]);
      sums[v + 1] = hn::MulAdd(a, hn::BitCast(floats, hn::InterleaveUpper(d, lower, upper)), sums[v + 1]);
    }
  }
  if (isa::HWY_NAMESPACE::is_any_ninf(largest)) return false;

#pragma GCC unroll 16
  for (Index v = 0; v < kVectors; ++v) hn::StoreU(sums[v], floats, shuffled + v * kWidth / 2);
  for (Index i = 0; i < kCells; ++i) strip.sums[column_of[2 * i]] = shuffled[i];
  return true;
}
#endif

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(multiply_row);

bool try_row_product(const kernels::Strip<float, float>& strip, const std::byte* weights) {
  return HWY_DYNAMIC_DISPATCH(multiply_row)(strip, weights);
}

}  // namespace nnpa::datapath
#endif
