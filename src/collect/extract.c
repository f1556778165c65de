#include "collect/extract.h"

#include <string.h>

#include "base/text.h"

enum { HEAD_BYTES = 1024 };

extractor *extractor_for(const char *name, const char *bytes, size_t size_bytes) {
    static const char EPUB_TYPE[] = "mimetypeapplication/epub+zip";
    enum { ZIP_NAME_OFFSET = 30 };
    g_autofree char *head = g_strndup(bytes, MIN(size_bytes, HEAD_BYTES));
    if (g_str_has_prefix(head, "%PDF-") || text_matches("\\.pdf$", name))
        return extract_pdf;
    if (text_matches("\\.epub$", name) || (size_bytes > ZIP_NAME_OFFSET + sizeof EPUB_TYPE &&
                                           !memcmp(bytes + ZIP_NAME_OFFSET, EPUB_TYPE, strlen(EPUB_TYPE))))
        return extract_epub;
    bool is_html =
        text_matches("\\.[sx]?html?$", name) ||
        text_matches("(?s)^(\xEF\xBB\xBF)?(?>\\s|<\\?.*?>|<!--.*?-->)*+<(!doctype\\s+html|html[\\s>])", head);
    return is_html ? extract_page : NULL;
}
