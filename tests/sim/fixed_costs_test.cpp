// What each stack of a matmul and each row of a softmax costs beyond its elements, derived by hand.
#include <gtest/gtest.h>

#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

constexpr Picoseconds kNanosecond = 1000;

/// What the set-up of stacks adds to an instruction, in cycles, if a whole set-up takes 4000. Memory is fast
/// enough for every set-up to outlast the loads that it overlaps, so two set-up times differ by their sum.
Picoseconds set_up_cycles(const char* machine, const Instruction& instruction) {
  const Config config = Config::load(machine, {"accelerator.clock_ghz=1", "memory.read_gbps=1000",
                                               "memory.dram_gbps=1000", "memory.page_cycles=0"});
  return (time_of(config.with({"command.stack_cycles=8000"}), instruction) -
          time_of(config.with({"command.stack_cycles=4000"}), instruction)) /
         kNanosecond;
}

TEST(StackSetUp, IsWholeForEachMatrixThatSharesNothing) {
  EXPECT_EQ(set_up_cycles("z17", matmul(1, 32, 64, 64)), 4000);
  EXPECT_EQ(set_up_cycles("z17", matmul(5, 32, 64, 64)), 5 * 4000);
}

TEST(StackSetUp, LeavesOutWhatTheFirstStackHasSetUp) {
  for (const char* machine : {"z16", "z17"}) {
    // After the first, only A and the result are new.
    EXPECT_EQ(set_up_cycles(machine, matmul(5, 32, 64, 64, Function::matmul_bcast23)), 4000 + 4 * 2000);
    EXPECT_EQ(set_up_cycles(machine, windowed(Function::convolution, {5, 7, 7, 32}, {3, 3}, 64)),
              4000 + 4 * 2000);
  }
  EXPECT_EQ(set_up_cycles("z17", quantized(matmul(5, 32, 64, 64, Function::matmul_bcast23))),
            4000 + 4 * 2000);
  // Here B, the bias and the result are new.
  EXPECT_EQ(set_up_cycles("z17", matmul(5, 32, 64, 64, Function::matmul_bcast1)), 4000 + 4 * 3000);
}

TEST(StackSetUp, HappensOnceForAMatrixOfManyBlocks) {
  const Instruction large = matmul(3, 256, 1024, 512, Function::matmul_bcast23);
  const sim::Activity activity = activity_of(Config::load("z17"), large);
  ASSERT_GT(activity.unit(traces::Unit::fp16_array).micro_ops, 3);
  EXPECT_EQ(set_up_cycles("z17", large), 4000 + 2 * 2000);
}

TEST(SoftmaxRows, TakeTheAlignedShareOnlyIfTheyFillTheirSticks) {
  const Config config = Config::load(
      "z17", {"accelerator.clock_ghz=1", "activation.fill_cycles=0", "activation.aligned_softmax_share=0.25",
              "function.softmax.issue_cycles=0", "function.softmax.row_cycles=400",
              "function.reduce.issue_cycles=0", "function.reduce.row_cycles=400"});
  const auto cycles_per_row = [&](Function function, std::uint32_t length) {
    const sim::Activity activity = activity_of(config, streamed(function, {2, 1, 32, length}));
    return activity.unit(traces::Unit::activation).busy / (64 * kNanosecond);
  };
  // The longest rows do not fit the scratchpad, and take three passes.
  for (const std::uint32_t length : {64, 128, 1 << 18}) {
    EXPECT_EQ(cycles_per_row(Function::softmax, length), 100) << length;
    EXPECT_EQ(cycles_per_row(Function::softmax, length - 1), 400) << length;
  }
  EXPECT_EQ(cycles_per_row(Function::reduce, 64), 400);
}

}  // namespace
}  // namespace nnpa::testing
