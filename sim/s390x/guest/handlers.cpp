// Faults are raised by instructions that really fault, so they reach the program as hardware's would: its
// handlers run, and blocking or ignoring the signal does not help.
#include "handlers.hpp"

#include "client.hpp"
#include "system.hpp"

namespace nnpa::s390x::guest {
namespace {

/// Linux turns a data exception and a specification exception alike into SIGILL, with ILL_ILLOPN. This is
/// DLGR with an odd register, which is the second kind.
void raise_program_exception() { asm volatile(".insn rre,0xB9870000,%%r1,%%r1" ::: "memory"); }

/// Makes the accesses that a transfer could not. If this returns, the program's handler has repaired them.
void touch_pages(const Command& transfer) {
  std::uint64_t address = transfer.address;
  for (; address - transfer.address < transfer.bytes; address = page_floor(address) + kPageBytes) {
    volatile std::uint8_t& byte = *pointer_to<std::uint8_t>(address);
    const std::uint8_t value = byte;
    if (transfer.action == Action::receive) byte = value;
  }
}

void handle_nnpa(SavedState& state, std::uint64_t /*operand*/) {
  for (;;) {
    const Command last = execute(state.gr[0], state.gr[1]);
    if (last.action == Action::trap) return raise_program_exception();
    if (last.action == Action::finish) {
      state.gr[0] = last.gr0;
      return state.set_condition_code(last.condition_code);
    }
    touch_pages(last);
  }
}

void handle_stfle(SavedState& state, std::uint64_t address) {
  constexpr std::uint64_t kNnpaFacility = 165, kWord = kNnpaFacility / 64;
  // The low byte of register 0 is the index of the last doubleword: first of the operand, then of the list.
  const std::uint64_t last_word = state.gr[0] & 0xFF;
  auto* const list = pointer_to<std::uint64_t>(address);
  register std::uint64_t gr0 asm("r0") = state.gr[0];
  std::uint32_t condition = 0;
  asm volatile("stfle 0(%2)\n ipm %1" : "+d"(gr0), "=d"(condition) : "a"(list) : "cc", "memory");
  state.gr[0] = gr0;
  state.set_condition_code(condition >> 28 & 3);
  if (last_word >= kWord) list[kWord] |= std::uint64_t{1} << (63 - kNnpaFacility % 64);
}

void handle_conversion(SavedState& state, std::uint64_t operand) {
  const auto conversion = static_cast<Conversion>(operand);
  count(conversion);
  const std::uint32_t flags = convert(conversion, state.vectors);
  if (flags == 0) return;
  // SET FPC AND SIGNAL adds the current flags to those of its operand, and traps if the program enabled that.
  std::uint32_t control = 0;
  asm volatile("efpc %0\n sfpc %1\n sfasr %0" : "=&d"(control) : "d"(flags));
}

}  // namespace

Handler handler_for(Kind kind) {
  if (kind == Kind::nnpa) return handle_nnpa;
  return kind == Kind::stfle ? handle_stfle : handle_conversion;
}

}  // namespace nnpa::s390x::guest
