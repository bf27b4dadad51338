// The counters under Linux's names, against counts made by hand.
#include "nnpa/sim/perf_events.hpp"

#include <gtest/gtest.h>

#include <map>

#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

std::map<std::string, std::uint64_t> events_of(const Simulator& simulator) {
  const auto events = sim::perf_events(simulator.config(), simulator.counters());
  return {events.begin(), events.end()};
}

TEST(PerfEvents, CountExecutionsCompletionsAndTheCoresCycles) {
  Simulator simulator(round_device({"command.yield_after_blocks=1", "host.clock_ghz=5"}), Mode::timing);
  const Instruction tanh = streamed(Function::tanh, {16, 1, 32, 64});
  warm_up(simulator, tanh);
  complete(simulator, tanh);
  // Each of 16 executions starts up, loads a block, computes it and stores it.
  const std::map<std::string, std::uint64_t> expected{
      {"cpum_cf/NNPA_INVOCATIONS/", 16}, {"cpum_cf/NNPA_COMPLETIONS/", 1},
      {"cpum_cf/NNPA_WAIT_LOCK/", 0},    {"cpum_cf/NNPA_HOLD_LOCK/", 5 * 16 * (500 + 42 + 192 + 42)},
      {"cpum_cf/NNPA_INST_ONCHIP/", 16}, {"cpum_cf/NNPA_INST_OFFCHIP/", 0},
      {"pai_ext/NNPA_ALL/", 1},          {"pai_ext/NNPA_TANH/", 1}};
  EXPECT_EQ(events_of(simulator), expected);
}

TEST(PerfEvents, TellRemoteExecutionsApartOnlyOnZ17) {
  const std::vector parts(2, matmul(2, 256, 256, 256, Function::matmul_bcast23));
  Simulator z17(Config::load("z17", {"accelerator.count=2"}), Mode::timing),
      z16(Config::load("z16"), Mode::timing);
  z17.execute_side_by_side(parts);
  z16.execute_side_by_side(parts);
  EXPECT_EQ(events_of(z17).at("cpum_cf/NNPA_INST_OFFCHIP/"), 1);
  EXPECT_EQ(events_of(z16).at("pai_ext/NNPA_MATMUL_OP_BCAST23/"), 2);
  EXPECT_FALSE(events_of(z16).contains("cpum_cf/NNPA_INST_OFFCHIP/"));
}

}  // namespace
}  // namespace nnpa::testing
