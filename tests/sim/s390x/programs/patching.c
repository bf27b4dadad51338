// Code that a careless patcher would break.
#include "nnpa.h"

typedef struct {
  Vector vectors[32];
  uint64_t general[12];
  uint32_t mask;
} State;

// Loads the state, sets condition code 2, executes the instruction, and stores the state again.
#define RUN_ON(state, instruction)                                                                     \
  do {                                                                                                 \
    register State* base __asm__("r12") = &(state);                                                    \
    __asm__ volatile(                                                                                  \
        "vlm %%v0,%%v15,0(%0)\n vlm %%v16,%%v31,256(%0)\n lghi %%r0,1\n ltgr %%r0,%%r0\n"              \
        "lmg %%r0,%%r10,512(%0)\n" instruction                                                         \
        "\n stmg %%r0,%%r10,512(%0)\n ipm %%r0\n st %%r0,608(%0)\n"                                    \
        "vstm %%v0,%%v15,0(%0)\n vstm %%v16,%%v31,256(%0)"                                             \
        :                                                                                              \
        : "a"(base)                                                                                    \
        : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "f8", "f9", "f10", "f11", \
          "f12", "f13", "f14", "f15", "cc", "memory");                                                 \
  } while (0)

static State state, expected;

static void scramble(void) {
  for (size_t i = 0; i < sizeof state; ++i) ((uint8_t*)&state)[i] = rand();
}

static void check_state(int condition) {
  CHECK(memcmp(state.vectors, expected.vectors, sizeof state.vectors) == 0);
  CHECK(memcmp(state.general, expected.general, sizeof state.general) == 0);
  CHECK((int)(state.mask >> 28 & 3) == condition);
}

static void registers(void) {
  scramble();
  state.vectors[17] = (Vector){0x3F80, 0, 0x4000};
  state.vectors[30] = (Vector){0x4040};
  expected = state;
  expected.vectors[21] = (Vector){cell(1), cell(2), 0, 0, cell(3)};
  RUN_ON(state, "vcrnf %%v21,%%v17,%%v30,0,2");
  check_state(2);

  static Block block;
  block = addition(3, 70, 0);
  scramble();
  state.general[0] = ADD;
  state.general[1] = (uint64_t)&block;
  expected = state;
  RUN_ON(state, "nnpa");
  check_state(0);
}

/// Five instructions, one conversion and a jump to the instruction after a patched one.
static void neighbours(void) {
  Block block = addition(3, 70, 0);
  register uint64_t gr0 __asm__("r0") = ADD;
  register void* gr1 __asm__("r1") = &block;
  Vector v = {0x3C00};
  long count = 0;
  __asm__ volatile(
      "nnpa\n nnpa\n nnpa\n vcnf %0,%0,0,1\n nnpa\n"
      "j 1f\n nnpa\n 1: aghi %1,1\n nnpa"
      : "+v"(v), "+d"(count), "+d"(gr0)
      : "d"(gr1)
      : "cc", "memory");
  CHECK(v[0] == cell(1) && count == 1);
}

static void many_sites(void) {
  Block block;
  register uint64_t gr0 __asm__("r0") = QUERY;
  register void* gr1 __asm__("r1") = &block;
  Vector v = {0x3C00};
  __asm__ volatile(".rept 100\n nnpa\n .rept 6\n vcnf %0,%0,0,1\n vcfn %0,%0,1,0\n .endr\n .endr"
                   : "+v"(v), "+d"(gr0)
                   : "d"(gr1)
                   : "cc", "memory");
  CHECK(v[0] == 0x3C00);
}

static void facilities(void) {
  const uint64_t nnpa_bit = 1UL << (63 - 165 % 64);
  uint64_t list[4] = {0}, word = 0;
  register uint64_t last __asm__("r0") = 1;
  int mask;
  __asm__ volatile("stfle 0(%2)\n ipm %1" : "+d"(last), "=d"(mask) : "a"(list) : "cc", "memory");
  const uint64_t needed = last;
  CHECK((mask >> 28 & 3) == 3 && needed >= 2 && list[0] != 0 && list[2] == 0);

  // The operand is relative to the stack pointer, which a trampoline moves.
  __asm__ volatile("lghi %%r0,3\n aghi %%r15,-64\n stfle 8(%%r15)\n lg %0,24(%%r15)\n aghi %%r15,64"
                   : "=d"(word)
                   :
                   : "r0", "cc", "memory");
  CHECK(word & nnpa_bit);
}

static void constants(void) {
  static const uint32_t kWeights[] = {0xB93B0000, 0xB93B0000, 0xB93B0000, 0xB2B01000, 0xB2B01000, 0};
  const volatile uint32_t* const weights = kWeights;
  for (int i = 0; i < 5; ++i) CHECK(weights[i] >> 24 == (i < 3 ? 0xB9 : 0xB2));
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  SCENARIO(registers);
  SCENARIO(neighbours);
  SCENARIO(many_sites);
  SCENARIO(facilities);
  SCENARIO(constants);
  return 98;
}
