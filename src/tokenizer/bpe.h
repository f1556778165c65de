/* Byte-pair encoding of one word, in time n log n however long the word is. */
#pragma once

#include "tokenizer/vocabulary.h"

/* SentencePiece's sign for a space, U+2581. */
#define WORD_MARKER "\xE2\x96\x81"

typedef struct {
    vocabulary *vocabulary;
    int32_t unknown;        /* Stands for a character that has no token; -1 drops it. */
    bool fuses_unknowns;    /* One unknown token stands for a run of them. */
    bool falls_back;        /* Such a character is first tried as the tokens <0x00> to <0xFF>. */
    bool takes_whole_words; /* A word that is a token needs no merges to reach it. */
    bool is_byte_level;     /* Each character of a word stands for one byte of the text. */
    bool marks_spaces;      /* WORD_MARKER stands for a space. */
} bpe_model;

/* Working memory for one thread, kept from word to word. */
typedef struct bpe_encoder bpe_encoder;

/* The encoder appends to ids, and adds to *uncoded_bytes. Release with bpe_encoder_free(). */
bpe_encoder *bpe_encoder_new(const bpe_model *model, GArray *ids, size_t *uncoded_bytes);
void bpe_encoder_free(bpe_encoder *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bpe_encoder, bpe_encoder_free)

void bpe_encode(bpe_encoder *e, byte_span word);
