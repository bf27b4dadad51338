// Walks sizes across each limit of the real devices. A little more work must cost only a little more time.
#include <functional>
#include <random>

#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

constexpr std::int64_t kDimension = 1 << 15, kZ17Rows = 1 << 20, kZ17Columns = 1 << 21, kPoolSide = 1024;
// The cells in a tensor of 4 GiB.
constexpr std::int64_t kCells = std::int64_t{1} << 31;

// What the host's copies, the sums of partial results and the extra instructions may add to a whole run.
constexpr double kSplitCost = 1.25;
// A pool only reads its input once, so a copy of that shows.
constexpr double kCopyCost = 1.5;
// A softmax over rows that are too long has to pass over them again.
constexpr double kSecondPassCost = 1.8;

// Timing mode asks only for the elements of small constants, to see whether they fit the device's cells.
Tensor unread(const Shape& shape) {
  return Tensor::deferred({DType::float32, shape}, [](Tensor& tensor) {
    ASSERT_LE(tensor.size(), 65536) << "a large tensor was read";
    std::fill_n(tensor.data<float>(), tensor.size(), 1.0F);
  });
}

using Shapes = std::vector<Shape>;

struct Details {
  /// The operands from this one on are constants.
  std::size_t inputs = 1;
  Attributes attributes;
  /// The work grows with this power of the size.
  int power = 1;
  bool quantized = false;
  /// Following gigabytes through the cache takes seconds, so such a walk gets a cache that holds everything.
  bool huge = false;
  double cost = kSplitCost;
};

struct Walk {
  const char* name;
  const char* device;
  /// The largest size that needs no such split.
  std::int64_t limit;
  std::string op;
  /// The operands for a size.
  std::function<Shapes(std::int64_t)> shapes;
  Details details;
};

void PrintTo(const Walk& walk, std::ostream* out) { *out << walk.name; }  // NOLINT(*-identifier-naming)

double seconds(const Walk& walk, std::int64_t size) {
  Sketch model;
  Strings operands;
  for (const Shape& shape : walk.shapes(size)) {
    operands.push_back(operands.size() < walk.details.inputs ? model.input(unread(shape))
                                                             : model.constant(unread(shape)));
  }
  if (walk.op == "ReduceMax") operands.push_back(model.ints({-1}));
  const std::string node = model.output(model.op(walk.op, operands, walk.details.attributes));
  if (walk.op == "Attention") model.graph.nodes.back().opset = 23;
  SessionOptions options{.device = walk.device, .mode = Mode::timing, .placement = Placement::device};
  if (walk.details.huge) options.settings = {text("memory.cache_bytes=", std::int64_t{1} << 36)};
  if (walk.details.quantized) options.quantization.emplace();
  const Outcome outcome = model.run(options);
  EXPECT_EQ(outcome.node(node).unit, "nnpa") << size << ": " << outcome.node(node).reason;
  EXPECT_EQ(outcome.report.macs.host, 0U) << size;
  return outcome.report.simulated.total_s;
}

std::int64_t prime_from(std::int64_t size) {
  for (std::int64_t divisor = 2; divisor * divisor <= size; ++divisor) {
    if (size % divisor == 0) return prime_from(size + 1);
  }
  return size;
}

std::vector<Walk> walks() {
  using N = std::int64_t;
  const Attributes same_1d{{"pads", Ints{1, 1}}}, same_2d{{"pads", Ints{1, 1, 1, 1}}};
  const Attributes halves{{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}};
  const Attributes smooths{{"kernel_shape", Ints{3, 3}}, {"pads", Ints{1, 1, 1, 1}}};
  const Attributes transposes_a{integer("transA", 1)}, transposes_b{integer("transB", 1)};
  const auto lstm = [](N steps, N batch, N features, N units) {
    return Shapes{{steps, batch, features}, {1, 4 * units, features}, {1, 4 * units, units}};
  };
  const auto attention = [](N n) { return Shapes(3, {1, 1, n, 64}); };
  const auto norm = [](N rows, N length) { return Shapes{{rows, length}, {length}}; };
  return {
      // clang-format off
      {"AddRows", "z16", kDimension, "Add", [](N n) { return Shapes{{n, 128}, {128}}; }, {.inputs = 2}},
      {"AddColumns", "z16", kDimension, "Add", [](N n) { return Shapes{{8, n}, {8, n}}; }, {.inputs = 2}},
      {"AddStack", "z17", kDimension, "Add", [](N n) { return Shapes{{n, 16, 8}, {8}}; }, {.inputs = 2}},
      {"TanhShortMatrices", "z16", kDimension, "Tanh", [](N n) { return Shapes{{n, 3, 64}}; }},
      {"TanhBytes", "z17", kCells / 4096, "Tanh", [](N n) { return Shapes{{n, 4096}}; }, {.huge = true}},
      {"MatmulRows", "z16", kDimension, "MatMul", [](N n) { return Shapes{{n, 256}, {256, 256}}; }},
      {"MatmulRowsTwice", "z16", 2 * kDimension, "MatMul", [](N n) { return Shapes{{n, 768}, {768, 768}}; }},
      {"MatmulRows", "z17", kZ17Rows, "MatMul", [](N n) { return Shapes{{n, 128}, {128, 64}}; }},
      {"MatmulStackedRows", "z16", kDimension, "MatMul", [](N n) { return Shapes{{3, n, 128}, {3, 128, 128}}; },
       {.inputs = 2}},
      {"MatmulDepth", "z16", kDimension, "MatMul", [](N n) { return Shapes{{8, n}, {n, 256}}; }},
      {"MatmulDepthOfInputs", "z16", kDimension, "MatMul", [](N n) { return Shapes{{8, n}, {n, 256}}; },
       {.inputs = 2}},
      {"MatmulDepthOfTallInputs", "z16", kDimension, "MatMul", [](N n) { return Shapes{{256, n}, {n, 256}}; },
       {.inputs = 2}},
      {"MatmulDepth", "z17", kZ17Rows, "MatMul", [](N n) { return Shapes{{8, n}, {n, 64}}; }},
      {"MatmulColumns", "z16", kDimension, "MatMul", [](N n) { return Shapes{{8, 256}, {256, n}}; }},
      {"MatmulColumns", "z17", kZ17Columns, "MatMul", [](N n) { return Shapes{{8, 64}, {64, n}}; }},
      {"MatmulStack", "z16", kDimension, "MatMul", [](N n) { return Shapes{{n, 4, 8}, {n, 8, 4}}; },
       {.inputs = 2}},
      {"MatmulJoinedStack", "z16", kDimension / 16, "MatMul", [](N n) { return Shapes{{n, 16, 512}, {512, 512}}; }},
      {"MatmulBytes", "z17", kCells / 4096, "MatMul", [](N n) { return Shapes{{n, 4096}, {4096, 64}}; },
       {.huge = true}},
      {"GemmTransposedA", "z16", kDimension, "Gemm", [](N n) { return Shapes{{128, n}, {128, 128}}; },
       {.attributes = transposes_a}},
      {"GemmTransposedB", "z16", kDimension, "Gemm", [](N n) { return Shapes{{8, n}, {128, n}}; },
       {.attributes = transposes_b}},
      {"Int8Rows", "z17", kZ17Rows, "MatMul", [](N n) { return Shapes{{n, 128}, {128, 64}}; },
       {.quantized = true}},
      {"Int8Columns", "z17", kZ17Columns, "MatMul", [](N n) { return Shapes{{8, 64}, {64, n}}; },
       {.quantized = true}},
      {"Int8Positions", "z17", 1024, "Conv", [](N n) { return Shapes{{1, 16, 1024, n}, {64, 16, 3, 3}}; },
       {.attributes = same_2d, .quantized = true}},
      {"SoftmaxRows", "z16", kDimension, "Softmax", [](N n) { return Shapes{{n, 100}}; }},
      {"SoftmaxBytes", "z17", kCells / 4096, "Softmax", [](N n) { return Shapes{{n, 4096}}; },
       {.huge = true}},
      {"SoftmaxLength", "z16", kDimension, "Softmax", [](N n) { return Shapes{{64, n}}; },
       {.cost = kSecondPassCost}},
      {"SoftmaxLength", "z17", kZ17Columns, "LogSoftmax", [](N n) { return Shapes{{128, n}}; },
       {.cost = kSecondPassCost}},
      {"NormRows", "z17", kDimension, "LayerNormalization", [=](N n) { return norm(n, 128); }},
      {"NormLength", "z17", kZ17Columns, "LayerNormalization", [=](N n) { return norm(2, n); }},
      {"ReduceRows", "z17", kZ17Rows, "ReduceMax", [](N n) { return Shapes{{n, 10}}; }},
      {"ReduceLength", "z17", kZ17Columns, "ReduceMax", [](N n) { return Shapes{{2, n}}; }},
      {"Attention", "z16", kDimension, "Attention", attention,
       {.inputs = 3, .power = 2, .huge = true, .cost = kSecondPassCost}},
      {"AttentionBytes", "z17", 46336, "Attention", attention, {.inputs = 3, .power = 2, .huge = true}},
      {"ConvBatch", "z16", kDimension, "Conv", [](N n) { return Shapes{{n, 8, 8}, {8, 8, 3}}; },
       {.attributes = same_1d}},
      {"ConvWidth", "z16", kDimension, "Conv", [](N n) { return Shapes{{1, 128, n}, {128, 128, 3}}; },
       {.attributes = same_1d}},
      {"ConvWidth", "z17", kZ17Rows, "Conv", [](N n) { return Shapes{{1, 32, n}, {32, 32, 3}}; },
       {.attributes = same_1d}},
      {"ConvHeight", "z17", kDimension, "Conv", [](N n) { return Shapes{{1, 32, n, 20}, {32, 32, 3, 3}}; },
       {.attributes = same_2d}},
      {"ConvBytes", "z17", kCells / 64 / 4096, "Conv", [](N n) { return Shapes{{1, 64, n, 4096}, {64, 64, 1, 1}}; }},
      {"ConvInputs", "z16", kDimension, "Conv", [](N n) { return Shapes{{2, n, 40}, {64, n, 3}}; }},
      {"ConvOutputs", "z16", kDimension, "Conv", [](N n) { return Shapes{{2, 64, 40}, {n, 64, 3}}; }},
      {"ConvTransposeWidth", "z16", kDimension - 4, "ConvTranspose", [](N n) { return Shapes{{1, 64, n}, {64, 64, 3}}; }},
      {"PoolWidth", "z16", kPoolSide, "MaxPool", [](N n) { return Shapes{{1, 64, 64, n}}; },
       {.attributes = halves}},
      {"PoolHeight", "z17", kPoolSide, "AveragePool", [](N n) { return Shapes{{1, 64, n, 64}}; },
       {.attributes = smooths}},
      {"PoolChannels", "z16", kDimension, "MaxPool", [](N n) { return Shapes{{2, n, 4, 4}}; },
       {.attributes = halves}},
      {"PoolBatch", "z17", kDimension, "MaxPool", [](N n) { return Shapes{{n, 8, 4, 4}}; },
       {.attributes = halves}},
      {"GlobalPool", "z17", kPoolSide, "GlobalAveragePool", [](N n) { return Shapes{{4, 768, n}}; },
       {.cost = kCopyCost}},
      {"LstmSteps", "z17", kDimension, "LSTM", [=](N n) { return lstm(n, 1, 8, 8); }},
      {"LstmBatch", "z16", kDimension, "LSTM", [=](N n) { return lstm(3, n, 64, 64); }},
      {"LstmFeatures", "z16", kDimension, "LSTM", [=](N n) { return lstm(3, 8, n, 64); }},
      {"LstmGates", "z16", kDimension / 4, "LSTM", [=](N n) { return lstm(2, 8, 64, n); }, {.power = 2}},
      {"LstmBytes", "z17", kCells / 4096 / 1024, "LSTM", [=](N n) { return lstm(n, 4096, 8, 256); },
       {.huge = true}},
      // clang-format on
  };
}

class Cliffs : public testing::TestWithParam<Walk> {};

TEST_P(Cliffs, TimeFollowsTheWork) {
  const Walk& walk = GetParam();
  std::mt19937 random(walk.limit);
  const double at_limit = seconds(walk, walk.limit);
  const auto further = static_cast<std::int64_t>(2 + random() % (walk.limit / 8));
  for (const std::int64_t size : {walk.limit + 1, prime_from(walk.limit + further)}) {
    const double work =
        std::pow(static_cast<double>(size) / static_cast<double>(walk.limit), walk.details.power);
    const double jump = seconds(walk, size) / at_limit / work;
    RecordProperty(text("cost_at_", size), text(jump));
    EXPECT_LT(jump, walk.details.cost) << "at " << size;
    EXPECT_GT(jump, 1 / kSplitCost) << "at " << size << ": is a part left out?";
  }
}

INSTANTIATE_TEST_SUITE_P(Limits, Cliffs, testing::ValuesIn(walks()),
                         [](const auto& info) { return text(info.param.name, "_", info.param.device); });

}  // namespace
}  // namespace nnpa::test
