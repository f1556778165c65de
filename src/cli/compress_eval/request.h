/* Checks the options of a scoring or tokenizing run against each other, and turns them into a request. */
#pragma once

#include "cli/compress_eval/options.h"
#include "score/run.h"

/* Fills a zeroed request, which borrows from the options and needs request_clear() even on failure. */
MUST_USE bool request_from_options(run_request *request, const options *o, errbuf *err);
void request_clear(run_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_request, request_clear)
