// A report is of a warm inference, whatever ran before it, and says what a cold one takes.
#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

constexpr std::int64_t kWidth = 512, kLayers = 4;
constexpr std::uint64_t kTiledWeightBytes = kLayers * kWidth * kWidth * 2;

Sketch dense_layers(bool generates_weights = false) {
  Sketch sketch;
  std::string x = sketch.input({1, kWidth});
  for (int layer = 0; layer < kLayers; ++layer) {
    const std::string weights = generates_weights
                                    ? sketch.op("ConstantOfShape", {sketch.ints({kWidth, kWidth})})
                                    : sketch.weights({kWidth, kWidth});
    x = sketch.op("Tanh", {sketch.op("MatMul", {x, weights})});
  }
  sketch.output(x);
  return sketch;
}

SessionOptions with_cache(const std::string& bytes, Placement placement = Placement::device,
                          Mode mode = Mode::full) {
  return {.settings = {"memory.cache_bytes=" + bytes}, .mode = mode, .placement = placement};
}

TEST(WarmRuns, OnlyTheColdRunFetchesWeightsThatFit) {
  const Report::Simulated time = dense_layers().run(with_cache("8MiB")).report.simulated;
  EXPECT_EQ(time.dram_bytes, 0);
  // A row is quickly multiplied, so the weights' way from DRAM at 40 GB/s is most of the cold run.
  EXPECT_GT(time.cold_s, kTiledWeightBytes / 40e9);
  EXPECT_LT(time.cold_s, kTiledWeightBytes / 40e9 + time.total_s);
  EXPECT_LT(time.total_s, 0.6 * time.cold_s);
}

TEST(WarmRuns, WeightsThatDoNotFitAreFetchedOnEitherSideHoweverTheyAreStored) {
  for (const bool generated : {false, true}) {
    for (const Placement placement : {Placement::device, Placement::host}) {
      const Report report = dense_layers(generated).run(with_cache("1MiB", placement)).report;
      const double bytes = kTiledWeightBytes * (placement == Placement::host ? 2 : 1);
      EXPECT_NEAR(static_cast<double>(report.simulated.dram_bytes) / bytes, 1, 0.02);
      double nodes = 0;
      for (const NodeReport& node : report.nodes) nodes += node.seconds;
      EXPECT_NEAR(nodes, report.simulated.total_s, 1e-12);
    }
  }
}

TEST(WarmRuns, TimesDependOnNeitherEarlierRunsNorTheMode) {
  // The branch depends on the data, so timing mode computes the first layer and not the second.
  Sketch sketch, one("one_"), other("other_");
  const std::string x = sketch.op("MatMul", {sketch.input({40, kWidth}), sketch.weights({kWidth, kWidth})});
  one.output(one.op("MatMul", {x, one.weights({kWidth, 3 * kWidth})}));
  other.output(other.op("MatMul", {x, other.weights({kWidth, kWidth})}));
  const std::string largest = sketch.op("ReduceMax", {x}, {integer("keepdims", 0)});
  sketch.output(sketch.op("If", {sketch.op("Greater", {largest, sketch.number(0)})},
                          {{"then_branch", one.finished()}, {"else_branch", other.finished()}}));
  const std::string input = sketch.inputs.begin()->first;
  const Inputs other_branch{{input, Tensor::zeros({DType::float32, {40, kWidth}})}};
  const Inputs other_shape{{input, sketch.random({300, kWidth})}};

  for (const char* cache : {"0", "700KiB", "2500KiB", "64MiB"}) {
    const Report::Simulated expected = sketch.run(with_cache(cache)).report.simulated;
    for (const Mode mode : {Mode::full, Mode::timing, Mode::lockstep}) {
      Session session = sketch.session(with_cache(cache, Placement::device, mode));
      for (const Inputs& before : {other_branch, sketch.inputs, other_shape}) {
        session.run(before);
        session.run(sketch.inputs);
        EXPECT_EQ(session.report().simulated.total_s, expected.total_s) << cache;
        EXPECT_EQ(session.report().simulated.cold_s, expected.cold_s) << cache;
      }
    }
  }
}

TEST(WarmRuns, ThePlannerKnowsThatLargeWeightsComeFromDram) {
  // With such DRAM the device is the slower side, but only if the weights do not fit the cache.
  const auto unit = [](const char* cache) {
    SessionOptions options = with_cache(cache, Placement::automatic);
    options.settings.emplace_back("memory.dram_gbps=1");
    const Report report = dense_layers().run(options).report;
    return report.nodes.at(0).unit;
  };
  EXPECT_EQ(unit("8MiB"), "nnpa");
  EXPECT_EQ(unit("1MiB"), "host");
}

}  // namespace
}  // namespace nnpa::test
