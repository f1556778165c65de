/* Cuts a job's documents into windows and scores those that it still lacks, a full batch at a time. */
#pragma once

#include "backend/scored_model.h"
#include "score/job.h"

/* reference may be NULL. */
MUST_USE bool model_pass_run(job *j, scored_model *s, scored_model *reference, errbuf *err);
