/* Byte-pair encoding of one word, in time n log n however long the word is. */
#pragma once

#include "tokenizer/word_model.h"

/* Working memory for one thread, kept from word to word. */
typedef struct bpe_encoder bpe_encoder;

/* Release with bpe_encoder_free(). */
bpe_encoder *bpe_encoder_new(const word_model *model, word_sink out);
void bpe_encoder_free(bpe_encoder *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bpe_encoder, bpe_encoder_free)

void bpe_encode(bpe_encoder *e, byte_span word);
