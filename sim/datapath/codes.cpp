// Widening, interleaving and quantizing of codes, compiled for each instruction set.
#include "nnpa/sim/datapath/codes.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

using namespace kernels::HWY_NAMESPACE;
using kernels::kLeftStride;
using kernels::Pair;
using kernels::Quad;

/// Widens kCount codes.
template <Index kCount>
HWY_INLINE void widen(const std::byte* codes, Pair* words) {
  const hn::CappedTag<std::int16_t, kCount> d;
  const hn::Rebind<std::int8_t, decltype(d)> narrow;
#pragma GCC unroll 4
  for (Index i = 0; i < kCount; i += hn::MaxLanes(d)) {
    hn::StoreU(hn::PromoteTo(d, hn::LoadU(narrow, reinterpret_cast<const std::int8_t*>(codes) + i)), d,
               reinterpret_cast<std::int16_t*>(words) + i);
  }
}

void codes_as_pairs(const Sticks& sticks, Pair* rows) {
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i, rows += kLeftStride) {
    for (Index lane = 0; lane < lanes; lane += kGroup)
      widen<kGroup>(data + i * pitch + lane, rows + lane / 2);
  }
}

void codes_as_quads(const Sticks& sticks, Quad* rows) {
  const hn::CappedTag<std::uint8_t, kGroup> d;
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i, rows += kLeftStride) {
    const auto* codes = reinterpret_cast<const std::uint8_t*>(data + i * pitch);
    for (Index lane = 0; lane < lanes; lane += hn::MaxLanes(d)) {
      hn::StoreU(hn::Xor(hn::LoadU(d, codes + lane), hn::Set(d, kernels::kLeftQuadFlip)), d,
                 reinterpret_cast<std::uint8_t*>(rows) + lane);
    }
  }
}

void weights_as_pairs(const Sticks& sticks, Pair* panels) {
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (Index column = 0; column < kCells; column += kGroup) {
      if (column < lanes)
        widen<2 * kGroup>(data + i * pitch + 2 * column, panels + column * count + i * kGroup);
    }
  }
}

void weights_as_quads(const Sticks& sticks, Quad* panels) {
  const hn::CappedTag<std::uint16_t, kGroup> d;
  const auto [data, pitch, count, lanes] = sticks;
  const Index depth = kernels::divide_up(count, 2);
  for (Index i = 0; i < depth; ++i) {
    const auto* first = reinterpret_cast<const std::uint16_t*>(data + 2 * i * pitch);
    const auto* second =
        reinterpret_cast<const std::uint16_t*>(data + std::min(2 * i + 1, count - 1) * pitch);
    for (Index column = 0; column < kernels::divide_up(lanes, kGroup) * kGroup; column += hn::MaxLanes(d)) {
      Quad* words = panels + (column / kGroup * depth + i) * kGroup + column % kGroup;
      hn::StoreInterleaved2(hn::LoadU(d, first + column), hn::LoadU(d, second + column), d,
                            reinterpret_cast<std::uint16_t*>(words));
    }
  }
}

HWY_INLINE void store_codes(Integers codes, Pair* row, Index lane) {
  const hn::Rebind<std::int16_t, FloatTag> d;
  hn::StoreU(hn::DemoteTo(d, codes), d, reinterpret_cast<std::int16_t*>(row) + lane);
}

HWY_INLINE void store_codes(Integers codes, Quad* row, Index lane) {
  const hn::Rebind<std::int8_t, FloatTag> d;
  hn::StoreU(hn::Xor(hn::DemoteTo(d, codes), hn::Set(d, static_cast<std::int8_t>(kernels::kLeftQuadFlip))), d,
             reinterpret_cast<std::int8_t*>(row) + lane);
}

/// `scaled` has no NaN.
HWY_INLINE Integers rounded_codes(Floats scaled, const Quantizer& quantizer) {
  const Floats limited = hn::Min(hn::Max(scaled, splat(quantizer.low)), splat(quantizer.high));
  return bits_of(limited + splat(kRounder)) - bits_of(splat(kRounder));
}

template <typename Word>
HWY_INLINE bool quantize_as(isa::CellFormat format, const Sticks& sticks, Quantizer quantizer, Word* rows) {
  constexpr Index kSticks = 16;
  const auto [data, pitch, count, lanes] = sticks;
  bool violation = false;
  for (Index first = 0; first < count; first += kSticks) {
    alignas(64) float values[kSticks * kCells];
    const Sticks part{data + first * pitch, pitch, std::min(kSticks, count - first), lanes};
    const bool is_finite = Codec(format).decode(part, values, kCells);
    for (Index i = 0; i < part.count; ++i, rows += kLeftStride) {
      for (Index lane = 0; lane < lanes; lane += kLanes) {
        const Floats x = hn::Load(FloatTag(), values + i * kCells + lane);
        Floats scaled = x * splat(quantizer.scale) + splat(quantizer.offset);
        if (!is_finite) {
          // The padding must not raise the flag.
          violation |= !hn::AllFalse(FloatTag(), hn::And(hn::IsNaN(x), hn::FirstN(FloatTag(), lanes - lane)));
          scaled = hn::IfThenZeroElse(hn::IsNaN(x), scaled);
        }
        store_codes(rounded_codes(scaled, quantizer), rows, lane);
      }
    }
  }
  return violation;
}

bool quantize_to_pairs(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer, Pair* rows) {
  return quantize_as(format, sticks, quantizer, rows);
}

bool quantize_to_quads(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer, Quad* rows) {
  return quantize_as(format, sticks, quantizer, rows);
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

using kernels::Pair;
using kernels::Quad;

HWY_EXPORT(codes_as_pairs);
HWY_EXPORT(codes_as_quads);
HWY_EXPORT(weights_as_pairs);
HWY_EXPORT(weights_as_quads);
HWY_EXPORT(quantize_to_pairs);
HWY_EXPORT(quantize_to_quads);

void fetch_codes(const Sticks& sticks, Pair* rows) { HWY_DYNAMIC_DISPATCH(codes_as_pairs)(sticks, rows); }
void fetch_codes(const Sticks& sticks, Quad* rows) { HWY_DYNAMIC_DISPATCH(codes_as_quads)(sticks, rows); }
void fetch_weights(const Sticks& sticks, Pair* panels) {
  HWY_DYNAMIC_DISPATCH(weights_as_pairs)(sticks, panels);
}
void fetch_weights(const Sticks& sticks, Quad* panels) {
  HWY_DYNAMIC_DISPATCH(weights_as_quads)(sticks, panels);
}

bool quantize_cells(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer, Pair* rows) {
  return HWY_DYNAMIC_DISPATCH(quantize_to_pairs)(format, sticks, quantizer, rows);
}

bool quantize_cells(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer, Quad* rows) {
  return HWY_DYNAMIC_DISPATCH(quantize_to_quads)(format, sticks, quantizer, rows);
}

}  // namespace nnpa::datapath
#endif
