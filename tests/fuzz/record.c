/* Reads each line as a record, without the files that make the fuzzer of whole folders slow. */
#include <string.h>

#include "store/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_line(const char *line, size_t size_bytes) {
    g_auto(window_record) read = {0}, again = {0};
    if (!record_from_line(line, size_bytes, &read))
        return;
    g_autoptr(GString) written = g_string_new(NULL);
    record_to_line(&read, written);
    g_assert(record_from_line(written->str, written->len, &again));
    g_assert(!memcmp(read.counts, again.counts, sizeof read.counts));
    g_assert(!memcmp(&read.positions, &again.positions, sizeof read.positions));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t start = 0, end; start < size; start = end + 1) {
        const uint8_t *line_feed = memchr(data + start, '\n', size - start);
        end = line_feed ? (size_t)(line_feed - data) : size;
        g_autofree char *line = g_memdup2(data + start, end - start);
        if (line)
            read_line(line, end - start);
    }
    return 0;
}
