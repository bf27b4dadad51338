// Element-wise operators where ONNX Runtime is no oracle: at the edges of each type, and across threads.
#include <cmath>
#include <numeric>

#include "nnpa/runtime/graph/half.hpp"
#include "one_node.hpp"

namespace nnpa::one_node {
namespace {

Attributes cast_to(DType dtype) { return {{"to", static_cast<I64>(dtype)}}; }

// The position in a dense `shape` that position `at` of the broadcast `result` shows.
I64 broadcast_source(I64 at, const Shape& shape, const Shape& result) {
  I64 source = 0, stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    source += at % result[result.size() - back] % shape[shape.size() - back] * stride;
    at /= result[result.size() - back];
    stride *= shape[shape.size() - back];
  }
  return source;
}

TEST(Broadcast, LargeOperandsMeetTheirPartnersInEveryLayout) {
  const std::vector<std::pair<Shape, Shape>> layouts = {
      {{70001}, {}},     {{}, {70001}},        {{301, 257}, {257}},         {{301, 257}, {301, 1}},
      {{25001, 3}, {3}}, {{25001, 1}, {1, 3}}, {{7, 1, 41, 1}, {9, 1, 37}}, {{5, 61, 7, 33}, {61, 1, 1}}};
  for (const auto& [a, b] : layouts) {
    const Tensor difference = run("Sub", {counting(a), counting(b)}),
                 less = run("Less", {counting(a), counting(b)});
    for (I64 i = 0; i < difference.size(); ++i) {
      const I64 want =
          broadcast_source(i, a, difference.shape()) - broadcast_source(i, b, difference.shape());
      ASSERT_EQ(difference.data<float>()[i], want) << text(a, b, i);
      ASSERT_EQ(less.data<bool>()[i], want < 0) << text(a, b, i);
    }
  }
}

TEST(Broadcast, OperandsThatDisagreeAreNamed) {
  EXPECT_THAT(refusal("Add", {counting({2, 3}), counting({2})}), is_invalid("[2, 3] and [2]"));
  EXPECT_THAT(refusal("Add", {floats({1}), ints({1})}), is_invalid("float32 and int64"));
  EXPECT_THAT(refusal("PRelu", {counting({1}), counting({3})}), is_invalid("slope"));
  EXPECT_THAT(refusal("Clip", {counting({2}), counting({0})}), is_invalid("one element"));
  EXPECT_THAT(refusal("Max", {counting({2}), Tensor(), counting({2})}), is_invalid("input 1"));
}

TEST(IntegerArithmetic, OverflowWraps) {
  EXPECT_EQ(run("Add", {ints({INT64_MAX}), ints({1})}).to_ints(), Ints{INT64_MIN});
  EXPECT_EQ(run("Mul", {list<std::uint16_t>({65535}), list<std::uint16_t>({65535})}).to_ints(), Ints{1});
  EXPECT_EQ(run("Div", {ints({INT64_MIN, -7}), ints({-1, 2})}).to_ints(), (Ints{INT64_MIN, -3}));
  EXPECT_EQ(run("Mod", {ints({INT64_MIN, -7, 7}), ints({-1, 3, -3})}).to_ints(), (Ints{0, 2, -2}));
  EXPECT_EQ(run("Abs", {ints({INT64_MIN})}).to_ints(), Ints{INT64_MIN});
}

TEST(IntegerArithmetic, AZeroDivisorIsAnError) {
  for (const char* op : {"Div", "Mod"})
    EXPECT_THAT(refusal(op, {ints({1}), ints({0})}), is_invalid("division by zero"));
  EXPECT_THAT(refusal("Pow", {ints({0}), ints({-1})}), is_invalid("division by zero"));
}

TEST(IntegerArithmetic, PowersAreExactBeyondDoublePrecision) {
  EXPECT_EQ(run("Pow", {ints({3, 2, -1, -1}), ints({39, -1, -3, INT64_MIN})}).to_ints(),
            (Ints{4052555153018976267, 0, -1, 1}));
}

TEST(IntegerArithmetic, ShiftsPastTheWidthLeaveTheFill) {
  const std::vector<Tensor> operands = {ints({-8, -8, 8, 8}), ints({1, 64, 64, -1})};
  EXPECT_EQ(run("BitShift", operands, {{"direction", "RIGHT"}}).to_ints(), (Ints{-4, -1, 0, 0}));
  EXPECT_EQ(run("BitShift", operands, {{"direction", "LEFT"}}).to_ints(), (Ints{-16, 0, 0, 0}));
}

TEST(Activations, NanPassesThrough) {
  for (const char* op : {"Relu", "LeakyRelu", "Sigmoid", "Swish", "HardSigmoid", "HardSwish", "Gelu", "Elu",
                         "Selu", "Celu", "Softplus", "Softsign", "Mish", "Clip", "Sign", "Tanh"}) {
    for (const Tensor& x : {floats({NAN}), list<double>({NAN})})
      EXPECT_TRUE(std::isnan(run(op, {x}).to_doubles()[0])) << op;
  }
}

TEST(Activations, LargeInputsDoNotOverflowAnExponential) {
  for (const char* op : {"Swish", "Gelu", "Softplus", "Mish", "HardSwish"})
    EXPECT_EQ(run(op, {floats({-1000, 1000})}).to_doubles(), (std::vector<double>{0, 1000})) << op;
  EXPECT_EQ(run("Elu", {floats({-1000, 1000})}).to_doubles(), (std::vector<double>{-1, 1000}));
}

TEST(Activations, GatedUnitsScaleTheirSecondInput) {
  const std::vector<Tensor> operands = {floats({1}), floats({3})};
  EXPECT_FLOAT_EQ(run("SwiGLU", operands, {{"alpha", 2.0F}}).to_doubles()[0], 3 / (1 + std::exp(-2.0)));
  EXPECT_FLOAT_EQ(run("GeGLU", operands).to_doubles()[0], 1.5 * (1 + std::erf(std::sqrt(0.5))));
}

// Every sign and exponent, both infinities and some NaNs, with the ties of the half types and their
// neighbours.
Tensor float_sweep() {
  std::vector<float> values;
  for (std::uint32_t high = 0; high < 1U << 20;
       high += (high & 0x7FF) < 8 || (high & 0x7FF) > 0x7F8 ? 1 : 13) {
    for (const std::uint32_t bits : {(high << 12) - 1, high << 12, (high << 12) + 1})
      values.push_back(std::bit_cast<float>(bits));
  }
  for (const float tie : {0.5F, 1.5F, 2.5F, -0.5F, 4194304.5F, -8388607.5F}) values.push_back(tie);
  return Tensor::of({std::ssize(values)}, values);
}

void expect_like_libm(const char* op, double (*function)(double), double relative, double absolute) {
  const Tensor x = float_sweep(), y = run(op, {x});
  for (I64 i = 0; i < x.size(); ++i) {
    const double want = function(x.data<float>()[i]), got = y.data<float>()[i];
    const bool close = got == want || std::abs(got - want) <= relative * std::abs(want) + absolute;
    if (std::isnan(want) ? std::isnan(got) : close && std::signbit(got) == std::signbit(want)) continue;
    FAIL() << op << " of " << x.data<float>()[i] << " gave " << got << ", not " << want;
  }
}

TEST(VectorLoops, AgreeWithTheCLibraryOverTheWholeRange) {
  expect_like_libm("Round", std::rint, 0, 0);
  expect_like_libm("Floor", std::floor, 0, 0);
  expect_like_libm("Ceil", std::ceil, 0, 0);
  expect_like_libm("Sin", std::sin, 3e-7, 1e-11);
  expect_like_libm("Cos", std::cos, 3e-7, 1e-11);
  expect_like_libm("Asin", std::asin, 6e-8, 0);
  expect_like_libm("Acos", std::acos, 6e-8, 0);
  expect_like_libm("Atan", std::atan, 6e-8, 0);
  expect_like_libm("Softplus", [](double x) { return x > 100 ? x : std::log1p(std::exp(x)); }, 1e-6, 1e-37);
}

TEST(Cast, NarrowsAsTheScalarConversionDoes) {
  Tensor x = float_sweep();
  // NaN goes last, since it ends the use of the processor's own conversion.
  std::partition(x.data<float>(), x.data<float>() + x.size(), [](float value) { return !std::isnan(value); });
  for (const DType half : {DType::float16, DType::bfloat16}) {
    const Tensor y = run("Cast", {x}, cast_to(half));
    for (I64 i = 0; i < x.size(); ++i) {
      const float want = widen_half(half, narrow_to_half(half, x.data<float>()[i]));
      ASSERT_EQ(y.data<std::uint32_t>()[i], std::bit_cast<std::uint32_t>(want)) << x.data<float>()[i];
    }
  }
}

TEST(Cast, FloatsSaturateAnIntegerType) {
  const Tensor x = floats({NAN, INFINITY, -INFINITY, 0x1p63F, -2.9F});
  EXPECT_EQ(run("Cast", {x}, cast_to(DType::int64)).to_ints(),
            (Ints{0, INT64_MAX, INT64_MIN, INT64_MAX, -2}));
  EXPECT_EQ(run("Cast", {x}, cast_to(DType::uint8)).to_ints(), (Ints{0, 255, 0, 255, 0}));
  EXPECT_EQ(run("Cast", {x}, cast_to(DType::int8)).to_ints(), (Ints{0, 127, -128, 127, -2}));
}

TEST(Cast, WidensEveryHalfCode) {
  for (const DType half : {DType::float16, DType::bfloat16}) {
    Tensor codes({half, {65536}});
    std::iota(codes.data<std::uint16_t>(), codes.data<std::uint16_t>() + codes.size(), 0);
    const Tensor wide = run("Cast", {codes}, cast_to(DType::float32));
    for (int code = 0; code < codes.size(); ++code)
      ASSERT_EQ(wide.data<std::uint32_t>()[code], std::bit_cast<std::uint32_t>(widen_half(half, code)))
          << code;
  }
}

TEST(Cast, BitCastSeesTheBitsOfAHalf) {
  Tensor one({DType::float16, {1}});
  *one.data<std::uint16_t>() = 0x3C00;
  EXPECT_EQ(run("BitCast", {list<std::uint16_t>({0x3C00})}, cast_to(DType::float16)).to_ints(), Ints{1});
  EXPECT_EQ(run("BitCast", {one}, cast_to(DType::int16)).to_ints(), Ints{0x3C00});
  EXPECT_THAT(refusal("BitCast", {one}, cast_to(DType::float32)), is_invalid("width"));
}

TEST(Cast, NamesATypeThatIsMissing) {
  EXPECT_THAT(refusal("Cast", {floats({1})}, {{"to", I64{14}}}), is_unsupported("complex64"));
  EXPECT_THAT(refusal("Cast", {floats({1})}, {{"to", I64{257}}}), is_invalid("257"));
}

}  // namespace
}  // namespace nnpa::one_node
