// Each device form against the host kernel, which shares no arithmetic or layout code with it.
#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

// A few roundings to 10 significant bits.
constexpr double kDeviceError = 4e-3;

void expect_on_device(Sketch& model, const Strings& outputs, const Strings& devices = {"z16", "z17"}) {
  for (const std::string& output : outputs) model.output(output);
  const std::string node = model.graph.nodes.back().name;
  const Outcome host = model.on_host();
  for (const std::string& device : devices) {
    SCOPED_TRACE(text(device, " ", node, " ", host.outputs[0].tensor.shape()));
    const Outcome outcome = model.on_device(device);
    EXPECT_EQ(outcome.node(node).unit, "nnpa") << outcome.node(node).reason;
    EXPECT_EQ(outcome.report.range_violations, 0U);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      EXPECT_LT(relative_error(outcome.values(i), host.values(i)), kDeviceError) << "output " << i;
    const Outcome timed = model.run({.device = device, .mode = Mode::timing, .placement = Placement::device});
    EXPECT_EQ(timed.report.simulated.total_s, outcome.report.simulated.total_s);
  }
}

TEST(Lowering, ArithmeticBroadcastsInputsAndConstants) {
  const std::vector<std::pair<Shape, Shape>> shapes{{{2, 3, 70}, {2, 3, 70}},
                                                    {{2, 3, 70}, {70}},
                                                    {{}, {5, 9}},
                                                    {{2, 1, 5}, {3, 1}},
                                                    {{2, 3, 4, 5, 6}, {3, 1, 5, 1}}};
  for (const char* op : {"Add", "Sub", "Mul", "Div", "Min", "Max"}) {
    for (const auto& [a, b] : shapes) {
      for (const int constant : {-1, 0, 1}) {
        Sketch model;
        const auto operand = [&](int index, const Shape& shape) {
          const Tensor value = model.random(shape, 0.5, 3);
          return index == constant ? model.constant(value) : model.input(value);
        };
        expect_on_device(model, {model.op(op, {operand(0, a), operand(1, b)})}, {"z16"});
      }
    }
  }
}

TEST(Lowering, Activations) {
  for (const char* op : {"Relu", "Tanh", "Sigmoid", "Exp", "Neg", "HardSigmoid", "HardSwish", "Softplus",
                         "Gelu", "Softmax", "LogSoftmax"}) {
    Sketch model;
    expect_on_device(model, {model.op(op, {model.input(model.random({3, 5, 67}, -4, 4))})});
  }
  for (const char* op : {"Log", "Sqrt", "Reciprocal", "LeakyRelu"}) {
    Sketch model;
    expect_on_device(model, {model.op(op, {model.input(model.random({33, 7}, 0.1, 4))})}, {"z17"});
  }
  for (const float exponent : {2.0F, 3.0F, 5.0F, 6.0F}) {
    Sketch model;
    expect_on_device(model, {model.op("Pow", {model.input({9, 9}), model.number(exponent)})});
  }
}

TEST(Lowering, MatmulOfAnyRank) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{5, 70}, {70, 65}},       {{70}, {70, 3}},        {{4, 70}, {70}},
      {{2, 3, 17, 9}, {9, 4}},   {{5, 9}, {2, 3, 9, 4}}, {{2, 3, 5, 9}, {2, 3, 9, 4}},
      {{2, 1, 5, 9}, {3, 9, 4}}, {{9}, {2, 9, 4}},       {{3, 5, 1}, {1, 1, 7}}};
  for (const auto& [a, b] : shapes) {
    for (const bool constant : {false, true}) {
      Sketch model;
      expect_on_device(model,
                       {model.op("MatMul", {model.input(a), constant ? model.weights(b) : model.input(b)})});
    }
  }
  Sketch model;
  const std::string a = model.op("Tanh", {model.input({9, 20})});
  const std::string b = model.op("Tanh", {model.input({66, 9})});
  expect_on_device(
      model, {model.op("Gemm", {a, b, model.input({66})}, {integer("transA", 1), integer("transB", 1)})});
}

// A prime, so that no cut is even.
constexpr std::int64_t kOver = 32843;

TEST(Lowering, SplitsMatmulsAndArithmetic) {
  for (const auto& [a, b] : std::vector<std::pair<Shape, Shape>>{{{kOver, 2}, {2, 3}},
                                                                 {{2, kOver, 2}, {2, 2, 3}},
                                                                 {{2, 3}, {3, kOver}},
                                                                 {{2, 2 * kOver}, {2 * kOver, 3}}}) {
    for (const bool constant : {false, true}) {
      Sketch model;
      expect_on_device(model,
                       {model.op("MatMul", {model.input(a), constant ? model.weights(b) : model.input(b)})},
                       {"z16"});
    }
  }
  for (const Shape& shape : {Shape{2, kOver}, Shape{kOver, 2}}) {
    Sketch model;
    expect_on_device(model, {model.op("Add", {model.input(shape), model.weights({shape[1]})})}, {"z16"});
  }
}

TEST(Lowering, SplitsWindows) {
  for (const Shape& shape : {Shape{1, 2, 5, 2101}, Shape{2, 1, 1500, 4}, Shape{2, 70, 1031, 3}}) {
    const Attributes window{
        {"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, {"pads", Ints{1, 1, 1, 1}}};
    for (const std::string op : {"MaxPool", "AveragePool"}) {
      Sketch sliding;
      expect_on_device(sliding, {sliding.op(op, {sliding.input(shape)}, window)});
      // On a ramp, blocks of unequal size must not count alike.
      Sketch global;
      Tensor ramp = global.random(shape);
      for (std::int64_t i = 0; i < ramp.size(); ++i)
        ramp.data<float>()[i] += static_cast<float>(i % (shape[2] * shape[3])) / 100;
      expect_on_device(global, {global.op("Global" + op, {global.input(ramp)})});
    }
  }
}

TEST(Lowering, SplitsGiveTheSameBitsInEveryMode) {
  Sketch model;
  const std::string tall = model.op("MatMul", {model.input({kOver, 2}), model.weights({2, 3})});
  const Strings outputs{
      model.op("Softmax", {tall}), model.op("Softmax", {model.input({2, kOver})}),
      model.op("Conv", {model.input({1, 2, kOver}), model.weights({2, 2, 3})}, {{"pads", Ints{1, 1}}})};
  expect_on_device(model, outputs, {"z16"});
  const Outcome full = model.on_device("z16");
  for (const Mode mode : {Mode::functional, Mode::lockstep}) {
    const Outcome other = model.run({.device = "z16", .mode = mode, .placement = Placement::device});
    for (std::size_t i = 0; i < outputs.size(); ++i) EXPECT_TRUE(other.values(i) == full.values(i)) << i;
  }
}

TEST(Lowering, CutRowsStayTiled) {
  Sketch model;
  std::string x = model.op("MatMul", {model.input({kOver, 2}), model.weights({2, 3})});
  x = model.op("Mul", {model.op("Tanh", {x}), model.weights({3})});
  expect_on_device(model, {model.op("MatMul", {model.op("Softmax", {x}), model.weights({3, 2})})}, {"z16"});
  const Outcome outcome = model.on_device("z16");
  EXPECT_EQ(std::ranges::count_if(outcome.report.nodes,
                                  [](const NodeReport& node) { return node.layout_seconds > 0; }),
            2)
      << "only the input and the output are converted";
}

TEST(Lowering, WindowsWithEveryPadding) {
  for (const Ints& pads : {Ints{0, 0, 0, 0}, Ints{1, 1, 1, 1}, Ints{0, 2, 1, 0}, Ints{2, 0, 2, 1}}) {
    for (const std::int64_t stride : {1, 2}) {
      Attributes window{{"kernel_shape", Ints{3, 3}}, {"strides", Ints{stride, stride}}, {"pads", pads}};
      for (const char* op : {"Conv", "ConvTranspose"}) {
        Sketch model;
        expect_on_device(
            model,
            {model.op(op, {model.input({2, 5, 8, 7}), model.weights({5, 5, 3, 3}), model.weights({5})},
                      window)},
            {"z16"});
      }
      for (const std::int64_t variant : {0, 1, 2, 3}) {
        window.set("ceil_mode", variant % 2);
        window.set("count_include_pad", variant / 2);
        for (const char* op : {"MaxPool", "AveragePool"}) {
          Sketch model;
          expect_on_device(model, {model.op(op, {model.input({2, 5, 8, 7})}, window)}, {"z16"});
        }
      }
    }
  }
  Sketch model;
  expect_on_device(model, {model.op("Conv", {model.input({2, 3, 40}), model.weights({66, 3, 5})},
                                    {{"pads", Ints{4, 0}}})});
}

TEST(Lowering, ReductionsAndNormalisation) {
  for (const auto& [op, axes] : std::vector<std::pair<std::string, Ints>>{
           {"ReduceMean", {2, 3}}, {"ReduceMean", {1, 2}}, {"ReduceMax", {-1}}, {"ReduceMin", {3}}}) {
    Sketch model;
    expect_on_device(
        model, {model.op(op, {model.input(model.random({2, 5, 6, 70}, 1, 2)), model.ints(axes)})}, {"z17"});
  }
  for (const Shape& normalized : {Shape{70}, Shape{18, 70}}) {
    Sketch model;
    const Strings operands{model.input({2, 18, 70}), model.weights(normalized), model.weights(normalized)};
    expect_on_device(model,
                     {model.op("LayerNormalization", operands, {integer("axis", -std::ssize(normalized))})},
                     {"z17"});
  }
}

TEST(Lowering, RecurrentLayersInEveryDirection) {
  for (const std::int64_t gates : {4, 3}) {
    for (const std::string direction : {"forward", "reverse", "bidirectional"}) {
      for (const bool all_steps : {true, false}) {
        const std::int64_t d = direction == "bidirectional" ? 2 : 1;
        constexpr std::int64_t kUnits = 66;
        Sketch model;
        const auto small = [&](const Shape& shape) { return model.constant(model.random(shape, -0.1, 0.1)); };
        const Strings operands{model.input({4, 3, 9}),
                               model.weights({d, gates * kUnits, 9}),
                               small({d, gates * kUnits, kUnits}),
                               small({d, 2 * gates * kUnits}),
                               "",
                               model.input({d, 3, kUnits})};
        Attributes attributes{integer("hidden_size", kUnits), {"direction", direction}};
        if (gates == 3) attributes.set("linear_before_reset", std::int64_t{1});
        const Strings outputs = model.multi(gates == 4 ? "LSTM" : "GRU", operands, gates - 1, attributes);
        expect_on_device(model, {outputs.begin() + (all_steps ? 0 : 1), outputs.end()}, {"z16"});
      }
    }
  }
}

TEST(Lowering, GruStopsEachSequenceAtItsLength) {
  for (const std::string direction : {"forward", "reverse"}) {
    Sketch model;
    const Strings operands{model.input({5, 3, 9}), model.weights({1, 12, 9}), model.weights({1, 12, 4}), "",
                           model.input(Tensor::of<std::int32_t>({3}, {5, 1, 3}))};
    expect_on_device(
        model, model.multi(
                   "GRU", operands, 2,
                   {integer("hidden_size", 4), integer("linear_before_reset", 1), {"direction", direction}}));
  }
}

// Scratch that a form asked for only with values would move its other buffers, and so change what is cached.
TEST(Lowering, Int8PassesUseTheSameMemoryInEveryMode) {
  Sketch model;
  const std::string image = model.op("Conv", {model.input({2, 5, 30, 30}), model.weights({70, 5, 3, 3})});
  const std::string rows = model.op("MatMul", {image, model.weights({28, 90})});
  model.output(model.op("MatMul", {rows, model.input({90, 40})}));
  for (const int cache_bytes : {1 << 20, 1 << 21, 1 << 28}) {
    SessionOptions options{.settings = {text("memory.cache_bytes=", cache_bytes)},
                           .placement = Placement::device,
                           .quantization = Quantization{.symmetric_weights = false}};
    const Report full = model.run(options).report;
    options.mode = Mode::timing;
    const Report timed = model.run(options).report;
    EXPECT_GT(full.macs.s8, 0U);
    EXPECT_EQ(timed.simulated.total_s, full.simulated.total_s) << cache_bytes;
    EXPECT_EQ(timed.simulated.cold_s, full.simulated.cold_s) << cache_bytes;
    EXPECT_EQ(timed.simulated.dram_bytes, full.simulated.dram_bytes) << cache_bytes;
  }
}

TEST(Lowering, AttentionHeadsStayTiled) {
  Sketch model;
  const std::string x = model.input({2, 16, 128});
  const auto heads = [&](const Ints& permutation) {
    const std::string projected =
        model.op("MatMul", {x, model.constant(model.random({128, 128}, -0.05, 0.05))});
    return model.op("Transpose", {model.op("Reshape", {projected, model.ints({2, 16, 2, 64})})},
                    {{"perm", permutation}});
  };
  const std::string scores =
      model.op("Softmax", {model.op("MatMul", {heads({0, 2, 1, 3}), heads({0, 2, 3, 1})})});
  const std::string context = model.op("Transpose", {model.op("MatMul", {scores, heads({0, 2, 1, 3})})},
                                       {{"perm", Ints{0, 2, 1, 3}}});
  const std::string last =
      model.op("MatMul", {model.op("Reshape", {context, model.ints({2, 16, 128})}), model.weights({128, 8})});
  expect_on_device(model, {last});
  const Outcome outcome = model.on_device();
  EXPECT_EQ(std::ranges::count_if(outcome.report.nodes,
                                  [](const NodeReport& node) { return node.layout_seconds > 0; }),
            2)
      << "only the input and the output are converted";
}

}  // namespace
}  // namespace nnpa::test
