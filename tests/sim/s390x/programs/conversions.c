// Reads pairs of vectors, and writes for each the result of one conversion and the floating-point flags.
#include "nnpa.h"

#define FILTER(name, instruction)                                                     \
  static void name(void) {                                                            \
    for (Vector sources[2], result; fread(sources, sizeof sources, 1, stdin) == 1;) { \
      uint32_t control;                                                               \
      __asm__ volatile("sfpc %4\n" instruction "\n efpc %1"                           \
                       : "=v"(result), "=d"(control)                                  \
                       : "v"(sources[0]), "v"(sources[1]), "d"(0));                   \
      fwrite(&result, sizeof result, 1, stdout);                                      \
      fwrite(&control, sizeof control, 1, stdout);                                    \
    }                                                                                 \
  }
FILTER(vcrnf, "vcrnf %0,%2,%3,0,2")
FILTER(vclfnh, "vclfnh %0,%2,2,0")
FILTER(vclfnl, "vclfnl %0,%2,2,0")
FILTER(vcnf, "vcnf %0,%2,0,1")
FILTER(vcfn, "vcfn %0,%2,1,0")

static uint32_t convert_ninf(uint32_t control) {
  Vector v = {0x7FFF};
  __asm__ volatile("sfpc %1\n vclfnh %0,%0,2,0\n efpc %1" : "+v"(v), "+d"(control));
  return control;
}

/// The inexact flag and a rounding mode are set already.
static void keeps_control(void) { CHECK(convert_ninf(0x00080001) == 0x00880001); }

static void traps(void) { convert_ninf(0x80000000); }

int main(int argc, char** argv) {
  CHECK(argc == 2);
  SCENARIO(vcrnf);
  SCENARIO(vclfnh);
  SCENARIO(vclfnl);
  SCENARIO(vcnf);
  SCENARIO(vcfn);
  SCENARIO(keeps_control);
  SCENARIO(traps);
  return 98;
}
