// The quantized matmul against the product of its dequantized operands.
#include <algorithm>
#include <cmath>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

using testing::ElementsAre;
using Codes = std::vector<std::int8_t>;
using QuantizedMatmul = ZdnnTest;

TEST_F(QuantizedMatmul, ReproducesAWorkedExample) {
  Tensor a(ZDNN_2D, {1, 4}, INT8, {QUANTIZED_INT8, 180.0F / 255, 14}, Codes{12, 55, 26, 11}.data());
  Tensor b(ZDNN_2D, {4, 1}, INT8, {QUANTIZED_WEIGHTS_INT8, 30.0F / 255, 42}, Codes{118, 7, -110, 84}.data());
  Tensor c(ZDNN_1D, {1}, INT8, {QUANTIZED_INT8, 1000.0F / 255, 0}, Codes{122}.data());
  Tensor y(ZDNN_2D, {1, 1}, FP32, {QUANTIZED_DLFLOAT16, 6000.0F / 255, 0});
  EXPECT_OK(zdnn_quantized_matmul_op(a, b, c, MATMUL_OP_ADDITION, -128, 127, true, false, false, nullptr, y));
  EXPECT_NEAR(y.read()[0], 7.85, 0.05);
  EXPECT_OK(
      zdnn_quantized_matmul_op(a, b, c, MATMUL_OP_ADDITION, -128, 127, false, false, false, nullptr, y));
  EXPECT_THAT(y.read(), ElementsAre(8));
  EXPECT_OK(zdnn_quantized_matmul_op(a, b, c, MATMUL_OP_ADDITION, -5, 5, false, true, false, nullptr, y));
  EXPECT_NEAR(y.read()[0], 5 * 6000.0 / 255, 0.125);
  EXPECT_EQ(zdnn_quantized_matmul_op(a, b, y, MATMUL_OP_ADDITION, -5, 5, false, false, true, nullptr, y),
            ZDNN_INVALID_OFFSET);
  EXPECT_EQ(zdnn_quantized_matmul_op(a, b, y, MATMUL_OP_ADDITION, -5, 5, false, false, false, nullptr, y),
            ZDNN_INVALID_TYPE);
  EXPECT_EQ(zdnn_quantized_matmul_op(a, b, a, MATMUL_OP_ADDITION, -5, 5, false, false, false, nullptr, y),
            ZDNN_INVALID_SHAPE);
}

/// Two stacks, with ragged sticks and pages and an odd inner dimension.
void expect_product(zdnn_quantized_transform_types a_kind, float b_zero, Shape stacks, zdnn_matmul_ops op) {
  constexpr std::uint32_t kM = 35, kN = 131, kP = 70;
  const Floats a_values = pattern(stacks[0] * kM * kN, 1, 0.5F);
  const Floats b_values = pattern(stacks[1] * kN * kP, 2);
  const Floats c_values = pattern(stacks[1] * kP, 3, 4);
  Codes b_codes;
  for (const float value : b_values) b_codes.push_back(value + b_zero);
  Tensor a(ZDNN_3DS, {stacks[0], kM, kN}, FP32, {a_kind, 0.5F, 3}, a_values.data());
  Tensor b(ZDNN_3DS, {stacks[1], kN, kP}, INT8, {QUANTIZED_WEIGHTS_INT8, 1, b_zero}, b_codes.data());
  Tensor c(ZDNN_2DS, {stacks[1], kP}, FP32, {QUANTIZED_INT8, 2, -7}, c_values.data());
  Tensor y(ZDNN_3DS, {2, kM, kP}, FP32, {QUANTIZED_DLFLOAT16, 16, 5});
  // As large as the manual asks for, with a guard behind it.
  Tensor work(ZDNN_2DS, {stacks[1] + 1, 1});
  EXPECT_OK(zdnn_quantized_matmul_op(a, b, c, op, -128, 127, false, false, false, work.z.buffer, y));
  EXPECT_EQ(work.cell(c.z.buffer_size), 0x7FFF);

  const Floats got = y.read();
  int wrong = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const float* const row = &a_values[i / kP % (stacks[0] * kM) * kN];
    const std::size_t stack = i / (kM * kP) % stacks[1];
    double sum = 0;
    for (std::size_t k = 0; k < kN; ++k) sum += row[k] * b_values[(stack * kN + k) * kP + i % kP];
    const double bias = c_values[stack * kP + i % kP];
    if (op == MATMUL_OP_ADDITION) {
      // Half a step from the final rounding, and a little from the 16-bit result before it.
      wrong += got[i] != std::round(got[i]) ||
               std::abs(got[i] - std::clamp((sum + bias) / 16 + 5, -128.0, 127.0)) > 0.75;
    } else {
      wrong += std::abs(sum - bias) > 1 && got[i] != static_cast<float>(sum > bias);
    }
  }
  EXPECT_EQ(wrong, 0) << "kind " << a_kind << ", zero " << b_zero << ", stacks " << stacks[0] << stacks[1]
                      << ", op " << op;
}

TEST_F(QuantizedMatmul, CorrectsForEveryZeroPointAndBroadcast) {
  for (const auto a_kind : {QUANTIZED_INT8, QUANTIZED_DLFLOAT16}) {
    for (const Shape& stacks : {Shape{2, 2}, Shape{2, 1}, Shape{1, 2}}) {
      expect_product(a_kind, 0, stacks, MATMUL_OP_ADDITION);
      expect_product(a_kind, -2, stacks, MATMUL_OP_ADDITION);
      expect_product(a_kind, 0, stacks, MATMUL_OP_GREATER);
    }
  }
}

}  // namespace
}  // namespace nnpa::zdnn
