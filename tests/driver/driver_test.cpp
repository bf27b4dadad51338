// Submission and instruction sequences, against a device that only records.
#include "nnpa/driver/driver.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <vector>

namespace nnpa::driver {
namespace {

using isa::Function;

class RecordingDevice : public isa::Device {
 public:
  isa::Completion execute(Function function, isa::ParameterBlock& block) override {
    if (function == Function::query) return {};
    seen.push_back(isa::decode(function, block));
    if (answers.empty()) return {};
    isa::Completion answer = answers.front();
    answers.pop_front();
    return answer;
  }

  std::deque<isa::Completion> answers;
  std::vector<isa::Instruction> seen;
};

class DriverTest : public testing::Test {
 protected:
  isa::TensorView tensor(isa::Dims dims) { return tensors.emplace_back(dims).view(); }

  /// Three steps, batch 2, 5 features and 70 units, which pad to 128: a state takes two pages.
  RnnCall layer(RnnCell cell, RnnDirection direction, std::uint32_t output_steps) {
    const std::uint32_t d = direction == RnnDirection::bidirectional ? 2 : 1;
    const std::uint32_t width = cell == RnnCell::lstm ? 512 : 384;
    const std::uint32_t output_width = d == 2 ? 256 : 70;
    return {cell,
            direction,
            tensor({3, 1, 2, 5}),
            tensor({d, 1, 2, 70}),
            tensor({d, 1, 2, 70}),
            tensor({d, 1, 5, width}),
            tensor({d, 1, 1, width}),
            tensor({d, 1, 70, width}),
            tensor({d, 1, 1, width}),
            tensor({output_steps, 1, 2, output_width}),
            tensor({1, 1, 2, output_width}),
            tensor({72, 1, 1, 1}).data};
  }

  RecordingDevice device;
  Driver driver{device};
  std::vector<TiledTensor> tensors;
};

TEST_F(DriverTest, RepeatsPartialInstructionsAndKeepsTheirFlags) {
  device.answers = {{.condition = isa::ConditionCode::partial, .range_violation = true},
                    {.condition = isa::ConditionCode::partial}};
  const isa::Completion completion = driver.submit({.function = Function::softmax});
  EXPECT_EQ(completion.condition, isa::ConditionCode::complete);
  EXPECT_TRUE(completion.range_violation);
  ASSERT_EQ(device.seen.size(), 3U);
  EXPECT_NE(device.seen[0].save_area, nullptr);
}

TEST_F(DriverTest, PicksTheMatmulFunctionFromTheStacks) {
  const auto function = [](std::uint32_t a, std::uint32_t b) {
    return matmul_instruction({.a = {.dims = {a, 1, 1, 1}}, .b = {.dims = {b, 1, 1, 1}}}).function;
  };
  EXPECT_EQ(function(1, 1), Function::matmul);
  EXPECT_EQ(function(3, 3), Function::matmul);
  EXPECT_EQ(function(3, 1), Function::matmul_bcast23);
  EXPECT_EQ(function(1, 3), Function::matmul_bcast1);
}

TEST_F(DriverTest, RunsABidirectionalLstmForwardThenBackward) {
  constexpr int kState = 8192;
  const RnnCall call = layer(RnnCell::lstm, RnnDirection::bidirectional, 3);
  EXPECT_EQ(rnn_work_bytes(call), 2U * (4 * 3 + 4 + 2) * kState);
  driver.rnn(call);
  ASSERT_EQ(device.seen.size(), 14U);
  std::vector<std::ptrdiff_t> written;
  for (const isa::Instruction& instruction : device.seen) {
    if (instruction.function != Function::lstmact) continue;
    written.push_back((instruction.outputs[0].data - call.hn.data) / kState);
    EXPECT_NE(instruction.outputs[1].data, instruction.inputs[2].data);
  }
  EXPECT_EQ(written, (std::vector<std::ptrdiff_t>{0, 2, 4, 5, 3, 1}));
  EXPECT_EQ(device.seen.back().outputs[1].data, call.cf.data + kState);
}

TEST_F(DriverTest, NeverLetsAGruStepOverwriteItsInput) {
  const RnnCall call = layer(RnnCell::gru, RnnDirection::forward, 1);
  driver.rnn(call);
  ASSERT_EQ(device.seen.size(), 7U);
  for (const int step : {2, 4, 6})
    EXPECT_NE(device.seen[step].outputs[0].data, device.seen[step].inputs[2].data);
  EXPECT_EQ(device.seen[6].outputs[0].data, call.hn.data);
}

TEST_F(DriverTest, EndsALayerAtARangeViolation) {
  device.answers = {{}, {.range_violation = true}};
  EXPECT_TRUE(driver.rnn(layer(RnnCell::gru, RnnDirection::bidirectional, 3)).range_violation);
  EXPECT_EQ(device.seen.size(), 2U);
}

}  // namespace
}  // namespace nnpa::driver
