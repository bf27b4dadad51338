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

/// Functions of one family have operands of the same kinds, and the firmware schedules them alike.
enum class Family : std::uint8_t { query, vector, gates, pooling, convolution, matmul, layout };

/// The elements that a function of the activation array takes together, beyond each element alone.
enum class Extent : std::uint8_t {
  element,
  row,    ///< All of E1.
  entry,  ///< All of E3, E2 and E1: one entry of E4.
};

struct FunctionInfo {
  Function function{};
  std::string_view name;
  /// The first machine that has it. Those that came with z17 need block format 1.
  Generation generation{};
  std::uint8_t inputs = 0, outputs = 0;
  Family family = Family::vector;
  /// What one result sums or compares over.
  Extent reduces = Extent::element;
  /// For each such stretch the activation array does work across its lanes, which nothing overlaps.
  Extent works_across = Extent::element;
  /// Whether some use of it needs the 8 KiB save area. needs_save_area tells for one instruction.
  bool has_save_area = false;

  constexpr bool uses_matrix_array() const {
    return family == Family::matmul || family == Family::convolution;
  }
  constexpr std::uint16_t lowest_format() const { return generation == Generation::z16 ? 0 : 1; }
};

inline constexpr std::array<FunctionInfo, 30> kFunctions{{
    {Function::query, "query", Generation::z16, 0, 0, Family::query},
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
    {Function::softmax, "softmax", Generation::z16, 1, 1, Family::vector, Extent::row, Extent::row, true},
    {Function::gelu, "gelu", Generation::z17, 1, 1},
    {Function::batchnorm, "batchnorm", Generation::z16, 3, 1},
    {Function::moments, "moments", Generation::z17, 1, 2, Family::vector, Extent::entry, Extent::entry},
    {Function::layernorm, "layernorm", Generation::z17, 3, 1, Family::vector, Extent::element, Extent::entry},
    {Function::norm, "norm", Generation::z17, 2, 1, Family::vector, Extent::row, Extent::row},
    {Function::maxpool2d, "maxpool2d", Generation::z16, 1, 1, Family::pooling},
    {Function::avgpool2d, "avgpool2d", Generation::z16, 1, 1, Family::pooling},
    {Function::lstmact, "lstmact", Generation::z16, 3, 2, Family::gates},
    {Function::gruact, "gruact", Generation::z16, 3, 1, Family::gates},
    {Function::convolution, "convolution", Generation::z16, 3, 1, Family::convolution},
    {Function::matmul, "matmul", Generation::z16, 3, 1, Family::matmul},
    {Function::matmul_bcast23, "matmul_bcast23", Generation::z16, 3, 1, Family::matmul},
    {Function::matmul_bcast1, "matmul_bcast1", Generation::z17, 3, 1, Family::matmul},
    {Function::transform, "transform", Generation::z17, 1, 1, Family::layout, Extent::element, Extent::row,
     true},
    {Function::reduce, "reduce", Generation::z17, 1, 1, Family::vector, Extent::row, Extent::row, true},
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

constexpr bool is_in_family(Function function, Family family) {
  const FunctionInfo* info = find_function(function);
  return info != nullptr && info->family == family;
}

constexpr bool is_matmul(Function function) { return is_in_family(function, Family::matmul); }

constexpr bool is_pooling(Function function) { return is_in_family(function, Family::pooling); }

}  // namespace nnpa::isa
