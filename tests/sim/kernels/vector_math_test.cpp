// The fp32 array functions against the C library's double-precision ones.
#include "nnpa/sim/kernels/vector_math.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "nnpa/sim/kernels/quantize.hpp"
#include "sim/kernels/support.hpp"

namespace nnpa::kernels {
namespace {

double ulps_apart(float got, double want) {
  if (!std::isfinite(static_cast<float>(want)))
    return same_value(got, static_cast<float>(want)) ? 0 : INFINITY;
  return std::abs(got - want) / std::ldexp(1.0, std::max(std::ilogb(want), -126) - 23);
}

std::vector<float> awkward_values() {
  Random random(1);
  std::vector<float> x = random.reals(6000, -12, 12);
  for (const float value : random.reals(3000, -110, 110)) x.push_back(value);
  for (int i = 0; i < 3000; ++i) x.push_back(std::bit_cast<float>(random.bits()));
  for (const float value :
       {0.0F, 1.0F, FLT_MIN, FLT_TRUE_MIN, FLT_MAX, 88.72F, 88.73F, 103.9F, INFINITY, NAN}) {
    x.insert(x.end(), {value, -value});
  }
  x.push_back(2);
  return x;
}

struct UnaryCase {
  Unary op;
  double (*exact)(double);
  /// The GELUs' negative tails are exponentials of a rounded argument, whose size this gives.
  double (*argument)(double) = nullptr;
};

double gelu_argument(double x) { return 2 * std::sqrt(2 / std::numbers::pi) * x * (1 + 0.044715 * x * x); }

TEST(VectorMath, UnaryFunctionsAreWithinFourUlpsAndTheSameEverywhere) {
  const UnaryCase cases[] = {
      {Unary::exp, [](double x) { return std::exp(x); }},
      {Unary::log, [](double x) { return std::log(x); }},
      {Unary::sqrt, [](double x) { return std::sqrt(x); }},
      {Unary::tanh, [](double x) { return std::tanh(x); }},
      {Unary::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Unary::erf, [](double x) { return std::erf(x); }},
      {Unary::gelu_erf, [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); },
       [](double x) { return x * x / 2; }},
      {Unary::gelu_tanh, [](double x) { return x / (1 + std::exp(-gelu_argument(x))); }, gelu_argument},
      {Unary::asin, [](double x) { return std::asin(x); }},
      {Unary::acos, [](double x) { return std::acos(x); }},
      {Unary::atan, [](double x) { return std::atan(x); }},
  };
  const std::vector<float> x = awkward_values();
  for (const UnaryCase& test : cases) {
    SCOPED_TRACE(static_cast<int>(test.op));
    std::vector<float> first(x.size());
    unary(test.op, x.data(), first.data(), std::ssize(x));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double tail = test.argument != nullptr && x[i] < 0 ? 4 * std::abs(test.argument(x[i])) : 0;
      ASSERT_LE(ulps_apart(first[i], test.exact(x[i])), 4 + tail) << "at " << x[i];
    }
    in_every_setting([&] {
      std::vector<float> y = x;
      unary(test.op, y.data(), y.data(), std::ssize(y));
      EXPECT_TRUE(std::ranges::equal(y, first, same_value));
    });
  }
}

float exact_binary(Binary op, float a, float b) {
  switch (op) {
    case Binary::add: return a + b;
    case Binary::sub: return a - b;
    case Binary::mul: return a * b;
    case Binary::div: return a / b;
    case Binary::min: return std::isnan(b) ? b : std::min(a, b);
    default: return std::isnan(b) ? b : std::max(a, b);
  }
}

TEST(VectorMath, ArithmeticIsExactAtEveryLength) {
  in_every_setting([] {
    Random random(2);
    for (const Index count : {0, 1, 7, 8, 17, 33, 70'001}) {
      std::vector<float> a = random.reals(count), b = random.reals(count), y(count + 1, 42);
      if (count > 6) a[1] = b[2] = NAN, a[3] = b[3] = INFINITY, a[4] = 0, b[4] = -0.0F;
      const auto expect = [&](const auto& exact) {
        for (Index i = 0; i < count; i += 1 + i / 64)
          ASSERT_TRUE(same_value(y[i], exact(i))) << i << " of " << count;
        ASSERT_EQ(y[count], 42);
      };
      for (const Binary op : {Binary::add, Binary::sub, Binary::mul, Binary::div, Binary::min, Binary::max}) {
        binary(op, a.data(), b.data(), y.data(), count);
        expect([&](Index i) { return exact_binary(op, a[i], b[i]); });
        binary(op, a.data(), 0.3F, y.data(), count);
        expect([&](Index i) { return exact_binary(op, a[i], 0.3F); });
        binary(op, 0.3F, b.data(), y.data(), count);
        expect([&](Index i) { return exact_binary(op, 0.3F, b[i]); });
      }
      clamp(a.data(), {-0.5F, 0.25F}, y.data(), count);
      expect([&](Index i) { return std::clamp(a[i], -0.5F, 0.25F); });
      affine(a.data(), 3, 0.1F, {.high = 2}, y.data(), count);
      expect([&](Index i) { return std::min(a[i] * 3 + 0.1F, 2.0F); });
      leaky_relu(a.data(), 0.1F, {}, y.data(), count);
      expect([&](Index i) { return a[i] < 0 ? a[i] * 0.1F : a[i]; });
    }
  });
}

TEST(VectorMath, RowFunctionsMatchTheirFormulas) {
  in_every_setting([] {
    Random random(3);
    for (const Index columns : {1, 5, 64, 131, 2500}) {
      constexpr Index kRows = 4;
      // Far from zero, where a one-pass variance or an unshifted exponential would fail.
      const auto x = random.reals(kRows * columns, 1000, 1008), gain = random.reals(columns),
                 bias = random.reals(columns);
      std::vector<float> soft(x.size()), logs(x.size()), normal(x.size()), means(kRows), scales(kRows);
      softmax(x.data(), soft.data(), kRows, columns);
      log_softmax(x.data(), logs.data(), kRows, columns);
      layer_norm(x.data(), normal.data(), kRows, columns,
                 {gain.data(), bias.data(), 1e-3F, means.data(), scales.data()});
      for (Index row = 0; row < kRows; ++row) {
        const float* in = &x[row * columns];
        double total = 0, mean = 0, variance = 0;
        for (Index i = 0; i < columns; ++i)
          total += std::exp(in[i] - 1000.0), mean += double{in[i]} / columns;
        for (Index i = 0; i < columns; ++i) variance += (in[i] - mean) * (in[i] - mean) / columns;
        const double scale = 1 / std::sqrt(variance + 1e-3F);
        ASSERT_LE(ulps_apart(means[row], mean), 1);
        ASSERT_LE(ulps_apart(scales[row], scale), 1);
        for (Index i = 0; i < columns; i += 1 + i / 64) {
          ASSERT_LE(ulps_apart(soft[row * columns + i], std::exp(in[i] - 1000.0) / total), 4);
          ASSERT_NEAR(logs[row * columns + i], in[i] - 1000.0 - std::log(total), 1e-6);
          ASSERT_NEAR(normal[row * columns + i], (in[i] - mean) * scale * gain[i] + bias[i], 1e-6);
        }
      }
    }
  });
}

TEST(VectorMath, SoftmaxOfMaskedRows) {
  std::vector<float> x{0, -INFINITY, -INFINITY, -INFINITY, -FLT_MAX, -FLT_MAX, 1, NAN};
  softmax(x.data(), x.data(), 4, 2);
  EXPECT_TRUE(std::ranges::equal(x, std::vector<float>{1, 0, NAN, NAN, 0.5, 0.5, NAN, NAN}, same_value));
}

TEST(Quantize, RoundsTiesToEvenAndSaturates) {
  const std::vector<float> x{1, 3, 5, -1, -3, 0.99999994F, 1e9, -1e9, INFINITY, -INFINITY, NAN};
  in_every_setting([&] {
    std::vector<std::int8_t> s8(x.size());
    std::vector<std::uint8_t> u8(x.size());
    quantize(x.data(), 2, 1, s8.data(), std::ssize(x));
    EXPECT_EQ(s8, (std::vector<std::int8_t>{1, 3, 3, 1, -1, 1, 127, -128, 127, -128, 1}));
    quantize(x.data(), 2, 129, u8.data(), std::ssize(x));
    EXPECT_EQ(u8, (std::vector<std::uint8_t>{129, 131, 131, 129, 127, 129, 255, 0, 255, 0, 129}));
    round_to_int8(x.data(), -2, 4, s8.data(), std::ssize(x));
    EXPECT_EQ(s8, (std::vector<std::int8_t>{1, 3, 4, -1, -2, 1, 4, -2, 4, -2, 0}));
  });
}

TEST(Quantize, DequantizesEveryType) {
  const auto s8 = Random(4).codes(67);
  const std::vector<std::uint8_t> u8(s8.begin(), s8.end());
  const std::vector<std::int32_t> s32(s8.begin(), s8.end());
  const auto check = [](const auto& codes, std::int32_t zero_point) {
    std::vector<float> x(codes.size());
    dequantize(codes.data(), 0.1F, zero_point, x.data(), std::ssize(x));
    for (std::size_t i = 0; i < x.size(); ++i)
      ASSERT_EQ(x[i], static_cast<float>(Index{codes[i]} - zero_point) * 0.1F);
  };
  in_every_setting([&] {
    check(s8, -3);
    check(u8, 200);
    check(s32, 0);
    check(s32, INT32_MIN);
  });
}

TEST(Quantize, RangeIgnoresNan) {
  in_every_setting([] {
    Random random(5);
    for (const Index count : {3, 32, 77, 70'001}) {
      std::vector<float> x = random.reals(count);
      const Index at = random.between(0, count - 3);
      x[at] = -5, x[at + 1] = NAN, x[at + 2] = 7;
      EXPECT_EQ(value_range(x.data(), count).min, -5);
      EXPECT_EQ(value_range(x.data(), count).max, 7);
    }
    EXPECT_EQ(value_range(nullptr, 0).min, INFINITY);
  });
}

}  // namespace
}  // namespace nnpa::kernels
