// A static, position-independent program. It has no C library, since Debian 12's cannot be linked that way.
#include "nnpa.h"

static uint16_t tensors[2][2048] __attribute__((aligned(4096))) = {{0x3E00}};
static Block block;

void _start(void) {
  // Nothing relocates this program, so no address may be part of a constant.
  const Tensor one_cell = {0, 0, {0}, 1, 1, 1, 1, NULL};
  block.inputs[0] = block.inputs[1] = block.outputs[0] = one_cell;
  block.inputs[0].data = tensors[0];
  block.inputs[1].data = tensors[0];
  block.outputs[0].data = tensors[1];
  nnpa(ADD, &block);
  register long status __asm__("r2") = tensors[1][0] == cell(2) ? 0 : 99;
  __asm__ volatile("svc 1" : : "d"(status));
}
