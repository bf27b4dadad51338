// ONNX's 16-bit float types.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/runtime/graph/types.hpp"

namespace nnpa {

inline float widen_half(DType type, std::uint16_t bits) {
  return type == DType::float16 ? isa::from_binary16(bits) : std::bit_cast<float>(std::uint32_t{bits} << 16);
}

/// Rounds to nearest, ties to even.
inline std::uint16_t narrow_to_half(DType type, float value) {
  if (type == DType::float16) return isa::to_binary16(value);
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

}  // namespace nnpa
