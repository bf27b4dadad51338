// Each rewrite against the same graph with every value made an output, which no fusion can hide.
#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

// Returns how many nodes are left with work of their own.
std::ptrdiff_t nodes_after_fusion(Sketch& model, const std::string& result) {
  model.output(result);
  const Outcome fused = model.on_host();
  for (const Node& node : model.graph.nodes) {
    if (node.name != result) model.output(node.name);
  }
  const Outcome plain = model.on_host();
  EXPECT_LT(relative_error(fused.values(), plain.values()), 2e-6);
  return std::ranges::count_if(fused.report.nodes,
                               [](const NodeReport& node) { return node.fused_into.empty(); });
}

TEST(Fusion, ConvolutionTakesBiasScaleBatchNormAndClip) {
  Sketch m;
  std::string y = m.op("Conv", {m.input({1, 3, 6, 4}), m.weights({4, 3, 3, 1})});
  y = m.op("Mul", {m.op("Add", {m.weights({4, 1, 1}), y}), m.number(1.5)});
  y = m.op("BatchNormalization",
           {y, m.weights({4}), m.weights({4}), m.weights({4}), m.constant(m.random({4}, 0.5, 2))});
  EXPECT_EQ(nodes_after_fusion(m, m.op("Clip", {y, m.number(0), m.number(1)})), 1);
}

TEST(Fusion, OnlyAVectorOverTheChannelsIsABias) {
  Sketch m;
  const std::string y = m.op("Conv", {m.input({1, 3, 6, 4}), m.weights({4, 3, 3, 1})});
  EXPECT_EQ(nodes_after_fusion(m, m.op("Add", {y, m.weights({4})})), 2);
}

TEST(Fusion, NothingMovesAcrossAClamp) {
  Sketch m;
  const std::string y = m.op("Relu", {m.op("MatMul", {m.input({3, 5}), m.weights({5, 4})})});
  EXPECT_EQ(nodes_after_fusion(m, m.op("Add", {y, m.weights({4})})), 2);
}

TEST(Fusion, MatmulTakesTransposesScaleBiasAndRelu) {
  Sketch m;
  std::string y =
      m.op("Gemm", {m.op("Transpose", {m.input({5, 3})}), m.weights({4, 5})}, {integer("transB", 1)});
  y = m.op("Add", {m.op("Mul", {y, m.weights({4})}), m.weights({1, 4})});
  EXPECT_EQ(nodes_after_fusion(m, m.op("Relu", {y})), 1);
}

TEST(Fusion, APinKeepsANodeApart) {
  Sketch m;
  const std::string product = m.op("MatMul", {m.input({3, 5}), m.weights({5, 4})});
  const std::string relu = m.output(m.op("Relu", {product}));
  const Outcome outcome = m.run({.placement = Placement::device, .pins = {{relu, {.on_device = false}}}});
  EXPECT_EQ(outcome.node(product).unit, "nnpa");
  EXPECT_EQ(outcome.node(relu).unit, "host");
}

TEST(Fusion, GeluInEveryOrderOfItsFactors) {
  for (const bool tanh : {false, true}) {
    for (const int order : {0, 1, 2, 3}) {
      Sketch m;
      const std::string x = m.op("Mul", {m.input({4, 9}), m.number(3)});
      const auto tanh_gate = [&] {
        const std::string cubic = m.op("Mul", {m.op("Pow", {x, m.number(3)}), m.number(0.044715F)});
        return m.op("Tanh", {m.op("Mul", {m.number(0.7978846F), m.op("Add", {x, cubic})})});
      };
      const std::string gate = m.op(
          "Add", {tanh ? tanh_gate() : m.op("Erf", {m.op("Div", {x, m.number(1.4142135F)})}), m.number(1)});
      // The last order has the wrong constant, and is no GELU.
      Strings factors{x, gate, m.number(order == 3 ? 0.51F : 0.5F)};
      std::rotate(factors.begin(), factors.begin() + order % 3, factors.end());
      const std::ptrdiff_t left =
          nodes_after_fusion(m, m.op("Mul", {m.op("Mul", {factors[0], factors[1]}), factors[2]}));
      EXPECT_EQ(left, order == 3 ? std::ssize(m.graph.nodes) : 2) << tanh << order;
    }
  }
}

TEST(Fusion, LayerNormOverTheLastAxisAlone) {
  for (const std::int64_t axis : {-1, 0}) {
    Sketch m;
    const std::string x = m.input({6, 6});
    const std::string centered = m.op("Sub", {x, m.op("ReduceMean", {x, m.ints({axis})})});
    const std::string variance = m.op("ReduceMean", {m.op("Pow", {centered, m.number(2)}), m.ints({axis})});
    const std::string unit =
        m.op("Div", {centered, m.op("Sqrt", {m.op("Add", {variance, m.number(1e-3F)})})});
    EXPECT_EQ(nodes_after_fusion(m, m.op("Add", {m.op("Mul", {m.weights({6}), unit}), m.weights({6})})),
              axis == -1 ? 1 : 9);
  }
}

}  // namespace
}  // namespace nnpa::test
