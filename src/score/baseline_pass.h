/* Compresses each document that a job still lacks, on several threads. */
#pragma once

#include "backend/baseline.h"
#include "score/job.h"

MUST_USE bool baseline_pass_run(job *j, const baseline *b, int n_threads, errbuf *err);
