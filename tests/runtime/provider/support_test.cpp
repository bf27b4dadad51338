// The query for one node's support.
#include "nnpa/runtime/session/support.hpp"

#include <gmock/gmock.h>

namespace nnpa {
namespace {

using testing::HasSubstr;

KnownValue floats(std::optional<std::vector<Dimension>> shape) {
  return {{.dtype = DType::float32, .shape = std::move(shape)}};
}

TEST(Support, NamesAnOperatorThatIsLacking) {
  EXPECT_TRUE(query_support({.op = "Relu", .inputs = {"x"}, .outputs = {"y"}}).is_supported);
  const Support support = query_support({.op = "Relu", .domain = "example"});
  EXPECT_FALSE(support.is_supported);
  EXPECT_THAT(support.reason, HasSubstr("example::Relu"));
}

TEST(Support, RefusesAVersionThatIsRetiredOrTooNew) {
  EXPECT_THAT(query_support({.op = "Reshape", .opset = 1}).reason, HasSubstr("opset 1"));
  EXPECT_THAT(query_support({.op = "Relu", .opset = 99}).reason, HasSubstr("opset 99"));
}

TEST(Support, ChecksAttributesWhateverIsKnownOfTheShapes) {
  for (const auto& shape : {std::optional<std::vector<Dimension>>(), std::optional(std::vector<Dimension>(3)),
                            std::optional(std::vector<Dimension>{{2}, {1}, {4}})}) {
    const KnownValues values{{"x", floats(shape)}, {"p", {{}, Tensor::of<float>({1}, {1})}}};
    Node node{
        .name = "norm", .op = "BatchNormalization", .inputs = {"x", "p", "p", "p", "p"}, .outputs = {"y"}};
    EXPECT_EQ(query_support(node, values).reason, "");
    node.attributes = {{"training_mode", std::int64_t{1}}};
    EXPECT_THAT(query_support(node, values).reason, HasSubstr("training mode"));
    node.attributes = {{"novelty", std::int64_t{1}}};
    EXPECT_THAT(query_support(node, values).reason, HasSubstr("'novelty'"));
  }
}

TEST(Support, BlamesShapesOnlyIfItDidNotGuessThem) {
  const Node node{.name = "product", .op = "MatMul", .inputs = {"x", "w"}, .outputs = {"y"}};
  KnownValues values{{"x", floats(std::vector<Dimension>(2))}, {"w", floats({{{7}, {3}}})}};
  EXPECT_TRUE(query_support(node, values).is_supported);
  values["x"] = floats({{{1}, {5}}});
  EXPECT_FALSE(query_support(node, values).is_supported);
}

TEST(Support, LeavesWeightsUnread) {
  const Tensor weights = Tensor::deferred({DType::float32, {64, 64}}, [](Tensor&) { ADD_FAILURE(); });
  const Node node{.name = "product", .op = "MatMul", .inputs = {"x", "w"}, .outputs = {"y"}};
  EXPECT_TRUE(query_support(node, {{"x", floats({{{1}, {64}}})}, {"w", {{}, weights}}}).is_supported);
}

TEST(Support, LooksIntoBranches) {
  const auto branch = std::make_shared<const Graph>(Graph{.nodes = {{.name = "inner", .op = "Unheard"}}});
  const Node node{.op = "If", .attributes = {{"then_branch", branch}, {"else_branch", branch}}};
  EXPECT_THAT(query_support(node).reason, HasSubstr("its node 'inner': the operator Unheard"));
}

}  // namespace
}  // namespace nnpa
