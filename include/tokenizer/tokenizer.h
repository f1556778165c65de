/* Text to token ids, as the model's own tokenizer gives them. */
#pragma once

#include <stdint.h>

#include "base/digest.h"
#include "base/error.h"

typedef struct tokenizer tokenizer;

/* path is a Hugging Face folder, a tokenizer.json, a tiktoken or RWKV vocabulary, or a GGUF file. Release with
 * tokenizer_close(). */
tokenizer *tokenizer_open(const char *path, errbuf *err);
/* Likewise, with the config.json of another folder, as for an adapter; NULL for that beside the tokenizer. */
tokenizer *tokenizer_open_for(const char *path, const char *model_folder, errbuf *err);
void tokenizer_close(tokenizer *t); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tokenizer, tokenizer_close)

/* Neither is set by the default protocol; other tools' protocols need them. */
typedef struct {
    bool parse_special; /* Text that spells a special token becomes that token. */
    bool add_special;   /* Add what the tokenizer adds on its own, such as BOS. */
} tokenizer_options;

/* Bytes of text that the ids do not stand for. */
typedef struct {
    size_t uncoded_bytes;    /* Dropped, or turned into the unknown token. */
    size_t normalized_bytes; /* Rewritten by a normalizer, beyond recovery. */
} tokenizer_losses;

/* Appends int32_t ids for valid UTF-8, which may hold NUL, and adds to losses. Safe on several threads at once. */
MUST_USE bool tokenizer_encode(const tokenizer *t, const char *text, size_t size_bytes, tokenizer_options options,
                               GArray *ids, tokenizer_losses *losses, errbuf *err);

/* Each is -1 when there is none. */
int32_t tokenizer_bos(const tokenizer *t); /* Its own, else the one that it puts first, else the model config's. */
int32_t tokenizer_eos(const tokenizer *t); /* Likewise. */
int32_t tokenizer_own_bos(const tokenizer *t);
int32_t tokenizer_find(const tokenizer *t, const char *spelling);

/* The int32_t ids that the model expects before a text: GLM's [gMASK]<sop>, else BOS alone, else none. */
const GArray *tokenizer_prefix(const tokenizer *t);
/* The first id of an ordinary token of `other` that `own` spells differently or lacks; -1 if there is none. Two forms
 * of one tokenizer, such as a GGUF and its original, have none, although their digests differ. */
int32_t tokenizer_first_difference(const tokenizer *own, const tokenizer *other);

const char *tokenizer_spelling(const tokenizer *t, int32_t id); /* NULL if there is no such id. */
bool tokenizer_has_chat_template(const tokenizer *t);
digest tokenizer_digest(const tokenizer *t); /* Of everything that decides the ids. */
