// Reductions against closed forms.
#include <cmath>

#include "one_node.hpp"

namespace nnpa::one_node {
namespace {

TEST(Reduce, TheMeanOfACountIsItsMiddleForAnyAxes) {
  const Shape shape = {5, 7, 3, 1201}, strides = dense_strides(shape);
  for (int mask = 1; mask < 16; ++mask) {
    Ints axes;
    for (I64 axis = 0; axis < 4; ++axis) {
      if ((mask >> axis & 1) != 0) axes.push_back(axis);
    }
    const Tensor mean = run("ReduceMean", {counting(shape)}, {{"axes", axes}}, 13);
    const Shape mean_strides = dense_strides(mean.shape());
    for (I64 i = 0; i < mean.size(); ++i) {
      I64 want = 0;
      for (int axis = 0; axis < 4; ++axis)
        want += strides[axis] *
                ((mask >> axis & 1) != 0 ? shape[axis] / 2 : i / mean_strides[axis] % shape[axis]);
      ASSERT_EQ(mean.data<float>()[i], want) << text(axes, i);
    }
  }
}

TEST(Reduce, NothingGivesTheIdentity) {
  const auto of_nothing = [](const char* op, DType dtype = DType::float32) {
    return run(op, {Tensor({dtype, {0, 2, 0}}), ints({0, 2})}).to_doubles().at(1);
  };
  EXPECT_EQ(of_nothing("ReduceSum"), 0);
  EXPECT_EQ(of_nothing("ReduceProd"), 1);
  EXPECT_EQ(of_nothing("ReduceMax"), -INFINITY);
  EXPECT_EQ(of_nothing("ReduceMin", DType::int8), 127);
  EXPECT_EQ(of_nothing("ReduceMin", DType::boolean), 1);
  EXPECT_EQ(of_nothing("ReduceLogSumExp"), -INFINITY);
  EXPECT_EQ(of_nothing("ReduceMean", DType::int32), 0);
  EXPECT_TRUE(std::isnan(of_nothing("ReduceMean")));
  EXPECT_THAT(refusal("ArgMax", {counting({0, 2})}), is_invalid("empty"));
}

TEST(Reduce, NanWinsWhereverItLies) {
  for (const I64 at : {0, 40, 99}) {
    Tensor x = counting({100});
    x.data<float>()[at] = NAN;
    for (const char* op : {"ReduceMax", "ReduceMin", "ReduceLogSumExp"})
      EXPECT_TRUE(std::isnan(run(op, {x}).to_doubles()[0])) << op;
    for (const char* op : {"ArgMax", "ArgMin"}) EXPECT_EQ(run(op, {x}).to_ints(), Ints{at}) << op;
  }
}

TEST(Reduce, AMaximumOfZeroKeepsItsSign) {
  Tensor x = counting({1, 1, 100});
  for (float& value : std::span(x.data<float>(), 100)) value = -value;
  EXPECT_TRUE(std::signbit(run("ReduceMax", {x}).to_doubles()[0]));
  EXPECT_TRUE(std::signbit(run("GlobalMaxPool", {x}).to_doubles()[0]));
}

TEST(Reduce, LogSumExpSurvivesLargeAndMaskedScores) {
  EXPECT_FLOAT_EQ(run("ReduceLogSumExp", {floats({-INFINITY, 1000, 1000})}).to_doubles()[0],
                  1000 + std::log(2.0));
  EXPECT_EQ(run("ReduceLogSumExp", {floats({-INFINITY, -INFINITY})}).to_doubles()[0], -INFINITY);
}

TEST(Reduce, SumsLoseNoSmallTerms) {
  EXPECT_EQ(run("ReduceSum", {floats({1e8, 1, -1e8})}).to_ints(), Ints{1});
  EXPECT_EQ(run("ReduceSum", {ints({I64{1} << 60, 1})}).to_ints(), Ints{(I64{1} << 60) + 1});
}

}  // namespace
}  // namespace nnpa::one_node
