// Each conversion of one element adds to `flags`. Floating-point registers belong to the program.
#include "conversions.hpp"

#include <bit>
#include <cstddef>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::s390x::guest {
namespace {

constexpr std::uint32_t kInfinity32 = 0x7F800000;
constexpr std::uint16_t kSign16 = 0x8000, kInfinity16 = 0x7C00, kNan16 = 0x7E00;

std::uint16_t cell_from_fp32(std::uint32_t bits, std::uint32_t& flags) {
  const std::uint16_t cell = isa::to_dlfloat16(std::bit_cast<float>(bits));
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  if (isa::is_ninf(cell)) flags |= magnitude >= kInfinity32 ? kInvalid : kOverflow;
  if ((cell & ~kSign16) == 0 && magnitude != 0) flags |= kUnderflow;
  return cell;
}

std::uint32_t fp32_from_cell(std::uint16_t cell, std::uint32_t& flags) {
  if (isa::is_ninf(cell)) flags |= kInvalid;
  return std::bit_cast<std::uint32_t>(isa::from_dlfloat16(cell));
}

std::uint32_t fp32_from_fp16(std::uint16_t half) {
  const std::uint32_t sign = static_cast<std::uint32_t>(half & kSign16) << 16;
  const auto magnitude = static_cast<std::uint16_t>(half & ~kSign16);
  if (magnitude == 0) return sign;
  if (magnitude >= kInfinity16) return sign | kInfinity32 | magnitude << 13;
  // A subnormal is shifted until its leading bit is where a normal number has the hidden one.
  const int shift = magnitude < 0x400 ? std::countl_zero(magnitude) - 5 : 0;
  return sign | ((magnitude << (13 + shift)) + ((127 - 15 - shift) << 23));
}

/// Exact, except below fp16's normal range, where ties round away from zero.
std::uint16_t fp16_from_cell(std::uint16_t cell, std::uint32_t& flags) {
  const int sign = cell & kSign16, fraction = cell & 0x1FF;
  const int exponent = ((cell & ~kSign16) >> 9) - 31 + 15;
  if (cell == sign) return cell;
  if (exponent >= 31) {
    flags |= isa::is_ninf(cell) ? kInvalid : kOverflow;
    return sign | (isa::is_ninf(cell) ? kNan16 : kInfinity16);
  }
  if (exponent > 0) return sign | exponent << 10 | fraction << 1;
  const int significand = 0x200 | fraction, unit = 1 << -exponent;
  if ((significand & (unit - 1)) != 0) flags |= kUnderflow;
  return sign | (significand + unit / 2) >> -exponent;
}

}  // namespace

std::uint32_t convert(Conversion conversion, VectorPair& vectors) {
  constexpr std::size_t kCells = 8, kFloats = 4;
  std::uint32_t flags = 0;
  switch (conversion) {
    case Conversion::vcrnf:
      for (std::size_t i = 0; i < kCells; ++i)
        vectors[i] = cell_from_fp32(std::uint32_t{vectors[2 * i]} << 16 | vectors[2 * i + 1], flags);
      break;
    case Conversion::vclfnh:
    case Conversion::vclfnl: {
      const VectorPair cells = vectors;
      const std::size_t first = conversion == Conversion::vclfnh ? 0 : kFloats;
      for (std::size_t i = 0; i < kFloats; ++i) {
        const std::uint32_t bits = fp32_from_cell(cells[first + i], flags);
        vectors[2 * i] = bits >> 16;
        vectors[2 * i + 1] = bits & 0xFFFF;
      }
      break;
    }
    case Conversion::vcnf:
      for (std::size_t i = 0; i < kCells; ++i) vectors[i] = cell_from_fp32(fp32_from_fp16(vectors[i]), flags);
      break;
    case Conversion::vcfn:
      for (std::size_t i = 0; i < kCells; ++i) vectors[i] = fp16_from_cell(vectors[i], flags);
      break;
  }
  return flags;
}

}  // namespace nnpa::s390x::guest
