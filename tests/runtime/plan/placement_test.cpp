// Where nodes run, and what happens when the numbers do not fit.
#include <gmock/gmock.h>

#include <limits>

#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

using testing::HasSubstr;

constexpr float kInfinite = std::numeric_limits<float>::infinity();

TEST(Placement, AutoMatchesTheBestOfEveryPinning) {
  Sketch model;
  const std::string first = model.op("MatMul", {model.input({24, 96}), model.weights({96, 128})});
  const std::string squashed = model.op("Tanh", {first});
  const std::string sum = model.op("Add", {squashed, model.op("Sin", {first})});
  const std::string narrow = model.op("MatMul", {sum, model.weights({128, 2})});
  const Strings movable{first, squashed, sum, narrow, model.output(model.op("Softmax", {narrow}))};

  double best = INFINITY;
  for (int mask = 0; mask < 1 << movable.size(); ++mask) {
    SessionOptions options{.mode = Mode::timing};
    for (std::size_t i = 0; i < movable.size(); ++i)
      options.pins[movable[i]].on_device = ((mask >> i) & 1) != 0;
    best = std::min(best, model.run(options).report.simulated.total_s);
  }
  const Outcome automatic = model.run();
  EXPECT_EQ(automatic.report.simulated.total_s, best);
  EXPECT_EQ(automatic.node(first).unit, "nnpa");
  EXPECT_EQ(automatic.node(movable.back()).unit, "host");
}

TEST(Placement, SaysWhyANodeIsOnTheHost) {
  Sketch model;
  const std::string depthwise =
      model.op("Conv", {model.input({1, 8, 3, 70}), model.weights({8, 1, 3, 3})}, {integer("group", 8)});
  const std::string root = model.op("Sqrt", {model.op("Abs", {depthwise})});
  const std::string wide = model.output(model.op("Conv", {root, model.weights({1, 8, 1, 65})}));
  const Outcome outcome = model.on_device("z16");
  EXPECT_THAT(outcome.node(depthwise).reason, HasSubstr("against"));
  EXPECT_THAT(outcome.node(root).reason, HasSubstr("no SQRT"));
  EXPECT_THAT(outcome.node(wide).reason, HasSubstr("limit"));
  EXPECT_EQ(outcome.report.macs.host, 8U * 68 * 9 + 4 * 8 * 65);
}

TEST(Placement, SplitsAMatmulOverAcceleratorsOnlyWhenThatPays) {
  for (const auto& [size, pays] : {std::pair{768, true}, std::pair{64, false}}) {
    Sketch model;
    const std::string product =
        model.output(model.op("MatMul", {model.input({size, size}), model.weights({size, size})}));
    const Outcome alone = model.on_device();
    const Outcome shared = model.run({.settings = {"accelerator.count=4"}, .placement = Placement::device});
    EXPECT_EQ(shared.values(), alone.values());
    EXPECT_EQ(shared.report.simulated.device_s < alone.report.simulated.device_s, pays);
    EXPECT_EQ(shared.node(product).reason.find("accelerators") != std::string::npos, pays);
  }
}

TEST(Placement, ABatchOfShortMatricesReadsItsWeightsOnce) {
  Sketch model;
  model.output(model.op("MatMul", {model.input({8, 16, 500}), model.weights({500, 700})}));
  const Outcome outcome = model.on_device();
  EXPECT_LT(relative_error(outcome.values(), model.on_host().values()), 2e-3);
  constexpr std::uint64_t kWeightBytes = 2 * 500 * 700;
  EXPECT_LT(outcome.report.counters.bytes_read, 3 * kWeightBytes)
      << "once for each matrix would be eight times";
}

TEST(Fallback, MasksOfEverySpellingGiveTheFp32Answer) {
  for (const float fill : {-kInfinite, std::numeric_limits<float>::lowest(), -1e9F, -10000.0F}) {
    for (const bool selects : {true, false}) {
      if (std::isinf(fill) && !selects) continue;
      Sketch model;
      // The second row is masked throughout, unless that would be undefined.
      const std::string hidden = model.input(
          Tensor::of<bool>({2, 1, 4}, {false, false, true, true, !std::isinf(fill), true, true, true}));
      const std::string mask =
          selects ? model.op("Where", {hidden, model.number(fill), model.number(0)})
                  : model.op("Mul", {model.op("Cast", {hidden}, {integer("to", 1)}), model.number(fill)});
      const std::string scores = model.op("MatMul", {model.input({2, 4, 8}), model.input({2, 8, 4})});
      const std::string weights = model.op("Softmax", {model.op("Add", {scores, mask})});
      const std::string context = model.output(model.op("MatMul", {weights, model.input({2, 4, 8})}));
      const Outcome outcome = model.on_device();
      EXPECT_LT(relative_error(outcome.values(), model.on_host().values()), 5e-3) << fill;
      EXPECT_EQ(outcome.node(weights).unit, "nnpa");
      EXPECT_EQ(outcome.node(context).unit, "nnpa");
      EXPECT_EQ(outcome.report.range_violations, 0U);
    }
  }
}

TEST(Fallback, AnOverflowRerunsNodesOnTheHostUntilTheValuesFit) {
  Sketch model;
  const std::string x = model.input(Tensor::of<float>({2}, {1, 40}));
  const std::string huge = model.op("Exp", {model.op("Relu", {x})});
  const std::string back = model.op("Mul", {model.op("Reshape", {huge, model.ints({1, 2})}),
                                            model.constant(Tensor::of<float>({1}, {0x1p-28F}))});
  const std::string last = model.output(model.op("Neg", {back}));
  model.output(huge);
  const Outcome outcome = model.on_device();
  EXPECT_LT(relative_error(outcome.values(0), {-std::exp(1) * 0x1p-28, -std::exp(40) * 0x1p-28}), 1e-3);
  EXPECT_LT(relative_error(outcome.values(1), {std::exp(1), std::exp(40)}), 1e-6);
  EXPECT_EQ(outcome.node(huge).range_violations, 1U);
  EXPECT_EQ(outcome.node(back).range_violations, 1U);
  EXPECT_EQ(outcome.node(last).range_violations, 0U);

  Session session = model.session({.placement = Placement::device});
  session.run(model.inputs);
  session.run({{x, Tensor::of<float>({2}, {1, 2})}});
  EXPECT_EQ(session.report().range_violations, 0U) << "a violation does not outlast its run";
}

TEST(Fallback, InputsThatAreTooLargeOrInfiniteGoToTheHost) {
  Sketch model;
  const std::string x = model.input(Tensor::of<float>({3}, {1, 1e20F, -1e20F}));
  const std::string relu = model.output(model.op("Relu", {x}));
  const Outcome saturated = model.on_device();
  EXPECT_EQ(saturated.values(), (std::vector<double>{1, 1e20F, 0}));
  EXPECT_EQ(saturated.node(relu).saturated, 2U);
  EXPECT_THAT(saturated.report.warnings, testing::Contains(HasSubstr("too large for the device")));

  model.inputs[x] = Tensor::of<float>({3}, {1, kInfinite, -kInfinite});
  const Outcome infinite = model.on_device();
  EXPECT_EQ(infinite.values(), (std::vector<double>{1, INFINITY, 0}));
  EXPECT_EQ(infinite.node(relu).range_violations, 1U);
}

TEST(Fallback, AnOutputThatNothingReadsIsNotJudged) {
  Sketch model;
  const std::string x = model.input({4, 2, 16});
  const Strings results = model.multi("LSTM", {x, model.weights({1, 32, 16}), model.weights({1, 32, 8})}, 2,
                                      {{"hidden_size", std::int64_t{8}}});
  model.output(results[1]);
  const Outcome outcome = model.on_device();
  EXPECT_GT(outcome.report.macs.fp16, 0U);
  EXPECT_EQ(outcome.report.range_violations, 0U);
}

TEST(Fallback, WeightsThatDoNotFitAreNeverSaturated) {
  Sketch model;
  model.output(model.op("MatMul", {model.input(Tensor::of<float>({1, 1}, {0x1p-20F})),
                                   model.constant(Tensor::of<float>({1, 1}, {0x1p40F}))}));
  EXPECT_EQ(model.on_device().values(), std::vector<double>{0x1p20});
}

}  // namespace
}  // namespace nnpa::test
