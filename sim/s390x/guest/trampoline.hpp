// The code that takes the place of a patched instruction: it saves the program's state and calls a handler.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "conversions.hpp"
#include "decoder.hpp"

namespace nnpa::s390x::guest {

/// The program's state, which a handler may change. The guest part is compiled to touch no vector or
/// floating-point register, so nothing else needs saving.
struct SavedState {
  /// General registers 0 to 14.
  std::array<std::uint64_t, 15> gr;
  /// As INSERT PROGRAM MASK leaves it: the condition code times 2^28, and the program mask.
  std::uint32_t condition;
  /// A conversion's sources. Its result is loaded from the first.
  VectorPair vectors;

  void set_condition_code(std::uint32_t code) { condition = (condition & ~(3U << 28)) | code << 28; }
};

/// `operand` is the address for STFLE, and the Conversion for a conversion.
using Handler = void (*)(SavedState& state, std::uint64_t operand);

inline constexpr std::size_t kMaxTrampolineBytes = 96;

/// Writes a trampoline that ends with a jump to `next`, the instruction after the patched one.
void write_trampoline(std::uint8_t* trampoline, const Instruction& instruction, Handler handler,
                      const std::uint8_t* next);

/// The first halfword of the six-byte jump, JG. The other two are its distance in halfwords.
inline constexpr std::uint16_t kJumpOpcode = 0xC0F4;

/// Writes the first `bytes` bytes of a jump.
void write_jump(std::uint8_t* site, std::size_t bytes, const std::uint8_t* target);

}  // namespace nnpa::s390x::guest
