// Which dimensions are static and which provably equal, as seen in the placement that depends on it.
#include "compiled.hpp"

namespace nnpa::test {
namespace {

// A Div goes to the device, and stays there, if its operands provably have one shape.
bool provably_alike(Sketch m, const std::string& a, const std::string& b) {
  const std::string div = m.op("Div", {a, m.op("Exp", {b})});
  return compile(m, today_z16()).unit(div) == "nnpa";
}

// One by a scalar does if the shape is static.
bool has_static_shape(Sketch m, const std::string& value, const std::string& shape_information = "") {
  const std::string div = m.op("Div", {value, m.number(3)});
  SessionOptions options = today_z16();
  options.shape_information = shape_information;
  return compile(m, options).unit(div) == "nnpa";
}

std::string size_of(Sketch& m, const std::string& value, std::int64_t axis) {
  const std::string index = m.constant(Tensor::scalar(axis));
  return m.op("Unsqueeze", {m.op("Gather", {m.op("Shape", {value}), index}), m.ints({0})});
}

TEST(Symbols, DimensionsOfOneNameAreEqual) {
  Sketch m;
  const std::string a = declared(m, {2, 8}, {"n"}), b = declared(m, {2, 8}, {"n"}),
                    c = declared(m, {2, 8}, {"m"});
  EXPECT_TRUE(provably_alike(m, a, b));
  EXPECT_FALSE(provably_alike(m, a, c));
  const std::string div = m.op("Div", {a, c});
  EXPECT_THAT(run_unchecked(m, today_z16()).reason(div), StartsWith("a symbolic dimension: 'm' or 'n'"));
}

TEST(Symbols, ABroadcastOfTwoUnknownsIsAThirdButAStaticSizeSettlesIt) {
  Sketch m;
  const std::string a = declared(m, {2, 8}, {"n"});
  const std::string mixed = m.op("Add", {a, declared(m, {2, 8}, {"m"})});
  const std::string by_one = m.op("Add", {a, declared(m, {1, 8})}),
                    by_two = m.op("Add", {a, declared(m, {2, 8})});
  EXPECT_FALSE(provably_alike(m, mixed, a));
  EXPECT_TRUE(provably_alike(m, by_one, a));
  EXPECT_TRUE(has_static_shape(m, by_two));
}

TEST(Symbols, FollowArithmeticOnShapes) {
  for (const std::int64_t batch : {1, 3}) {
    Sketch m;
    const std::string x = declared(m, {batch, 5, 8}, {"batch", "tokens"});
    const auto reshaped = [&](const std::string& value, const Strings& sizes) {
      return m.op("Reshape", {value, m.op("Concat", sizes, {integer("axis", 0)})});
    };
    const std::string rows = reshaped(x, {m.ints({-1, 8})});
    const std::string back = reshaped(rows, {size_of(m, x, 0), size_of(m, x, 1), m.ints({-1})});
    const std::string fixed = reshaped(rows, {m.ints({batch, 5}), size_of(m, x, 2)});
    const std::string copied = reshaped(reshaped(x, {m.ints({0, 0, 2, 4})}), {m.ints({0, 0, -1})});
    EXPECT_TRUE(provably_alike(m, back, x));
    EXPECT_TRUE(provably_alike(m, copied, x));
    EXPECT_FALSE(provably_alike(m, fixed, x));
    EXPECT_TRUE(has_static_shape(m, fixed));
    EXPECT_FALSE(has_static_shape(m, rows));
  }
}

TEST(Symbols, FollowAxesThatMoveOrVanish) {
  Sketch m;
  const std::string x = declared(m, {4, 4}, {"n"});
  const std::string transposed = m.op("Transpose", {x});
  const std::string over_n = m.op("ReduceSum", {x, m.ints({0})}),
                    beside_n = m.op("ReduceSum", {x, m.ints({1})});
  const std::string row = m.op("Gather", {x, m.ints({1})}), square = m.op("MatMul", {transposed, x});
  const std::string half = m.op("Slice", {x, m.ints({0}), m.ints({2}), m.ints({0})});
  const std::string joined = m.op("Concat", {x, x}, {integer("axis", 0)});
  const std::string inner = m.op("Softmax", {x}, {integer("axis", 0)});
  EXPECT_FALSE(provably_alike(m, x, transposed));
  EXPECT_TRUE(provably_alike(m, x, inner));
  for (const std::string& value : {over_n, row, square}) EXPECT_TRUE(has_static_shape(m, value)) << value;
  for (const std::string& value : {beside_n, half, joined}) EXPECT_FALSE(has_static_shape(m, value)) << value;
}

TEST(Symbols, WhatDependsOnThemIsComputedOnEachRun) {
  for (const std::string tokens : {"", "tokens"}) {
    Sketch m;
    const std::string x = declared(m, {40}, {tokens});
    const std::string ones = m.op("ConstantOfShape", {m.op("Shape", {x})});
    const std::string cosine = m.op("Cos", {ones});
    m.op("Add", {x, cosine});
    EXPECT_EQ(compile(m, today_z16()).unit(cosine), tokens.empty() ? "folded" : "host");
  }
}

TEST(Symbols, CrossAnOperatorWhoseShapeDependsOnItsData) {
  Sketch m;
  const std::string x = declared(m, {4, 8}, {"n"}), y = declared(m, {4, 8});
  const std::string found = m.op("Cast", {m.op("NonZero", {y})}, {integer("to", 1)});
  const std::string tanh = m.op("Tanh", {x});
  EXPECT_FALSE(has_static_shape(m, found));
  EXPECT_TRUE(has_static_shape(m, y));
  EXPECT_TRUE(provably_alike(m, x, tanh));
}

TEST(ShapeInformation, FixesAndOpensDimensions) {
  Sketch m;
  const std::string a = declared(m, {2, 8}, {"n", "k"}), b = declared(m, {2, 8});
  EXPECT_FALSE(has_static_shape(m, a, "0:2"));
  EXPECT_TRUE(has_static_shape(m, a, "0:2x8"));
  EXPECT_TRUE(has_static_shape(m, a, "-1:2x8"));
  EXPECT_TRUE(has_static_shape(m, a, "0-1:2x8"));
  EXPECT_FALSE(has_static_shape(m, b, "1:-1x8"));
}

TEST(ShapeInformation, MustAgreeWithTheInputsGiven) {
  Sketch m;
  m.op("Tanh", {declared(m, {2, 8}, {"n"})});
  SessionOptions options = today_z16();
  options.shape_information = "0:3x8";
  EXPECT_THAT(refusal(m, options, ErrorKind::invalid), HasSubstr("--shapeInformation"));
}

}  // namespace
}  // namespace nnpa::test
