/* PDF, through Poppler's programs. */
#include "base/text.h"
#include "collect/extract.h"
#include "collect/program.h"

enum { MAX_CPU_S = 300 };

static GString *run_on(content c, const char *const *argv, errbuf *err) {
    return program_run((program_call){argv, NULL, c.bytes, c.size_bytes, MAX_CPU_S}, err);
}

bool extract_pdf(content c, GString *text, dating *date, errbuf *err) {
    g_autoptr(GString) pages =
        run_on(c, (const char *[]){"pdftotext", "-enc", "UTF-8", "-nopgbrk", "-", "-", NULL}, err);
    if (!pages)
        return false;
    g_autofree char *valid = g_utf8_make_valid(pages->str, (gssize)pages->len);
    /* TeX sets an accent apart from its letter. */
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    g_string_append(text, g_strstrip(composed));
    g_autoptr(GString) info = run_on(c, (const char *[]){"pdfinfo", "-isodates", "-", NULL}, &(errbuf){0});
    g_autofree char *created = text_capture("(?m)^CreationDate: *(.*)$", info ? info->str : NULL);
    *date = dating_parse(created);
    return true;
}
