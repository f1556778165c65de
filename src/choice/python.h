/* What Python does with text and with chance, where prompts must come out as the harness's do. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* The length of text after rstrip(). */
size_t python_stripped_length(const char *text, size_t size_bytes);
/* Release each with g_free(). */
char *python_strip(const char *text);
char *python_capitalize(const char *text);

/* A list of strings as pandas writes it into a cell, with or without commas; NULL if text is none. */
json_t *python_read_list(const char *text);

/* random.Random(seed). Release with g_rand_free(). */
GRand *python_random(uint32_t seed);
/* Its sample(range(n), k). */
void python_sample(GRand *random, uint32_t n, size_t k, uint32_t *drawn);
