// The instruction and its blocks, written from the architecture and not from the simulator's headers.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(99)))
/// A program's first argument names the function to run.
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0

enum { QUERY = 0, ADD = 16, SOFTMAX = 52, GELU = 53, GRUACT = 97, MATMUL = 113, TRANSFORM = 240 };

typedef struct {
  uint8_t layout, type, reserved[6];
  uint32_t e4, e3, e2, e1;
  void* data;
} Tensor;

typedef struct {
  uint16_t format;
  uint8_t reserved0[5], flags, reserved1[48];
  void* save_area;
  Tensor outputs[2];
  uint8_t reserved2[64];
  Tensor inputs[3];
  uint8_t reserved3[96];
  uint32_t fsp[16];
  uint8_t reserved4[3648];
} Block;

typedef struct {
  uint64_t gr0;
  int condition, partials;
} Result;

static inline Result nnpa(uint64_t function, void* block) {
  Result result = {function, 3, -1};
  for (; result.condition == 3; ++result.partials) {
    register uint64_t gr0 __asm__("r0") = result.gr0;
    register void* gr1 __asm__("r1") = block;
    int mask;
    __asm__ volatile("nnpa\n ipm %1" : "+d"(gr0), "=d"(mask) : "d"(gr1) : "cc", "memory");
    result.gr0 = gr0;
    result.condition = mask >> 28 & 3;
  }
  return result;
}

/// The DLFloat16 of a whole number from 0 to 1023.
static inline uint16_t cell(unsigned number) {
  if (number == 0) return 0;
  const int exponent = 31 - __builtin_clz(number);
  return (31 + exponent) << 9 | (number << (9 - exponent) & 0x1FF);
}

static inline size_t padded_rows(Tensor t) { return (t.e2 + 31) / 32 * 32; }
static inline size_t bytes_of(Tensor t) { return t.e4 * ((t.e1 + 63) / 64) * padded_rows(t) * 128; }

static inline uint16_t* at(Tensor t, size_t row, size_t column) {
  return (uint16_t*)t.data + (column / 64 * padded_rows(t) + row) * 64 + column % 64;
}

/// Matrices whose every byte, padding included, is `fill`.
static inline Tensor stack(uint32_t count, uint32_t rows, uint32_t columns, int fill) {
  Tensor t = {.e4 = count, .e3 = 1, .e2 = rows, .e1 = columns};
  t.data = memset(aligned_alloc(4096, bytes_of(t)), fill, bytes_of(t));
  return t;
}

static inline Tensor matrix(uint32_t rows, uint32_t columns, int fill) {
  return stack(1, rows, columns, fill);
}

static inline Block addition(uint32_t rows, uint32_t columns, unsigned seed) {
  Block block = {.inputs = {matrix(rows, columns, 0), matrix(rows, columns, 0)},
                 .outputs = {matrix(rows, columns, 0x55)}};
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      *at(block.inputs[0], row, column) = cell((row + seed) % 500);
      *at(block.inputs[1], row, column) = cell(column % 500);
    }
  }
  return block;
}

static inline void check_sum(Tensor sum, unsigned seed) {
  for (size_t row = 0; row < sum.e2; ++row) {
    for (size_t column = 0; column < sum.e1; ++column)
      CHECK(*at(sum, row, column) == cell((row + seed) % 500 + column % 500));
  }
}

/// One instruction, with its result checked.
static inline void add_once(unsigned seed) {
  Block block = addition(3, 70, seed);
  const Result result = nnpa(ADD, &block);
  CHECK(result.condition == 0 && result.gr0 == ADD);
  check_sum(block.outputs[0], seed);
}

typedef uint16_t Vector __attribute__((vector_size(16)));

/// Eight ones from fp32 to cells, `count` times.
static inline void convert_ones(int count) {
  const Vector ones = {0x3F80, 0, 0x3F80, 0, 0x3F80, 0, 0x3F80, 0};
  for (int i = 0; i < count; ++i) {
    Vector cells;
    __asm__ volatile("vcrnf %0,%1,%1,0,2" : "=v"(cells) : "v"(ones));
    CHECK(cells[0] == cell(1) && cells[7] == cell(1));
  }
}
