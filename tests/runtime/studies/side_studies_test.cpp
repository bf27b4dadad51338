// The estimate and the advice, as a C++ program sees them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/estimate.hpp"
#include "nnpa/runtime/studies/node_groups.hpp"

namespace nnpa {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

Node node_of(const std::string& name, const std::string& op, Strings inputs) {
  return {.name = name, .op = op, .opset = 18, .inputs = std::move(inputs), .outputs = {name + "_out"}};
}

class SideStudies : public testing::Test {
 protected:
  /// Its input "x" is one row, and `loads_` counts the readings of its weights "w".
  Model model_of(std::vector<Node> nodes) {
    // Planning would look at a smaller matrix, to see whether it fits the device's cells.
    constexpr std::int64_t kWidth = 320;
    auto graph = std::make_shared<Graph>();
    graph->inputs = {{"x", DType::float32, std::vector<Dimension>{{1}, {kWidth}}}};
    graph->outputs = {{nodes.back().outputs[0]}};
    graph->initializers["w"] = Tensor::deferred({DType::float32, {kWidth, kWidth}}, [this](Tensor& weights) {
      ++loads_;
      std::fill_n(weights.data<float>(), weights.size(), 1.0F);
    });
    graph->nodes = std::move(nodes);
    Model model(graph, "model");
    generate_inputs(inputs_, model);
    return model;
  }

  Inputs inputs_;
  int loads_ = 0;
};

TEST_F(SideStudies, NeitherReadsWeights) {
  const Model model = model_of({node_of("product", "MatMul", {"x", "w"})});
  const Estimate estimate = estimate_onnx_mlir(model, inputs_);
  EXPECT_EQ(estimate.simulated.value_or(Report::Simulated()).total_s, advise(model, inputs_).before_s);
  EXPECT_EQ(loads_, 0);
}

TEST_F(SideStudies, TheEstimateGivesUpWhereThePlanNeedsWeights) {
  const Model model =
      model_of({node_of("product", "MatMul", {"x", "w"}), node_of("find", "NonZero", {"product_out"})});
  EXPECT_THAT(estimate_onnx_mlir(model, inputs_).reason, HasSubstr("large tensors"));
  EXPECT_EQ(loads_, 0);
  Session(model, {.mode = Mode::timing}).run(inputs_);
  EXPECT_GT(loads_, 0);
}

TEST_F(SideStudies, ABadOptionFailsTheAdviceButNotTheEstimate) {
  const Model model = model_of({node_of("product", "MatMul", {"x", "w"})});
  const SessionOptions options{.settings = {"no.such=1"}, .stack = StackKind::onnx_mlir};
  EXPECT_THAT(estimate_onnx_mlir(model, inputs_, {.session = options}).reason, HasSubstr("no.such"));
  EXPECT_THROW(advise(model, inputs_, {.session = options}), Error);
}

TEST_F(SideStudies, ThrowingFromProgressCancels) {
  const Model model = model_of({node_of("product", "MatMul", {"x", "w"})});
  const auto cancel = [](double /*share*/) { throw std::range_error("enough"); };
  EXPECT_THROW(estimate_onnx_mlir(model, inputs_, {.progress = cancel}), std::range_error);
  EXPECT_THROW(advise(model, inputs_, {.progress = cancel}), std::range_error);
}

TEST_F(SideStudies, RepeatedLayersAreMovedTogether) {
  // Sin parts a chain into the islands {Exp, Log}, {Exp, Log} and {Tanh}. The first Log has a Relu fused into
  // it.
  std::vector<Node> nodes;
  Report report;
  for (const std::string op : {"Sin", "Exp", "Log", "Relu", "Sin", "Exp", "Log", "Sin", "Tanh"}) {
    nodes.push_back(node_of(text("n", nodes.size()), op, {nodes.empty() ? "x" : nodes.back().outputs[0]}));
    report.nodes.push_back({.name = nodes.back().name,
                            .op = op,
                            .unit = op == "Sin" ? "host" : "nnpa",
                            .fused_into = op == "Relu" ? "n2" : ""});
  }
  const NodeGroups groups(model_of(nodes), report);
  const GroupSet on_device = groups.where([](const NodeReport& node) { return node.unit == "nnpa"; });
  const auto names = [&](const std::vector<GroupSet>& sets) {
    std::vector<Strings> all;
    std::ranges::transform(sets, std::back_inserter(all),
                           [&](const GroupSet& set) { return groups.names(set); });
    return all;
  };
  EXPECT_THAT(names(groups.by_kind(on_device)),
              UnorderedElementsAre(ElementsAre("n1", "n5"), ElementsAre("n2", "n6"), ElementsAre("n8")));
  EXPECT_THAT(names(groups.by_island(on_device)),
              UnorderedElementsAre(ElementsAre("n1", "n2", "n5", "n6"), ElementsAre("n8")));
  EXPECT_TRUE(groups.pinned({}, on_device, {.on_device = false}).pins.contains("n3"));
}

}  // namespace
}  // namespace nnpa
