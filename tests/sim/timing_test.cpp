// Times that follow from first principles.
#include <gtest/gtest.h>

#include "sim/random_instructions.hpp"
#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

constexpr Picoseconds kCycle = 1000;
constexpr Picoseconds kCallAndStart = 1500;

// Each of these four matrices is one block. It loads 128 sticks of A, 256 of B and 2 of C; passes 64 rows
// over 8 x 2 tiles of 16 x 64, with 32 cycles to fill the array; and stores 128 sticks.
Instruction four_matrices() { return matmul(4, 64, 128, 128); }
constexpr Picoseconds kMultiply = 32 + 8 * 2 * 64;
constexpr Picoseconds kStore = 10 + 128;

TEST(HandDerived, ComputeBoundMatmulHidesAllLoadsButTheFirst) {
  constexpr Picoseconds kLoads = 3 * 10 + 386;
  const sim::Activity activity = activity_of(round_device(), four_matrices());
  EXPECT_EQ(activity.time, (kCallAndStart + kLoads + 4 * (kMultiply + kStore) + 3 * 100) * kCycle);
  EXPECT_EQ(activity.overhead, kCallAndStart * kCycle);
  EXPECT_EQ(activity.unit(traces::Unit::fp16_array).busy, 4 * kMultiply * kCycle);
  EXPECT_EQ(activity.unit(traces::Unit::mover).busy, 4 * kLoads * kCycle);
  EXPECT_EQ(activity.unit(traces::Unit::mover).micro_ops, 12);
  EXPECT_GT(activity.unit(traces::Unit::mover).buffer_stall, 0);
  EXPECT_EQ(activity.bytes_read, 4 * 386 * 128);
  EXPECT_EQ(activity.bytes_written, 4 * 128 * 128);
  EXPECT_EQ(activity.fp16_macs, 4 * 64 * 128 * 128);
}

TEST(HandDerived, MemoryBoundMatmulHidesAllComputationButTheLast) {
  constexpr Picoseconds kLoads = 3 * 10 + 386 * 10;
  const sim::Activity activity = activity_of(round_device({"memory.read_gbps=12.8"}), four_matrices());
  EXPECT_EQ(activity.time, (kCallAndStart + 4 * kLoads + kMultiply + kStore) * kCycle);
  EXPECT_EQ(activity.unit(traces::Unit::mover).stalled(), 0);
  EXPECT_EQ(activity.unit(traces::Unit::fp16_array).stalled(), (4 * kLoads - 3 * kMultiply) * kCycle);
}

TEST(HandDerived, Int8MatmulMovesHalfTheBytesAndUsesItsOwnArray) {
  const sim::Activity activity = activity_of(round_device(), quantized(matmul(1, 64, 128, 128)));
  EXPECT_EQ(activity.time, (kCallAndStart + (3 * 10 + 64 + 128 + 2) + (32 + 2 * 2 * 64) + kStore) * kCycle);
  EXPECT_EQ(activity.s8_macs, 64 * 128 * 128);
  EXPECT_EQ(activity.unit(traces::Unit::fp16_array).micro_ops, 0);
}

TEST(HandDerived, OneRowWaitsForEachTileOfWeightsToLoad) {
  const sim::Activity activity = activity_of(round_device(), matmul(1, 1, 100, 65));
  EXPECT_EQ(activity.unit(traces::Unit::fp16_array).busy, (32 + 7 * 2 * 16) * kCycle);
  EXPECT_EQ(activity.issued_fp16_macs, 112 * 128);
  EXPECT_EQ(activity.bytes_read, (2 + 200 + 2) * 128);
}

TEST(HandDerived, ConvolutionPassesEveryPositionOverEveryTap) {
  const sim::Activity activity =
      activity_of(round_device(), windowed(Function::convolution, {1, 7, 7, 32}, {3, 3}, 64));
  EXPECT_EQ(activity.unit(traces::Unit::fp16_array).busy, (32 + 9 * 2 * 49) * kCycle);
  EXPECT_EQ(activity.bytes_read, (49 + 9 * 32 + 1) * 128);
}

TEST(HandDerived, StreamRunsAtThePaceOfItsSlowestUnit) {
  // 16 blocks of 32 sticks, which are 8 vectors.
  const Instruction tanh = streamed(Function::tanh, {16, 1, 32, 64});
  constexpr Picoseconds kCompute = 32 + 8 * 20;
  EXPECT_EQ(time_of(round_device(), tanh), (kCallAndStart + 42 + 16 * kCompute + 42) * kCycle);
  EXPECT_EQ(time_of(round_device({"memory.write_gbps=12.8"}), tanh),
            (kCallAndStart + 42 + kCompute + 16 * 330) * kCycle);
  // Each execution after the first pays start-up, but no call, and overlaps nothing.
  EXPECT_EQ(time_of(round_device({"command.yield_after_blocks=1"}), tanh),
            (1000 + 16 * (500 + 42 + kCompute + 42)) * kCycle);
}

TEST(HandDerived, SparsePagesCostTheirTranslation) {
  const Config config = round_device({"memory.page_cycles=16"});
  EXPECT_EQ(activity_of(config, streamed(Function::tanh, {32, 1, 1, 64})).unit(traces::Unit::mover).busy,
            (10 + 32 * 16) * kCycle);
  EXPECT_EQ(activity_of(config, streamed(Function::tanh, {1, 1, 32, 64})).unit(traces::Unit::mover).busy,
            (10 + 32) * kCycle);
}

TEST(HandDerived, HostWorkTakesTheSlowerOfArithmeticAndMemory) {
  Simulator simulator(Config::load("z17", {"host.call_ns=100", "host.exp_ps=1000", "host.cache_gbps=10",
                                           "host.dram_gbps=1", "memory.cache_bytes=1000000"}));
  using sim::HostKernel;
  EXPECT_EQ(simulator.price({HostKernel::none, 5, 5}), 0);
  EXPECT_EQ(simulator.price({HostKernel::exp, 1000, 8000}), 1100 * kCycle);
  EXPECT_EQ(simulator.price({HostKernel::exp, 1000, 80000}), 8100 * kCycle);
  // The cache holds the first million bytes.
  EXPECT_EQ(simulator.price({HostKernel::exp, 1000, 1200000}), (100 + 100000 + 200000) * kCycle);
}

TEST(HandDerived, EnergyFollowsTheCounters) {
  const Config config = round_device({"energy.fp16_mac_pj=2", "energy.cache_byte_pj=3",
                                      "energy.accelerator_watts=5", "energy.core_watts=7"});
  Simulator simulator(config, Mode::timing);
  warm_up(simulator, four_matrices());
  complete(simulator, four_matrices());
  const sim::Energy energy = sim::estimate_energy(config, simulator.counters());
  const double seconds = traces::to_seconds(simulator.now());
  EXPECT_DOUBLE_EQ(energy.arrays, 4 * 64 * 128 * 128 * 2e-12);
  EXPECT_DOUBLE_EQ(energy.memory, 4 * (386 + 128) * 128 * 3e-12);
  EXPECT_DOUBLE_EQ(energy.accelerator_static, 5 * (seconds - 1e-6));
  EXPECT_DOUBLE_EQ(energy.cores, 7 * seconds);
}

double tera_ops(const Config& config, const Instruction& instruction) {
  const sim::Activity activity = activity_of(config, instruction);
  return 2 * static_cast<double>(activity.fp16_macs + activity.s8_macs) / static_cast<double>(activity.time);
}

TEST(Peaks, LargeMatmulsComeWithinAQuarterOfThePublishedRates) {
  for (const std::uint32_t side : {2048, 4096}) {
    const double fp16 = tera_ops(Config::load("z16"), matmul(1, side, side, side));
    const double s8 = tera_ops(Config::load("z17"), quantized(matmul(1, side, side, side)));
    RecordProperty("z16_tflops_" + std::to_string(side), std::to_string(fp16));
    RecordProperty("z17_tops_" + std::to_string(side), std::to_string(s8));
    EXPECT_GT(fp16, 0.75 * 6);
    EXPECT_LT(fp16, 6);
    EXPECT_GT(s8, 0.75 * 24);
    EXPECT_LT(s8, 24);
  }
}

TEST(Peaks, NoInstructionBeatsItsRooflineOrDependsOnHistoryOnceWarm) {
  const Config config = Config::load("z17", {"architecture.int32_matmul=true"});
  Simulator simulator(config, Mode::timing);
  const traces::Header peaks = simulator.trace_header();
  Dice dice(6);
  for (int round = 0; round < 600; ++round) {
    const Instruction instruction =
        random_instruction(isa::kFunctions[1 + round % 29].function, dice, dice.one_in(2));
    SCOPED_TRACE(describe(instruction));
    const sim::Activity activity = activity_of(config, instruction);
    const double seconds = traces::to_seconds(activity.time - activity.overhead);
    EXPECT_LE(activity.issued_fp16_macs, seconds * peaks.peak_fp16_macs);
    EXPECT_LE(activity.issued_s8_macs, seconds * peaks.peak_s8_macs);
    EXPECT_LE(activity.bytes_read, seconds * peaks.peak_read_bytes);
    EXPECT_GE(activity.issued_fp16_macs, activity.fp16_macs);
    EXPECT_GE(activity.bytes_written,
              instruction.outputs[0].dims.elements() * isa::cell_bytes(instruction.outputs[0].type));

    complete(simulator, instruction);
    const Picoseconds before = simulator.now();
    complete(simulator, instruction);
    EXPECT_EQ(simulator.now() - before, activity.time);
  }
  EXPECT_EQ(simulator.counters().total().time, simulator.now());
  EXPECT_EQ(simulator.counters().total().instructions, 1200);
}

TEST(Sensitivity, EachResourceSlowsTheWorkThatItBounds) {
  const Config z17 = Config::load("z17");
  const auto slowdown = [&](const char* change, const Instruction& instruction) {
    return static_cast<double>(time_of(z17.with({change}), instruction)) /
           static_cast<double>(time_of(z17, instruction));
  };
  const Instruction square = matmul(1, 1024, 1024, 1024);
  const Instruction one_row = matmul(1, 1, 4096, 4096);
  const Instruction convolution = windowed(Function::convolution, {1, 28, 28, 256}, {3, 3}, 256);
  const Instruction softmax = streamed(Function::softmax, {12, 1, 128, 128});

  EXPECT_GT(slowdown("memory.read_gbps=60", one_row), 1.8);
  EXPECT_GT(slowdown("memory.read_gbps=60", streamed(Function::add, {8, 1, 512, 512})), 1.8);
  EXPECT_LT(slowdown("memory.read_gbps=60", square), 1.1);
  EXPECT_LT(slowdown("memory.read_gbps=60", softmax), 1.01);

  EXPECT_GT(slowdown("fp16_array.rows=8", square), 1.8);
  EXPECT_GT(slowdown("fp16_array.columns=32", convolution), 1.8);
  EXPECT_EQ(slowdown("fp16_array.rows=8", quantized(square)), 1);
  EXPECT_GT(slowdown("s8_array.rows=16", quantized(square)), 2.5);

  EXPECT_GT(slowdown("scratchpad.bytes=64KiB", square), 1.3);
  EXPECT_GT(slowdown("scratchpad.bytes=64KiB", convolution), 1.3);
  EXPECT_LT(slowdown("scratchpad.bytes=64KiB", softmax), 1.02);
  EXPECT_GT(slowdown("memory.cache_bytes=1MiB", one_row), 2.5);
}

TEST(MeasuredDomain, TimeOutsideItIsCountedAsExtrapolated) {
  Simulator simulator(Config::load("z17"), Mode::timing);
  complete(simulator, streamed(Function::tanh, {8, 1, 64, 256}));
  EXPECT_EQ(simulator.counters().extrapolated_share(), 1) << "nothing was measured with a cold cache";
  simulator.reset();
  complete(simulator, matmul(4, 32, 64, 64));
  complete(simulator, streamed(Function::tanh, {8, 1, 64, 256}));
  EXPECT_EQ(simulator.counters().extrapolated_share(), 0);
  const Picoseconds measured = simulator.now();
  complete(simulator, matmul(1, 256, 256, 256));
  complete(simulator, streamed(Function::tanh, {8, 1, 1, 256}));
  complete(simulator, example_of(Function::convolution));
  EXPECT_EQ(simulator.counters().extrapolated, simulator.now() - measured);
}

}  // namespace
}  // namespace nnpa::testing
