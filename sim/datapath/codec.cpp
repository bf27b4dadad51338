// Vector forms of the conversions in isa/float16.hpp, compiled for each instruction set.
#include "nnpa/sim/datapath/codec.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/firmware/isa/float16-inl.hpp"
#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

using namespace kernels::HWY_NAMESPACE;
static_assert(kGroup % kLanes == 0);

// A format decodes sign-extended cells, and encodes the magnitude of an fp32 bit pattern.

struct Dlfloat16 {
  static constexpr std::int32_t kFirstNonNumber = isa::kNinf;

  static HWY_INLINE Floats decode(Integers cell) {
    const Integers fields = hn::And(hn::ShiftLeft<14>(cell), splat_integer(~0x60000000));
    const Integers magnitude = hn::And(cell, splat_integer(0x7FFF));
    const Integers bias = hn::IfThenZeroElse(hn::Eq(magnitude, splat_integer(0)), splat_integer(0x30000000));
    const Integers nan = hn::VecFromMask(IntegerTag(), hn::Eq(magnitude, splat_integer(isa::kNinf)));
    return with_bits(hn::Or(fields + bias, nan));
  }

  static HWY_INLINE Integers encode(Integers magnitude) {
    const Integers rebiased = hn::ShiftRight<14>(magnitude + splat_integer(0x2000 - 0x30000000));
    return hn::Min(hn::Max(rebiased, splat_integer(0)), splat_integer(isa::kNinf));
  }
};

struct Binary16 {
  static constexpr std::int32_t kFirstNonNumber = 0x7C00;

  static HWY_INLINE Floats decode(Integers cell) {
    const Integers magnitude = hn::And(cell, splat_integer(0x7FFF));
    const Integers normal = hn::ShiftLeft<13>(magnitude) + splat_integer(0x38000000);
    const Integers subnormal = bits_of(hn::ConvertTo(FloatTag(), magnitude) * splat(0x1p-24F));
    const Integers number = hn::IfThenElse(hn::Lt(magnitude, splat_integer(0x400)), subnormal, normal);
    const Integers nan = hn::VecFromMask(IntegerTag(), hn::Gt(magnitude, splat_integer(kFirstNonNumber - 1)));
    return with_bits(hn::Or(hn::Or(number, nan), hn::And(cell, bits_of(splat(-0.0F)))));
  }

  static HWY_INLINE Integers encode(Integers magnitude) {
    const Integers odd = hn::And(hn::ShiftRight<13>(magnitude), splat_integer(1));
    const Integers normal = hn::ShiftRight<13>(magnitude + splat_integer(0xFFF - 0x38000000) + odd);
    const Integers subnormal = bits_of(with_bits(magnitude) + splat(0.5F)) - bits_of(splat(0.5F));
    const Integers number = hn::IfThenElse(hn::Lt(magnitude, splat_integer(0x38800000)), subnormal,
                                           hn::Min(normal, splat_integer(kFirstNonNumber)));
    return hn::IfThenElse(hn::Gt(magnitude, bits_of(splat(kInfinity))), splat_integer(0x7E00), number);
  }
};

template <typename Format>
HWY_INLINE bool decode_as(const Sticks& sticks, float* values, Index stride, Index group_stride) {
  const hn::Rebind<std::int16_t, FloatTag> halves;
  const auto [data, pitch, count, lanes] = sticks;
  auto numbers = hn::FirstN(FloatTag(), kLanes);
  for (Index i = 0; i < count; ++i, values += stride) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(data + i * pitch);
#pragma GCC unroll 8
    for (Index lane = 0; lane < kCells; lane += kLanes) {
      if (lane % kGroup == 0 && lane >= lanes) break;
      const Floats x = Format::decode(hn::PromoteTo(IntegerTag(), hn::LoadU(halves, cells + lane)));
      numbers = hn::And(numbers, hn::Eq(x, x));
      hn::StoreU(x, FloatTag(), values + lane / kGroup * group_stride + lane % kGroup);
    }
  }
  return hn::AllTrue(FloatTag(), numbers);
}

#if HWY_TARGET != HWY_SCALAR
using isa::HWY_NAMESPACE::encode_numbers;
using isa::HWY_NAMESPACE::is_any_ninf;
using isa::HWY_NAMESPACE::store_numbers;

/// Returns false, having written the wrong values, if a cell is NINF.
template <Index kGroups>
HWY_INLINE bool decode_groups(const Sticks& sticks, float* values, Index stride, Index group_stride) {
  const hn::CappedTag<std::int16_t, kGroup> d;
  constexpr Index kWidth = hn::MaxLanes(d);
  const auto [data, pitch, count, lanes] = sticks;
  auto largest = hn::Zero(d);
  for (Index i = 0; i < count; ++i, values += stride) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(data + i * pitch);
#pragma GCC unroll 8
    for (Index lane = 0; lane < kGroups * kGroup; lane += kWidth)
      store_numbers(hn::LoadU(d, cells + lane), largest,
                    values + lane / kGroup * group_stride + lane % kGroup);
  }
  return !is_any_ninf(largest);
}

/// Returns false, having written the wrong cells, if a value is too large or is not a number.
template <typename Prepare>
HWY_INLINE bool encode_quickly(const float* values, Index stride, const Sticks& sticks, Prepare prepare) {
  const hn::ScalableTag<std::int16_t> d;
  const auto [data, pitch, count, lanes] = sticks;
  auto largest = hn::Zero(d);
  for (Index i = 0; i < count; ++i, values += stride) {
    auto* cells = reinterpret_cast<std::int16_t*>(data + i * pitch);
    const auto prepared = [&](Index lane)
                              HWY_ATTR { return prepare(hn::LoadU(FloatTag(), values + lane), lane); };
    const auto ragged = [&](Index lane) HWY_ATTR {
      return lane < lanes ? hn::IfThenElseZero(hn::FirstN(FloatTag(), lanes - lane), prepared(lane))
                          : splat(0);
    };
    Index lane = 0;
#pragma GCC unroll 4
    for (; lane < kCells; lane += 2 * kLanes) {
      if (lane + 2 * kLanes > lanes) break;
      hn::StoreU(encode_numbers(prepared(lane), prepared(lane + kLanes), largest), d, cells + lane);
    }
    if (lane < lanes) {
      hn::StoreU(encode_numbers(ragged(lane), ragged(lane + kLanes), largest), d, cells + lane);
      lane += 2 * kLanes;
    }
#pragma GCC unroll 4
    for (Index zeros = 0; zeros < kCells; zeros += 2 * kLanes) {
      if (zeros >= lane) hn::StoreU(hn::Zero(d), d, cells + zeros);
    }
  }
  return !is_any_ninf(largest);
}
#endif

bool decode_sticks(isa::CellFormat format, const Sticks& sticks, float* values, Index stride,
                   Index group_stride) {
  if (format == isa::CellFormat::binary16) return decode_as<Binary16>(sticks, values, stride, group_stride);
#if HWY_TARGET != HWY_SCALAR
  const auto quickly = [&]() HWY_ATTR {
    if (sticks.lanes > 3 * kGroup) return decode_groups<4>(sticks, values, stride, group_stride);
    if (sticks.lanes > 2 * kGroup) return decode_groups<3>(sticks, values, stride, group_stride);
    if (sticks.lanes > kGroup) return decode_groups<2>(sticks, values, stride, group_stride);
    return sticks.lanes == 0 || decode_groups<1>(sticks, values, stride, group_stride);
  };
  if (quickly()) return true;
#endif
  return decode_as<Dlfloat16>(sticks, values, stride, group_stride);
}

/// `prepare(values, lane)` gives what to round. Bit patterns below `negative` get a sign.
template <typename Format, typename Prepare>
HWY_INLINE bool encode_prepared(const float* values, Index stride, const Sticks& sticks,
                                std::int32_t negative, Prepare prepare) {
#if HWY_TARGET != HWY_SCALAR
  if (std::is_same_v<Format, Dlfloat16> && encode_quickly(values, stride, sticks, prepare)) return false;
#endif
  const hn::Rebind<std::uint16_t, FloatTag> halves;
  Integers largest = splat_integer(0);
  const auto store = [&](Floats value, std::uint16_t* cells) HWY_ATTR {
    const Integers magnitude = Format::encode(hn::And(bits_of(value), splat_integer(0x7FFFFFFF)));
    const Integers sign =
        hn::IfThenElseZero(hn::Lt(bits_of(value), splat_integer(negative)), splat_integer(0x8000));
    largest = hn::Max(largest, magnitude);
    hn::StoreU(hn::DemoteTo(halves, hn::Or(magnitude, sign)), halves, cells);
  };
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i, values += stride) {
    auto* cells = reinterpret_cast<std::uint16_t*>(data + i * pitch);
    const auto prepared = [&](Index lane)
                              HWY_ATTR { return prepare(hn::LoadU(FloatTag(), values + lane), lane); };
    Index lane = 0;
    for (; lane + kLanes <= lanes; lane += kLanes) store(prepared(lane), cells + lane);
    if (lane < lanes) {
      store(hn::IfThenElseZero(hn::FirstN(FloatTag(), lanes - lane), prepared(lane)), cells + lane);
      lane += kLanes;
    }
    for (; lane < kCells; lane += kLanes) hn::StoreU(hn::Zero(halves), halves, cells + lane);
  }
  return !hn::AllTrue(IntegerTag(), hn::Lt(largest, splat_integer(Format::kFirstNonNumber)));
}

template <typename Format>
HWY_INLINE bool encode_as(const float* values, Index stride, const Sticks& sticks, const Encoding& encoding) {
  // As signed integers, the negative NaNs are the patterns from this one up to -1.
  constexpr std::int32_t kNegativeNan = -0x7FFFFF;
  const Floats low = splat(encoding.clamp.low);
  const Floats high = splat(encoding.clamp.high);
  if (encoding.conversion) {
    return encode_prepared<Format>(values, stride, sticks, 0, [=](Floats x, Index /*lane*/) HWY_ATTR {
      return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(kInfinity)), at_most(at_least(x, low), high), x);
    });
  }
  const float* bias = encoding.bias;
  if (const float* gain = encoding.gain) {
    return encode_prepared<Format>(values, stride, sticks, kNegativeNan, [=](Floats x, Index lane) HWY_ATTR {
      return x * hn::LoadU(FloatTag(), gain + lane) + hn::LoadU(FloatTag(), bias + lane);
    });
  }
  if (bias != nullptr && encoding.clamp.low == -kInfinity && encoding.clamp.high == kInfinity) {
    return encode_prepared<Format>(values, stride, sticks, kNegativeNan, [=](Floats x, Index lane) HWY_ATTR {
      return x + hn::LoadU(FloatTag(), bias + lane);
    });
  }
  if (bias != nullptr) {
    return encode_prepared<Format>(values, stride, sticks, kNegativeNan, [=](Floats x, Index lane) HWY_ATTR {
      return at_most(at_least(x + hn::LoadU(FloatTag(), bias + lane), low), high);
    });
  }
  return encode_prepared<Format>(values, stride, sticks, kNegativeNan,
                                 [](Floats x, Index /*lane*/) HWY_ATTR { return x; });
}

bool encode_sticks(isa::CellFormat format, const float* values, Index stride, const Sticks& sticks,
                   const Encoding& encoding) {
  if (format == isa::CellFormat::dlfloat16) return encode_as<Dlfloat16>(values, stride, sticks, encoding);
  return encode_as<Binary16>(values, stride, sticks, encoding);
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(decode_sticks);
HWY_EXPORT(encode_sticks);

float Codec::value(std::uint16_t cell) const {
  return isa::is_finite_cell(format_, cell) ? isa::decode_cell(format_, cell)
                                            : std::numeric_limits<float>::quiet_NaN();
}

bool Codec::decode(const Sticks& sticks, float* values, Index stride, Index group_stride) const {
  return HWY_DYNAMIC_DISPATCH(decode_sticks)(format_, sticks, values, stride, group_stride);
}

bool Codec::encode(const float* values, Index stride, const Sticks& sticks, const Encoding& encoding) const {
  return HWY_DYNAMIC_DISPATCH(encode_sticks)(format_, values, stride, sticks, encoding);
}

}  // namespace nnpa::datapath
#endif
