#include "base/progress.h"

#include "base/log.h"

enum { REDRAW_INTERVAL_US = 250000 };

progress_line progress_start(const char *label, const char *unit) {
    int64_t now_us = g_get_monotonic_time();
    return (progress_line){.label = label, .unit = unit, .started_us = now_us, .drawn_us = now_us};
}

void progress_update(progress_line *p, double n_done, double fraction_done) {
    int64_t now_us = g_get_monotonic_time();
    if (now_us - p->drawn_us < REDRAW_INTERVAL_US)
        return;
    p->drawn_us = now_us;
    double seconds = (double)(now_us - p->started_us) / G_USEC_PER_SEC;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s: %.0f %s/s", p->label, n_done / seconds, p->unit);
    if (fraction_done > 0 && fraction_done <= 1) {
        long left = (long)MIN(seconds * (1 - fraction_done) / fraction_done, 1e9);
        g_string_append_printf(line, ", %.0f%%, %ld:%02ld:%02ld left", 100 * fraction_done, left / 3600, left / 60 % 60,
                               left % 60);
    }
    log_status(line->str);
}

void progress_finish(void) {
    log_status(NULL);
}
