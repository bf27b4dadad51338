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

#ifdef __cplusplus
}
#endif
