/* One step of a tokenizer: a rewriting of the text, or a cutting of it into pieces. */
#pragma once

#include "tokenizer/pattern.h"
#include "tokenizer/tokenizer.h"
#include "tokenizer/unicode_form.h"

/* GPT-2's, which the ByteLevel pre-tokenizer has built in. */
#define GPT2_PATTERN "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
/* Every ASCII sign, and punctuation as Unicode 8 had it, whose table Hugging Face's tokenizers still use. */
#define PUNCTUATION_PATTERN                                                                                            \
    "[!-/:-@\\[-`{-~\\x{166D}\\x{111C9}[\\p{P}&&[^\\x{61D}\\x{9FD}\\x{A76}\\x{C77}\\x{C84}\\x{1B7D}\\x{1B7E}"          \
    "\\x{2E43}-\\x{2E5D}\\x{10EAD}-\\x{10F89}\\x{1144B}-\\x{1145D}\\x{11660}-\\x{116B9}\\x{1183B}-\\x{11FFF}"          \
    "\\x{12FF1}\\x{12FF2}\\x{16E97}-\\x{16FE2}\\x{1E95E}\\x{1E95F}]]]"

typedef enum {
    STEP_SPLIT,         /* At the matches of pattern. */
    STEP_ADDED_TOKENS,  /* The normalizers end here. */
    STEP_UNICODE_FORM,  /* content names the form. */
    STEP_REPLACE,       /* Each match of pattern becomes content. */
    STEP_PREPEND,       /* content goes before each piece. */
    STEP_BYTES,         /* Each byte becomes a printable character. */
    STEP_CHARACTER_MAP, /* content is SentencePiece's, in Base64. */
} step_kind;

/* What becomes of a match. */
typedef enum { SPLIT_ISOLATED, SPLIT_REMOVED, SPLIT_WITH_PREVIOUS, SPLIT_WITH_NEXT, SPLIT_CONTIGUOUS } split_behavior;

typedef struct {
    step_kind kind;
    const char *pattern, *content;
    bool is_literal; /* The pattern is no regular expression. */
    split_behavior behavior;
    bool is_inverted;       /* What does not match is taken for the matches. */
    bool only_if_absent;    /* A piece that starts with content or a space gets no prefix. */
    bool only_at_start;     /* Only the piece that starts the text gets one. */
    bool is_by_grapheme;    /* See character_map.h. */
    bool is_space_restored; /* A later step marks each piece, so one removed byte between two is not lost. */
} step_rule;

typedef struct {
    step_rule rule; /* With its own copies of the strings. */
    pattern *pattern;
    const UNormalizer2 *form;
    byte_span map;
} step;

/* Release with step_clear(), after a failure too. */
MUST_USE bool step_init(step *s, step_rule rule, errbuf *err);
void step_clear(step *s);
digest step_digest(const step *s);
bool step_marks_spaces(const step *s);
void step_spell_bytes(byte_span text, GString *out); /* What STEP_BYTES does. */

/* What the steps share while they work on one text. */
typedef struct {
    matcher *matcher;
    tokenizer_losses losses;
    size_t max_piece_bytes; /* A rewriting stops once its result is larger. */
} step_context;

/* For the kinds that rewrite: puts what text becomes in out. */
void step_rewrite(const step *s, step_context *context, byte_span text, bool starts_text, GString *out);

/* For STEP_SPLIT. */
typedef struct {
    const step *step;
    step_context *context;
    stretches stretches;
    bool has_stretch;
} splitter;

splitter splitter_start(const step *s, step_context *context, byte_span text);
bool splitter_next(splitter *s, byte_span *piece); /* The piece may be empty. */
