// Function codes and what an execution answers.
#pragma once

#include <cstdint>

namespace nnpa::isa {

enum class Function : std::uint8_t {
  query = 0,
  add = 16,
  sub = 17,
  mul = 18,
  div = 19,
  min = 20,
  max = 21,
  log = 32,
  exp = 33,
  sqrt = 34,
  invsqrt = 35,
  relu = 49,
  tanh = 50,
  sigmoid = 51,
  softmax = 52,
  gelu = 53,
  batchnorm = 64,
  moments = 65,
  layernorm = 66,
  norm = 67,
  maxpool2d = 80,
  avgpool2d = 81,
  lstmact = 96,
  gruact = 97,
  convolution = 112,
  matmul = 113,
  matmul_bcast23 = 114,
  matmul_bcast1 = 115,
  transform = 240,
  reduce = 241,
};

enum class ConditionCode : std::uint8_t { complete = 0, rejected = 1, partial = 3 };

enum class ResponseCode : std::uint16_t {
  none = 0,
  unsupported_format = 0x0001,
  function_not_installed = 0x0002,
  unsupported_layout = 0x0010,
  unsupported_type = 0x0011,
  dimension_too_large = 0x0012,
  tensor_too_large = 0x0013,
  tensor_misaligned = 0x0014,
  save_area_misaligned = 0x0015,
  // What these mean depends on the function.
  f000 = 0xF000,
  f001 = 0xF001,
  f002 = 0xF002,
  f003 = 0xF003,
  f004 = 0xF004,
};

/// Why the real instruction would have ended the program. The model rejects the call instead.
enum class DataException : std::uint8_t {
  none,
  shape,
  type,
  layout,
  address,
  stride_padding,
  strides,
  scalar
};

}  // namespace nnpa::isa
