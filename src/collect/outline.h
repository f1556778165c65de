/* HTML as a list of paragraphs, and the tree of the elements that hold them. */
#pragma once

#include <stdint.h>

#include "collect/extract.h"
#include "collect/markup.h"

/* Elements are in the order of their start, so each follows its parent. The first is the whole document. */
typedef struct {
    uint32_t parent;
    uint32_t first_paragraph, end_paragraph;
    unsigned flags;    /* Of markup_flag. */
    int heading_level; /* Its own or an ancestor's, or 0. */
    dating time;       /* Of the first <time> directly within it. */
} outline_element;

typedef struct {
    uint32_t element;
    uint32_t offset, size_bytes; /* In the outline's text. */
    uint32_t link_bytes;
} outline_paragraph;

typedef struct {
    GArray *elements, *paragraphs;
    GString *text;
    dating published; /* As its metadata state. */
    bool is_repaired; /* Bytes that were not in its encoding have become U+FFFD. */
} outline;

/* Only a whole page has furniture. Release with outline_clear(), whatever it returns. */
MUST_USE bool outline_read(outline *o, content c, bool is_page, errbuf *err);
void outline_clear(outline *o);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outline, outline_clear)
