// Vector forms of the conversions in isa/float16.hpp, compiled for each instruction set.
#include "nnpa/sim/datapath/codec.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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
HWY_INLINE void decode_as(const Sticks& sticks, float* values, Index stride, Index group_stride) {
  const hn::Rebind<std::int16_t, FloatTag> halves;
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i, values += stride) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(data + i * pitch);
#pragma GCC unroll 8
    for (Index lane = 0; lane < kCells; lane += kLanes) {
      if (lane >= lanes) break;
      hn::StoreU(Format::decode(hn::PromoteTo(IntegerTag(), hn::LoadU(halves, cells + lane))), FloatTag(),
                 values + lane / kGroup * group_stride + lane % kGroup);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Dlfloat16::decode on the upper and lower halves of the results apart, which takes twice the cells at once.
void decode_whole_dlfloat16(const Sticks& sticks, float* values, Index stride, Index group_stride) {
  const hn::CappedTag<std::int16_t, kGroup> d;
  constexpr Index kWidth = hn::MaxLanes(d);
  const auto [data, pitch, count, lanes] = sticks;
  for (Index i = 0; i < count; ++i, values += stride) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(data + i * pitch);
#pragma GCC unroll 8
    for (Index lane = 0; lane < kCells; lane += kWidth) {
      const auto cell = hn::LoadU(d, cells + lane);
      const auto magnitude = hn::And(cell, hn::Set(d, 0x7FFF));
      const auto fields = hn::And(hn::ShiftRight<2>(cell), hn::Set(d, ~0x6000));
      const auto bias = hn::IfThenZeroElse(hn::Eq(magnitude, hn::Zero(d)), hn::Set(d, 0x3000));
      const auto upper = hn::Or(fields + bias, hn::VecFromMask(d, hn::Eq(magnitude, hn::Set(d, isa::kNinf))));
      float* target = values + lane / kGroup * group_stride + lane % kGroup;
      hn::StoreInterleaved2(hn::ShiftLeft<14>(cell), upper, d, reinterpret_cast<std::int16_t*>(target));
    }
  }
}
#endif

void decode_sticks(isa::CellFormat format, const Sticks& sticks, float* values, Index stride,
                   Index group_stride) {
#if HWY_TARGET != HWY_SCALAR
  if (format == isa::CellFormat::dlfloat16 && sticks.lanes == kCells) {
    return decode_whole_dlfloat16(sticks, values, stride, group_stride);
  }
#endif
  if (format == isa::CellFormat::dlfloat16) return decode_as<Dlfloat16>(sticks, values, stride, group_stride);
  decode_as<Binary16>(sticks, values, stride, group_stride);
}

/// `prepare(values, lane)` gives what to round. Bit patterns below `negative` get a sign.
template <typename Format, typename Prepare>
HWY_INLINE bool encode_prepared(const float* values, Index stride, const Sticks& sticks,
                                std::int32_t negative, Prepare prepare) {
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

template <typename Format>
HWY_INLINE bool quantize_as(const Sticks& sticks, Quantizer quantizer, kernels::Pair* words, Index stride) {
  const hn::Rebind<std::int16_t, FloatTag> halves;
  const auto [data, pitch, count, lanes] = sticks;
  auto numbers = hn::FirstN(FloatTag(), kLanes);
  for (Index i = 0; i < count; ++i, words += stride) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(data + i * pitch);
    for (Index lane = 0; lane < lanes; lane += kLanes) {
      const Floats x = Format::decode(hn::PromoteTo(IntegerTag(), hn::LoadU(halves, cells + lane)));
      const auto number = hn::Eq(x, x);
      numbers = hn::And(numbers, number);
      const Floats scaled = hn::IfThenElseZero(number, x * splat(quantizer.scale) + splat(quantizer.offset));
      const Floats limited = hn::Min(hn::Max(scaled, splat(quantizer.low)), splat(quantizer.high));
      const Integers code = bits_of(limited + splat(kRounder)) - bits_of(splat(kRounder));
      hn::StoreU(hn::DemoteTo(halves, code), halves, reinterpret_cast<std::int16_t*>(words) + lane);
    }
  }
  return !hn::AllTrue(FloatTag(), numbers);
}

bool quantize_sticks(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer,
                     kernels::Pair* words, Index stride) {
  if (format == isa::CellFormat::dlfloat16) return quantize_as<Dlfloat16>(sticks, quantizer, words, stride);
  return quantize_as<Binary16>(sticks, quantizer, words, stride);
}

void widen_sticks(const Sticks& sticks, kernels::Pair* words, Index stride, Index group_stride) {
  const hn::ScalableTag<std::int16_t> d;
  const hn::Rebind<std::int8_t, decltype(d)> narrow;
  constexpr std::size_t kWidth = hn::MaxLanes(d);
  constexpr std::size_t kGroupValues = 2 * kGroup;
  const auto [data, pitch, count, width] = sticks;
  const auto lanes = static_cast<std::size_t>(width);
  for (Index i = 0; i < count; ++i, words += stride) {
    const auto* bytes = reinterpret_cast<const std::int8_t*>(data + i * pitch);
    const auto place = [&](std::size_t lane) {
      return reinterpret_cast<std::int16_t*>(words + lane / kGroupValues * group_stride) +
             lane % kGroupValues;
    };
    std::size_t lane = 0;
#pragma GCC unroll 8
    for (; lane < 2 * kCells; lane += kWidth) {
      if (lane + kWidth > lanes) break;
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(narrow, bytes + lane)), d, place(lane));
    }
    for (; lane < lanes; ++lane) std::copy_n(bytes + lane, 1, place(lane));
  }
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(decode_sticks);
HWY_EXPORT(encode_sticks);
HWY_EXPORT(quantize_sticks);
HWY_EXPORT(widen_sticks);

float Codec::value(std::uint16_t cell) const {
  return isa::is_finite_cell(format_, cell) ? isa::decode_cell(format_, cell)
                                            : std::numeric_limits<float>::quiet_NaN();
}

void Codec::decode(const Sticks& sticks, float* values, Index stride, Index group_stride) const {
  HWY_DYNAMIC_DISPATCH(decode_sticks)(format_, sticks, values, stride, group_stride);
}

bool Codec::encode(const float* values, Index stride, const Sticks& sticks, const Encoding& encoding) const {
  return HWY_DYNAMIC_DISPATCH(encode_sticks)(format_, values, stride, sticks, encoding);
}

bool Codec::quantize(const Sticks& sticks, const Quantizer& quantizer, kernels::Pair* words,
                     Index stride) const {
  return HWY_DYNAMIC_DISPATCH(quantize_sticks)(format_, sticks, quantizer, words, stride);
}

void widen(const Sticks& sticks, kernels::Pair* words, Index stride, Index group_stride) {
  HWY_DYNAMIC_DISPATCH(widen_sticks)(sticks, words, stride, group_stride);
}

}  // namespace nnpa::datapath
#endif
