// Assembles a trampoline from the few instruction formats that it needs.
#include "trampoline.hpp"

#include <cstddef>

namespace nnpa::s390x::guest {
namespace {

constexpr int kStackPointer = 15;
/// A caller leaves this much room at the top of the stack for its callee. The saved state lies above it.
constexpr int kCalleeArea = 160;
constexpr int kFrameBytes = kCalleeArea + sizeof(SavedState);
static_assert(kFrameBytes % 8 == 0);

constexpr int kRegistersAt = kCalleeArea + offsetof(SavedState, gr);
constexpr int kConditionAt = kCalleeArea + offsetof(SavedState, condition);
constexpr int kVectorsAt = kCalleeArea + offsetof(SavedState, vectors), kVectorBytes = 16;

/// None of these instructions changes the condition code, except SPM and the call.
class Assembler {
 public:
  explicit Assembler(std::uint8_t* code) : code_(code) {}

  void lay(int r, int displacement, int base) { memory(0xE371, r << 4, base, displacement); }
  void sty(int r, int displacement) { memory(0xE350, r << 4, kStackPointer, displacement); }
  void ly(int r, int displacement) { memory(0xE358, r << 4, kStackPointer, displacement); }
  void stmg(int first, int last, int at) { memory(0xEB24, first << 4 | last, kStackPointer, at); }
  void lmg(int first, int last, int at) { memory(0xEB04, first << 4 | last, kStackPointer, at); }
  void vst(int v, int displacement) { vector(0xE70E, v, displacement); }
  void vl(int v, int displacement) { vector(0xE706, v, displacement); }
  void ipm(int r) { put(0xB2220000 | r << 4, 4); }
  void spm(int r) { put(0x0400 | r << 4, 2); }
  void basr(int link, int target) { put(0x0D00 | link << 4 | target, 2); }

  /// LLIHF and IILF.
  void load_constant(int r, std::uint64_t value) {
    put(0xC00E | r << 4, 2);
    put(value >> 32, 4);
    put(0xC009 | r << 4, 2);
    put(value, 4);
  }

  std::uint8_t* here() const { return code_; }

 private:
  void put(std::uint64_t bits, int bytes) {
    while (bytes-- > 0) *code_++ = static_cast<std::uint8_t>(bits >> 8 * bytes);
  }

  /// The formats RXY and RSY. The opcode's bytes come first and last, and the displacement has 20 bits.
  void memory(int opcode, int registers, int base, int displacement) {
    put((opcode & 0xFF00) | registers, 2);
    put(base << 12 | (displacement & 0xFFF), 2);
    put(displacement >> 12, 1);
    put(opcode, 1);
  }

  /// The format VRX has the register's fifth bit where those have the displacement's high bits.
  void vector(int opcode, int v, int displacement) {
    memory(opcode, (v & 0xF) << 4, kStackPointer, displacement | (v >= 16 ? 8 << 12 : 0));
  }

  std::uint8_t* code_;
};

}  // namespace

void write_trampoline(std::uint8_t* trampoline, const Instruction& instruction, Handler handler,
                      const std::uint8_t* next) {
  const bool converts = instruction.kind == Kind::conversion;
  Assembler code(trampoline);
  code.lay(kStackPointer, -kFrameBytes, kStackPointer);
  code.stmg(0, 14, kRegistersAt);
  if (converts) {
    code.vst(instruction.v2, kVectorsAt);
    code.vst(instruction.v3, kVectorsAt + kVectorBytes);
    code.lay(3, static_cast<int>(instruction.conversion), 0);
  } else {
    const int moved_by = instruction.base == kStackPointer ? kFrameBytes : 0;
    code.lay(3, instruction.displacement + moved_by, instruction.base);
  }
  code.ipm(1);
  code.sty(1, kConditionAt);

  code.lay(2, kCalleeArea, kStackPointer);
  code.load_constant(1, reinterpret_cast<std::uintptr_t>(handler));
  code.basr(14, 1);

  if (converts) code.vl(instruction.v1, kVectorsAt);
  code.ly(1, kConditionAt);
  code.spm(1);
  code.lmg(0, 14, kRegistersAt);
  code.lay(kStackPointer, kFrameBytes, kStackPointer);
  write_jump(code.here(), 6, next);
}

void write_jump(std::uint8_t* site, std::size_t bytes, const std::uint8_t* target) {
  const std::uint64_t jump =
      std::uint64_t{kJumpOpcode} << 32 | static_cast<std::uint32_t>((target - site) / 2);
  for (std::size_t i = 0; i < bytes; ++i) site[i] = static_cast<std::uint8_t>(jump >> (40 - 8 * i));
}

}  // namespace nnpa::s390x::guest
