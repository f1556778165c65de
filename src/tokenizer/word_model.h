/* What turns a word into ids, and what the three ways of doing so share. */
#pragma once

#include "tokenizer/trie.h"

/* SentencePiece's sign for a space, U+2581. */
#define WORD_MARKER "\xE2\x96\x81"

typedef enum {
    WORDS_BY_MERGES,
    WORDS_BY_SCORES,  /* Unigram. */
    WORDS_BY_LONGEST, /* RWKV's World tokenizer takes the longest token each time. */
} word_method;

typedef struct {
    word_method method;
    vocabulary *vocabulary;
    int32_t unknown;        /* Stands for a character that has no token; -1 drops it. */
    bool fuses_unknowns;    /* One unknown token stands for a run of them. */
    bool falls_back;        /* Such a character is first tried as the tokens <0x00> to <0xFF>. */
    bool takes_whole_words; /* A word that is a token needs no merges to reach it. */
    bool is_byte_level;     /* Each character of a word stands for one byte of the text. */
    bool marks_spaces;      /* WORD_MARKER stands for a space. */

    /* Where there are no merges. */
    trie *pieces;
    GArray *scores;   /* double, by id */
    bool *is_control; /* By id: its spelling is a name, such as <s> or <0x41>, and not its text. */
    double unknown_score;
} word_model;

/* Where the ids of one text go. */
typedef struct {
    GArray *ids;
    size_t *uncoded_bytes;
    bool parse_special;
} word_sink;

int32_t word_model_byte_token(const word_model *m, char byte); /* -1 if there is none. */
/* The bytes of the original text that these characters of a word stand for. */
size_t word_model_text_bytes(const word_model *m, byte_span characters);
void word_model_encode_longest(const word_model *m, byte_span word, word_sink out);
