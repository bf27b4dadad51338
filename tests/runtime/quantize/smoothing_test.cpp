// Smoothing changes no fp32 result, whether it is folded into constants or has nodes of its own.
#include "runtime/quantize/smoothed.hpp"

namespace nnpa::test {
namespace {

constexpr std::int64_t kRows = 32, kWidth = 24;

/// Gains from 0.01 to 100, so that a divisor that goes astray is seen.
std::string uneven(Sketch& sketch, const Shape& shape) {
  Tensor gains = sketch.random(shape, -2, 2);
  for (float& gain : std::span(gains.data<float>(), gains.size())) gain = std::pow(10.0F, gain);
  return sketch.constant(gains);
}

std::string dense(Sketch& sketch, const std::string& x) {
  return sketch.op("MatMul", {x, sketch.weights({kWidth, kWidth})});
}

std::string normalized(Sketch& sketch) {
  return sketch.op("LayerNormalization",
                   {sketch.input({2, kRows, kWidth}), uneven(sketch, {kWidth}), uneven(sketch, {kWidth})});
}

/// The result is checked on other inputs than the smoothing was planned for.
void expect_exact(Sketch& sketch, int inputs, int folded) {
  Inputs others = sketch.inputs;
  for (auto& input : others) input.second = sketch.random(input.second.shape(), -3, 2);
  const Smoothed smoothed = smooth_all(Model(sketch.finished(), "sketch"), sketch.inputs, others);
  EXPECT_EQ(smoothed.inputs, inputs);
  EXPECT_EQ(smoothed.folded, folded);
  EXPECT_LT(smoothed.error, 1e-5);
}

TEST(Smoothing, FoldsIntoALayerNormThatOnlyProductsRead) {
  Sketch sketch;
  const std::string x = normalized(sketch);
  for (int i = 0; i < 3; ++i) sketch.output(dense(sketch, x));
  expect_exact(sketch, 1, 1);
}

TEST(Smoothing, LeavesAGainAloneThatAResidualOrAnOutputNeeds) {
  for (const bool is_output : {false, true}) {
    Sketch sketch;
    const std::string x = normalized(sketch), y = dense(sketch, x);
    sketch.output(is_output ? y : sketch.op("Add", {x, y}));
    if (is_output) sketch.output(x);
    expect_exact(sketch, 1, 0);
  }
}

TEST(Smoothing, PassesThroughReluAndABiasIntoTheWeightsBefore) {
  Sketch sketch;
  std::string x = sketch.input({kRows, kWidth});
  for (int layer = 0; layer < 3; ++layer)
    x = sketch.op(layer == 0 ? "LeakyRelu" : "Relu",
                  {sketch.op("Add", {uneven(sketch, {kWidth}), dense(sketch, x)})});
  sketch.output(x);
  expect_exact(sketch, 3, 2);
}

TEST(Smoothing, StopsAtAFunctionThatIsNotHomogeneous) {
  for (const char* op : {"Gelu", "Tanh", "Sigmoid"}) {
    Sketch sketch;
    sketch.output(dense(sketch, sketch.op(op, {dense(sketch, sketch.input({kRows, kWidth}))})));
    expect_exact(sketch, 2, 0);
  }
}

TEST(Smoothing, PassesThroughAGate) {
  Sketch sketch;
  const std::string x = sketch.input({kRows, kWidth});
  const std::string gate = sketch.op("Sigmoid", {dense(sketch, x)});
  sketch.output(dense(sketch, sketch.op("Mul", {gate, dense(sketch, x)})));
  expect_exact(sketch, 2, 1);
}

TEST(Smoothing, KeepsSharedConstantsForTheirOtherReaders) {
  Sketch sketch;
  const std::string gain = uneven(sketch, {kWidth}), weights = sketch.weights({kWidth, kWidth});
  std::string x = sketch.input({kRows, kWidth});
  for (int layer = 0; layer < 2; ++layer)
    x = sketch.op("MatMul", {sketch.op("LayerNormalization", {x, gain, gain}), weights});
  sketch.output(sketch.op("Mul", {x, gain}));
  expect_exact(sketch, 2, 2);
}

TEST(Smoothing, HeedsEveryAttributeOfGemm) {
  for (const int form : {0, 1, 2, 3}) {
    const bool transposes_a = form % 2 == 1, transposes_b = form / 2 == 1;
    Sketch sketch;
    const std::string first = sketch.op(
        "Gemm",
        {sketch.input(transposes_a ? Shape{kWidth, kRows} : Shape{kRows, kWidth}),
         uneven(sketch, transposes_b ? Shape{16, kWidth} : Shape{kWidth, 16}), uneven(sketch, {1, 16})},
        {integer("transA", transposes_a),
         integer("transB", transposes_b),
         {"alpha", 0.5F},
         {"beta", transposes_a ? 3.0F : 1.0F}});
    sketch.output(
        sketch.op("Gemm", {first, sketch.weights({8, 16})}, {integer("transB", 1), {"alpha", -2.0F}}));
    expect_exact(sketch, 2, 1);
  }
}

TEST(Smoothing, DoesNotShiftWhatAConvolutionPads) {
  for (const Attributes& window : {Attributes(), Attributes{{"pads", Ints{1, 1, 1, 1}}},
                                   Attributes{{"auto_pad", std::string("SAME_UPPER")}}}) {
    Sketch sketch;
    std::string x = sketch.input(sketch.random({2, 5, 9, 9}, 1, 2));
    x = sketch.op("Conv", {x, sketch.weights({6, 5, 3, 3}), sketch.weights({6})}, window);
    x = sketch.op("BatchNormalization",
                  {x, uneven(sketch, {6}), sketch.weights({6}), sketch.weights({6}), uneven(sketch, {6})});
    x = sketch.op("Conv", {x, sketch.weights({7, 6, 3, 3}), sketch.weights({7})}, window);
    x = sketch.op("MaxPool", {sketch.op("Relu", {x})}, {{"kernel_shape", Ints{2, 2}}});
    sketch.output(sketch.op("Conv", {x, sketch.weights({4, 7, 1, 1})}));
    expect_exact(sketch, 3, 2);
  }
}

TEST(Smoothing, SurvivesDeadChannelsAndDeadWeights) {
  Sketch sketch;
  Tensor gains = sketch.random({kWidth}), weights = sketch.random({kWidth, kWidth});
  gains.data<float>()[0] = gains.data<float>()[1] = 0;
  std::fill_n(weights.data<float>() + kWidth, 2 * kWidth, 0);
  const std::string x = sketch.op("Mul", {sketch.input({kRows, kWidth}), sketch.constant(gains)});
  sketch.output(sketch.op("MatMul", {x, sketch.constant(weights)}));
  expect_exact(sketch, 1, 1);
}

TEST(Smoothing, IsNotAttemptedOnAFewRows) {
  Sketch sketch;
  sketch.output(dense(sketch, sketch.input({3, kWidth})));
  expect_exact(sketch, 0, 0);
}

}  // namespace
}  // namespace nnpa::test
