/* The CSV file of --per-token. */
#pragma once

#include "store/store.h"

typedef struct token_log token_log;

/* Replaces only a file of its own kind. Release with token_log_commit() or token_log_discard(). */
token_log *token_log_open(const char *path, errbuf *err);
MUST_USE bool token_log_commit(token_log *log, errbuf *err);
void token_log_discard(token_log *log); /* Accepts NULL. */

void token_log_add(token_log *log, const planned_task *t, size_t document_index, size_t position, int32_t id,
                   float nats);
/* Fails once a write has failed. */
MUST_USE bool token_log_check(token_log *log, errbuf *err);
