/* What a tag and its attributes say about the text within. */
#pragma once

#include <stdbool.h>

typedef enum {
    MARKUP_BLOCK = 1 << 0,  /* It starts and ends a paragraph. */
    MARKUP_UNSEEN = 1 << 1, /* Its text is not for reading: scripts, controls. */
    MARKUP_LINK = 1 << 2,
    MARKUP_PREFORMATTED = 1 << 3,
    MARKUP_LINE = 1 << 4, /* An item or a row, which follows another on the next line. */
    MARKUP_CELL = 1 << 5,
    MARKUP_BREAK = 1 << 6,
    MARKUP_HEADING = 1 << 7,
    MARKUP_FURNITURE = 1 << 8, /* It calls itself a menu, a footer or the like. */
    MARKUP_COMMENTS = 1 << 9,  /* Furniture that may be longer than the article. */
    MARKUP_ARTICLE = 1 << 10,  /* It calls itself an article, or the body of one. */
    MARKUP_BODY = 1 << 11,     /* It calls itself the body. */
    MARKUP_HIDDEN = 1 << 12,
    MARKUP_LEAF = 1 << 13, /* A paragraph or a list: a part of an article, never the whole. */
} markup_flag;

/* attributes holds names and values in turn, then NULL; it and any value may be NULL. */
unsigned markup_of(const char *tag, const char *const *attributes);
/* "" if it has no value, and NULL if it is absent. */
const char *markup_attribute(const char *const *attributes, const char *name);
