// Four modes, one answer: for every function, on ragged shapes, scratchpads of several sizes and forced
// yields.
#include <gtest/gtest.h>

#include "sim/random_instructions.hpp"
#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

const std::vector<Config>& varied_devices() {
  static const Config base = Config::load("z17", {"architecture.int32_matmul=true"});
  static const std::vector<Config> devices{
      base.with({"scratchpad.bytes=64KiB"}),
      base.with({"scratchpad.bytes=100000", "command.yield_after_blocks=1"}), base,
      base.with({"scratchpad.bytes=64KiB", "memory.write_gbps=1", "architecture.cell_format=binary16"}),
      base.with({"scratchpad.bytes=8MiB", "memory.read_gbps=1", "memory.cache_bytes=10000"})};
  return devices;
}

void expect_one_answer(const Config& config, const Operands& operands) {
  const Instruction& instruction = operands.instruction();
  Simulator functional(config, Mode::functional);
  const bool violation = complete(functional, instruction).range_violation;
  const std::string results = operands.take_results();
  Simulator timing(config, Mode::timing);
  complete(timing, instruction);
  const Picoseconds time = timing.now();
  EXPECT_EQ(functional.now(), 0);
  EXPECT_GT(time, 0);
  for (const Mode mode : {Mode::full, Mode::lockstep}) {
    Simulator simulator(config, mode);
    EXPECT_EQ(complete(simulator, instruction).range_violation, violation);
    EXPECT_TRUE(operands.take_results() == results);
    EXPECT_EQ(simulator.now(), time);
  }
}

class EveryFunction : public ::testing::TestWithParam<std::size_t> {};

TEST_P(EveryFunction, GivesTheSameBitsAndTimesInEveryMode) {
  const Function function = isa::kFunctions[GetParam()].function;
  const bool is_cut_many_ways = function > Function::sigmoid && function != Function::gelu;
  Dice dice(GetParam());
  for (int round = 0; round < (is_cut_many_ways ? 16 : 2); ++round) {
    const Operands operands(random_instruction(function, dice, round % 2 == 1), dice);
    SCOPED_TRACE(describe(operands.instruction()));
    for (const Config& config : varied_devices()) expect_one_answer(config, operands);
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, EveryFunction, ::testing::Range<std::size_t>(1, isa::kFunctions.size()),
                         [](const auto& test) { return std::string(isa::kFunctions[test.param].name); });

TEST(NarrowSums, DependOnNoScratchpadAndChangeNoTime) {
  Dice dice(7);
  for (const Function function :
       {Function::convolution, Function::matmul, Function::matmul_bcast23, Function::matmul_bcast1}) {
    for (int round = 0; round < 6; ++round) {
      const Operands operands(random_instruction(function, dice, true), dice);
      SCOPED_TRACE(describe(operands.instruction()));
      const Config& wide = varied_devices()[round % varied_devices().size()];
      const auto time_on = [&](const Config& config) {
        Simulator simulator(config, Mode::timing);
        complete(simulator, operands.instruction());
        return simulator.now();
      };
      for (const std::string accumulation : {"dlfloat16_chunked", "dlfloat16"}) {
        const Config narrow = wide.with({"architecture.accumulation=" + accumulation});
        expect_one_answer(narrow, operands);
        EXPECT_EQ(time_on(narrow), time_on(wide));
      }
    }
  }
}

TEST(PartialCompletion, SetsAndClearsTheFlagAndKeepsAnEarlyRangeViolation) {
  Dice dice(1);
  const Operands operands(streamed(Function::tanh, {4, 1, 32, 64}), dice);
  std::fill_n(operands.instruction().inputs[0].data, 2, std::byte{0xFF});
  for (const Mode mode : {Mode::functional, Mode::full, Mode::lockstep}) {
    Simulator simulator(Config::load("z17", {"command.yield_after_blocks=1"}), mode);
    isa::ParameterBlock block = isa::encode(operands.instruction());
    for (int page = 0; page < 3; ++page) {
      EXPECT_EQ(simulator.execute(Function::tanh, block).condition, isa::ConditionCode::partial);
      EXPECT_EQ(block.flags, isa::ParameterBlock::kContinuationFlag);
      EXPECT_NE(block.model_version, 0);
    }
    const isa::Completion last = simulator.execute(Function::tanh, block);
    EXPECT_EQ(last.condition, isa::ConditionCode::complete);
    EXPECT_TRUE(last.range_violation);
    EXPECT_EQ(block.flags, 0);
  }
}

TEST(PartialCompletion, NeedsNothingButTheBlockToResume) {
  Dice dice(2);
  const Operands operands(matmul(3, 100, 200, 150), dice);
  const Config config = Config::load("z17", {"command.yield_after_blocks=1", "scratchpad.bytes=64KiB"});
  Simulator whole(Config::load("z17"), Mode::functional);
  complete(whole, operands.instruction());
  const std::string expected = operands.take_results();

  isa::ParameterBlock block = isa::encode(operands.instruction());
  int executions = 1;
  while (Simulator(config, Mode::lockstep).execute(Function::matmul, block).condition ==
         isa::ConditionCode::partial) {
    ++executions;
  }
  EXPECT_GT(executions, 3);
  EXPECT_TRUE(operands.take_results() == expected);
}

TEST(RandomBlocks, AreRejectedOrRunToTheEndOfAnExecution) {
  Dice dice(3);
  Simulator simulator(Config::load("z17", {"scratchpad.bytes=64KiB", "command.yield_after_blocks=4"}),
                      Mode::timing);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    // Wholly random blocks never pass the first check, so most of each is left valid.
    Function function = isa::kFunctions[dice.roll(isa::kFunctions.size() - 1)].function;
    isa::ParameterBlock block = isa::encode(random_instruction(function, dice, false));
    if (dice.one_in(4)) simulator.execute(function, block);
    auto* bytes = reinterpret_cast<std::uint8_t*>(&block);
    for (std::uint32_t n = dice.roll(dice.one_in(10) ? 500 : 12); n > 0; --n) {
      bytes[dice.roll(540) - 1] = static_cast<std::uint8_t>(dice.bits());
    }
    if (dice.one_in(10)) function = static_cast<Function>(dice.bits());
    const isa::Completion completion = simulator.execute(function, block);
    const bool has_cause =
        completion.response != isa::ResponseCode::none || completion.exception != isa::DataException::none;
    ASSERT_EQ(completion.condition == isa::ConditionCode::rejected, has_cause);
    ASSERT_EQ(completion.detail.empty(), !has_cause);
    accepted += has_cause ? 0 : 1;
  }
  EXPECT_GT(accepted, 2000);
  EXPECT_LT(accepted, 18000);
}

}  // namespace
}  // namespace nnpa::testing
