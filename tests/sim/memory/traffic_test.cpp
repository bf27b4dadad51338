// What the cache and DRAM do to the time of instructions and host work, from first principles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>

#include "nnpa/sim/shared_use.hpp"
#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

constexpr Picoseconds kCycle = 1000;
constexpr std::uint64_t kWeightSticks = 256, kWeightBytes = kWeightSticks * isa::kStickBytes;
constexpr auto kCompute = traces::HostActivity::compute;

std::byte* buffer(std::uint64_t number) { return std::bit_cast<std::byte*>((number + 1) << 36); }

/// Gives each operand a buffer of its own. The second input's is chosen by `weights`.
Instruction spread(Instruction instruction, std::uint64_t weights = 0) {
  instruction.inputs[0].data = buffer(0);
  instruction.inputs[1].data = buffer(4 + weights);
  instruction.inputs[2].data = buffer(1);
  instruction.outputs[0].data = buffer(2);
  instruction.outputs[1].data = buffer(3);
  return instruction;
}

/// It is one block. A takes 16 KiB, B 32, the bias 8 with its padding, and the result 16.
Instruction layer(std::uint64_t weights) { return spread(matmul(1, 64, 128, 128), weights); }
/// The call, start-up, three loads, the product and the store.
constexpr Picoseconds kHit = (1500 + (30 + 128 + 256 + 2) + (32 + 16 * 64) + (10 + 128)) * kCycle;
/// B waits 100 cycles more, and each of its sticks takes ten cycles instead of one.
constexpr Picoseconds kMiss = kHit + (100 + 9 * kWeightSticks) * kCycle;

Config slow_dram(const std::vector<std::string>& overrides = {}) {
  return round_device({"memory.dram_gbps=12.8", "memory.dram_latency_ns=100", "host.dram_gbps=1",
                       "host.cache_gbps=10", "host.call_ns=0", "host.copy_ps=0"})
      .with(overrides);
}

Picoseconds timed(Simulator& simulator, const Instruction& instruction) {
  simulator.reset();
  complete(simulator, instruction);
  return simulator.now();
}

TEST(Traffic, WeightsMissOnceAndThenHit) {
  Simulator simulator(slow_dram(), Mode::timing);
  warm_up(simulator, layer(0));
  EXPECT_EQ(timed(simulator, layer(1)), kMiss);
  EXPECT_EQ(simulator.counters().dram_bytes(), kWeightBytes);
  EXPECT_EQ(simulator.counters().total().unit(traces::Unit::mover).memory_stall, kMiss - kHit);
  EXPECT_EQ(timed(simulator, layer(1)), kHit);
  EXPECT_EQ(simulator.counters().dram_bytes(), 0);
}

TEST(Traffic, TheLeastRecentlyUsedWeightsAreEvicted) {
  // There is room for two sets of weights.
  Simulator simulator(slow_dram({"memory.cache_bytes=104KiB"}), Mode::timing);
  for (const std::uint64_t weights : {0, 1}) warm_up(simulator, layer(weights));
  EXPECT_EQ(timed(simulator, layer(0)), kHit);
  EXPECT_EQ(timed(simulator, layer(2)), kMiss);
  EXPECT_EQ(timed(simulator, layer(0)), kHit);
  EXPECT_EQ(timed(simulator, layer(1)), kMiss);
}

TEST(Traffic, TheReleasedHintsChangeNothing) {
  Simulator simulator(slow_dram(), Mode::timing);
  warm_up(simulator, layer(0));
  simulator.declare_weights(layer(0).inputs[1].data, kWeightBytes);
  simulator.set_weight_footprint(std::uint64_t{1} << 40);
  EXPECT_EQ(timed(simulator, layer(0)), kHit);
}

TEST(Traffic, TwoAcceleratorsShareDram) {
  const auto together = [](const char* gain) {
    Simulator simulator(slow_dram({"accelerator.count=2", "command.call_ns=0", "memory.latency_ns=0",
                                   "memory.dram_latency_ns=0", "remote.start_ns=0", "remote.latency_ns=0",
                                   "remote.gbps=128", gain}),
                        Mode::timing);
    warm_up(simulator, layer(0));
    simulator.execute_side_by_side(std::array{layer(1), layer(2)});
    return simulator.now() / kCycle;
  };
  constexpr Picoseconds kFetch = 10 * kWeightSticks;
  constexpr Picoseconds kAlone = 500 + (128 + kFetch + 2) + (32 + 16 * 64) + 128;
  EXPECT_EQ(together("memory.dram_chip_gain=0"), kAlone + kFetch);
  EXPECT_EQ(together("memory.dram_chip_gain=0.5"), kAlone + kFetch / 2);
  EXPECT_EQ(together("memory.dram_chip_gain=1"), kAlone);
}

TEST(Traffic, EachByteOfAColdInstructionIsFetchedOnce) {
  for (const Instruction& instruction :
       {matmul(8, 16, 768, 3072, Function::matmul_bcast23), quantized(matmul(3, 700, 333, 1100)),
        windowed(Function::convolution, {2, 57, 57, 200}, {3, 3}, 130),
        streamed(Function::softmax, {2, 1, 300, 9000}),
        transform(isa::TransformOp::to_float16, {2, 3, 1100, 200})}) {
    Simulator simulator(slow_dram({"command.yield_after_blocks=3"}), Mode::timing);
    complete(simulator, spread(instruction));
    double bytes = 0;
    for (const isa::TensorView& input : instruction.inputs)
      bytes += static_cast<double>(input.bytes()) * sim::reading(input).density;
    EXPECT_NEAR(static_cast<double>(simulator.counters().dram_bytes()) / bytes, 1, 0.002)
        << isa::function_name(instruction.function);
  }
}

TEST(Traffic, AStreamLargerThanTheCacheIsFetchedAndWrittenBack) {
  const Instruction tanh = spread(streamed(Function::tanh, {1, 1, 8192, 1024}));
  const sim::Activity activity = activity_of(slow_dram({"memory.cache_bytes=4MiB"}), tanh);
  EXPECT_EQ(activity.dram_bytes, 32 << 20);
  EXPECT_NEAR(static_cast<double>(activity.dram_bytes) / traces::to_seconds(activity.time), 12.8e9, 0.2e9);
}

TEST(Traffic, HostWorkAndInstructionsUseOneCache) {
  Simulator simulator(slow_dram(), Mode::timing);
  warm_up(simulator, layer(0));
  const sim::HostWork work{sim::HostKernel::copy, 1, kWeightBytes};
  const std::array read{sim::reading(layer(1).inputs[1])};
  simulator.run_on_host(kCompute, "read", work, read);
  EXPECT_EQ(simulator.now(), kWeightBytes * kCycle);
  EXPECT_EQ(simulator.counters().host_dram_bytes, kWeightBytes);
  EXPECT_EQ(timed(simulator, layer(1)), kHit);

  simulator.reset();
  simulator.run_on_host(kCompute, "write", work, std::array{sim::writing(layer(2).inputs[1])});
  EXPECT_EQ(simulator.now(), kWeightBytes * kCycle / 10);
  EXPECT_EQ(timed(simulator, layer(2)), kHit);
}

TEST(Traffic, DataKeepsItsPlaceWhenItsBufferMovesAndLosesItWhenFreed) {
  Simulator simulator(slow_dram(), Mode::timing);
  for (const std::uint64_t weights : {0, 1})
    simulator.map_memory(layer(weights).inputs[1].data, kWeightBytes, {7, 0});
  warm_up(simulator, layer(0));
  EXPECT_EQ(timed(simulator, layer(1)), kHit);
  simulator.discard(layer(1).inputs[1].data, kWeightBytes);
  EXPECT_EQ(timed(simulator, layer(0)), kMiss);
}

TEST(Traffic, CoresShareWhatTheyReadAndContendForTheRest) {
  constexpr std::uint64_t kBytes = 600'000;
  const auto serve = [](const sim::Access& access, int cores) {
    const Config config = slow_dram({"memory.cache_bytes=1000000", "memory.dram_gbps=1"});
    Simulator simulator(config, Mode::timing);
    simulator.start_recording();
    simulator.run_on_host(kCompute, "work", {sim::HostKernel::copy, 1, kBytes}, {&access, 1});
    return sim::serve(config, *simulator.stop_recording(), {.cores = cores, .requests = 8});
  };
  EXPECT_EQ(serve(sim::reading({1, 0}, kBytes), 4).duration, 2 * kBytes * kCycle / 10);
  EXPECT_EQ(serve(sim::writing({1, 0}, kBytes), 1).counters.dram_bytes(), 0);
  // Four copies do not fit. All that is written goes back to DRAM, at a byte a nanosecond in all.
  const sim::Service crowded = serve(sim::writing({1, 0}, kBytes), 4);
  EXPECT_EQ(crowded.counters.dram_bytes(), 8 * kBytes);
  EXPECT_EQ(crowded.duration, 8 * kBytes * kCycle);
}

TEST(Replay, TakesTheTimeOfDoingTheWorkAgain) {
  const Config config = slow_dram({"memory.cache_bytes=1MiB", "command.yield_after_blocks=2"});
  const auto work = [](Simulator& simulator, std::uint32_t rows) {
    simulator.reset();
    simulator.start_recording();
    for (const std::uint64_t weights : {0, 1, 0})
      complete(simulator, spread(matmul(1, rows, 700, 600), weights));
    simulator.run_on_host(kCompute, "read", {sim::HostKernel::copy, 1, 5000},
                          std::array{sim::reading({1, 0}, 5000)});
    return simulator.stop_recording();
  };
  Simulator live(config, Mode::timing), replayed(config, Mode::timing);
  const auto recording = work(live, 300);
  replayed.replay(*recording);
  EXPECT_EQ(replayed.now(), live.now());
  EXPECT_EQ(work(live, 300), recording);
  replayed.reset();
  replayed.replay(*recording);
  EXPECT_EQ(replayed.now(), live.now());
  EXPECT_NE(work(live, 301), recording);
}

TEST(TimeLimit, WorkThatWouldOverflowTheClockIsRefusedWithItsCause) {
  using ::testing::AllOf, ::testing::HasSubstr, ::testing::ThrowsMessage;
  Simulator simulator(
      Config::load("z17", {"accelerator.clock_ghz=0.01", "fp16_array.rows=1", "fp16_array.columns=1",
                           "fp16_array.load_cycles=10000000", "host.exp_ps=1000000"}),
      Mode::timing);
  EXPECT_THAT([&] { complete(simulator, matmul(1, 1, 4096, 4096)); },
              ThrowsMessage<sim::ConfigError>(
                  AllOf(HasSubstr("overflow in matmul"), HasSubstr("fp16_array.rows=1"))));

  // Each piece fits, and takes a little under seven days.
  simulator.reset();
  const sim::HostWork week{sim::HostKernel::exp, 600'000'000'000};
  simulator.run_on_host(kCompute, "Exp", week);
  EXPECT_NEAR(traces::to_seconds(simulator.now()), 6e5, 1e-3);
  EXPECT_THAT([&] { simulator.run_on_host(kCompute, "Exp", week); },
              ThrowsMessage<sim::ConfigError>(HasSubstr("overflow in Exp")));
  EXPECT_THROW(simulator.price({sim::HostKernel::exp, UINT64_MAX}), sim::ConfigError);
}

TEST(TimeLimit, AClockThatIsSetBackCanRunForEver) {
  Simulator simulator(Config::load("z17", {"accelerator.clock_ghz=0.01", "fp16_array.rows=1",
                                           "fp16_array.columns=1", "fp16_array.load_cycles=10000000"}),
                      Mode::timing);
  const Instruction days = matmul(1, 1, 900, 900);
  warm_up(simulator, days);
  const Picoseconds first = timed(simulator, days);
  EXPECT_NEAR(traces::to_seconds(first), 900 * 900, 1);
  for (int round = 0; round < 30; ++round) EXPECT_EQ(timed(simulator, days), first);
}

}  // namespace
}  // namespace nnpa::testing
