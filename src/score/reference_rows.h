/* Runs the reference model's layers once for all the models of a run. */
#pragma once

#include "score/job.h"

/* As engine_final_rows() of the job's reference, which runs only on the windows that no earlier job has kept. */
MUST_USE bool reference_rows_find(const job *j, const window *windows, size_t n_windows, float *rows, errbuf *err);
