/* The header of one GGUF file: its metadata, its vocabulary and its list of tensors. */
#pragma once

#include "base/json.h"

typedef struct gguf gguf;

/* Whether path is a plain file that starts with GGUF's magic bytes, whatever its name. */
bool gguf_has_magic(const char *path);

/* Reads the metadata only, so a file with no tensors will do. Release with gguf_close(). */
gguf *gguf_open(const char *path, errbuf *err);
/* Likewise, from memory. The caller puts the file's name before a message. */
gguf *gguf_parse(GBytes *file, errbuf *err);
void gguf_close(gguf *g); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gguf, gguf_close)

/* Says what a projector, an adapter or an importance matrix is. */
MUST_USE bool gguf_check_is_model(const gguf *g, errbuf *err);

/* An object with every value under its full key, less the arrays under "tokenizer.". Every number is a JSON real. */
json_t *gguf_metadata(const gguf *g);

/* Lies in the mapped file, until gguf_close(). It has no final NUL and need not be UTF-8. */
typedef struct {
    const char *bytes;
    size_t size_bytes;
} gguf_string;

/* The items of an array under "tokenizer.", such as tokenizer.ggml.tokens. Each returns NULL, with *n 0, if the key is
 * absent, empty or of the other kind. Release with g_free(). */
gguf_string *gguf_strings(const gguf *g, const char *key, size_t *n);
double *gguf_numbers(const gguf *g, const char *key, size_t *n);

/* For checkpoint_open(): adds the file's tensors, as they are stored, to a tensor set. */
MUST_USE bool gguf_add_tensors(const gguf *g, GTree *set, errbuf *err);
