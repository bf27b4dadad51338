// Times instructions from inside an s390x program, and prints the medians as JSON.
#include <time.h>

#include "../sim/s390x/programs/nnpa.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median_seconds(int function, Block* block, int runs) {
  double seconds[runs];
  for (int i = 0; i < runs; ++i) {
    const double start = now();
    CHECK(nnpa(function, block).condition == 0);
    seconds[i] = now() - start;
  }
  qsort(seconds, runs, sizeof *seconds, ascending);
  return seconds[runs / 2];
}

int main(void) {
  Block sum = addition(1, 64, 0);
  const double add = median_seconds(ADD, &sum, 5000);
  check_sum(sum.outputs[0], 0);

  enum { SIZE = 1024, CONVERSIONS = 200000, NEGATIVE = 0x8000 };
  Block product = {.inputs = {matrix(SIZE, SIZE, 0), matrix(SIZE, SIZE, 0), matrix(1, SIZE, 0)},
                   .outputs = {matrix(SIZE, SIZE, 0)}};
  // No operand is zero, or the simulator would leave its products out.
  for (int i = 0; i < SIZE; ++i) {
    for (int j = 0; j < SIZE; ++j) {
      *at(product.inputs[0], i, j) = cell(1) | (j < i ? NEGATIVE : 0);
      *at(product.inputs[1], i, j) = cell(1);
    }
  }
  const double matmul = median_seconds(MATMUL, &product, 17);
  for (int i = 1; i <= SIZE / 2; ++i) CHECK(*at(product.outputs[0], i, SIZE - i) == cell(SIZE - 2 * i));

  const double start = now();
  convert_ones(CONVERSIONS);
  printf("{\"add\": %g, \"matmul\": %g, \"convert\": %g}\n", add, matmul, (now() - start) / CONVERSIONS);
}
