// Shape and indexing operators on extreme and on faulty operands.
#include <cmath>

#include "one_node.hpp"

namespace nnpa::one_node {
namespace {

Attributes along(I64 axis) { return {{"axis", axis}}; }

TEST(Reshape, AnEmptyBatchKeepsItsOtherDimensions) {
  EXPECT_EQ(run("Reshape", {counting({0, 3, 4}), ints({0, -1})}).shape(), (Shape{0, 12}));
  EXPECT_EQ(run("Reshape", {counting({0, 3, 4}), ints({-1, 6})}).shape(), (Shape{0, 6}));
}

TEST(Shapes, ImpossibleOnesAreErrors) {
  const Tensor x = counting({2, 3});
  EXPECT_THAT(refusal("Reshape", {x, ints({4, -1})}), is_invalid("[2, 3] cannot become [4, -1]"));
  EXPECT_THAT(refusal("Reshape", {x, ints({-1, -1})}), is_invalid("more than one -1"));
  EXPECT_THAT(refusal("Reshape", {x, ints({2, 3, 0})}), is_invalid("copies a dimension"));
  EXPECT_THAT(refusal("Squeeze", {x, ints({0})}), is_invalid("cannot be squeezed"));
  EXPECT_THAT(refusal("Unsqueeze", {x, ints({0, -4})}), is_invalid("twice"));
  EXPECT_THAT(refusal("Transpose", {x}, {{"perm", Ints{0}}}), is_invalid("permutation"));
  EXPECT_THAT(refusal("Concat", {x, counting({3})}, along(1)), is_invalid("cannot be joined"));
  EXPECT_THAT(refusal("Split", {x, ints({3, -1})}, {}, 2), is_invalid("negative"));
  EXPECT_THAT(refusal("Slice", {x, ints({0}), ints({1}), ints({0}), ints({0})}), is_invalid("step is zero"));
  EXPECT_THAT(refusal("Expand", {counting({1}), ints({-2})}), is_invalid("negative"));
  EXPECT_THAT(refusal("Pad", {x, ints({-2, 0, -1, 0})}), is_invalid("remove more"));
  EXPECT_THAT(refusal("Pad", {counting({0}), ints({1, 1})}, {{"mode", "edge"}}), is_invalid("empty axis"));
  EXPECT_THAT(refusal("TopK", {x, ints({4})}, {}, 2), is_invalid("k is 4"));
}

TEST(Shapes, SizesThatOverflowAreErrors) {
  const Tensor x = counting({4});
  EXPECT_THAT(refusal("Tile", {x, ints({I64{1} << 62})}), is_invalid("overflows"));
  EXPECT_THAT(refusal("Pad", {x, ints({INT64_MAX, 0})}), is_invalid("overflows"));
  EXPECT_THAT(refusal("Split", {x, ints({INT64_MAX, INT64_MAX, 6})}, {}, 3), is_invalid("overflows"));
  EXPECT_THAT(refusal("ConstantOfShape", {ints({I64{1} << 32, I64{1} << 32})}), is_invalid("too many"));
  EXPECT_THAT(refusal("Range", {ints({INT64_MIN}), ints({INT64_MAX}), ints({1})}), is_invalid("too many"));
  EXPECT_THAT(refusal("Range", {floats({0}), floats({NAN}), floats({1})}), is_invalid("not a number"));
}

TEST(Shapes, ExtremeBoundsAreClamped) {
  const Tensor x = counting({3, 2});
  const auto rows = [&](I64 start, I64 end, I64 step) {
    return run("Slice", {x, ints({start}), ints({end}), ints({0}), ints({step})}).to_ints();
  };
  EXPECT_EQ(rows(INT64_MIN, INT64_MAX, INT64_MAX), (Ints{0, 1}));
  EXPECT_EQ(rows(INT64_MAX, INT64_MIN, INT64_MIN), (Ints{4, 5}));
  EXPECT_EQ(run("Trilu", {x, ints({INT64_MIN})}).to_ints(), x.to_ints());
  EXPECT_EQ(run("Trilu", {x, ints({INT64_MAX})}).to_ints(), Ints(6));
  EXPECT_EQ(run("Range", {ints({INT64_MAX}), ints({INT64_MIN}), ints({INT64_MIN})}).to_ints(),
            (Ints{INT64_MAX, -1}));
}

TEST(Pad, MayBeWiderThanTheInput) {
  const auto padded = [](const char* mode) {
    return run("Pad", {counting({3}), ints({5, 4})}, {{"mode", mode}}).to_ints();
  };
  EXPECT_EQ(padded("reflect"), (Ints{1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2}));
  EXPECT_EQ(padded("wrap"), (Ints{1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0}));
  EXPECT_EQ(run("Pad", {counting({0, 2}), ints({1, 0, 0, 0}), floats({7})}).to_ints(), (Ints{7, 7}));
}

TEST(Dropout, RunsUnlessItWouldDrop) {
  const Tensor x = counting({2}), training = Tensor::scalar(true);
  EXPECT_EQ(run("Dropout", {x, Tensor::scalar(0.0F), training}).to_ints(), x.to_ints());
  EXPECT_THAT(refusal("Dropout", {x, Tensor(), training}), is_unsupported("training"));
  EXPECT_EQ(run_all("Dropout", {x}, {}, 2, 7)[1].dtype(), DType::float32);
  EXPECT_EQ(run_all("Dropout", {x}, {}, 2, 10)[1].dtype(), DType::boolean);
}

TEST(Indices, OneOutOfRangeIsAnError) {
  const Tensor x = counting({3});
  for (const I64 index : {I64{3}, I64{-4}, INT64_MIN}) {
    const auto names_it = is_invalid(text("index ", index, " is out of range"));
    const Tensor one = ints({index}), tuple = one.reshaped({1, 1});
    EXPECT_THAT(refusal("Gather", {x, one}), names_it);
    EXPECT_THAT(refusal("GatherElements", {x, one}), names_it);
    EXPECT_THAT(refusal("GatherND", {x, tuple}), names_it);
    EXPECT_THAT(refusal("ScatterElements", {x, one, floats({1})}), names_it);
    EXPECT_THAT(refusal("ScatterND", {x, tuple, floats({1})}), names_it);
  }
  EXPECT_THAT(refusal("ReverseSequence", {counting({2, 1}), ints({3})}), is_invalid("length of 3"));
  EXPECT_THAT(refusal("TensorScatter", {counting({1, 3, 1}), counting({1, 2, 1}), ints({2})}),
              is_invalid("write index 2"));
  EXPECT_THAT(refusal("Compress", {counting({1}), list({false, true})}), is_invalid("beyond"));
}

TEST(Indices, ShapesMustFitTheData) {
  const Tensor x = counting({2, 2}), three = ints({0, 0, 0});
  EXPECT_THAT(refusal("GatherElements", {x, three.reshaped({1, 3})}), is_invalid("do not fit"));
  EXPECT_THAT(refusal("GatherND", {x, three}), is_invalid("do not fit"));
  EXPECT_THAT(refusal("GatherND", {x, Tensor::scalar(I64{0})}), is_invalid("do not fit"));
  EXPECT_THAT(refusal("ScatterND", {x, ints({0}), counting({1})}), is_invalid("updates"));
}

TEST(Indices, OneHotCountsFromTheEndSinceOpset11) {
  const std::vector<Tensor> operands = {ints({-1}), ints({2}), ints({0, 1})};
  EXPECT_EQ(run("OneHot", operands, {}, 9).to_ints(), (Ints{0, 0}));
  EXPECT_EQ(run("OneHot", operands, {}, 11).to_ints(), (Ints{0, 1}));
}

TEST(Sorting, NanIsLargestAndTheZerosAreEqual) {
  const Tensor x = floats({-0.0F, NAN, INFINITY, 0, -NAN, -INFINITY});
  EXPECT_EQ(run_all("TopK", {x, ints({6})}, {}, 2)[1].to_ints(), (Ints{1, 4, 2, 0, 3, 5}));
  EXPECT_EQ(run_all("Unique", {x}, {}, 4)[3].to_ints(), (Ints{1, 2, 1, 2}));
}

TEST(Sorting, TopKOfManyRisingLines) {
  const Ints found = run_all("TopK", {counting({90, 1000}), ints({2})}, {}, 2)[0].to_ints();
  for (I64 row = 0; row < 90; ++row) {
    EXPECT_EQ(found[2 * row], 1000 * row + 999);
    EXPECT_EQ(found[2 * row + 1], 1000 * row + 998);
  }
}

}  // namespace
}  // namespace nnpa::one_node
