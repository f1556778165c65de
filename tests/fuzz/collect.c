/* Any bytes as a page, a book and a feed. What comes out must be text. */
#include <stdlib.h>

#include "collect/extract.h"
#include "collect/feed.h"
#include "collect/sketch.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static void check(const GString *text) {
    if (!g_utf8_validate_len(text->str, text->len, NULL))
        abort();
    sketch s;
    sketch_take(&s, text->str, text->len);
    if (s.n && sketch_likeness(&s, &s) != 1)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    content c = {.bytes = (const char *)bytes, .size_bytes = size_bytes};
    errbuf err;
    extractor *const extractors[] = {extract_page, extract_fragment, extract_plain, extract_epub};
    for (size_t i = 0; i < G_N_ELEMENTS(extractors); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        dating date = {0};
        if (extractors[i](c, text, &date, &err))
            check(text);
        dating_text((char[DATE_TEXT_SIZE]){0}, date);
    }
    g_auto(feed) f;
    if (feed_parse(&f, c.bytes, c.size_bytes, &err))
        for (size_t i = 0; i < f.entries->len; i++)
            check(g_array_index(f.entries, feed_entry, i).text);
    return 0;
}
