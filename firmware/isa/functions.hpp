// The one table that describes each function.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "nnpa/firmware/isa/codes.hpp"
#include "nnpa/firmware/isa/parameter_block.hpp"

namespace nnpa::isa {

enum class Generation : std::uint8_t { z16, z17 };

/// The other bits of the field are reserved.
constexpr std::uint16_t block_format(const ParameterBlock& block) { return block.format & 0x7F; }

struct FunctionInfo {
  Function function{};
  std::string_view name;
  /// The first machine that has it. Those that came with z17 need block format 1.
  Generation generation{};
  std::uint8_t inputs = 0, outputs = 0;

  constexpr std::uint16_t lowest_format() const { return generation == Generation::z16 ? 0 : 1; }
};

inline constexpr std::array<FunctionInfo, 30> kFunctions{{
    {Function::query, "query", Generation::z16, 0, 0},
    {Function::add, "add", Generation::z16, 2, 1},
    {Function::sub, "sub", Generation::z16, 2, 1},
    {Function::mul, "mul", Generation::z16, 2, 1},
    {Function::div, "div", Generation::z16, 2, 1},
    {Function::min, "min", Generation::z16, 2, 1},
    {Function::max, "max", Generation::z16, 2, 1},
    {Function::log, "log", Generation::z16, 1, 1},
    {Function::exp, "exp", Generation::z16, 1, 1},
    {Function::sqrt, "sqrt", Generation::z17, 1, 1},
    {Function::invsqrt, "invsqrt", Generation::z17, 1, 1},
    {Function::relu, "relu", Generation::z16, 1, 1},
    {Function::tanh, "tanh", Generation::z16, 1, 1},
    {Function::sigmoid, "sigmoid", Generation::z16, 1, 1},
    {Function::softmax, "softmax", Generation::z16, 1, 1},
    {Function::gelu, "gelu", Generation::z17, 1, 1},
    {Function::batchnorm, "batchnorm", Generation::z16, 3, 1},
    {Function::moments, "moments", Generation::z17, 1, 2},
    {Function::layernorm, "layernorm", Generation::z17, 3, 1},
    {Function::norm, "norm", Generation::z17, 2, 1},
    {Function::maxpool2d, "maxpool2d", Generation::z16, 1, 1},
    {Function::avgpool2d, "avgpool2d", Generation::z16, 1, 1},
    {Function::lstmact, "lstmact", Generation::z16, 3, 2},
    {Function::gruact, "gruact", Generation::z16, 3, 1},
    {Function::convolution, "convolution", Generation::z16, 3, 1},
    {Function::matmul, "matmul", Generation::z16, 3, 1},
    {Function::matmul_bcast23, "matmul_bcast23", Generation::z16, 3, 1},
    {Function::matmul_bcast1, "matmul_bcast1", Generation::z17, 3, 1},
    {Function::transform, "transform", Generation::z17, 1, 1},
    {Function::reduce, "reduce", Generation::z17, 1, 1},
}};

/// Null for a code that no machine has.
constexpr const FunctionInfo* find_function(Function function) {
  for (const FunctionInfo& info : kFunctions) {
    if (info.function == function) return &info;
  }
  return nullptr;
}

/// The place in kFunctions of a function that exists.
constexpr std::size_t function_index(Function function) {
  return static_cast<std::size_t>(find_function(function) - kFunctions.data());
}

constexpr std::string_view function_name(Function function) {
  const FunctionInfo* info = find_function(function);
  return info != nullptr ? info->name : "unknown";
}

constexpr bool is_matmul(Function function) {
  return function == Function::matmul || function == Function::matmul_bcast23 ||
         function == Function::matmul_bcast1;
}

constexpr bool is_pooling(Function function) {
  return function == Function::maxpool2d || function == Function::avgpool2d;
}

}  // namespace nnpa::isa
