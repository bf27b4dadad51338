// Number formats, layouts and the parameter block, against the architecture's definitions.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "firmware/instructions.hpp"
#include "nnpa/firmware/capabilities.hpp"

namespace nnpa::testing {
namespace {

/// The definition, which also gives the places of zero and NINF on the number line.
double dlfloat16_magnitude(int code) { return std::ldexp(1 + (code & 0x1FF) / 512.0, (code >> 9) - 31); }

double binary16_magnitude(int code) {
  return code < 0x400 ? std::ldexp(code, -24) : std::ldexp(1 + (code & 0x3FF) / 1024.0, (code >> 10) - 15);
}

TEST(Dlfloat16, EveryCodeHasItsDefinedValueAndComesBack) {
  for (int code = 0; code <= 0xFFFF; ++code) {
    const int magnitude = code & 0x7FFF;
    const float value = isa::from_dlfloat16(code);
    ASSERT_EQ(std::signbit(value), code >= 0x8000);
    if (magnitude == 0x7FFF) {
      ASSERT_TRUE(std::isnan(value));
    } else {
      ASSERT_EQ(std::abs(value), magnitude == 0 ? 0 : dlfloat16_magnitude(magnitude)) << code;
    }
    ASSERT_EQ(isa::to_dlfloat16(value), code);
  }
}

TEST(Dlfloat16, EveryTieRoundsAwayFromZero) {
  for (int below = 0; below < 0x7FFF; ++below) {
    const auto tie = static_cast<float>((dlfloat16_magnitude(below) + dlfloat16_magnitude(below + 1)) / 2);
    ASSERT_EQ(isa::to_dlfloat16(std::nextafter(tie, 0.0F)), below);
    ASSERT_EQ(isa::to_dlfloat16(tie), below + 1);
    ASSERT_EQ(isa::to_dlfloat16(-std::nextafter(tie, 0.0F)), 0x8000 + below);
    ASSERT_EQ(isa::to_dlfloat16(-tie), 0x8000 + below + 1);
  }
}

TEST(Dlfloat16, ValuesOutOfRangeKeepTheirSign) {
  using Limits = std::numeric_limits<float>;
  EXPECT_EQ(isa::to_dlfloat16(Limits::denorm_min()), 0);
  EXPECT_EQ(isa::to_dlfloat16(-0x1p-32F), 0x8000);
  EXPECT_EQ(isa::to_dlfloat16(Limits::lowest()), 0xFFFF);
  EXPECT_EQ(isa::to_dlfloat16(Limits::infinity()), 0x7FFF);
  EXPECT_EQ(isa::to_dlfloat16(std::bit_cast<float>(0xFFFFFFFF)), 0xFFFF);
  EXPECT_EQ(isa::to_dlfloat16(isa::kDlfloat16Max), 0x7FFE);
}

TEST(Binary16, EveryCodeHasItsValueAndEveryTieRoundsToEven) {
  for (int code = 0; code < 0x7C00; ++code) {
    ASSERT_EQ(isa::from_binary16(code), binary16_magnitude(code));
    const auto tie = static_cast<float>((binary16_magnitude(code) + binary16_magnitude(code + 1)) / 2);
    ASSERT_EQ(isa::to_binary16(std::nextafter(tie, 0.0F)), code);
    ASSERT_EQ(isa::to_binary16(-tie), 0x8000 + code + code % 2);
    ASSERT_EQ(isa::to_binary16(std::nextafter(tie, 1e9F)), code + 1);
  }
}

TEST(Layouts, PutElementsAtTheArchitectedOffsets) {
  const std::array<Dims, 6> places{
      {{0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 64}, {1, 0, 0, 0}, {0, 1, 5, 70}, {1, 2, 32, 129}}};
  struct Case {
    Layout layout;
    DataType type;
    std::array<std::uint64_t, 6> offsets;
    std::uint64_t bytes;
  };
  for (const Case& test :
       {Case{Layout::feature, DataType::float16, {128, 8192, 24576, 73728, 33420, 143362}, 147456},
        Case{Layout::feature, DataType::int8, {128, 8192, 64, 49152, 8902, 94209}, 98304},
        Case{Layout::feature, DataType::int32, {128, 8192, 49152, 122880, 58008, 241668}, 245760},
        Case{Layout::kernel, DataType::float16, {128, 8192, 49152, 24576, 57996, 143362}, 147456},
        Case{Layout::weights, DataType::int8, {1, 4096, 12288, 36864, 16653, 71682}, 73728},
        Case{Layout::generic, DataType::float32, {520, 17160, 256, 51480, 20040, 102956}, 102960}}) {
    const isa::TensorView tensor{test.layout, test.type, {2, 3, 33, 130}};
    EXPECT_EQ(tensor.bytes(), test.bytes);
    for (std::size_t i = 0; i < places.size(); ++i) {
      EXPECT_EQ(tensor.offset(places[i].e4, places[i].e3, places[i].e2, places[i].e1), test.offsets[i]);
    }
  }
}

using Words = std::array<std::uint32_t, 16>;

void expect_encoding(const Instruction& instruction, std::uint16_t format, const Words& words) {
  SCOPED_TRACE(isa::function_name(instruction.function));
  const isa::ParameterBlock block = isa::encode(instruction);
  EXPECT_EQ(block.format, format);
  EXPECT_EQ(block.fsp, words);
  EXPECT_EQ(isa::encode(isa::decode(instruction.function, block)).fsp, words);
}

TEST(ParameterBlock, HoldsEachParameterInItsArchitectedBits) {
  Instruction convolution = windowed(Function::convolution, {1, 9, 9, 3}, {3, 3, 2, 5}, 8);
  convolution.parameters.conv_activation = isa::ConvActivation::relu;
  convolution.parameters.clip = 0x4300;
  expect_encoding(convolution, 0, {0x11, 5, 2, 0x4300});
  expect_encoding(windowed(Function::maxpool2d, {1, 9, 9, 3}, {3, 4, 2, 5}), 0, {1, 5, 2, 4, 3});
  expect_encoding({Function::relu, {}, {}, {.clip = 7}}, 0, {7});
  expect_encoding({Function::relu, {}, {}, {.clip = 7, .alpha = 9}}, 1, {7, 9});
  expect_encoding(
      {Function::softmax, {}, {}, {.softmax_activation = isa::SoftmaxActivation::log, .softmax_mask = 70000}},
      1, {1, 70000});
  expect_encoding({Function::layernorm, {}, {}, {.beta = 1, .gamma = 2, .epsilon = 3}}, 1, {1, 2, 3});
  expect_encoding({Function::matmul, {}, {}, {.matmul_op = isa::MatmulOp::less}}, 0, {6});
  expect_encoding({Function::matmul_bcast23, {}, {}, {.matmul_op = isa::MatmulOp::less}}, 1, {6});
  expect_encoding({Function::matmul, {}, {}, {.transpose_b = true}}, 1, {0, 2});
  expect_encoding(quantized(matmul(1, 1, 1, 1)), 1, {0, 0, kOne, 0, kOne, 0, kOne, 0, 0x80, 0x7F});
  Instruction to_int8 = transform(isa::TransformOp::to_int8, {1, 1, 1, 1});
  to_int8.parameters.saturate = true;
  expect_encoding(to_int8, 1, {0x80000006, 0x4680, 0, 0x9C, 100});
}

TEST(ParameterBlock, FormatZeroLacksTheLaterFields) {
  isa::ParameterBlock block = isa::encode({Function::relu, {}, {}, {.clip = 7, .alpha = 9}});
  block.format = 0;
  EXPECT_EQ(isa::decode(Function::relu, block).parameters.alpha, 0);
  EXPECT_EQ(isa::decode(Function::relu, block).parameters.clip, 7);
}

TEST(Query, TellsTheGenerationsApart) {
  const isa::QueryBlock z16 = firmware::capabilities(isa::Generation::z16).query;
  const isa::QueryBlock z17 = firmware::capabilities(isa::Generation::z17).query;
  using Functions = std::array<std::uint8_t, 32>;
  Functions functions{0x80, 0, 0xFC, 0, 0xC0, 0, 0x78, 0, 0x80, 0, 0xC0, 0, 0xC0, 0, 0xE0};
  EXPECT_EQ(z16.functions.bytes, functions);
  functions[4] = functions[8] = functions[14] = 0xF0;
  functions[6] = 0x7C;
  functions[30] = 0xC0;
  EXPECT_EQ(z17.functions.bytes, functions);
  EXPECT_EQ(z16.data_types.bytes, (std::array<std::uint8_t, 2>{0x80, 0}));
  EXPECT_EQ(z17.data_types.bytes, (std::array<std::uint8_t, 2>{0x82, 0xA0}));
  EXPECT_EQ(z17.layouts.bytes, (std::array<std::uint8_t, 4>{0xE0, 0, 0, 1}));
  EXPECT_EQ(z16.limits(), (Dims{32768, 32768, 32768, 32768}));
  EXPECT_EQ(z17.limits(), (Dims{32768, 32768, 1 << 20, 1 << 21}));
}

}  // namespace
}  // namespace nnpa::testing
