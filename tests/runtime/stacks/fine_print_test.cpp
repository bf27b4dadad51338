// Where two spellings of one computation, or the two versions of onnx-mlir, are placed differently. Every run
// also checks the values.
#include "compiled.hpp"

namespace nnpa::test {
namespace {

TEST(OnnxMlirConv, TakesWeightsThatAreInputs) {
  for (const bool has_bias : {false, true}) {
    Sketch m;
    // There are several sticks of output channels, since a kernel orders them unlike other tensors.
    Strings operands{declared(m, {2, 35, 6, 5}), declared(m, {70, 35, 3, 2})};
    if (has_bias) operands.push_back(declared(m, {70}));
    const std::string conv =
        m.op("Conv", operands, {{"auto_pad", std::string("SAME_UPPER")}, {"strides", Ints{2, 1}}});
    if (has_bias) m.op("Relu", {conv});
    for (const SessionOptions& target : every_target()) {
      const Compiled run = compile(m, target);
      EXPECT_EQ(run.unit(conv), "nnpa");
      EXPECT_EQ(run.report.counters.instructions, 1);
    }
  }
}

TEST(OnnxMlirConv, TodayTakesAnySizeIfSameOrTransposed) {
  Sketch m;
  const std::string x = declared(m, {2, 3, 6, 6}, {"", "", "height", "width"});
  const std::string same =
      m.output(m.op("Conv", {x, m.weights({4, 3, 3, 3})}, {{"auto_pad", std::string("SAME_UPPER")}}));
  const std::string written =
      m.output(m.op("Conv", {x, m.weights({4, 3, 3, 3})}, {{"pads", Ints{1, 1, 1, 1}}}));
  const std::string transposed =
      m.output(m.op("ConvTranspose", {x, m.weights({3, 4, 2, 2})}, {{"strides", Ints{2, 2}}}));
  const Compiled old = compile(m, mlir_2023()), today = compile(m, today_z16());
  for (const std::string& node : {same, written, transposed}) {
    EXPECT_EQ(old.unit(node), "host");
    EXPECT_EQ(today.unit(node), node == written ? "host" : "nnpa");
  }
}

TEST(OnnxMlirPool, In2023TakesAnySizeUnlessItsPadsAreWrittenOut) {
  for (const char* pool : {"MaxPool", "AveragePool"}) {
    Sketch m;
    const std::string x = declared(m, {1, 3, 6, 6}, {"", "", "height"});
    const Ints kernel{3, 3};
    const std::string valid = m.output(m.op(pool, {x}, {{"kernel_shape", kernel}}));
    const std::string same =
        m.output(m.op(pool, {x}, {{"kernel_shape", kernel}, {"auto_pad", std::string("SAME_UPPER")}}));
    const std::string written =
        m.output(m.op(pool, {x}, {{"kernel_shape", kernel}, {"pads", Ints{1, 1, 1, 1}}}));
    const Compiled old = compile(m, mlir_2023()), today = compile(m, today_z16());
    for (const std::string& node : {valid, same, written}) {
      EXPECT_EQ(old.unit(node), node == written ? "host" : "nnpa");
      EXPECT_THAT(today.reason(node), StartsWith("a symbolic dimension: 'height'"));
    }
  }
}

TEST(OnnxMlirPool, AReduceMeanNeedsItsAxesAsAnAttribute) {
  Sketch m;
  const std::string x = declared(m, {2, 3, 4, 5});
  const auto older = [&](const Ints& axes) {
    const std::string mean = m.output(m.op("ReduceMean", {x}, {{"axes", axes}}));
    m.graph.nodes.back().opset = 17;
    return mean;
  };
  const std::string plain = older({2, 3}), negative = older({-2, -1});
  const std::string newer = m.output(m.op("ReduceMean", {x, m.ints({2, 3})}));
  for (const SessionOptions& target : every_target()) {
    const Compiled run = compile(m, target);
    EXPECT_EQ(run.unit(plain), "nnpa");
    EXPECT_EQ(run.unit(negative), "host");
    EXPECT_THAT(run.reason(newer), HasSubstr("opset 17"));
  }
}

// A Gemm, or the MatMul and Add of which the compiler makes one. The result is the product's node.
std::string add_layer(Sketch& m, bool as_gemm, const Shape& x, const Shape& weights, const Shape& bias) {
  if (as_gemm) return m.op("Gemm", {declared(m, x), m.weights(weights), m.weights(bias)});
  const std::string product = m.op("MatMul", {declared(m, x), m.weights(weights)});
  m.op("Add", {product, m.weights(bias)});
  return product;
}

TEST(OnnxMlirGemm, IsNotSplitAsAMatMulIs) {
  for (const bool as_gemm : {false, true}) {
    for (const std::int64_t columns : {32768, 32769}) {
      Sketch m;
      const std::string product = add_layer(m, as_gemm, {1, 2}, {2, columns}, {columns});
      EXPECT_EQ(compile(m, today_z16()).unit(product), columns == 32768 ? "nnpa" : "host");
    }
  }
}

TEST(OnnxMlirGemm, FusesAVectorAddsAMatrixOnTheCpuAndTakesNoScalar) {
  struct Case {
    Shape bias;
    int instructions;
    bool adds_on_cpu;
  };
  for (const Case& each : {Case{{8}, 1, false}, Case{{1, 8}, 1, true}, Case{{4, 1}, 1, true},
                           Case{{4, 8}, 2, false}, Case{{1}, 0, false}, Case{{}, 0, false}}) {
    for (const bool as_gemm : {false, true}) {
      SCOPED_TRACE(text(each.bias, as_gemm ? " in a Gemm" : " in an Add"));
      Sketch m;
      add_layer(m, as_gemm, {4, 6}, {6, 8}, each.bias);
      const Compiled run = compile(m, mlir_2023());
      EXPECT_EQ(run.report.counters.instructions, each.instructions);
      EXPECT_EQ(run.count("Add") + run.count("scalar Add"), each.adds_on_cpu ? 1 : 0);
    }
  }
}

TEST(OnnxMlirMatMul, TodayTakesInTheBiasOfAStaticStack) {
  for (const Shape& left : {Shape{3, 4, 6}, Shape{4, 6}}) {
    for (const std::string batch : {"", "batch"}) {
      Sketch m;
      const std::string product = m.op("MatMul", {declared(m, left), declared(m, {3, 6, 5}, {batch})});
      const std::string add = m.op("Add", {product, m.weights({5})});
      const bool is_fused = batch.empty() || left.size() == 3;
      EXPECT_EQ(compile(m, today_z17()).node(add).fused_into, is_fused ? product : "");
      EXPECT_EQ(compile(m, mlir_2023()).node(add).fused_into, "");
    }
  }
}

TEST(OnnxMlirSoftmax, TakesInALogUpToRankThree) {
  for (const Shape& shape : {Shape{4, 8}, Shape{2, 2, 4, 8}}) {
    for (const bool is_one_node : {false, true}) {
      Sketch m;
      const std::string x = declared(m, shape);
      m.output(is_one_node ? m.op("LogSoftmax", {x}) : m.op("Log", {m.op("Softmax", {x})}));
      for (const SessionOptions& target : every_target())
        EXPECT_EQ(compile(m, target).report.counters.instructions, shape.size() == 2 ? 1 : 2);
    }
  }
}

TEST(OnnxMlirRecurrent, TakesWeightsThatAreInputs) {
  for (const auto& [cell, gates] : {std::pair{"LSTM", 4}, std::pair{"GRU", 3}}) {
    for (const bool has_constant_r : {false, true}) {
      Sketch m;
      const std::int64_t units = 5, rows = gates * units;
      Attributes attributes{integer("hidden_size", units), {"direction", std::string("bidirectional")}};
      if (gates == 3) attributes.set("linear_before_reset", std::int64_t{1});
      const std::string r = has_constant_r ? m.weights({2, rows, units}) : declared(m, {2, rows, units});
      const std::string rnn =
          m.op(cell, {declared(m, {3, 2, 6}), declared(m, {2, rows, 6}), r, declared(m, {2, 2 * rows})},
               attributes);
      for (const SessionOptions& target : every_target()) {
        const Compiled run = compile(m, target);
        EXPECT_EQ(run.unit(rnn), "nnpa");
        EXPECT_EQ(run.count("arrange gates"), has_constant_r ? 3 : 4);
      }
    }
  }
}

TEST(OnnxMlirElementwise, AnExpandedZeroIsNotAdded) {
  for (const char* op : {"Add", "Sub"}) {
    for (const float number : {0.0F, 1.0F}) {
      Sketch m;
      const std::string x = declared(m, {4, 8}, {"batch"});
      const std::string mask = m.op("Expand", {m.number(number), m.op("Shape", {x})});
      m.op("Tanh", {m.op(op, {m.op("Tanh", {x}), mask})});
      EXPECT_EQ(compile(m, today_z17()).report.counters.instructions, number == 0 ? 2 : 3);
    }
  }
}

}  // namespace
}  // namespace nnpa::test
