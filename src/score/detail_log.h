/* The CSV file of --per-token or --per-question. */
#pragma once

#include "score/job.h"

typedef struct detail_log detail_log;

/* Replaces only a file of its own kind. Release with detail_log_commit() or detail_log_discard(). */
detail_log *detail_log_open(const char *path, const work_kind *work, errbuf *err);
MUST_USE bool detail_log_commit(detail_log *log, errbuf *err);
void detail_log_discard(detail_log *log); /* Accepts NULL. */

sheet *detail_log_rows(const detail_log *log);
/* Fails once a write has failed. */
MUST_USE bool detail_log_check(detail_log *log, errbuf *err);
