/* For the tokenizer's tests: opening tokenizers that a test describes, and comparing their ids with a reference's. */
#pragma once

#include "base/json.h"
#include "tokenizer/tokenizer.h"

#define TOKENIZER_DATA "tests/data/tokenizer/"

/* Reads JSON that is written with ' for ". */
json_t *vocabularies_json(const char *text);
/* The records of a JSON Lines file in TOKENIZER_DATA, as an array. */
json_t *vocabularies_records(const char *name);
/* A tokenizer.json from TOKENIZER_DATA with the keys of change in place of its own; those of "model" are merged. */
json_t *vocabularies_changed(const char *name, const json_t *change);
/* The GGUF metadata, by the keys after "tokenizer.ggml.", that a converter makes of a tokenizer.json. */
json_t *vocabularies_as_metadata(const json_t *file, const char *kind, const char *split_name);

/* files maps each name in a folder to its JSON, or to a string of its bytes. */
tokenizer *vocabularies_open_folder(const json_t *files, errbuf *err);
/* A key with no dot in it stands for one under "tokenizer.ggml.". */
tokenizer *vocabularies_open_gguf(const json_t *metadata, errbuf *err);

/* The ids, separated by spaces. Adds to losses, which may be NULL. Release with g_free(). */
char *vocabularies_ids(const tokenizer *t, const char *text, size_t size_bytes, tokenizer_options options,
                       tokenizer_losses *losses);
/* Fails the test unless the digest of the ids of the dataset at path is want, as tests/reference/token_ids.py takes it.
 */
void vocabularies_assert_digest(const tokenizer *t, const char *name, const char *path, bool with_special,
                                const char *want);
/* Fails the test unless every document that loses no byte is spelled by its ids. Returns the number of those. */
size_t vocabularies_assert_decodes(const tokenizer *t, const char *name, const char *path);
