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
    g_autoptr(GPtrArray) boards = read_rows("fuzz", text, rows, &err) ? boards_gather(rows, MEASURE_RATE, &err) : NULL;
    if (boards) {
        print_text(sink, SHEET_MARKDOWN, boards);
        print_html(sink, boards, rows);
    }
    return 0;
}
