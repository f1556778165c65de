/* Model names: what a file's name says of its model, and lists of names for messages. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The model in a name such as "bartowski/Qwen3-4B-GGUF:Q4_K_M": no owner, revision, format or quantization.
 * If quantization is not NULL it receives "Q4_K_M", or "". Release both with g_free(). */
char *names_stem(const char *name, char **quantization);
/* Only the latter. Release with g_free(). */
char *names_quantization(const char *name);
/* The two together, as "Qwen3-4B Q4_K_M". Release with g_free(). */
char *names_short(const char *name);
/* Equal for the names of one model. Release with g_free(). */
char *names_key(const char *name);
/* Ignores case; * and ? in the pattern match any text and any character. */
bool names_match(const char *pattern, const char *name);

/* "A, B, C and 4 more" from an array of strings. Release with g_free(). */
char *names_join(const GPtrArray *names, size_t n_shown);
/* Logs "WHAT: A, B, C" unless names is empty; the list is cut short except under -v. */
void names_report(const GPtrArray *names, const char *what);
