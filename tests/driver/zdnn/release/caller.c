/* A program that knows only version 0.1.0's nnpa_sim.h, of which the file beside this one is a verbatim copy.
 * It calls each function of that header. */
#include <stdio.h>
#include <string.h>

#include "nnpa_sim.h"

#define CHECK(condition)                                    \
  if (!(condition)) {                                       \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
    return 1;                                               \
  }

enum { kGuardBytes = 512, kGuard = 0xA5 };

int main(void) {
  float values[9] = {0};
  zdnn_tensor_desc host, device, bias_host, bias_device;
  zdnn_ztensor a, bias, y;
  zdnn_init_pre_transformed_desc(ZDNN_2D, FP32, &host, 3, 3);
  zdnn_init_pre_transformed_desc(ZDNN_1D, FP32, &bias_host, 3);
  CHECK(zdnn_generate_transformed_desc(&host, &device) == ZDNN_OK)
  CHECK(zdnn_generate_transformed_desc(&bias_host, &bias_device) == ZDNN_OK)
  CHECK(zdnn_init_ztensor_with_malloc(&host, &device, &a) == ZDNN_OK)
  CHECK(zdnn_init_ztensor_with_malloc(&host, &device, &y) == ZDNN_OK)
  CHECK(zdnn_init_ztensor_with_malloc(&bias_host, &bias_device, &bias) == ZDNN_OK)
  CHECK(zdnn_transform_ztensor(&a, values) == ZDNN_OK && zdnn_transform_ztensor(&bias, values) == ZDNN_OK)
  CHECK(zdnn_matmul_op(&a, &a, &bias, MATMUL_OP_ADDITION, &y) == ZDNN_OK)

  struct {
    unsigned char before[kGuardBytes];
    nnpa_sim_counters counters;
    unsigned char after[kGuardBytes];
  } guarded;
  memset(&guarded, kGuard, sizeof guarded);
  CHECK(nnpa_sim_get_counters(NNPA_SIM_ALL_FUNCTIONS, &guarded.counters) == ZDNN_OK)
  for (int i = 0; i < kGuardBytes; ++i) CHECK(guarded.before[i] == kGuard && guarded.after[i] == kGuard)

  const nnpa_sim_counters* const counters = &guarded.counters;
  CHECK(counters->instructions == 1 && counters->executions == 1)
  CHECK(counters->fp16_macs == 27 && counters->s8_macs == 0)
  CHECK(counters->overhead_cycles > 0 && counters->overhead_cycles < counters->cycles)
  CHECK(counters->bytes_read > counters->bytes_written && counters->bytes_written > 0)
  CHECK(counters->units[NNPA_SIM_UNIT_MOVER].micro_ops > 0)
  CHECK(counters->units[NNPA_SIM_UNIT_FP16_ARRAY].busy_cycles > 0)
  CHECK(counters->units[NNPA_SIM_UNIT_S8_ARRAY].busy_cycles == 0)
  CHECK(counters->units[NNPA_SIM_UNIT_WRITE_BACK].micro_ops > 0)
  /* A field that was left unwritten would still hold the guard's bytes, which make a huge number. */
  CHECK(counters->units[NNPA_SIM_UNIT_COUNT - 1].memory_stall_cycles < counters->cycles)

  CHECK(nnpa_sim_seconds() > 0 && nnpa_sim_joules() > 0)
  CHECK(nnpa_sim_extrapolated_share() >= 0 && nnpa_sim_extrapolated_share() <= 1)
  CHECK(strcmp(nnpa_sim_last_error(), "") == 0)
  CHECK(zdnn_transform_ztensor(&a, values) == ZDNN_INVALID_STATE)
  CHECK(strstr(nnpa_sim_last_error(), "zdnn_transform_ztensor") != NULL)
  CHECK(nnpa_sim_finish_trace() == ZDNN_OK)
  CHECK(zdnn_free_ztensor_buffer(&a) == ZDNN_OK && zdnn_free_ztensor_buffer(&y) == ZDNN_OK)
  CHECK(zdnn_free_ztensor_buffer(&bias) == ZDNN_OK)
  return 0;
}
