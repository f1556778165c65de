#include "collect/extract.h"

#include <string.h>

enum { HEAD_BYTES = 1024 };

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

extractor *extractor_for(const char *name, const char *bytes, size_t size_bytes) {
    static const char EPUB_TYPE[] = "mimetypeapplication/epub+zip";
    enum { ZIP_NAME_OFFSET = 30 };
    g_autofree char *head = g_strndup(bytes, MIN(size_bytes, HEAD_BYTES));
    if (g_str_has_prefix(head, "%PDF-") || matches("\\.pdf$", name))
        return extract_pdf;
    if (matches("\\.epub$", name) || (size_bytes > ZIP_NAME_OFFSET + sizeof EPUB_TYPE &&
                                      !memcmp(bytes + ZIP_NAME_OFFSET, EPUB_TYPE, strlen(EPUB_TYPE))))
        return extract_epub;
    bool is_html = matches("\\.[sx]?html?$", name) ||
                   matches("^(\xEF\xBB\xBF)?(?>\\s|<\\?.*?>|<!--.*?-->)*+<(!doctype\\s+html|html[\\s>])", head);
    return is_html ? extract_page : NULL;
}
