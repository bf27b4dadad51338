// Programs fit the scratchpad and can run to their end, at sizes too large to compute.
#include "nnpa/firmware/program.hpp"

#include <gtest/gtest.h>

#include "firmware/instructions.hpp"

namespace nnpa::testing {
namespace {

using firmware::Queue;

/// Retires whatever may run, from one queue by preference, so that it gets as far ahead as it can.
void expect_sound_program(const Instruction& instruction, std::uint64_t scratchpad_bytes, Queue hasty) {
  firmware::Program program;
  program.start(instruction, {scratchpad_bytes / isa::kStickBytes, {16, 64}, {64, 64}, 50}, 0);
  const std::array queues{hasty, Queue::control, Queue::load, Queue::compute, Queue::store};
  const auto is_ready = [&](Queue queue) {
    const firmware::MicroOp* op = program.head(queue);
    return op != nullptr &&
           std::ranges::none_of(queues, [&](Queue other) { return program.waits_for(*op, other); });
  };
  for (int count = 0; count < 2000 && !program.is_finished(); ++count) {
    const auto* ready = std::ranges::find_if(queues, is_ready);
    ASSERT_NE(ready, queues.end());
    program.head(*ready)->for_each_touched([&](const firmware::Region& region) {
      EXPECT_GT(region.bytes, 0);
      EXPECT_LE(std::uint64_t{region.offset} + region.bytes, scratchpad_bytes);
    });
    program.retire(*ready);
  }
}

TEST(Program, FitsEveryScratchpadAtTheArchitecturesLimits) {
  constexpr auto kValid = isa::Padding::valid;
  std::vector<Instruction> instructions{
      matmul(1, 1 << 20, 64, 64),
      matmul(1, 1, 1 << 20, 64),
      quantized(matmul(1, 32, 1024, 1 << 21)),
      matmul(32768, 1, 1, 1, Function::matmul_bcast1),
      windowed(Function::convolution, {1, 448, 448, 3}, {448, 448, 0, 0, kValid}, 64),
      windowed(Function::convolution, {1, 900, 900, 200}, {64, 64, 13, 13}, 200),
      windowed(Function::convolution, {1, 1, 1 << 20, 1}, {1, 64}, 1),
      windowed(Function::maxpool2d, {1, 1024, 1024, 64}, {64, 64, 30, 30}),
      windowed(Function::avgpool2d, {1, 1024, 1024, 64}, {1024, 1024, 0, 0, kValid}),
      transform(isa::TransformOp::to_int8, {1, 1, 64, 1 << 21})};
  for (const Function function : {Function::add, Function::softmax, Function::batchnorm, Function::moments,
                                  Function::layernorm, Function::norm, Function::reduce, Function::lstmact}) {
    instructions.push_back(streamed(function, {1, 1, 64, 1 << 21}));
    instructions.push_back(streamed(function, {1, 1, 1 << 20, 1}));
  }
  for (const Instruction& instruction : instructions) {
    SCOPED_TRACE(isa::function_name(instruction.function));
    for (const std::uint64_t bytes : {1 << 16, 99'999, 1 << 19, 1 << 28}) {
      for (const Queue hasty : {Queue::load, Queue::compute, Queue::store})
        expect_sound_program(instruction, bytes, hasty);
    }
  }
}

TEST(Program, CutsAnInstructionAlikeWhateverCameBefore) {
  const auto first_result = [](firmware::Program& program, const Instruction& instruction,
                               std::uint64_t sticks) {
    program.start(instruction, {sticks, {16, 64}, {64, 64}, 50}, 0);
    return program.head(Queue::compute)->regions[firmware::kInputs].box.dims;
  };
  firmware::Program used;
  for (int round = 0; round < 2; ++round) {
    for (std::uint32_t size = 100; size < 3000; size += 97) {
      for (const Instruction& instruction :
           {matmul(1, size, 512, size), quantized(matmul(1, size, 512, size))}) {
        for (const std::uint64_t sticks : {512, 4096, 512}) {
          firmware::Program fresh;
          EXPECT_EQ(first_result(used, instruction, sticks), first_result(fresh, instruction, sticks));
        }
      }
    }
  }
}

}  // namespace
}  // namespace nnpa::testing
