// Where onnx-mlir puts each operator, and what it rewrites first. Every run also checks the values.
#include "compiled.hpp"

namespace nnpa::test {
namespace {

Attributes window(std::int64_t stride, const Ints& pads, std::int64_t kernel = 3) {
  return {{"kernel_shape", Ints{kernel, kernel}}, {"strides", Ints{stride, stride}}, {"pads", pads}};
}

std::string add_batch_norm(Sketch& m, const std::string& x, std::int64_t channels) {
  return m.op("BatchNormalization", {x, m.weights({channels}), m.weights({channels}), m.weights({channels}),
                                     m.constant(m.random({channels}, 0.5, 2))});
}

TEST(OnnxMlirConv, TakesInABatchNormAndAReluButNoClip) {
  for (const SessionOptions& target : every_target()) {
    Sketch m;
    const std::string conv = m.op("Conv", {declared(m, {1, 3, 8, 8}, {"batch"}), m.weights({4, 3, 3, 3})},
                                  window(1, {1, 1, 1, 1}));
    const std::string norm = add_batch_norm(m, conv, 4), relu = m.op("Relu", {norm});
    const std::string clip =
        m.op("Clip", {m.op("Conv", {relu, m.weights({4, 4, 1, 1})}), m.number(0), m.number(6)});
    const Compiled run = compile(m, target);
    EXPECT_EQ(run.unit(conv), "nnpa");
    EXPECT_EQ(run.node(norm).fused_into, conv);
    EXPECT_EQ(run.node(relu).fused_into, conv);
    EXPECT_EQ(run.unit(clip), "host");
    EXPECT_EQ(run.count("Pad"), 0);
  }
}

TEST(OnnxMlirConv, GetsAPadUnlessItsPaddingIsZeroOrSame) {
  struct Case {
    std::int64_t side;
    Ints pads;
    bool padded;
  };
  for (const Case& each : {Case{8, {1, 1, 1, 1}, true}, Case{8, {0, 0, 1, 1}, false},
                           Case{9, {1, 1, 1, 1}, false}, Case{8, {0, 0, 0, 0}, false}}) {
    Sketch m;
    const std::string x = declared(m, {1, 3, each.side, each.side});
    const std::string conv = m.output(m.op("Conv", {x, m.weights({4, 3, 3, 3})}, window(2, each.pads)));
    const std::string pool = m.output(m.op("MaxPool", {x}, window(2, each.pads)));
    for (const SessionOptions& target : every_target()) {
      const Compiled run = compile(m, target);
      EXPECT_EQ(run.unit(conv), "nnpa");
      EXPECT_EQ(run.count("Pad") != 0, each.padded);
      EXPECT_EQ(run.unit(pool), each.padded ? "host" : "nnpa");
      EXPECT_EQ(run.count("scalar MaxPool"), each.padded ? 1 : 0);
    }
  }
}

TEST(OnnxMlirConv, DepthwiseIsPaddedAndStaysOnTheCpu) {
  Sketch m;
  Attributes attributes = window(1, {1, 1, 1, 1});
  attributes.set("group", std::int64_t{4});
  const std::string conv = m.op("Conv", {declared(m, {1, 4, 8, 8}), m.weights({4, 1, 3, 3})}, attributes);
  for (const SessionOptions& target : every_target()) {
    const Compiled run = compile(m, target, 1e-6);
    EXPECT_THAT(run.reason(conv), HasSubstr("depthwise"));
    EXPECT_GT(run.count("Pad"), 0);
    EXPECT_EQ(run.count("depthwise or grouped Conv loops"), 1);
  }
}

TEST(OnnxMlirConv, TodayBecomesAMatMulIfItDoesNotQualify) {
  for (const std::string batch : {"", "batch"}) {
    Sketch m;
    Attributes attributes = window(2, {1, 0, 2, 1});
    attributes.set("dilations", Ints{2, 1});
    const std::string conv = m.op(
        "Conv", {declared(m, {1, 3, 9, 8}, {batch}), m.weights({4, 3, 3, 3}), m.weights({4})}, attributes);
    EXPECT_EQ(compile(m, mlir_2023()).count("Conv loops"), 1);
    EXPECT_EQ(compile(m, today_z16()).unit(conv), batch.empty() ? "nnpa" : "host");
    const Compiled run = compile(m, today_z17());
    EXPECT_EQ(run.unit(conv), "nnpa");
    EXPECT_EQ(run.count("im2col"), 1);
  }
}

TEST(OnnxMlirConv, NeedsAStaticHeightAndWidth) {
  Sketch m;
  const std::string conv =
      m.op("Conv", {declared(m, {2, 3, 8, 8}, {"", "", "height"}), m.weights({4, 3, 1, 1})});
  EXPECT_THAT(compile(m, mlir_2023()).reason(conv), StartsWith("a symbolic dimension: 'height'"));
  const Compiled run = compile(m, today_z17());
  EXPECT_EQ(run.unit(conv), "nnpa");
  EXPECT_EQ(run.count("im2col"), 0);
}

TEST(OnnxMlirConv, HasLimitsOnStrideAndKernel) {
  for (const auto& [kernel, stride, unit] : {std::tuple{1, 13, "nnpa"}, std::tuple{1, 14, "host"},
                                             std::tuple{64, 1, "nnpa"}, std::tuple{65, 1, "host"}}) {
    Sketch m;
    const std::string conv = m.op("Conv", {declared(m, {1, 1, 66, 4}), m.weights({2, 1, kernel, 1})},
                                  {{"strides", Ints{stride, 1}}});
    EXPECT_EQ(compile(m, mlir_2023()).unit(conv), unit) << kernel << " by " << stride;
  }
}

TEST(OnnxMlirPool, TakesNoCeilModeAndCountsNoPads) {
  for (const char* flag : {"ceil_mode", "count_include_pad"}) {
    Sketch m;
    Attributes attributes = window(1, {1, 1, 1, 1});
    const std::string plain = m.output(m.op("AveragePool", {declared(m, {1, 3, 8, 8})}, attributes));
    attributes.set(flag, std::int64_t{1});
    const std::string flagged = m.output(m.op("AveragePool", {declared(m, {1, 3, 8, 8})}, attributes));
    const Compiled run = compile(m, today_z17());
    EXPECT_EQ(run.unit(plain), "nnpa");
    EXPECT_THAT(run.reason(flagged), HasSubstr(flag));
  }
}

TEST(OnnxMlirPool, AMeanMustCoverAnImageAndKeepItsDimensions) {
  Sketch m;
  const std::string x = declared(m, {2, 3, 4, 5}, {"batch"});
  const std::string global = m.output(m.op("GlobalAveragePool", {x}));
  const std::string dropped = m.output(m.op("ReduceMean", {x, m.ints({2, 3})}, {integer("keepdims", 0)}));
  const std::string rows = m.output(m.op("ReduceMean", {x, m.ints({3})}));
  const Compiled run = compile(m, mlir_2023());
  EXPECT_EQ(run.unit(global), "nnpa");
  EXPECT_EQ(run.node(global).operations.at(0).op, "ReduceMeanV13");
  EXPECT_EQ(run.unit(dropped), "host");
  EXPECT_EQ(run.unit(rows), "host");
}

TEST(OnnxMlirElementwise, AConstantIsExpandedOnlyToAStaticShape) {
  for (const SessionOptions& target : every_target()) {
    for (const std::string batch : {"", "batch"}) {
      Sketch m;
      const std::string norm = add_batch_norm(m, declared(m, {1, 4, 6, 6}, {batch}), 4);
      const Compiled run = compile(m, target);
      EXPECT_EQ(run.unit(norm), batch.empty() ? "nnpa" : "host");
      EXPECT_EQ(run.reason(norm).starts_with("a symbolic dimension: 'batch'"), !batch.empty());
      EXPECT_EQ(run.count("Mul") + run.count("Add"), batch.empty() ? 0 : 2);
    }
  }
}

TEST(OnnxMlirElementwise, NothingElseBroadcasts) {
  Sketch m;
  const std::string x = declared(m, {4, 8});
  const std::string add = m.output(m.op("Add", {x, declared(m, {8})}));
  const std::string max = m.output(m.op("Max", {x, m.number(0)}));
  const Compiled run = compile(m, today_z17());
  EXPECT_EQ(run.reason(add), "the device does not broadcast");
  EXPECT_EQ(run.reason(max), "the device does not broadcast");
}

TEST(OnnxMlirElementwise, OnlyIn2023ADivByAScalarIgnoresSymbols) {
  Sketch m;
  const std::string div = m.op("Div", {declared(m, {4, 8}, {"batch"}), m.number(3)});
  EXPECT_EQ(compile(m, mlir_2023()).unit(div), "nnpa");
  EXPECT_EQ(compile(m, today_z16()).unit(div), "host");
}

TEST(OnnxMlirElementwise, TakesRanksOneToFour) {
  for (const auto& [shape, unit] :
       {std::pair{Shape{}, "host"}, std::pair{Shape{3}, "nnpa"}, std::pair{Shape{2, 2, 2, 3}, "nnpa"},
        std::pair{Shape{2, 2, 2, 2, 3}, "host"}}) {
    Sketch m;
    const std::string tanh = m.op("Tanh", {declared(m, shape)});
    EXPECT_EQ(compile(m, today_z17()).unit(tanh), unit);
  }
}

TEST(OnnxMlirElementwise, ACheapOperatorAloneReturnsToTheCpu) {
  for (const auto& [op, unit] :
       {std::pair{"Relu", "host"}, std::pair{"Tanh", "nnpa"}, std::pair{"Exp", "nnpa"}}) {
    Sketch m;
    const std::string x = declared(m, {4, 8});
    const std::string alone = m.output(m.op(op, {m.op("Neg", {x})}));
    const std::string on_input = m.output(m.op(op, {x}));
    const std::string chained = m.op(op, {m.op("Abs", {x})});
    m.output(m.op("Sigmoid", {chained}));
    const Compiled run = compile(m, mlir_2023());
    EXPECT_EQ(run.unit(alone), unit);
    EXPECT_EQ(run.unit(on_input), "nnpa");
    EXPECT_EQ(run.unit(chained), "nnpa");
  }
}

TEST(OnnxMlirElementwise, ASmallWholePowerBecomesMuls) {
  Sketch m;
  const std::string x = declared(m, m.random({4, 8}, 0.5, 1.5));
  const std::string fifth = m.output(m.op("Pow", {x, m.number(5)}));
  const std::string other = m.output(m.op("Pow", {x, m.number(2.5)}));
  const Compiled run = compile(m, mlir_2023());
  EXPECT_EQ(run.unit(fifth), "nnpa");
  EXPECT_EQ(run.report.counters.instructions, 3);
  EXPECT_EQ(run.unit(other), "host");
}

TEST(OnnxMlirElementwise, SomeAreBuiltOnlyBetweenDeviceOperations) {
  for (const Strings& ops : {Strings{"LeakyRelu"}, Strings{"Softplus"}, Strings{"Sqrt", "Reciprocal"}}) {
    for (const bool between : {false, true}) {
      Sketch m;
      std::string y = m.op(ops.size() == 1 ? "Tanh" : "Exp", {declared(m, {4, 8})});
      for (const std::string& op : ops) y = m.op(op, {y});
      m.op(between ? "Tanh" : "Neg", {y});
      EXPECT_EQ(compile(m, today_z16()).unit(y), between ? "nnpa" : "host") << ops[0];
    }
  }
}

TEST(OnnxMlirZ17, OnlyTodaysCompilerUsesItsFunctions) {
  Sketch m;
  const std::string x = declared(m, m.random({4, 8}, 0.5, 2), {"batch"});
  const Strings added{m.op("Sqrt", {x}),
                      m.op("LeakyRelu", {x}),
                      m.op("ReduceMax", {x, m.ints({-1})}),
                      m.op("ReduceMin", {x, m.ints({1})}),
                      m.op("Reciprocal", {m.op("Sqrt", {x})}),
                      m.op("MatMul", {x, declared(m, {3, 8, 5})})};
  for (const std::string& name : added) m.output(name);
  SessionOptions old_on_z17 = mlir_2023();
  old_on_z17.device = "z17";
  const Compiled now = compile(m, today_z17()), z16 = compile(m, today_z16()), old = compile(m, old_on_z17);
  for (const std::string& name : added) {
    EXPECT_EQ(now.unit(name), "nnpa") << name;
    EXPECT_EQ(z16.unit(name), "host") << name;
    EXPECT_EQ(old.unit(name), "host") << name;
  }
}

TEST(OnnxMlirZ17, TransposesAnOperandItself) {
  Sketch m;
  const std::string transpose = m.op("Transpose", {declared(m, {2, 5, 8})}, {{"perm", Ints{0, 2, 1}}});
  const std::string product = m.output(m.op("MatMul", {declared(m, {2, 4, 8}), transpose}));
  m.output(
      m.op("Gemm", {declared(m, {8, 4}), m.weights({5, 8})}, {integer("transA", 1), integer("transB", 1)}));
  const Compiled z17 = compile(m, today_z17());
  EXPECT_EQ(z17.node(transpose).fused_into, product);
  EXPECT_EQ(z17.count("Transpose"), 0);
  EXPECT_EQ(compile(m, today_z16()).count("Transpose"), 2);
}

TEST(OnnxMlirMatMul, TakesStacksThatAreAlike) {
  struct Case {
    Shape a, b;
    const char* unit;
  };
  for (const Case& each : {Case{{4, 8}, {8, 5}, "nnpa"}, Case{{2, 4, 8}, {8, 5}, "nnpa"},
                           Case{{2, 4, 8}, {2, 8, 5}, "nnpa"}, Case{{3, 2, 4, 8}, {3, 2, 8, 5}, "nnpa"},
                           Case{{3, 2, 4, 8}, {8, 5}, "nnpa"}, Case{{8}, {8, 5}, "host"},
                           Case{{2, 4, 8}, {1, 8, 5}, "host"}, Case{{3, 2, 4, 8}, {2, 8, 5}, "host"}}) {
    Sketch m;
    const std::string product = m.op("MatMul", {declared(m, each.a), declared(m, each.b)});
    for (const SessionOptions& target : every_target())
      EXPECT_EQ(compile(m, target).unit(product), each.unit) << text(each.a, each.b);
  }
}

TEST(OnnxMlirMatMul, TakesInABiasUpToRankThree) {
  for (const Shape& shape : {Shape{4, 8}, Shape{2, 4, 8}, Shape{2, 2, 4, 8}}) {
    Sketch m;
    const std::string product = m.op("MatMul", {declared(m, shape, {"batch"}), m.weights({8, 5})});
    const std::string add = m.op("Add", {m.weights({5}), product});
    const Compiled run = compile(m, mlir_2023());
    EXPECT_EQ(run.node(add).fused_into, shape.size() < 4 ? product : "");
    const NodeReport::Operation& operation = run.node(product).operations.at(0);
    EXPECT_EQ(operation.op, shape.size() == 2 ? "Gemm" : "MatMul");
    EXPECT_EQ(operation.name, shape.size() == 2 ? text(add, "-", product) : product);
  }
}

TEST(OnnxMlirMatMul, GemmNeedsAlphaAndBetaOfOne) {
  for (const char* factor : {"alpha", "beta"}) {
    Sketch m;
    const std::string gemm =
        m.op("Gemm", {declared(m, {4, 8}), m.weights({8, 5}), m.weights({5})}, {{factor, 0.5F}});
    const Compiled run = compile(m, today_z17(), 1e-6);
    EXPECT_THAT(run.reason(gemm), HasSubstr("alpha and beta"));
    EXPECT_EQ(run.report.counters.instructions, 0);
  }
}

TEST(OnnxMlirMatMul, TheScaleOfAttentionMovesIntoTheQueriesWeights) {
  Sketch m;
  const std::string x = declared(m, {2, 4, 8}, {"batch"});
  const auto heads = [&](const Ints& permutation) {
    const std::string dense = m.op("Add", {m.op("MatMul", {x, m.weights({8, 8})}), m.weights({8})});
    return m.op("Transpose", {m.op("Reshape", {dense, m.ints({0, 0, 2, 4})})}, {{"perm", permutation}});
  };
  const std::string scores = m.op("MatMul", {heads({0, 2, 1, 3}), heads({0, 2, 3, 1})});
  const std::string scale = m.op("Div", {scores, m.number(2)});
  for (const SessionOptions& target : every_target())
    EXPECT_EQ(compile(m, target).node(scale).fused_into, scores);
}

TEST(OnnxMlirSoftmax, TakesTheLastAxisAndIn2023ClipsWhatTheCpuMade) {
  Sketch m;
  const std::string x = declared(m, {2, 3, 4, 8});
  const std::string last = m.output(m.op("Softmax", {x}));
  const std::string inner = m.output(m.op("Softmax", {x}, {integer("axis", 1)}));
  m.output(m.op("Softmax", {m.op("Tanh", {x})}));
  const Compiled old = compile(m, mlir_2023());
  EXPECT_EQ(old.unit(last), "nnpa");
  EXPECT_EQ(old.reason(inner), "it is not over the last axis");
  EXPECT_EQ(old.count("Max"), 1);
  EXPECT_THAT(old.node(last).host_reason, HasSubstr("clips"));
  EXPECT_EQ(compile(m, today_z16()).count("Max"), 0);
}

TEST(OnnxMlirLimits, AStaticExcessStaysOnTheCpuAndASymbolicOneIsWarnedOf) {
  for (const std::string rows : {"", "rows"}) {
    Sketch m;
    const std::string tanh = m.op("Tanh", {declared(m, {32769, 1}, {rows})});
    const Compiled run = compile(m, today_z16());
    EXPECT_EQ(run.unit(tanh), rows.empty() ? "host" : "nnpa");
    EXPECT_EQ(run.report.warnings.size(), rows.empty() ? 0 : 1);
  }
  Sketch wide;
  const std::string product = wide.op("MatMul", {declared(wide, {1, 2}), wide.weights({2, 32769})});
  EXPECT_EQ(compile(wide, today_z16()).unit(product), "nnpa");
}

TEST(OnnxMlirRecompose, NormalisationsBecomeOneCpuOperator) {
  for (const bool centred : {false, true}) {
    Sketch m;
    std::string d = declared(m, {4, 64});
    const auto mean = [&](const std::string& value) { return m.op("ReduceMean", {value, m.ints({-1})}); };
    if (centred) d = m.op("Sub", {d, mean(d)});
    const std::string root =
        m.op("Sqrt", {m.op("Add", {mean(m.op("Pow", {d, m.number(2)})), m.number(1e-5F)})});
    const std::string y = centred ? m.op("Div", {d, root}) : m.op("Mul", {d, m.op("Reciprocal", {root})});
    const std::string scaled = m.op("Mul", {m.weights({64}), y});
    if (centred) m.op("Add", {scaled, m.weights({64})});
    for (const SessionOptions& target : every_target()) {
      const Compiled run = compile(m, target, 1e-5);
      EXPECT_EQ(run.count(centred ? "LayerNormalization" : "RMSLayerNormalization"), 1);
      EXPECT_EQ(run.counts.size(), 1);
    }
  }
}

TEST(OnnxMlirRecompose, GeluIsRebuiltOnlyToday) {
  Sketch m;
  const std::string x = declared(m, {4, 8}, {"batch"});
  const std::string cube = m.op("Mul", {m.number(0.044715F), m.op("Pow", {x, m.number(3)})});
  const std::string tanh = m.op("Tanh", {m.op("Mul", {m.op("Add", {x, cube}), m.number(0.7978846F)})});
  m.op("Mul", {x, m.op("Mul", {m.number(0.5), m.op("Add", {m.number(1), tanh})})});
  EXPECT_EQ(compile(m, mlir_2023()).node(tanh).operations.at(0).op, "Tanh");
  EXPECT_EQ(compile(m, today_z16()).reason(tanh), "this generation has no function for Gelu");
  EXPECT_EQ(compile(m, today_z17()).report.counters.instructions, 1);
}

TEST(OnnxMlirRecurrent, GruNeedsLinearBeforeReset) {
  for (const std::int64_t linear : {0, 1}) {
    Sketch m;
    const std::string gru = m.op(
        "GRU", {declared(m, {3, 2, 5}, {"steps", "batch"}), m.weights({1, 12, 5}), m.weights({1, 12, 4})},
        {integer("hidden_size", 4), integer("linear_before_reset", linear)});
    EXPECT_EQ(compile(m, mlir_2023()).unit(gru), linear != 0 ? "nnpa" : "host");
  }
}

}  // namespace
}  // namespace nnpa::test
