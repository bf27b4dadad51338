// The compiler's conversions, loops and allocations, each as named work with a price that a hand can check.
#include "compiled.hpp"

namespace nnpa::test {
namespace {

// With no fixed cost, and a price that dwarfs memory's, a piece's time counts its items.
std::int64_t items_of(const Sketch& m, SessionOptions options, const std::string& setting,
                      const std::string& what) {
  constexpr std::int64_t kPrice = 1'000'000;
  options.settings = {"host.call_ns=0", text("onnx_mlir.", setting, "=", kPrice)};
  return (compile(m, options).times[what] + kPrice / 2) / kPrice;
}

TEST(OnnxMlirCpuCode, LoopsArePricedByTheirItems) {
  Sketch m;
  const std::string x = declared(m, {1, 4, 7, 7}, {"batch"});
  m.output(
      m.op("MaxPool", {x}, {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, integer("ceil_mode", 1)}));
  m.output(m.op("Conv", {x, m.weights({4, 1, 3, 3})}, {integer("group", 4)}));
  m.output(m.op("MatMul", {x, declared(m, {4, 7, 2})}));
  m.output(m.op("Mul", {x, m.weights({4, 1, 1})}));
  EXPECT_EQ(items_of(m, mlir_2023(), "pool_ps", "scalar MaxPool"), 4 * 3 * 3 * 9);
  EXPECT_EQ(items_of(m, mlir_2023(), "conv_ps", "depthwise or grouped Conv loops"), 4 * 5 * 5 * 9);
  EXPECT_EQ(items_of(m, mlir_2023(), "stacked_matmul_ps", "scalar MatMul"), 4 * 7 * 7 * 2);
  EXPECT_EQ(items_of(m, mlir_2023(), "scalar_loop_ps", "scalar Mul"), 4 * 7 * 7);
}

TEST(OnnxMlirCpuCode, AMatMulOfStacksIsFastOnlyIfTheyAreProvablyAlike) {
  for (SessionOptions target : every_target()) {
    target.placement = Placement::host;
    for (const std::string other : {"n", "m"}) {
      Sketch m;
      m.op("MatMul", {declared(m, {2, 4, 8}, {"n"}), declared(m, {2, 8, 4}, {other})});
      EXPECT_EQ(compile(m, target).count(other == "n" ? "MatMul" : "scalar MatMul"), 1);
    }
  }
}

TEST(OnnxMlirCpuCode, WithoutAnAcceleratorAConvBecomesAMatMul) {
  Sketch m;
  const std::string pointwise = m.op("Conv", {declared(m, {2, 3, 6, 6}, {"batch"}), m.weights({4, 3, 1, 1})});
  m.op("Conv", {pointwise, m.weights({5, 4, 3, 3}), m.weights({5})}, {{"pads", Ints{1, 1, 1, 1}}});
  for (SessionOptions target : every_target()) {
    target.placement = Placement::host;
    const Compiled run = compile(m, target, 1e-6);
    const int loops = target.stack == StackKind::onnx_mlir_2023 ? 1 : 0;
    EXPECT_EQ(run.count("Conv loops"), loops);
    EXPECT_EQ(run.count("MatMul"), 2 - loops);
  }
}

TEST(OnnxMlirCpuCode, OnlyScalarLoopsShareABuffer) {
  for (const auto& [side, pages] : {std::pair{7, 49}, std::pair{8, 2 * 64}}) {
    Sketch m;
    const std::string x = declared(m, {1, 1024, side, side}, {"batch"});
    m.op("Add", {m.op("Mul", {x, m.weights({1024, 1, 1})}), m.weights({1024, 1, 1})});
    EXPECT_EQ(items_of(m, mlir_2023(), "allocate_ps", "allocate"), pages);
  }
}

TEST(OnnxMlirCpuCode, EveryBufferIsAllocatedAndTodayALargeOneInHugePages) {
  Sketch small, large;
  small.op("Tanh", {declared(small, {33, 65})});
  // Two tiled tensors of 2 by 2 pages, and 8,580 bytes of result.
  EXPECT_EQ(items_of(small, mlir_2023(), "allocate_ps", "allocate"), 4 + 4 + 2);
  large.op("Neg", {declared(large, {512, 1024})});
  EXPECT_EQ(items_of(large, mlir_2023(), "allocate_ps", "allocate"), 512);
  EXPECT_EQ(items_of(large, today_z16(), "allocate_ps", "allocate"), 2);
}

TEST(OnnxMlirConversions, ZdnnConvertsWholeSticksAndScattersImages) {
  Sketch matrix, image;
  matrix.op("Tanh", {declared(matrix, {5, 70})});
  EXPECT_EQ(items_of(matrix, mlir_2023(), "zdnn_tile_ps", "tile"), 5 * 128);
  EXPECT_EQ(items_of(matrix, mlir_2023(), "zdnn_untile_ps", "untile"), 5 * 128);
  EXPECT_EQ(items_of(matrix, today_z16(), "inline_tile_ps", "tile"), 5 * 70);
  EXPECT_EQ(items_of(matrix, today_z16(), "inline_untile_ps", "untile"), 5 * 70);
  EXPECT_EQ(compile(matrix, mlir_2023()).count("NCHW conversion"), 0);
  image.op("Conv", {declared(image, {1, 3, 6, 6}), image.weights({4, 3, 1, 1})});
  for (const SessionOptions& target : every_target())
    EXPECT_EQ(items_of(image, target, "scatter_ps", "NCHW conversion"), (3 + 4) * 36);
}

TEST(OnnxMlirConversions, AResidualBlockStaysTiled) {
  Sketch m;
  const std::string x = declared(m, {1, 4, 6, 6}, {"batch"});
  const auto conv = [&](const std::string& value) { return m.op("Conv", {value, m.weights({4, 4, 1, 1})}); };
  conv(m.op("Relu", {m.op("Add", {x, conv(x)})}));
  const Compiled run = compile(m, mlir_2023());
  EXPECT_EQ(run.count("tile"), 1);
  EXPECT_EQ(run.count("untile"), 1);
}

TEST(OnnxMlirConversions, In2023AReshapeForcesARoundTripUnlessStatic) {
  for (const std::string batch : {"", "batch"}) {
    Sketch m;
    m.op("Tanh", {m.op("Reshape", {m.op("Tanh", {declared(m, {2, 3, 4, 8}, {batch})}), m.ints({-1, 4, 8})})});
    EXPECT_EQ(compile(m, mlir_2023()).count("tile"), batch.empty() ? 1 : 2);
    EXPECT_EQ(compile(m, today_z16()).count("tile"), 1);
  }
}

TEST(OnnxMlirConversions, SplittingHeadsMovesTiledDataOrNothing) {
  for (const std::string batch : {"", "batch"}) {
    Sketch m;
    const std::string dense = m.op("MatMul", {declared(m, {1, 32, 16}, {batch}), m.weights({16, 128})});
    const std::string split = m.op("Reshape", {dense, m.ints({0, 32, 2, 64})});
    m.op("MatMul", {m.op("Transpose", {split}, {{"perm", Ints{0, 2, 1, 3}}}), m.weights({64, 8})});
    const Compiled old = compile(m, mlir_2023()), now = compile(m, today_z16());
    EXPECT_EQ(old.count("Transpose"), batch.empty() ? 0 : 1);
    EXPECT_EQ(old.count("move tiled data"), batch.empty() ? 1 : 0);
    EXPECT_EQ(now.count("Transpose"), 0);
    EXPECT_EQ(now.count("move tiled data"), batch.empty() ? 0 : 1);
  }
}

TEST(OnnxMlirConversions, TodayALoopReadsAndWritesTiledMatricesButNoImages) {
  for (const auto& [columns, within] : {std::pair{64, 1}, std::pair{48, 0}}) {
    Sketch m;
    const std::string x = m.op("Tanh", {declared(m, {4, columns})});
    m.op("Tanh", {m.op("LayerNormalization", {x, m.weights({columns})})});
    const Compiled now = compile(m, today_z16());
    EXPECT_EQ(now.count("untile within a loop"), within);
    EXPECT_EQ(now.count("tile within a loop"), within);
    EXPECT_EQ(compile(m, mlir_2023()).count("tile"), 2);
  }
  Sketch image;
  image.op("Neg", {image.op("Conv", {declared(image, {1, 3, 6, 6}), image.weights({4, 3, 1, 1})})});
  EXPECT_EQ(compile(image, today_z16()).count("untile"), 1);
}

TEST(OnnxMlirTiming, IsTheSameWithAndWithoutValues) {
  Sketch m;
  const std::string conv = m.op("Conv", {declared(m, {1, 3, 40, 40}, {"batch"}), m.weights({4, 3, 3, 3})},
                                {{"pads", Ints{2, 0, 0, 0}}});
  m.op("Softmax", {m.op("Flatten", {m.op("Neg", {conv})})});
  for (SessionOptions target : every_target()) {
    const double with_values = compile(m, target, 0.02).report.simulated.total_s;
    target.mode = Mode::timing;
    EXPECT_EQ(run_unchecked(m, target).report.simulated.total_s, with_values);
  }
}

}  // namespace
}  // namespace nnpa::test
