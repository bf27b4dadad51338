// The device's 16-bit number formats, one value at a time.
#pragma once

#include <bit>
#include <cstdint>

namespace nnpa::isa {

/// What a 16-bit cell holds. Real devices use DLFloat16; binary16 is for what-if studies.
enum class CellFormat : std::uint8_t { dlfloat16, binary16 };

/// DLFloat16 has one non-number, NINF, for both NaN and infinity. It may carry either sign.
inline constexpr std::uint16_t kNinf = 0x7FFF;
inline constexpr float kDlfloat16Max = 8573157376.0F;
inline constexpr float kBinary16Max = 65504.0F;

constexpr bool is_ninf(std::uint16_t cell) { return (cell & 0x7FFF) == kNinf; }

/// Rounds to nearest, ties away from zero. Underflow gives zero; overflow, infinity and NaN give NINF.
constexpr std::uint16_t to_dlfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto rebiased = static_cast<std::int32_t>(((bits & 0x7FFFFFFF) + 0x2000) >> 14) - 0xC000;
  const std::int32_t magnitude = rebiased < 0 ? 0 : (rebiased > kNinf ? kNinf : rebiased);
  return static_cast<std::uint16_t>(((bits >> 16) & 0x8000) | magnitude);
}

/// Exact. NINF gives a quiet NaN.
constexpr float from_dlfloat16(std::uint16_t cell) {
  const std::uint32_t sign = (cell & 0x8000U) << 16;
  const std::uint32_t magnitude = cell & 0x7FFFU;
  if (magnitude == 0) return std::bit_cast<float>(sign);
  if (magnitude == kNinf) return std::bit_cast<float>(sign | 0x7FC00000U);
  return std::bit_cast<float>(sign | ((magnitude + 0xC000U) << 14));
}

/// IEEE 754 rounding: to nearest, ties to even, with subnormals.
constexpr std::uint16_t to_binary16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000;
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return static_cast<std::uint16_t>(sign | 0x7E00);
  if (magnitude >= 0x477FF000) return static_cast<std::uint16_t>(sign | 0x7C00);
  if (magnitude < 0x38800000) {
    // Adding 0.5 leaves the subnormal's rounded fraction in the low bits.
    const auto sum = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F);
    return static_cast<std::uint16_t>(sign | (sum - 0x3F000000));
  }
  return static_cast<std::uint16_t>(sign |
                                    ((magnitude - 0x38000000 + 0xFFF + ((magnitude >> 13) & 1)) >> 13));
}

constexpr float from_binary16(std::uint16_t cell) {
  const std::uint32_t sign = (cell & 0x8000U) << 16;
  const std::uint32_t magnitude = cell & 0x7FFFU;
  if (magnitude >= 0x7C00) return std::bit_cast<float>(sign | 0x7F800000U | (magnitude << 13));
  if (magnitude >= 0x0400) return std::bit_cast<float>(sign | ((magnitude << 13) + 0x38000000U));
  return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
}

constexpr std::uint16_t encode_cell(CellFormat format, float value) {
  return format == CellFormat::dlfloat16 ? to_dlfloat16(value) : to_binary16(value);
}

constexpr float decode_cell(CellFormat format, std::uint16_t cell) {
  return format == CellFormat::dlfloat16 ? from_dlfloat16(cell) : from_binary16(cell);
}

constexpr bool is_finite_cell(CellFormat format, std::uint16_t cell) {
  return format == CellFormat::dlfloat16 ? !is_ninf(cell) : (cell & 0x7C00) != 0x7C00;
}

constexpr float largest_finite(CellFormat format) {
  return format == CellFormat::dlfloat16 ? kDlfloat16Max : kBinary16Max;
}

}  // namespace nnpa::isa
