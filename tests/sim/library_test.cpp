// The simulator as a guest in someone's process: events, exceptions, threads and fork.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "sim/event_log.hpp"
#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

TEST(Events, AgreeWithTheCountersAndShowLoadsBehindComputation) {
  const Config config = Config::load("z17", {"memory.cache_bytes=1MiB"});
  const Instruction instruction = matmul(2, 512, 512, 512);
  Simulator simulator(config, Mode::timing);
  warm_up(simulator, instruction);
  EventLog log;
  simulator.set_trace(&log);
  simulator.run_on_host(traces::HostActivity::layout, "tile", {sim::HostKernel::tile, 1000, 6000});
  complete(simulator, instruction);

  const sim::Activity activity = simulator.counters().of(Function::matmul);
  EXPECT_EQ(activity.time, time_of(config, instruction));
  EXPECT_EQ(log.last, simulator.now());
  EXPECT_EQ(simulator.totals().layout + activity.time, simulator.now());
  for (std::size_t i = 0; i < activity.units.size(); ++i)
    EXPECT_EQ(log.busy[static_cast<traces::Unit>(i)], activity.units[i].busy);
  EXPECT_EQ(log.bytes, activity.bytes_read + activity.bytes_written);
  EXPECT_GT(log.overlap, log.busy[traces::Unit::mover] / 2);
  EXPECT_GT(log.most_fill, 128 << 10);
  EXPECT_LE(log.most_fill, 512 << 10);
  EXPECT_EQ(log.fill, 0);
}

TEST(Events, ASinkThatThrowsLeavesTheSimulatorUsable) {
  const Config config = Config::load("z17");
  const Instruction instruction = matmul(1, 512, 512, 512);
  Simulator simulator(config, Mode::timing);
  warm_up(simulator, instruction);
  for (const int event : {0, 1, 7}) {
    EventLog log;
    log.fail_after = event;
    simulator.set_trace(&log);
    EXPECT_THROW(complete(simulator, instruction), std::length_error);
  }
  simulator.set_trace(nullptr);
  complete(simulator, instruction);
  EXPECT_EQ(simulator.now(), time_of(config, instruction));
}

TEST(Process, SimulatorsRunOnManyThreadsAndInAChildForkedMeanwhile) {
  const Instruction instruction = matmul(1, 512, 512, 512);
  const Config config = Config::load("z17");
  const Picoseconds expected = time_of(config, instruction);
  Simulator inherited(config, Mode::timing);
  warm_up(inherited, instruction);
  complete(inherited, instruction);

  std::atomic<bool> stop = false;
  const auto work = [&] {
    while (!stop) EXPECT_EQ(time_of(config, instruction), expected);
  };
  const std::jthread first(work);
  const std::jthread second(work);
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      complete(inherited, instruction);
      _exit(inherited.now() == 2 * expected ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  stop = true;
}

}  // namespace
}  // namespace nnpa::testing
