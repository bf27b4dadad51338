// Adds two vectors with the bare instructions. It is for s390x, and runs on a mainframe or under `nnpa-sim
// exec`:
//   s390x-linux-gnu-gcc -march=z16 s390x_add.c -o add
#include <stdint.h>
#include <stdio.h>

typedef float Floats __attribute__((vector_size(16)));
typedef uint16_t Cells __attribute__((vector_size(16)));

/// Even the smallest tiled tensor takes a page.
static struct {
  _Alignas(4096) Cells cells;
} a, b, sum;

/// The parameter block, as doublewords.
static uint64_t block[512];

/// A descriptor of 1 x 1 x 1 x 4 DLFloat16 values, at a byte offset in the block.
static void describe(int offset, void* tensor) {
  block[offset / 8 + 1] = 1UL << 32 | 1;
  block[offset / 8 + 2] = 1UL << 32 | 4;
  block[offset / 8 + 3] = (uintptr_t)tensor;
}

int main(void) {
  const Floats x = {1, 2, 3, 4}, y = {10, 20, 30, 40};
  __asm__("vcrnf %0,%1,%1,0,2" : "=v"(a.cells) : "v"(x));
  __asm__("vcrnf %0,%1,%1,0,2" : "=v"(b.cells) : "v"(y));
  describe(192, &a);
  describe(224, &b);
  describe(64, &sum);

  // Function 16 is ADD. After condition code 3 the instruction must be repeated.
  register uint64_t function __asm__("r0") = 16;
  register void* parameters __asm__("r1") = block;
  __asm__ volatile("0: nnpa\n jo 0b" : "+d"(function) : "d"(parameters) : "cc", "memory");
  if (function >> 48 != 0) return 1;

  Floats z;
  __asm__("vclfnh %0,%1,2,0" : "=v"(z) : "v"(sum.cells));
  printf("%g %g %g %g\n", z[0], z[1], z[2], z[3]);
  return 0;
}
