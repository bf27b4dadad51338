// Plans that depend on data, and what a session keeps between runs.
#include <gmock/gmock.h>

#include <thread>

#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

using Numbers = std::vector<double>;

std::string error_of(const std::function<void()>& action, ErrorKind kind = ErrorKind::invalid) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind);
    return error.what();
  }
  return "no error";
}

void expect_same_time_without_values(const Sketch& model) {
  for (const Placement placement : {Placement::host, Placement::device}) {
    const Report full = model.run({.placement = placement}).report;
    const Report timed = model.run({.mode = Mode::timing, .placement = placement}).report;
    EXPECT_EQ(timed.simulated.total_s, full.simulated.total_s);
    EXPECT_EQ(timed.outputs, full.outputs);
  }
}

TEST(ControlFlow, AnIfFollowsItsConditionFromRunToRun) {
  Sketch model;
  const std::string x = model.input(Tensor::of<float>({2}, {1, 2}));
  Sketch twice("t");
  twice.output(twice.op("Concat", {x, x}, {integer("axis", 0)}));
  Sketch negated("n");
  negated.output(negated.op("Neg", {x}));
  const std::string positive =
      model.op("Greater", {model.op("ReduceSum", {model.op("Tanh", {x})}), model.number(0)});
  const std::string chosen =
      model.op("If", {positive}, {{"then_branch", twice.finished()}, {"else_branch", negated.finished()}});
  model.output(model.op("Add", {chosen, model.number(10)}));

  Session session = model.session({.placement = Placement::device});
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(session.run(model.inputs)[0].tensor.to_doubles(), (Numbers{11, 12, 11, 12}));
    EXPECT_EQ(session.run({{x, Tensor::of<float>({2}, {-1, -2})}})[0].tensor.to_doubles(), (Numbers{11, 12}));
  }
  expect_same_time_without_values(model);
}

TEST(ControlFlow, ALoopCarriesCollectsAndStops) {
  Sketch model;
  const std::string factor = model.input(Tensor::scalar(2.0F));
  Sketch body("b");
  body.input(Tensor::scalar(std::int64_t{0}));
  body.input(Tensor::scalar(true));
  const std::string next = body.op("Mul", {body.input(Shape{}), factor});
  body.output(body.op("Less", {next, body.number(10)}));
  body.output(next);
  body.output(body.op("Neg", {next}));
  const std::string trips = model.input(Tensor::scalar(std::int64_t{100}));
  for (const auto& output :
       model.multi("Loop", {trips, model.constant(Tensor::scalar(true)), model.number(1)}, 2,
                   {{"body", body.finished()}}))
    model.output(output);

  EXPECT_EQ(model.on_device().values(0), Numbers{16});
  EXPECT_EQ(model.on_device().values(1), (Numbers{-2, -4, -8, -16}));
  expect_same_time_without_values(model);
  model.inputs[trips] = Tensor::scalar(std::int64_t{0});
  EXPECT_EQ(model.run().values(0), Numbers{1});
  EXPECT_EQ(model.run().values(1), Numbers{});
}

TEST(ControlFlow, AScanRunsAlongAnyAxisInEitherDirection) {
  Sketch body("b");
  const std::string sum = body.output(body.op("Add", {body.input(Shape{2}), body.input(Shape{2})}));
  body.output(body.op("Identity", {sum}));
  Sketch model;
  const Strings operands{model.constant(Tensor::of<float>({2}, {0, 0})),
                         model.input(Tensor::of<float>({2, 3}, {1, 2, 3, 10, 20, 30}))};
  const Attributes attributes{{"body", body.finished()},          integer("num_scan_inputs", 1),
                              {"scan_input_axes", Ints{1}},       {"scan_output_axes", Ints{-1}},
                              {"scan_input_directions", Ints{1}}, {"scan_output_directions", Ints{1}}};
  model.output(model.multi("Scan", operands, 2, attributes)[1]);
  EXPECT_EQ(model.run().values(), (Numbers{6, 5, 3, 60, 50, 30}));
  expect_same_time_without_values(model);
}

TEST(ControlFlow, ShapesThatDependOnDataArePlannedWhenKnown) {
  Sketch model;
  const std::string x = model.input(Tensor::of<float>({4}, {3, -1, 2, -5}));
  const std::string found = model.op("NonZero", {model.op("Relu", {x})});
  model.output(model.op("Neg", {model.op("Gather", {x, found})}));
  EXPECT_EQ(model.on_device().values(), (Numbers{-3, -2}));
  expect_same_time_without_values(model);
}

TEST(Session, KeepsItsAnswersWhilePlansComeAndGo) {
  Sketch model;
  const std::string count = model.input(Tensor::of<std::int64_t>({1}, {1}));
  model.output(model.op("ReduceSum", {model.op("Expand", {model.input(Tensor::scalar(2.0F)), count})}));
  Session session = model.session();
  for (std::int64_t i = 0; i < 1200; ++i) {
    model.inputs[count] = Tensor::of<std::int64_t>({1}, {i % 40});
    ASSERT_EQ(session.run(model.inputs)[0].tensor.to_doubles(), Numbers{2.0 * (i % 40)});
  }
}

TEST(Session, LoadsWeightsOnceForAllShapesAndNeverInTimingMode) {
  int loads = 0;
  Sketch model;
  // Planning would look at a smaller matrix, to see whether it fits the device's cells.
  const std::string x = model.input({1, 64});
  const Tensor weights = Tensor::deferred({DType::float32, {1025, 64}}, [&](Tensor& target) {
    ++loads;
    std::fill_n(target.data<float>(), target.size(), 1.0F);
  });
  model.output(model.op("MatMul", {x, model.op("Transpose", {model.constant(weights)})}));
  for (const Placement placement : {Placement::host, Placement::device}) {
    for (const auto& [mode, expected] : {std::pair{Mode::timing, 0}, std::pair{Mode::full, 1}}) {
      loads = 0;
      Session session = model.session({.mode = mode, .placement = placement});
      for (const std::int64_t rows : {20, 70, 20}) session.run({{x, model.random({rows, 64})}});
      EXPECT_EQ(loads, expected);
    }
  }
}

TEST(Session, TheMemoryLimitCoversAllWeightsTogether) {
  Sketch model;
  std::string x = model.input({1, 256});
  for (int layer = 0; layer < 8; ++layer) x = model.op("MatMul", {x, model.weights({256, 256})});
  model.output(x);
  // 2 MiB in fp32, and half of that in 16 bits.
  SessionOptions options{.placement = Placement::host, .max_memory = 3 << 19};
  EXPECT_THAT(error_of([&] { model.run(options); }), testing::HasSubstr("--max-memory"));
  options.placement = Placement::device;
  EXPECT_EQ(model.run(options).report.macs.fp16, 8U * 256 * 256);
}

TEST(Session, ErrorsNameTheirCauseAndLeaveItUsable) {
  Sketch model;
  const std::string index = model.input(Tensor::scalar(std::int64_t{1}));
  const std::string gather =
      model.output(model.op("Gather", {model.constant(Tensor::of<float>({2}, {5, 7})), index}));
  Session session = model.session();
  EXPECT_THAT(error_of([&] { session.run({}); }), testing::HasSubstr(index));
  EXPECT_THAT(error_of([&] { session.run({{index, Tensor::scalar(1.0F)}}); }), testing::HasSubstr("float32"));
  EXPECT_THAT(error_of([&] { session.run({{index, Tensor::scalar(std::int64_t{2})}}); }),
              testing::HasSubstr(gather));
  EXPECT_EQ(session.run(model.inputs)[0].tensor.to_doubles(), Numbers{7});

  const Strings unknown{model.op("Frobnicate", {gather}), model.op("Twiddle", {gather})};
  EXPECT_THAT(error_of([&] { model.session(); }, ErrorKind::unsupported),
              testing::AllOf(testing::HasSubstr(unknown[0]), testing::HasSubstr(unknown[1])));
}

TEST(Session, AnOutputSharesItsElementsWithNothing) {
  Sketch model;
  const std::string input = model.output(model.input(Tensor::of<float>({1}, {3})));
  model.output(model.constant(Tensor::of<float>({1}, {5})));
  model.output(model.output(model.op("Neg", {input})));
  Session session = model.session();
  for (int round = 0; round < 2; ++round) {
    Numbers seen;
    for (Output& output : session.run(model.inputs))
      seen.push_back(std::exchange(*output.tensor.data<float>(), 0.0F));
    EXPECT_EQ(seen, (Numbers{3, 5, -3, -3}));
  }
}

TEST(Session, TheNodesAddUpToTheTotalAndCoresContend) {
  Sketch model;
  model.output(model.op("Sin", {model.op("MatMul", {model.input({64, 512}), model.weights({512, 512})})}));
  Session session = model.session({.placement = Placement::device});
  session.run(model.inputs, {.load = Load{.cores = 1, .requests = 4}});
  const Report alone = session.report();
  EXPECT_DOUBLE_EQ(alone.nodes[0].seconds + alone.nodes[1].seconds, alone.simulated.total_s);
  EXPECT_EQ(alone.macs.fp16, 64U * 512 * 512);
  EXPECT_DOUBLE_EQ(alone.shared_use->p99_s, alone.simulated.total_s);
  session.run(model.inputs, {.load = Load{.cores = 8, .requests = 32}});
  const SharedUse crowded = *session.report().shared_use;
  EXPECT_GT(crowded.mean_waiting_s, 0);
  EXPECT_GT(crowded.requests_per_s, alone.shared_use->requests_per_s);
}

TEST(Session, DifferentDevicesRunSideBySideOnThreads) {
  Sketch model;
  model.output(
      model.op("Softmax", {model.op("MatMul", {model.input({40, 200}), model.weights({200, 130})})}));
  std::vector<std::jthread> threads;
  for (const char* device : {"z16", "z17", "z16", "z17"}) {
    threads.emplace_back([&model, device, expected = model.on_device(device)] {
      for (int round = 0; round < 5; ++round) {
        const Outcome outcome = model.on_device(device);
        EXPECT_EQ(outcome.values(), expected.values());
        EXPECT_EQ(outcome.report.simulated.total_s, expected.report.simulated.total_s);
      }
    });
  }
}

}  // namespace
}  // namespace nnpa::test
