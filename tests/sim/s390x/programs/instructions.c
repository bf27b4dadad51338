// What NNPA computes and answers, and how it fails.
#include <signal.h>
#include <sys/mman.h>

#include "nnpa.h"

static void add(void) { add_once(0); }

static void query(void) {
  uint64_t words[33];
  memset(words, 0xEE, sizeof words);
  CHECK(nnpa(QUERY, words).condition == 0 && words[32] == 0xEEEEEEEEEEEEEEEE);
  const uint8_t* const bytes = (const uint8_t*)words;
  printf("gelu %d, dimension %u, bytes %lu, e1 %u\n", bytes[GELU / 8] >> (7 - GELU % 8) & 1,
         (uint32_t)words[7], words[8], (uint32_t)words[12]);
}

/// A is all ones and B holds its column's number, so row 0 of the product counts in threes.
static void matmul(void) {
  Block block = {.inputs = {matrix(2, 3, 0), matrix(3, 100, 0), matrix(1, 100, 0)},
                 .outputs = {matrix(2, 100, 0)}};
  for (int k = 0; k < 3; ++k) {
    *at(block.inputs[0], 0, k) = cell(1);
    for (int j = 0; j < 100; ++j) *at(block.inputs[1], k, j) = cell(j);
  }
  CHECK(nnpa(MATMUL, &block).condition == 0);
  for (int j = 0; j < 100; ++j) CHECK(*at(block.outputs[0], 0, j) == cell(3 * j));

  for (int j = 0; j < 100; ++j) *at(block.inputs[2], 0, j) = cell(30);
  block.fsp[0] = 1;  // Greater than.
  CHECK(nnpa(MATMUL, &block).condition == 0);
  for (int j = 0; j < 100; ++j) CHECK(*at(block.outputs[0], 0, j) == cell(j > 10));
}

/// Cells of four bytes, at an address that is not on a page boundary.
static void transform(void) {
  float values[102] = {0}, back[102] = {0};
  for (int i = 0; i < 100; ++i) values[1 + i] = i;
  const Tensor tiled = matrix(1, 100, 0);
  Block block = {
      .format = 1, .inputs = {{31, 6, {0}, 1, 1, 1, 100, values + 1}}, .outputs = {tiled}, .fsp = {2}};
  CHECK(nnpa(TRANSFORM, &block).condition == 0 && *at(tiled, 0, 99) == cell(99));
  Block reverse = {.format = 1,
                   .save_area = aligned_alloc(4096, 8192),
                   .inputs = {tiled},
                   .outputs = {{31, 6, {0}, 1, 1, 1, 100, back + 1}},
                   .fsp = {129}};
  CHECK(nnpa(TRANSFORM, &reverse).condition == 0 && memcmp(values, back, sizeof back) == 0);
}

static void print_result(Result result) { printf("%d %016lx\n", result.condition, result.gr0); }

static void answers(void) {
  Block block = addition(1, 64, 0);
  *at(block.inputs[0], 0, 0) = 0x7FFF;
  print_result(nnpa(ADD, &block));
  block.format = 1;
  *at(block.inputs[0], 0, 0) = 0;
  print_result(nnpa(GELU, &block));
  block.format = 0;
  block.inputs[1].data = (char*)block.inputs[1].data + 64;
  print_result(nnpa(ADD, &block));
  print_result(nnpa(200, &block));
}

static void padding(void) {
  Block block = addition(3, 70, 0);
  nnpa(ADD, &block);
  Block gates = {.inputs = {stack(3, 1, 5, 0), stack(3, 1, 5, 0), matrix(1, 5, 0)},
                 .outputs = {matrix(1, 5, 0)}};
  CHECK(nnpa(GRUACT, &gates).condition == 0);
  printf("%04x %04x %04x\n", *at(block.outputs[0], 2, 69), *at(block.outputs[0], 3, 0),
         *at(gates.outputs[0], 0, 5));
}

static void large(void) {
  Block block = addition(500, 512, 7);
  const Result result = nnpa(ADD, &block);
  CHECK(result.condition == 0 && (block.flags & 1) == 0);
  check_sum(block.outputs[0], 7);
  printf("%d\n", result.partials);
}

/// Conversions before and after an instruction, whose results do not matter.
static void converted(void) {
  convert_ones(100000);
  Block block = addition(3, 70, 0);
  nnpa(ADD, &block);
  Vector v = {0};
  for (int i = 0; i < 25000; ++i) __asm__ volatile("vclfnh %0,%0,2,0\n vclfnl %0,%0,2,0" : "+v"(v));
}

static void* unmapped(void) { return mmap(0, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

#define FAULT(name, change)           \
  static void name(void) {            \
    Block block = addition(3, 70, 0); \
    void* address = &block;           \
    uint64_t function = ADD;          \
    change;                           \
    nnpa(function, address);          \
  }
FAULT(wrong_shape, block.inputs[1].e1 = 71)
FAULT(odd_block, address = (char*)address + 4)
FAULT(bad_block, address = unmapped())
FAULT(bad_query, (function = QUERY, address = unmapped()))
FAULT(bad_input, block.inputs[1].data = unmapped())
FAULT(null_output, block.outputs[0].data = 0)
FAULT(read_only_output, mprotect(block.outputs[0].data, 4096, PROT_READ))
FAULT(no_save_area, function = SOFTMAX)
FAULT(huge, block.inputs[0] = block.inputs[1] = block.outputs[0] = ((Tensor){
                0, 0, {0}, 1, 1, 32768, 32768, unmapped()}))

static void fault_while_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, 0);
  wrong_shape();
}

static void* repaired;

static void repair(int number, siginfo_t* info, void* context) {
  (void)number, (void)context;
  repaired = (void*)((uintptr_t)info->si_addr & ~4095UL);
  mprotect(repaired, 4096, PROT_READ | PROT_WRITE);
}

static void handled_fault(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = repair, .sa_flags = SA_SIGINFO}, 0);
  Block block = addition(3, 70, 0);
  char* const second_page = (char*)block.inputs[0].data + 4096;
  mprotect(second_page, 4096, PROT_NONE);
  CHECK(nnpa(ADD, &block).condition == 0 && repaired == second_page);
  check_sum(block.outputs[0], 0);
}

static void ignore(int number) { (void)number; }

/// A valid block with a few bytes changed, many times over. No address is changed, so no memory is hurt.
static void damaged_blocks(void) {
  static const uint8_t kFunctions[] = {16, 33, 49, 52, 64, 65, 66, 80, 96, 97, 112, 113, 115, 240, 241};
  signal(SIGILL, ignore);
  const Tensor room = stack(8, 32, 64, 0);
  const Tensor small = {0, 0, {0}, 1, 1, 1, 2, room.data};
  int answers[4] = {0};
  srand(1);
  for (int i = 0; i < 1000; ++i) {
    Block block = {
        .format = 1, .save_area = room.data, .outputs = {small, small}, .inputs = {small, small, small}};
    Tensor* const tensor = rand() % 2 ? &block.inputs[rand() % 3] : &block.outputs[rand() % 2];
    ((uint8_t*)tensor)[rand() % 24] = rand() % 3;
    if ((uint64_t)tensor->e4 * tensor->e3 * tensor->e2 * tensor->e1 > 8) tensor->e4 |= 1U << 31;
    block.fsp[rand() % 10] = rand() % 4 ? rand() % 3 : rand();
    block.flags = rand();
    ++answers[nnpa(kFunctions[rand() % sizeof kFunctions], &block).condition];
  }
  CHECK(answers[0] > 0 && answers[1] > 0);
  add_once(0);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  SCENARIO(add);
  SCENARIO(query);
  SCENARIO(matmul);
  SCENARIO(transform);
  SCENARIO(answers);
  SCENARIO(padding);
  SCENARIO(large);
  SCENARIO(converted);
  SCENARIO(wrong_shape);
  SCENARIO(odd_block);
  SCENARIO(bad_block);
  SCENARIO(bad_query);
  SCENARIO(bad_input);
  SCENARIO(null_output);
  SCENARIO(read_only_output);
  SCENARIO(no_save_area);
  SCENARIO(huge);
  SCENARIO(fault_while_blocked);
  SCENARIO(handled_fault);
  SCENARIO(damaged_blocks);
  return 98;
}
