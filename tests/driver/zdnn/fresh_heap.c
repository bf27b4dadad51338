/* The library leaves nothing in its caller's heap: zDNN's samples count on fresh memory being zero. */
#include <stdio.h>
#include <stdlib.h>
#include <zdnn.h>

enum { kElements = 4096 };

static float values[kElements];

int main(void) {
  zdnn_tensor_desc host, device;
  zdnn_ztensor x, y;
  zdnn_init_pre_transformed_desc(ZDNN_2D, FP16, &host, 64, 64);
  if (zdnn_generate_transformed_desc(&host, &device) || zdnn_init_ztensor_with_malloc(&host, &device, &x) ||
      zdnn_init_ztensor_with_malloc(&host, &device, &y) || zdnn_transform_ztensor(&x, values) ||
      zdnn_exp(&x, &y) || zdnn_transform_origtensor(&y, values) || zdnn_free_ztensor_buffer(&x) ||
      zdnn_free_ztensor_buffer(&y)) {
    return 2;
  }
  /* Chained, so that they stay reachable. */
  static void** blocks;
  for (size_t words = 3; words < kElements; words += words / 2) {
    void** block = (void**)malloc(words * sizeof *block);
    for (size_t i = 0; i < words; ++i) {
      if (((void* volatile*)block)[i] == NULL) continue;
      printf("word %zu of a fresh block of %zu is not zero\n", i, words);
      return 1;
    }
    block[0] = (void*)blocks;
    blocks = block;
  }
  return 0;
}
