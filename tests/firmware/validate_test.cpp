// Every response code and data exception, each beside the last value that passes.
#include "nnpa/firmware/validate.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "firmware/instructions.hpp"

namespace nnpa::testing {
namespace {

using isa::DataException;
using isa::Generation;

isa::Completion verdict(const Instruction& instruction, Generation generation = Generation::z17) {
  return firmware::validate(instruction, isa::encode(instruction).format, firmware::capabilities(generation),
                            firmware::Access::addresses_only);
}

/// The response code; 0 if accepted, and -1 for a data exception.
int code(const Instruction& instruction, Generation generation = Generation::z17) {
  const isa::Completion completion = verdict(instruction, generation);
  return completion.exception != DataException::none ? -1 : static_cast<int>(completion.response);
}

template <typename Field, typename Value>
Instruction with(Instruction instruction, Field isa::Parameters::* field, Value value) {
  instruction.parameters.*field = static_cast<Field>(value);
  return instruction;
}

using P = isa::Parameters;

TEST(Validation, AcceptsEachFunctionOnTheMachinesThatHaveIt) {
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    EXPECT_EQ(code(example_of(info.function)), 0) << info.name;
    EXPECT_EQ(code(example_of(info.function), Generation::z16), info.generation == Generation::z16 ? 0 : 2)
        << info.name;
  }
  EXPECT_EQ(code({static_cast<Function>(200)}), 2);
}

TEST(Validation, GivesTheGeneralResponseCodes) {
  const firmware::Capabilities z17 = firmware::capabilities(Generation::z17);
  EXPECT_EQ(code(with(example_of(Function::relu), &P::alpha, kOne), Generation::z16), 0x0001);
  EXPECT_EQ(firmware::validate(example_of(Function::gelu), 0, z17).response,
            isa::ResponseCode::unsupported_format);
  EXPECT_EQ(firmware::validate(example_of(Function::add), 2, z17).response,
            isa::ResponseCode::unsupported_format);

  Instruction add = example_of(Function::add);
  add.inputs[1].layout = Layout::weights;
  EXPECT_EQ(code(add, Generation::z16), 0x0010);
  EXPECT_EQ(verdict(add).exception, DataException::layout);
  add.inputs[1] = {.type = DataType::int8, .dims = add.inputs[0].dims};
  EXPECT_EQ(code(add, Generation::z16), 0x0011);
  EXPECT_EQ(verdict(add).exception, DataException::type);

  EXPECT_EQ(code(streamed(Function::exp, {1, 1, 1, 32768}), Generation::z16), 0);
  EXPECT_EQ(code(streamed(Function::exp, {1, 1, 1, 32769}), Generation::z16), 0x0012);
  EXPECT_EQ(code(streamed(Function::exp, {1, 1, 1, 1 << 21})), 0);
  EXPECT_EQ(code(streamed(Function::exp, {1, 1, (1 << 20) + 1, 1})), 0x0012);
  EXPECT_EQ(code(streamed(Function::exp, {1024, 1024, 1, 1})), 0);
  EXPECT_EQ(code(streamed(Function::exp, {1024, 1025, 1, 1})), 0x0013);
  EXPECT_EQ(code(streamed(Function::exp, {1 << 15, 1 << 15, 1 << 20, 1 << 21})), 0x0013);

  Instruction softmax = example_of(Function::softmax);
  softmax.save_area = std::bit_cast<std::byte*>(std::uintptr_t{2048});
  EXPECT_EQ(code(softmax), 0x0015);
  softmax.outputs[0].data = softmax.save_area;
  EXPECT_EQ(code(softmax), 0x0014);
  EXPECT_EQ(firmware::validate(example_of(Function::add), 0, z17).exception, DataException::address);
}

TEST(Validation, GivesTheCodesOfPoolingAndConvolution) {
  constexpr auto kValid = isa::Padding::valid;
  const auto pool = [](Dims input, Window window) {
    return code(windowed(Function::avgpool2d, input, window));
  };
  EXPECT_EQ(pool({1, 9, 9, 1}, {0, 1}), 0x0012);
  EXPECT_EQ(pool({1, 9, 9, 1}, {1, 1, 1, 1, static_cast<isa::Padding>(2)}), 0xF000);
  EXPECT_EQ(pool({1, 1024, 1, 1}, {1024, 1, 0, 0, kValid}), 0);
  EXPECT_EQ(pool({1, 1025, 1, 1}, {1025, 1, 0, 0, kValid}), 0xF001);
  EXPECT_EQ(pool({1, 1, 1024, 1}, {64, 64, 30, 30}), 0);
  EXPECT_EQ(pool({1, 9, 9, 1}, {1, 65}), 0xF002);
  EXPECT_EQ(pool({1, 9, 9, 1}, {1, 1, 31, 1}), 0xF003);
  EXPECT_EQ(pool({1, 1, 1025, 1}, {}), 0xF004);

  const auto convolve = [](Dims input, Window window) {
    return windowed(Function::convolution, input, window, 2);
  };
  EXPECT_EQ(code(with(convolve({1, 9, 9, 1}, {}), &P::padding, 2)), 0xF000);
  EXPECT_EQ(code(with(convolve({1, 9, 9, 1}, {}), &P::conv_activation, 2)), 0xF001);
  EXPECT_EQ(code(convolve({1, 1, 448, 1}, {1, 448, 0, 0, kValid})), 0);
  EXPECT_EQ(code(convolve({1, 1, 449, 1}, {1, 449, 0, 0, kValid})), 0xF002);
  EXPECT_EQ(code(convolve({1, 9, 9, 1}, {64, 64, 13, 13})), 0);
  EXPECT_EQ(code(convolve({1, 9, 9, 1}, {65, 1})), 0xF003);
  EXPECT_EQ(code(convolve({1, 9, 9, 1}, {1, 1, 1, 14})), 0xF004);
  EXPECT_EQ(verdict(convolve({1, 3, 3, 1}, {3, 3, 0, 1})).exception, DataException::strides);
  EXPECT_EQ(verdict(convolve({1, 3, 3, 1}, {3, 3, 0, 0})).exception, DataException::stride_padding);
  EXPECT_EQ(verdict(convolve({1, 3, 3, 1}, {2, 3, 0, 0, kValid})).exception, DataException::shape);
}

TEST(Validation, GivesTheCodesOfTheOtherFunctions) {
  EXPECT_EQ(code(streamed(Function::softmax, {1, 2, 1, 4})), 0xF000);
  EXPECT_EQ(code(with(example_of(Function::softmax), &P::softmax_activation, 2)), 0xF001);
  EXPECT_EQ(code(with(example_of(Function::softmax), &P::softmax_mask, 4)), 0);
  EXPECT_EQ(code(with(example_of(Function::softmax), &P::softmax_mask, 5)), 0xF002);
  EXPECT_EQ(code(with(example_of(Function::reduce), &P::reduce_op, 4)), 0xF000);
  EXPECT_EQ(code(with(example_of(Function::transform), &P::transform_op, 3)), 0xF000);
  EXPECT_EQ(code(with(transform(isa::TransformOp::to_int8, {1, 1, 1, 1}), &P::rec_scale_a, 0)), 0xF001);

  Instruction product = example_of(Function::matmul);
  EXPECT_EQ(code(with(product, &P::matmul_op, 7)), 0xF000);
  EXPECT_EQ(code(with(quantized(product), &P::rec_scale_b, 0)), 0xF002);
  EXPECT_EQ(code(with(quantized(product), &P::rec_scale_y, isa::kNinf)), 0xF002);
  product.outputs[0].type = DataType::int32;
  EXPECT_EQ(code(quantized(product)), 0xF001);
  const firmware::Capabilities what_if = firmware::capabilities(Generation::z17, {.int32_matmul = true});
  EXPECT_EQ(firmware::validate(quantized(product), 1, what_if, firmware::Access::addresses_only).detail, "");
}

TEST(Validation, BadScalarsAreDataExceptions) {
  for (const Instruction& instruction :
       {with(example_of(Function::relu), &P::clip, 0x8000 | kOne),
        with(example_of(Function::relu), &P::clip, isa::kNinf),
        with(example_of(Function::relu), &P::alpha, kOne + 1),
        with(example_of(Function::invsqrt), &P::epsilon, isa::kNinf),
        with(example_of(Function::layernorm), &P::gamma, isa::kNinf),
        with(example_of(Function::moments), &P::bessel_correction, 2),
        with(streamed(Function::moments, {3, 1, 1, 1}), &P::bessel_correction, 1),
        with(quantized(example_of(Function::matmul), DataType::float16), &P::clip_min, 127)}) {
    EXPECT_EQ(verdict(instruction).exception, DataException::scalar)
        << isa::function_name(instruction.function);
  }
}

TEST(Validation, NoDimensionOfAnOutputMayChangeOrBeEmpty) {
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    for (int output = 0; output < info.outputs; ++output) {
      for (const auto axis : {&Dims::e4, &Dims::e3, &Dims::e2, &Dims::e1}) {
        Instruction instruction = example_of(info.function);
        ++(instruction.outputs[output].dims.*axis);
        EXPECT_EQ(verdict(instruction).exception, DataException::shape) << info.name;
      }
    }
  }
  EXPECT_EQ(verdict(streamed(Function::add, {1, 0, 1, 1})).exception, DataException::shape);
}

TEST(Validation, NamesTheFunctionTheOperandAndTheRule) {
  Instruction product = matmul(1, 3, 4, 5);
  product.inputs[1].dims.e2 = 9;
  EXPECT_EQ(verdict(product).detail, "matmul: input 2 (1, 1, 9, 5) must have shape (1, 1, 4, 5)");
}

}  // namespace
}  // namespace nnpa::testing
