/* What the simulated libzdnn offers beyond zDNN. docs/zdnn.md lists the NNPA_SIM_* environment variables. */
#pragma once

#include "zdnn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The simulated time that the calling thread has spent in zDNN calls, call overhead included. */
double nnpa_sim_seconds(void);

/* Why the calling thread last got a status other than ZDNN_OK: the function, the operand and the rule. Empty
 * if it never did. Valid until the thread's next zDNN call. */
const char* nnpa_sim_last_error(void);

/* Completes the trace now rather than at exit; later calls are not traced. Returns ZDNN_INVALID_STATE if
 * the file could not be written. */
zdnn_status nnpa_sim_finish_trace(void);

/* ---- Running sums for all threads, since the device was set up. They stay zero in functional mode ---- */

enum { NNPA_SIM_ALL_FUNCTIONS = -1 };

/* The units that nnpa_sim_counters holds. The list is closed; nnpa_sim_unit_name lists them all. */
typedef enum nnpa_sim_unit {
  NNPA_SIM_UNIT_COMMAND,
  NNPA_SIM_UNIT_MOVER,
  NNPA_SIM_UNIT_FP16_ARRAY,
  NNPA_SIM_UNIT_S8_ARRAY,
  NNPA_SIM_UNIT_ACTIVATION,
  NNPA_SIM_UNIT_WRITE_BACK,
  NNPA_SIM_UNIT_COUNT,
} nnpa_sim_unit;

typedef struct nnpa_sim_unit_counters {
  uint64_t micro_ops, busy_cycles;
  /* Waiting for inputs, for room in the scratchpad, and for DRAM. */
  uint64_t operand_stall_cycles, buffer_stall_cycles, memory_stall_cycles;
} nnpa_sim_unit_counters;

/* Its size and layout never change. Any further unit or counter is read with nnpa_sim_get_counter. */
typedef struct nnpa_sim_counters {
  /* Executions also count each condition code 3. */
  uint64_t instructions, executions;
  /* The accelerator's cycles as the caller sees them, and the part that is call overhead. */
  uint64_t cycles, overhead_cycles;
  /* Multiply-adds, without padding. */
  uint64_t fp16_macs, s8_macs;
  /* dram_bytes is the part of the other two that missed the caches. */
  uint64_t bytes_read, bytes_written, dram_bytes;
  nnpa_sim_unit_counters units[NNPA_SIM_UNIT_COUNT];
} nnpa_sim_counters;

/* `function` is an nnpa_function_code, or NNPA_SIM_ALL_FUNCTIONS. */
zdnn_status nnpa_sim_get_counters(int function, nnpa_sim_counters* counters);

/* The name of each unit of the device, and of each counter, for an index from 0 up; NULL past the last. The
 * strings are static. A counter is named as its field above, a unit's as in "mover.busy_cycles". A name keeps
 * its meaning in later versions, but its index may change. */
const char* nnpa_sim_unit_name(int index);
const char* nnpa_sim_counter_name(int index);

/* Reads one counter by its name. An unknown name gives ZDNN_UNAVAILABLE_FUNCTION. */
zdnn_status nnpa_sim_get_counter(int function, const char* name, uint64_t* value);

/* An estimate from the counters, with costs that are all assumed. */
double nnpa_sim_joules(void);

/* The share of the instructions' time, from 0 to 1, that lies outside what was measured on hardware. */
double nnpa_sim_extrapolated_share(void);

#ifdef __cplusplus
}
#endif
