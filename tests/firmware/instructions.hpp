// Valid instructions of a given shape, with null addresses.
#pragma once

#include <algorithm>
#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::testing {

using isa::DataType;
using isa::Dims;
using isa::Function;
using isa::Instruction;
using isa::Layout;

inline constexpr std::uint16_t kOne = isa::to_dlfloat16(1);

inline isa::TensorView cells(Dims dims) { return {.dims = dims}; }

/// Any function whose operands follow from the shape of one: all but the matmuls, windows and TRANSFORM.
inline Instruction streamed(Function function, Dims dims) {
  Instruction instruction{function, {cells(dims)}, {cells(dims)}};
  auto& [first, second, third] = instruction.inputs;
  auto& [result, second_result] = instruction.outputs;
  if (isa::find_function(function)->inputs == 2) second = first;
  if (function == Function::batchnorm) second = third = cells({1, 1, 1, dims.e1});
  if (function == Function::layernorm) second = third = cells({dims.e4, 1, 1, 1});
  if (function == Function::moments) result = second_result = cells({dims.e4, 1, 1, 1});
  if (function == Function::norm || function == Function::reduce) result.dims.e1 = 1;
  if (function == Function::lstmact || function == Function::gruact) {
    third = result;
    first = second = cells({function == Function::lstmact ? 4U : 3U, 1, dims.e2, dims.e1});
    if (function == Function::lstmact) second_result = result;
  }
  return instruction;
}

inline Instruction matmul(std::uint32_t stacks, std::uint32_t m, std::uint32_t k, std::uint32_t n,
                          Function function = Function::matmul) {
  const std::uint32_t a_stacks = function == Function::matmul_bcast1 ? 1 : stacks;
  const std::uint32_t b_stacks = function == Function::matmul_bcast23 ? 1 : stacks;
  return {function,
          {cells({a_stacks, 1, m, k}), cells({b_stacks, 1, k, n}), cells({b_stacks, 1, 1, n})},
          {cells({stacks, 1, m, n})}};
}

/// A matmul with int8 weights, and A of the given type.
inline Instruction quantized(Instruction instruction, DataType a_type = DataType::int8) {
  instruction.inputs[0].type = a_type;
  instruction.inputs[1].type = DataType::int8;
  instruction.inputs[1].layout = Layout::weights;
  isa::Parameters& p = instruction.parameters;
  p.rec_scale_a = p.rec_scale_b = p.rec_scale_y = kOne;
  p.clip_min = -128;
  p.clip_max = 127;
  return instruction;
}

struct Window {
  std::uint32_t height = 1, width = 1, stride_h = 1, stride_w = 1;
  isa::Padding padding = isa::Padding::same;
};

/// Pooling, or a convolution to `channels`.
inline Instruction windowed(Function function, Dims input, Window window, std::uint32_t channels = 0) {
  const auto size = [&](std::uint32_t in, std::uint32_t taps, std::uint32_t stride) {
    if (stride == 0) return 1U;
    return (in - (window.padding == isa::Padding::valid ? taps : 1)) / stride + 1;
  };
  const Dims output{input.e4, size(input.e3, window.height, window.stride_h),
                    size(input.e2, window.width, window.stride_w), channels != 0 ? channels : input.e1};
  Instruction instruction{
      function, {cells(input)}, {cells(output)}, {window.padding, window.stride_h, window.stride_w}};
  if (function == Function::convolution) {
    instruction.inputs[1] = {.layout = Layout::kernel,
                             .dims = {window.height, window.width, input.e1, output.e1}};
    instruction.inputs[2] = cells({1, 1, 1, output.e1});
  } else {
    instruction.parameters.window_h = window.height;
    instruction.parameters.window_w = window.width;
  }
  return instruction;
}

inline Instruction transform(isa::TransformOp op, Dims dims) {
  Instruction instruction{Function::transform, {cells(dims)}, {cells(dims)}};
  (op == isa::TransformOp::to_float32 ? instruction.outputs[0] : instruction.inputs[0]) = {
      Layout::generic, DataType::float32, dims};
  instruction.parameters.transform_op = op;
  if (op == isa::TransformOp::to_int8) {
    instruction.outputs[0].type = DataType::int8;
    instruction.parameters.rec_scale_a = isa::to_dlfloat16(20);
    instruction.parameters.clip_min = -100;
    instruction.parameters.clip_max = 100;
  }
  return instruction;
}

/// A small one of any function but the query.
inline Instruction example_of(Function function) {
  if (isa::is_matmul(function)) return matmul(2, 3, 4, 5, function);
  if (isa::is_pooling(function) || function == Function::convolution)
    return windowed(function, {1, 5, 6, 3}, {2, 3});
  if (function == Function::transform) return transform(isa::TransformOp::to_float16, {1, 2, 3, 4});
  return streamed(function, {1, 1, 3, 4});
}

}  // namespace nnpa::testing
