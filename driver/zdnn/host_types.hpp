// The floating-point types of host arrays.
#pragma once

#include <zdnn.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::zdnn {

constexpr bool is_float(zdnn_data_types type) { return type == FP32 || type == FP16 || type == BFLOAT; }

constexpr std::uint64_t element_bytes(zdnn_data_types type) {
  if (type == INT8) return 1;
  return type == FP32 || type == INT32 ? 4 : 2;
}

/// From FP16 or BFLOAT; exact.
inline float widen(zdnn_data_types type, std::uint16_t bits) {
  return type == FP16 ? isa::from_binary16(bits) : std::bit_cast<float>(std::uint32_t{bits} << 16);
}

/// A cell's value as FP16 or BFLOAT. BFLOAT truncates. FP16 is exact but for subnormals, which round with
/// ties away from zero, and for overflow.
inline std::uint16_t narrow(zdnn_data_types type, float value) {
  constexpr float kSubnormalsPerOne = 0x1p24F;
  if (type == BFLOAT) return std::bit_cast<std::uint32_t>(value) >> 16;
  if (std::abs(value) < 0x1p-14F) value = std::round(value * kSubnormalsPerOne) / kSubnormalsPerOne;
  return isa::to_binary16(value);
}

}  // namespace nnpa::zdnn
