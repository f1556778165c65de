/* Scores through the completions endpoint of vLLM or SGLang. */
#pragma once

#include "backend/scorer.h"
#include "tokenizer/tokenizer.h"

enum { SERVER_DEFAULT_CONCURRENCY = 4, SERVER_MAX_CONCURRENCY = 1024 };

/* The variable that holds the server's key, if it has one. An option would show it in the list of processes. */
#define SERVER_KEY_VARIABLE "LLM_DENSITY_API_KEY"

typedef struct {
    const char *url;   /* http://host:port, with or without /v1. */
    const char *model; /* The served name. */
    int concurrency;   /* The most requests in flight; 0 takes the default. */
    /* If given, the server must read its ids as the same text. */
    const tokenizer *tokenizer;
} server_options;

/* Asks the server whether it has the model, and how long a prompt may be. Release with the scorer's close(). */
scorer *server_open(const server_options *options, errbuf *err);
