// ai.onnx.ml on worked values and on damaged models.
#include <cmath>

#include "one_node.hpp"

namespace nnpa::one_node {
namespace {

constexpr const char* kTreeRegressor = "ai.onnx.ml::TreeEnsembleRegressor";

// x <= 0.5 ? 10 : 20, with `name` changed.
Attributes stump_with(std::string_view name, Attributes::Value value) {
  Attributes stump = {{"n_targets", I64{1}},
                      {"nodes_treeids", Ints{4, 4, 4}},
                      {"nodes_nodeids", Ints{0, 7, 3}},
                      {"nodes_modes", Strings{"BRANCH_LEQ", "LEAF", "LEAF"}},
                      {"nodes_featureids", Ints{0, 0, 0}},
                      {"nodes_values", Floats{0.5, 0, 0}},
                      {"nodes_truenodeids", Ints{3, 0, 0}},
                      {"nodes_falsenodeids", Ints{7, 0, 0}},
                      {"target_treeids", Ints{4, 4}},
                      {"target_nodeids", Ints{3, 7}},
                      {"target_ids", Ints{0, 0}},
                      {"target_weights", Floats{10, 20}}};
  stump.set(name, std::move(value));
  return stump;
}

TEST(Trees, CompareDoublesWithoutRoundingThem) {
  const Tensor x = list<double>({0.5, 0.5 + 1e-12, NAN}).reshaped({3, 1});
  EXPECT_EQ(run(kTreeRegressor, {x}, stump_with("base_values", Floats{1})).to_ints(), (Ints{11, 21, 21}));
  EXPECT_EQ(run(kTreeRegressor, {x}, stump_with("nodes_missing_value_tracks_true", Ints{1, 0, 0})).to_ints(),
            (Ints{10, 20, 10}));
}

TEST(Trees, EveryRowOfALargeBatchGetsItsOwnScore) {
  Ints want(20000, 20);
  want[0] = 10;
  EXPECT_EQ(run(kTreeRegressor, {counting({20000, 1})}, stump_with("post_transform", "NONE")).to_ints(),
            want);
}

TEST(Trees, DamageIsNamed) {
  const auto with = [](std::string_view name, Attributes::Value value) {
    return refusal(kTreeRegressor, {counting({1, 1})}, stump_with(name, std::move(value)));
  };
  EXPECT_THAT(with("nodes_truenodeids", Ints{0, 0, 0}), is_invalid("cycle"));
  EXPECT_THAT(with("nodes_truenodeids", Ints{5, 0, 0}), is_invalid("tree 4 has no node 5"));
  EXPECT_THAT(with("nodes_featureids", Ints{1, 0, 0}), is_invalid("feature 1"));
  EXPECT_THAT(with("nodes_falsenodeids", Ints{7}), is_invalid("nodes_falsenodeids"));
  EXPECT_THAT(with("target_ids", Ints{0, 1}), is_invalid("score 1 of 1"));
  EXPECT_THAT(with("base_values", Floats{1, 2}), is_invalid("base values"));
}

TEST(LinearModels, OneScoreServesTwoClasses) {
  const Attributes model = {{"coefficients", Floats{std::log(3.0F)}},
                            {"classlabels_ints", Ints{5, 9}},
                            {"post_transform", "LOGISTIC"}};
  const std::vector<Tensor> outputs =
      run_all("ai.onnx.ml::LinearClassifier", {ints({1, -2}).reshaped({2, 1})}, model, 2);
  EXPECT_EQ(outputs[0].to_ints(), (Ints{9, 5}));
  EXPECT_THAT(outputs[1].to_doubles(), testing::Pointwise(testing::DoubleNear(1e-6), {0.25, 0.75, 0.9, 0.1}));
}

TEST(LinearModels, ProbitIsTheNormalQuantile) {
  const Attributes model = {{"coefficients", Floats{1}}, {"post_transform", "PROBIT"}};
  EXPECT_THAT(
      run("ai.onnx.ml::LinearRegressor", {floats({0.025, 0.5, 0.8413}).reshaped({3, 1})}, model).to_doubles(),
      testing::Pointwise(testing::DoubleNear(5e-3), {-1.96, 0.0, 1.0}));
}

TEST(Features, WhatDoesNotFitTheModelIsNamed) {
  const Tensor x = counting({1, 3});
  EXPECT_THAT(refusal("ai.onnx.ml::Scaler", {x}, {{"scale", Floats{1, 2}}}),
              is_invalid("2 scales do not fit 3"));
  EXPECT_THAT(refusal("ai.onnx.ml::LinearRegressor", {x}, {{"coefficients", Floats{1}}}),
              is_invalid("3 features"));
  EXPECT_THAT(refusal("ai.onnx.ml::SVMRegressor", {x}, {{"n_supports", I64{2}}}), is_invalid("2 vectors"));
  EXPECT_THAT(refusal("ai.onnx.ml::OneHotEncoder", {x}, {{"cats_int64s", Ints{0, 1}}, {"zeros", I64{0}}}),
              is_invalid("category 2"));
  EXPECT_THAT(refusal("ai.onnx.ml::LinearClassifier", {x}, {{"classlabels_strings", Strings{"a"}}}, 2),
              is_invalid("0 coefficients do not fit"));
}

}  // namespace
}  // namespace nnpa::one_node
