// Elementary functions of fp32 vectors. Highway reads this file once for each instruction set.
//
// Only correctly rounded operations appear, and no fused multiply-add, so every set gives the same bits.
#if defined(NNPA_KERNELS_ELEMENTARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NNPA_KERNELS_ELEMENTARY_INL
#undef NNPA_KERNELS_ELEMENTARY_INL
#else
#define NNPA_KERNELS_ELEMENTARY_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntegerTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Integers = hn::Vec<IntegerTag>;

inline constexpr std::int64_t kLanes = hn::MaxLanes(FloatTag());
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// Adding this rounds a magnitude below 2^22 to an integer, ties to even, and leaves it in the low bits.
inline constexpr float kRounder = 0x1.8p23F;
/// ln 2 in two parts, the first short enough for its product with any exponent to be exact.
inline constexpr float kLn2High = 0x1.62ep-1F;
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Integers splat_integer(std::int32_t value) { return hn::Set(IntegerTag(), value); }
HWY_INLINE Integers bits_of(Floats x) { return hn::BitCast(IntegerTag(), x); }
HWY_INLINE Floats with_bits(Integers bits) { return hn::BitCast(FloatTag(), bits); }

// Highway's Min and Max treat NaN differently on each instruction set. These keep a NaN in `x`.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
// x86's instructions give their second operand unless the first lies beyond it.
HWY_INLINE Floats at_least(Floats x, Floats low) { return hn::Max(low, x); }
HWY_INLINE Floats at_most(Floats x, Floats high) { return hn::Min(high, x); }
#else
HWY_INLINE Floats at_least(Floats x, Floats low) { return hn::IfThenElse(hn::Lt(x, low), low, x); }
HWY_INLINE Floats at_most(Floats x, Floats high) { return hn::IfThenElse(hn::Gt(x, high), high, x); }
#endif

/// Coefficients come constant term first.
template <typename... Rest>
HWY_INLINE Floats polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(first);
  } else {
    return splat(first) + x * polynomial(x, rest...);
  }
}

HWY_INLINE Floats power_of_two(Integers n) { return with_bits(hn::ShiftLeft<23>(n + splat_integer(127))); }

/// e^x = 2^exponent * (1 + excess).
struct Exponential {
  Integers exponent;
  Floats excess;
};

HWY_INLINE Exponential split_exponential(Floats x) {
  const Floats shifted = x * splat(std::numbers::log2e_v<float>) + splat(kRounder);
  const Floats n = shifted - splat(kRounder);
  const Floats r = x - n * splat(kLn2High) - n * splat(kLn2Low);
  // Taylor's series, in two short chains rather than one long one.
  const Floats square = r * r;
  const Floats even = polynomial(square, 1.0F / 2, 1.0F / 24, 1.0F / 720);
  const Floats odd = polynomial(square, 1.0F / 6, 1.0F / 120, 1.0F / 5040);
  return {bits_of(shifted) - bits_of(splat(kRounder)), r + square * (even + r * odd)};
}

HWY_INLINE Floats exp(Floats x) {
  // Lanes that underflow are kept out of the arithmetic, where subnormals are slow on some processors.
  const auto underflows = hn::Lt(x, splat(-104.0F));
  const Exponential e = split_exponential(at_most(hn::IfThenZeroElse(underflows, x), splat(89.0F)));
  // Two steps reach the subnormals and the top binade, which one power of two cannot.
  const Integers half = hn::ShiftRight<1>(e.exponent);
  const Floats y = (e.excess + splat(1)) * power_of_two(half) * power_of_two(e.exponent - half);
  return hn::IfThenZeroElse(underflows, y);
}

HWY_INLINE Floats log(Floats x) {
  const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Integers bits = bits_of(hn::IfThenElse(subnormal, x * splat(0x1p23F), x));
  // x = 2^n * (1 + f), with 1 + f between the square roots of 1/2 and 2.
  const Integers exponent = hn::ShiftRight<23>(bits - bits_of(splat(std::numbers::sqrt2_v<float> / 2)));
  const Floats f = with_bits(bits - hn::ShiftLeft<23>(exponent)) - splat(1);
  const Floats n = hn::ConvertTo(FloatTag(), exponent) - hn::IfThenElseZero(subnormal, splat(23));
  // ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const Floats s = f / (f + splat(2));
  const Floats tail = s * s * polynomial(s * s, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  Floats y = n * splat(kLn2High) + (f - (s * (f - tail) - n * splat(kLn2Low)));
  y = hn::IfThenElse(hn::Lt(x, splat(kInfinity)), y, x);
  y = hn::IfThenElse(hn::Eq(x, splat(0)), splat(-kInfinity), y);
  return hn::IfThenElse(hn::Lt(x, splat(0)), splat(std::numeric_limits<float>::quiet_NaN()), y);
}

HWY_INLINE Floats tanh(Floats x) {
  const Floats magnitude = at_most(hn::Abs(x), splat(10));
  const Exponential e = split_exponential(magnitude + magnitude);
  const Floats scale = power_of_two(e.exponent);
  const Floats exp_minus_one = scale * e.excess + (scale - splat(1));
  return hn::CopySign(exp_minus_one / (exp_minus_one + splat(2)), x);
}

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats e = exp(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(hn::Lt(x, splat(0)), e, splat(1)) / (e + splat(1));
}

/// For x >= 0, given its square. The polynomials here and in `erf` are Chebyshev interpolants: of
/// erfc(x) exp(x^2) / t for x up to 10.5, and of erf(x) / x for x up to 1.
HWY_INLINE Floats erfc(Floats x, Floats square) {
  const Floats t = splat(2) / (x + splat(2));
  const Floats u = t - splat(0.5F);
  const Floats even = polynomial(u * u, 0.51079136F, 0.5589383F, -0.17185332F, 0.09536269F, -0.060012806F);
  const Floats odd = polynomial(u * u, 0.68716085F, 0.14575005F, -0.1031574F, 0.049114283F);
  return exp(hn::Neg(square)) * (t * (even + u * odd));
}

HWY_INLINE Floats erf(Floats x) {
  const Floats square = x * x;
  const Floats near_zero = x * polynomial(square, 1.1283791F, -0.37612626F, 0.11283594F, -0.026854211F,
                                          0.0051890872F, -0.00080168643F, 7.875875e-05F);
  return hn::IfThenElse(hn::Lt(square, splat(1)), near_zero,
                        hn::CopySign(splat(1) - erfc(hn::Abs(x), square), x));
}

// Both forms avoid 1 + erf and 1 + tanh, which cancel for negative x.
HWY_INLINE Floats gelu_erf(Floats x) {
  const Floats tail =
      splat(0.5F) * erfc(hn::Abs(x) * splat(std::numbers::sqrt2_v<float> / 2), x * x * splat(0.5F));
  return x * hn::IfThenElse(hn::Lt(x, splat(0)), tail, splat(1) - tail);
}

HWY_INLINE Floats gelu_tanh(Floats x) {
  constexpr float kSlope = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return x * sigmoid(x * polynomial(x * x, kSlope, kSlope * 0.044715F));
}

}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
