// The real limits take gigabytes to cross together. A device with tiny ones takes every way of splitting in
// milliseconds, and the host's kernels say what the results should be.
#include <cstring>
#include <random>

#include "nnpa/firmware/validate.hpp"
#include "nnpa/runtime/backend/simulated/simulated_backend.hpp"
#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"
#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

struct SmallLimits {
  const char* device;
  isa::Dims dims;
  std::uint64_t bytes;
  int accelerators = 1;
};

void PrintTo(const SmallLimits& limits, std::ostream* out) {  // NOLINT(*-identifier-naming)
  *out << limits.device << " with " << limits.bytes << " bytes";
}

// The simulator behind a firmware that announces and enforces other limits.
class SmallDevice final : public backend::Backend {
 public:
  SmallDevice(const SmallLimits& limits, const sim::Config& config, sim::Mode mode)
      : real_(config, mode, backend::SimulatedBackend::Use::dry_runs) {
    capabilities_ = {driver::Driver(real_).capabilities(), real_.extensions()};
    capabilities_.query.max_dims = limits.dims;
    capabilities_.query.max_tensor_bytes = limits.bytes;
  }

  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override {
    if (function == isa::Function::query) {
      std::memcpy(static_cast<void*>(&block), &capabilities_.query, sizeof capabilities_.query);
      return {};
    }
    const isa::Completion verdict = judge(isa::decode(function, block));
    return verdict.condition == isa::ConditionCode::rejected ? verdict : real_.execute(function, block);
  }
  isa::Completion execute_side_by_side(std::span<const isa::Instruction> instructions) override {
    for (const isa::Instruction& instruction : instructions) {
      isa::Completion verdict = judge(instruction);
      if (verdict.condition == isa::ConditionCode::rejected) return verdict;
    }
    return real_.execute_side_by_side(instructions);
  }
  void run_on_host(traces::HostActivity activity, std::string_view what, const sim::HostWork& work,
                   std::span<const sim::Access> accesses) override {
    real_.run_on_host(activity, what, work, accesses);
  }
  isa::Extensions extensions() const override { return real_.extensions(); }
  std::string name() const override { return "small"; }
  int accelerators() const override { return real_.accelerators(); }
  backend::Elapsed elapsed() const override { return real_.elapsed(); }
  void reset_clock() override { real_.reset_clock(); }
  bool computes_values() const override { return real_.computes_values(); }

 private:
  isa::Completion judge(const isa::Instruction& instruction) const {
    return firmware::validate(instruction, isa::block_format(isa::encode(instruction)), capabilities_,
                              firmware::Access::addresses_only);
  }

  backend::SimulatedBackend real_;
  firmware::Capabilities capabilities_;
};

// The first two reach only limits on dimensions, and the others mostly the limit on bytes.
constexpr std::array kSmallDevices{
    SmallLimits{"z16", {4, 6, 128, 128}, 1 << 30}, SmallLimits{"z17", {4, 6, 128, 256}, 1 << 30},
    SmallLimits{"z17", {64, 64, 512, 512}, 1 << 17}, SmallLimits{"z17", {4, 8, 256, 256}, 1 << 18, 2}};

class Splitting : public testing::TestWithParam<SmallLimits> {
 protected:
  static bool is_z17() { return std::string_view(GetParam().device) == "z17"; }

  std::int64_t from(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  // A size that is as likely to be small as to be over the limits.
  std::int64_t size() { return from(0, 1) == 0 ? from(1, 70) : from(120, 600); }

  // Every operation must run on the device, with no rerun on the host.
  static void expect_right(Sketch& model, const Strings& outputs, double tolerance = 4e-3,
                           const SessionOptions& given = {}) {
    for (const std::string& output : outputs) model.output(output);
    std::string shapes;
    for (const auto& [name, tensor] : model.inputs) shapes += text(" ", tensor.shape());
    for (const auto& [name, tensor] : model.graph.initializers) shapes += text(" ", tensor.shape());
    SCOPED_TRACE(outputs[0] + shapes);

    const sim::Config config = sim::Config::load(
        GetParam().device, {text("accelerator.count=", GetParam().accelerators),
                            text("architecture.int32_matmul=", is_z17() ? "true" : "false")});
    SmallDevice device(GetParam(), config, sim::Mode::functional);
    SmallDevice spare(GetParam(), config, sim::Mode::timing);
    const plan::Stack& stack = stacks::nnpa_sim();
    plan::DryRunCostModel costs(spare, *stack.host_costs);
    SessionOptions options = given;
    options.placement = Placement::device;
    execution::Profiler profiler(device);
    execution::Engine engine(model.graph, options, stack, device, costs, profiler);
    const std::vector<Tensor> results = engine.run(execution::convert_inputs(model.graph, model.inputs));

    for (const plan::PlacedOp& placed : profiler.regions().at(0)->placed) {
      const bool is_auxiliary =
          placed.op->is_view() || placed.op->is("Transpose") || placed.op->is("FindScale");
      EXPECT_TRUE(placed.form || is_auxiliary) << placed.op->node.op << ": " << placed.reason;
    }
    for (const Node& node : model.graph.nodes) EXPECT_EQ(profiler.of(&node).range_violations, 0U);
    options.placement = Placement::host;
    const Outcome host = model.run(options);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      EXPECT_LE(relative_error(results[i].to_doubles(), host.values(i)), tolerance) << "output " << i;
  }

  static constexpr int kRounds = 12;

 private:
  std::mt19937 random_{13};
};

TEST_P(Splitting, ElementWiseChainsWithBroadcasts) {
  for (int round = 0; round < kRounds; ++round) {
    const Shape shape{from(1, 6), size(), size()};
    Sketch model;
    // A row of padding would hold zeros or rubbish, of which there is no logarithm.
    std::string x = model.op("Log", {model.input(model.random(shape, 2, 9))});
    x = model.op("Mul", {x, model.weights({shape[2]})});
    x = model.op("Add", {x, model.input({shape[0], 1, shape[2]})});
    expect_right(model, {model.op("Div", {x, model.input(model.random({shape[1], 1}, 1, 2))})});
  }
  Sketch model;
  const auto channels = [&] { return model.constant(model.random({131}, 1, 2)); };
  expect_right(model, {model.op("BatchNormalization", {model.input({2, 131, 19, 41}), channels(), channels(),
                                                       channels(), channels()})});
}

TEST_P(Splitting, MatmulsOfEveryForm) {
  for (int round = 0; round < 4 * kRounds; ++round) {
    const std::int64_t m = size(), k = size(), n = size(), stack = from(2, 6);
    Sketch model;
    // An operand that a device node makes is tiled already, so a z17 transposes it itself.
    const auto operand = [&](std::int64_t rows, std::int64_t columns, bool may_be_constant) {
      const std::int64_t matrices = from(0, 1) == 0 ? 1 : stack;
      const bool transposed = from(0, 2) == 0;
      const Shape shape = transposed ? Shape{matrices, columns, rows} : Shape{matrices, rows, columns};
      std::string value = may_be_constant && from(0, 1) == 0 ? model.weights(shape) : model.input(shape);
      if (from(0, 1) == 0) value = model.op("Neg", {value});
      return transposed ? model.op("Transpose", {value}, {{"perm", Ints{0, 2, 1}}}) : value;
    };
    const std::string a = operand(m, k, false);
    std::string y = model.op("MatMul", {a, operand(k, n, true)});
    if (from(0, 1) == 0) y = model.op("Relu", {model.op("Add", {y, model.weights({n})})});
    expect_right(model, {y});
  }
  Sketch model;
  expect_right(model, {model.op("MatMul", {model.input({37, 16, 120}), model.weights({120, 300})})});
}

TEST_P(Splitting, FunctionsOfARow) {
  for (int round = 0; round < kRounds; ++round) {
    const Shape shape{from(1, 6), size(), size() + 1};
    Sketch model;
    // A ramp gives the stretches of a row very different shares of its sum. Its values fit a cell exactly.
    Tensor values = model.random(shape, 0, 16);
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const std::int64_t ramp = i % shape[2] / 16;
      values.data<float>()[i] = (std::floor(values.data<float>()[i]) - static_cast<float>(ramp)) / 4;
    }
    const std::string x = model.input(values);
    Strings outputs{model.op("Softmax", {x}), model.op("LogSoftmax", {x})};
    if (is_z17()) {
      outputs.push_back(model.op("ReduceMax", {x, model.ints({-1})}));
      outputs.push_back(model.op("ReduceMin", {x, model.ints({-1})}));
      outputs.push_back(
          model.op("LayerNormalization", {x, model.weights({shape[2]}), model.weights({shape[2]})}));
    }
    expect_right(model, outputs);
  }
}

TEST_P(Splitting, ASoftmaxWhoseStretchesAreFarApart) {
  constexpr std::int64_t kLength = 700;
  for (const std::int64_t rows : {3, 100}) {
    Sketch model;
    // The results of all but a row's peaks underflow, so nothing else says what a stretch's sum is.
    Tensor values = model.random({rows, kLength}, -9000, -8000);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t peaks = from(1, 4); peaks > 0; --peaks)
        values.data<float>()[row * kLength + from(0, kLength - 1)] = static_cast<float>(from(500, 502));
    }
    expect_right(model, {model.op("Softmax", {model.input(values)})});
  }
}

TEST_P(Splitting, Attention) {
  for (int round = 0; round < kRounds / 2; ++round) {
    const std::int64_t queries = size(), keys = from(129, 600), width = from(0, 1) == 0 ? 4 : 70;
    Sketch model;
    const std::string y =
        model.op("Attention", {model.input({1, 4, queries, width}), model.input({1, 2, keys, width}),
                               model.input(model.random({1, 2, keys, width}, 0, 1))});
    model.graph.nodes.back().opset = 23;
    expect_right(model, {y});
  }
}

TEST_P(Splitting, ConvolutionsAndPools) {
  for (int round = 0; round < 2 * kRounds; ++round) {
    const bool many_channels = round % 3 == 0;
    const std::int64_t inputs = many_channels ? size() : from(1, 70),
                       outputs = many_channels ? size() : from(1, 9);
    const Shape shape{from(1, 6), inputs, from(3, many_channels ? 4 : 17), from(3, many_channels ? 9 : 300)};
    const Attributes window{{"kernel_shape", Ints{from(2, 3), 3}},
                            {"strides", Ints{from(1, 2), from(1, 3)}},
                            {"pads", Ints{from(0, 1), from(0, 2), from(0, 1), from(0, 1)}}};
    const std::int64_t height = window.ints("kernel_shape")[0];
    Sketch model;
    const std::string x = model.input(shape);
    const std::string y =
        round % 4 == 1
            ? model.op("ConvTranspose", {x, model.weights({inputs, outputs, height, 3})}, window)
            : model.op("Conv", {x, model.weights({outputs, inputs, height, 3}), model.weights({outputs})},
                       window);
    Strings results{round % 2 == 0 ? model.op("Relu", {y}) : y};
    // A pool's own limit on the size of a map is below any real device's limit on a dimension.
    if (many_channels) results.push_back(model.op(round % 2 == 0 ? "MaxPool" : "AveragePool", {x}, window));
    expect_right(model, results);
  }
}

TEST_P(Splitting, DilatedAndGroupedConvolutions) {
  for (int round = 0; round < kRounds; ++round) {
    const std::int64_t groups = from(1, 3), inputs = round % 3 == 0 ? size() : 64 * from(1, 3), outputs = 64;
    const Attributes window{
        {"group", groups}, {"strides", Ints{from(1, 2), from(1, 2)}}, {"dilations", Ints{2, from(1, 3)}}};
    Sketch model;
    const std::string x =
        model.input({from(1, 2), groups * inputs, from(3, 4), round % 3 == 0 ? from(4, 9) : from(4, 280)});
    const bool is_transposed = round % 2 == 1;
    const Shape shape =
        is_transposed ? Shape{groups * inputs, outputs, 2, 2} : Shape{groups * outputs, inputs, 2, 2};
    const std::string weights = round % 4 < 2 ? model.weights(shape) : model.input(shape);
    expect_right(model, {model.op(is_transposed ? "ConvTranspose" : "Conv", {x, weights}, window)});
  }
}

TEST_P(Splitting, RecurrentLayers) {
  for (int round = 0; round < kRounds; ++round) {
    const std::int64_t gates = from(3, 4), directions = from(1, 2), steps = from(1, 5);
    const std::int64_t batch = round % 2 == 0 ? from(1, 9) : from(129, 300), features = size();
    const std::int64_t units = round % 4 == 0 ? from(129, 270) : from(1, 70);
    Sketch model;
    const auto small = [&](const Shape& shape) { return model.constant(model.random(shape, -0.1, 0.1)); };
    Strings operands{model.input({steps, batch, features}),
                     small({directions, gates * units, features}),
                     small({directions, gates * units, units}),
                     small({directions, 2 * gates * units}),
                     "",
                     model.input({directions, batch, units})};
    if (gates == 4) operands.push_back(model.input({directions, batch, units}));
    Attributes attributes{integer("hidden_size", units),
                          {"direction", std::string(directions == 2 ? "bidirectional" : "reverse")}};
    if (gates == 3) attributes.set("linear_before_reset", std::int64_t{1});
    const Strings outputs = model.multi(gates == 4 ? "LSTM" : "GRU", operands, gates - 1, attributes);
    expect_right(model, {outputs.begin() + from(0, 1), outputs.end()});
  }
}

TEST_P(Splitting, Int8Products) {
  if (!is_z17()) return;
  const auto codes = [&](const Shape& shape) {
    std::vector<std::uint8_t> values(element_count(shape));
    for (std::uint8_t& value : values) value = from(0, 255);
    return Tensor::of(shape, values);
  };
  for (int round = 0; round < kRounds; ++round) {
    // On a real device the s8 unit's sums would overflow long before the inner dimension reached a limit.
    const std::int64_t m = size(), k = from(1, 64), n = size(), stack = from(1, 6);
    const Shape b = round % 3 == 0 ? Shape{stack, k, n} : Shape{k, n};
    Sketch exact;
    expect_right(exact,
                 {exact.op("MatMulInteger", {exact.input(codes({stack, m, k})), exact.constant(codes(b)),
                                             exact.constant(codes({})), exact.constant(codes({}))})},
                 0);
    // Rounding the input to a cell moves some of its codes by one step of the 255.
    Sketch dynamic;
    const std::string x = dynamic.op("Neg", {dynamic.input({stack, m, k})});
    expect_right(dynamic, {dynamic.op("MatMul", {x, dynamic.weights(b)})}, 2.0 / 255,
                 {.quantization = Quantization{}});
  }
  Sketch model;
  expect_right(model, {model.op("Conv", {model.input({2, 5, 23, 29}), model.weights({70, 5, 3, 3})})},
               2.0 / 255, {.quantization = Quantization{}});
}

INSTANTIATE_TEST_SUITE_P(SmallDevices, Splitting, testing::ValuesIn(kSmallDevices));

}  // namespace
}  // namespace nnpa::test
