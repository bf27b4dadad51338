// Several cores and several accelerators, against queueing arithmetic.
#include "nnpa/sim/shared_use.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "sim/event_log.hpp"
#include "sim/random_instructions.hpp"
#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

constexpr Picoseconds kCall = 1'000'000;

Config shared_device(const std::vector<std::string>& overrides = {}) {
  return Config::load("z17", {"command.call_ns=1000"}).with(overrides);
}

struct Inference {
  explicit Inference(const Config& config, const Instruction& instruction = matmul(1, 256, 256, 256),
                     std::uint64_t host_items = 0) {
    Simulator simulator(config, Mode::timing);
    warm_up(simulator, instruction);
    simulator.start_recording();
    simulator.begin_node("dense", "MatMul");
    if (host_items != 0)
      simulator.run_on_host(traces::HostActivity::compute, "exp", {sim::HostKernel::exp, host_items});
    complete(simulator, instruction);
    simulator.end_node();
    recording = simulator.stop_recording();
    time = simulator.now();
  }

  std::shared_ptr<const sim::Recording> recording;
  Picoseconds time = 0;
};

TEST(SharedUse, OneCoreTakesTheRecordedTime) {
  const Config config = shared_device({"command.yield_after_blocks=2"});
  const Inference inference(config, matmul(1, 1024, 256, 1024), 1000);
  const sim::Service service = sim::serve(config, *inference.recording, {.requests = 5});
  EXPECT_EQ(service.duration, 5 * inference.time);
  EXPECT_EQ(service.p50_latency, inference.time);
  EXPECT_EQ(service.p99_latency, inference.time);
  EXPECT_EQ(service.mean_waiting, 0);
  EXPECT_EQ(service.counters.total().instructions, 5);
  EXPECT_GT(service.counters.total().executions, 10);
}

TEST(SharedUse, CoresTakeTurnsAtABusyAccelerator) {
  const Inference inference(shared_device());
  const Picoseconds held = inference.time - kCall;
  EventLog log;
  const sim::Service service =
      sim::serve(shared_device(), *inference.recording, {.cores = 4, .requests = 100}, &log);
  EXPECT_EQ(service.duration, kCall + 100 * held);
  EXPECT_EQ(service.p50_latency, 4 * held);
  EXPECT_EQ(service.max_latency, kCall + 4 * held);
  EXPECT_EQ(service.mean_latency, service.mean_waiting + inference.time);
  EXPECT_GT(service.utilisation, 0.99);
  EXPECT_EQ(log.cores.size(), 4);
  EXPECT_EQ(log.nodes, 100);
  EXPECT_EQ(log.last, service.duration);
}

TEST(SharedUse, HostWorkOfOneCoreOverlapsInstructionsOfAnother) {
  const Inference inference(shared_device(), matmul(1, 256, 256, 256), 100'000);
  const sim::Service service =
      sim::serve(shared_device(), *inference.recording, {.cores = 8, .requests = 400});
  EXPECT_NEAR(service.requests_per_second * traces::to_seconds(inference.time), 8, 0.05);
}

TEST(SharedUse, LongInstructionsYieldToOneAnother) {
  const Instruction long_one = matmul(1, 2048, 1024, 2048);
  const auto first_to_end = [&](const char* yield) {
    const Config config = shared_device({yield});
    const Inference inference(config, long_one);
    const sim::Service service = sim::serve(config, *inference.recording, {.cores = 2, .requests = 2});
    return static_cast<double>(service.p50_latency) / static_cast<double>(inference.time);
  };
  EXPECT_EQ(first_to_end("command.yield_after_blocks=1000000"), 1);
  EXPECT_GT(first_to_end("command.yield_after_blocks=32"), 1.9);
}

TEST(SharedUse, SeededArrivalsQueueAsTheoryPredicts) {
  // M/D/1 at a utilisation of one half waits half a service time on average.
  const Inference inference(shared_device(), example_of(Function::add));
  const sim::Load load{
      .requests = 20000, .arrival_rate = 0.5 / traces::to_seconds(inference.time), .seed = 7};
  const sim::Service service = sim::serve(shared_device(), *inference.recording, load);
  EXPECT_NEAR(static_cast<double>(service.mean_queueing) / static_cast<double>(inference.time), 0.5, 0.04);
  EXPECT_NEAR(service.requests_per_second / load.arrival_rate, 1, 0.03);
  EXPECT_GT(service.p99_latency, 2 * service.p50_latency);

  sim::Load other = load;
  EXPECT_EQ(sim::serve(shared_device(), *inference.recording, other).duration, service.duration);
  other.seed = 8;
  EXPECT_NE(sim::serve(shared_device(), *inference.recording, other).duration, service.duration);
}

TEST(SharedUse, RefusesALoadOutOfRange) {
  const Inference inference(shared_device());
  for (const sim::Load& load : {sim::Load{.cores = 0}, sim::Load{.cores = 1000}, sim::Load{.requests = 0},
                                sim::Load{.arrival_rate = -1}, sim::Load{.arrival_rate = 1e-30},
                                sim::Load{.arrival_rate = std::numeric_limits<double>::quiet_NaN()}}) {
    EXPECT_THROW(sim::serve(shared_device(), *inference.recording, load), sim::ConfigError);
  }
}

TEST(SeveralAccelerators, RunSideBySideAtARemotePenalty) {
  const Instruction part = matmul(1, 512, 512, 512);
  const std::vector<Instruction> parts(3, part);
  const Picoseconds alone = time_of(shared_device(), part);
  const auto together = [&](const std::vector<std::string>& overrides) {
    Simulator simulator(shared_device(overrides), Mode::timing);
    warm_up(simulator, part);
    EXPECT_EQ(simulator.execute_side_by_side(parts).condition, isa::ConditionCode::complete);
    EXPECT_EQ(simulator.totals().fp16_macs, 3ULL << 27);
    EXPECT_EQ(simulator.counters().total().time, simulator.now());
    return simulator.now();
  };
  EXPECT_EQ(together({}), kCall + 3 * (alone - kCall));
  const Picoseconds ideal =
      together({"accelerator.count=3", "remote.start_ns=700", "remote.latency_ns=0", "remote.gbps=1000"});
  EXPECT_EQ(ideal, 2 * kCall + 700'000 + alone);
  EXPECT_GT(together({"accelerator.count=3"}), ideal);
}

TEST(SeveralAccelerators, GiveTheSameValuesAndRunNothingIfOnePartIsRejected) {
  Dice dice(9);
  const Operands first(matmul(1, 70, 200, 130), dice);
  const Operands second(quantized(matmul(2, 40, 300, 70)), dice);
  std::vector<Instruction> parts{first.instruction(), second.instruction()};
  const Config config =
      shared_device({"accelerator.count=2", "scratchpad.bytes=64KiB", "command.yield_after_blocks=1"});
  Simulator plain(config, Mode::functional);
  for (const Instruction& part : parts) complete(plain, part);
  const std::string expected = first.take_results() + second.take_results();
  for (const Mode mode : {Mode::functional, Mode::full, Mode::lockstep}) {
    Simulator(config, mode).execute_side_by_side(parts);
    EXPECT_TRUE(first.take_results() + second.take_results() == expected);
  }

  const std::string untouched = first.take_results();
  parts[1].outputs[0].dims.e1 = 1;
  EXPECT_EQ(plain.execute_side_by_side(parts).exception, isa::DataException::shape);
  EXPECT_TRUE(first.take_results() == untouched);
}

}  // namespace
}  // namespace nnpa::testing
