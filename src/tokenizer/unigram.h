/* The tokens of a word whose scores have the highest sum (Kudo 2018, "Subword Regularization"). */
#pragma once

#include "tokenizer/word_model.h"

/* Working memory for one thread, kept from word to word. Release with unigram_encoder_free(). */
typedef struct unigram_encoder unigram_encoder;

unigram_encoder *unigram_encoder_new(const word_model *model, word_sink out);
void unigram_encoder_free(unigram_encoder *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(unigram_encoder, unigram_encoder_free)

void unigram_encode(unigram_encoder *e, byte_span word);
