/* Any text as a table of results, printed as each kind of leaderboard. */
#include "base/log.h"
#include "report/print.h"
#include "rows/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    static FILE *sink;
    if (!sink) {
        sink = fopen("/dev/null", "w");
        log_shift_verbosity(-2);
    }
    g_autofree char *text = g_utf8_make_valid((const char *)bytes, (gssize)size_bytes);
    g_autoptr(GPtrArray) rows = rows_new();
    errbuf err;
    g_autoptr(GPtrArray) boards = read_rows("fuzz", text, rows, &err) ? boards_gather_leading(rows, &err) : NULL;
    if (boards) {
        g_autoptr(GHashTable) about = about_read(NULL, rows, &err), moves = movements_find(boards, NULL, 0);
        publication p = {rows, boards, .about = about, .moves = moves};
        print_text(sink, SHEET_MARKDOWN, &p);
        print_text(sink, SHEET_LATEX, &p);
        print_html(sink, &p);
    }
    return 0;
}
