// What the compiler refuses, what its flags and pins mean, and what it does about numbers that do not fit.
#include "compiled.hpp"

namespace nnpa::test {
namespace {

using testing::Contains;

TEST(OnnxMlirRefusals, NameTheOperatorsThatItHasNoCodeFor) {
  Sketch m;
  const std::string x = declared(m, {1, 2, 4, 4});
  const std::string pool = m.op("LpPool", {x}, {{"kernel_shape", Ints{2, 2}}});
  m.op("QuickGelu", {pool});
  m.graph.nodes.back().domain = "com.microsoft";
  const std::string message = refusal(m, today_z17(), ErrorKind::unsupported);
  EXPECT_THAT(message, HasSubstr("onnx-mlir could not compile"));
  EXPECT_THAT(message, HasSubstr("com.microsoft::QuickGelu"));
  EXPECT_THAT(message, HasSubstr("LpPool: '" + pool + "'"));

  Sketch newer;
  newer.op("HardSwish", {declared(newer, {4, 8})});
  EXPECT_THAT(refusal(newer, mlir_2023(), ErrorKind::unsupported), HasSubstr("HardSwish"));
  EXPECT_EQ(compile(newer, today_z17()).count("HardSigmoid"), 1);
}

TEST(OnnxMlirRefusals, AnOperatorThatCouldBeRespelledRunsWithAWarning) {
  Sketch m;
  const Tensor codes = Tensor::of<std::uint8_t>({1, 1, 1, 2}, {3, 4});
  m.op("ConvInteger", {declared(m, codes), m.constant(codes)});
  const Compiled run = compile(m, today_z17());
  EXPECT_EQ(run.values(), std::vector<double>{25});
  EXPECT_THAT(run.report.warnings, Contains(HasSubstr("no code for ConvInteger")));
}

struct Layers : Sketch {
  std::string conv = op("Conv", {declared(*this, {2, 3, 4, 4}), weights({4, 3, 1, 1})});
  std::string gemm = op("MatMul", {op("Flatten", {conv}), weights({64, 16})});
  std::string bias = op("Add", {gemm, weights({16})});
  std::string matmul = op("MatMul", {bias, weights({16, 8})});
};

SessionOptions quantized(SessionOptions options, Quantization scheme = {}) {
  options.quantization = std::move(scheme);
  return options;
}

TEST(OnnxMlirQuantization, MatMulCoversGemmAndNeverConv) {
  const Layers m;
  const Compiled run = compile(m, quantized(today_z17()), 0.03);
  EXPECT_EQ(run.node(m.conv).precision, "fp16");
  EXPECT_EQ(run.node(m.gemm).precision, "s8");
  EXPECT_EQ(run.node(m.matmul).precision, "s8");
  EXPECT_EQ(compile(m, quantized(today_z17(), {.op_types = {"MatMul"}}), 0.03).report.macs.s8,
            run.report.macs.s8);
  EXPECT_EQ(compile(m, quantized(today_z17(), {.op_types = {"Gemm", "Conv"}})).report.macs.s8, 0);
}

TEST(OnnxMlirQuantization, APinOnlyTakesANodeOut) {
  const Layers m;
  SessionOptions options = today_z17();
  options.pins = {{m.gemm, {.quantize = true}}, {m.matmul, {.quantize = false}}};
  EXPECT_EQ(compile(m, options).report.macs.s8, 0);
  EXPECT_EQ(compile(m, quantized(options), 0.03).report.macs.s8, 2 * 64 * 16);
}

TEST(OnnxMlirQuantization, IsIgnoredOrRefusedAsTheCompilerDoes) {
  const Layers m;
  for (const SessionOptions& options :
       {quantized(today_z17(), {.symmetric_weights = false}), quantized(today_z16())}) {
    const Compiled run = compile(m, options);
    EXPECT_EQ(run.report.macs.s8, 0);
    EXPECT_THAT(run.report.warnings, Contains(StartsWith("nothing is quantized")));
  }
  EXPECT_THAT(refusal(m, quantized(today_z17(), {.per_channel_weights = true}), ErrorKind::invalid),
              HasSubstr("perChannelWeight"));
  EXPECT_THAT(refusal(m, quantized(mlir_2023()), ErrorKind::invalid), HasSubstr("no dynamic quantization"));
}

TEST(OnnxMlirQuantization, AQuantizedMatMulUsesInt8OnlyOnAZ17AndWithOneScale) {
  for (const std::int64_t scales : {1, 2}) {
    Sketch m;
    const std::string step = m.number(0.01F);
    const std::string a =
        m.op("DequantizeLinear", {m.op("QuantizeLinear", {declared(m, {3, 2}), step}), step});
    const std::string b =
        m.op("DequantizeLinear", {m.constant(Tensor::of<std::int8_t>({2, 2}, {90, -7, 31, 55})),
                                  m.constant(m.random({scales}, 0.01F, 0.02F))});
    const std::string product = m.op("MatMul", {a, b});
    const Compiled z17 = compile(m, today_z17());
    EXPECT_EQ(z17.unit(product), "nnpa");
    EXPECT_EQ(z17.node(product).precision, scales == 1 ? "s8" : "fp16");
    EXPECT_EQ(z17.report.warnings.size(), scales == 1 ? 0 : 1);
    EXPECT_EQ(compile(m, today_z16()).node(product).precision, "fp16");
  }
}

TEST(OnnxMlirPins, HoldForWhatARewriteHasMadeOfTheNode) {
  const Layers m;
  for (const std::string& pinned : {m.gemm, m.bias}) {
    SessionOptions options = today_z17();
    options.pins = {{pinned, {.on_device = false}}};
    const Compiled run = compile(m, options);
    EXPECT_EQ(run.reason(m.gemm), "pinned to the host");
    EXPECT_EQ(run.node(m.bias).fused_into, m.gemm);
    EXPECT_EQ(run.unit(m.matmul), "nnpa");
  }
}

TEST(OnnxMlirPins, HostPlacementUsesNoDeviceAndDevicePlacementChangesNothing) {
  const Layers m;
  SessionOptions options = today_z17();
  const double by_default = compile(m, options).report.simulated.total_s;
  options.placement = Placement::device;
  EXPECT_EQ(compile(m, options).report.simulated.total_s, by_default);
  options.placement = Placement::host;
  EXPECT_EQ(compile(m, quantized(options), 1e-6).report.counters.instructions, 0);
}

TEST(OnnxMlirRange, TheDevicesResultStandsAfterAViolation) {
  Sketch m;
  const std::string exp = m.op("Exp", {declared(m, Tensor::of<float>({2}, {1, 40}))});
  for (const SessionOptions& target : every_target()) {
    const Compiled run = run_unchecked(m, target);
    EXPECT_NEAR(run.values()[0], 2.718, 0.01);
    EXPECT_FALSE(std::isfinite(run.values()[1]));
    EXPECT_EQ(run.node(exp).range_violations, 1);
    EXPECT_THAT(run.report.warnings, Contains(HasSubstr("range violation")));
  }
}

TEST(OnnxMlirRange, OnlyTodaysTilingSaturates) {
  Sketch m;
  m.op("Tanh", {declared(m, Tensor::of<float>({3}, {0, 1e20F, -INFINITY}))});
  const Compiled now = run_unchecked(m, today_z16()), old = run_unchecked(m, mlir_2023());
  EXPECT_EQ(now.values(), (std::vector<double>{0, 1, -1}));
  EXPECT_EQ(now.report.saturated, 2);
  EXPECT_EQ(old.report.saturated, 0);
  EXPECT_EQ(old.report.range_violations, 1);
}

TEST(OnnxMlirRange, AMaskGoesToTheDevice) {
  Sketch m;
  const std::string mask = m.constant(Tensor::of<float>({1, 4}, {0, 0, -3e38F, 0}));
  const std::string add = m.op("Add", {declared(m, {2, 4}), mask});
  m.op("Softmax", {add});
  const Compiled run = run_unchecked(m, today_z17());
  EXPECT_EQ(run.unit(add), "nnpa");
  EXPECT_EQ(run.node(add).saturated, 2);
}

}  // namespace
}  // namespace nnpa::test
