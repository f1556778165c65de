#include "collect/dating.h"

#include <string.h>

#include "base/text.h"

enum { MAX_DATE_BYTES = 100 };

dating dating_parse(const char *text) {
    g_autofree char *bare = g_strstrip(g_strndup(text ? text : "", MAX_DATE_BYTES));
    dating d;
    errbuf ignored;
    /* A year before 1000 is a placeholder, as is Calibre's 0101. */
    bool is_read =
        *bare && date_parse(bare, &d.first_day, &d.last_day, &ignored) && d.first_day >= date_day(1000, 1, 1);
    return is_read ? d : (dating){0};
}

dating dating_in_name(const char *name) {
    g_autofree char *day = text_capture("^.*(?<![0-9])((?:19|20)[0-9]{2}[-/_][01][0-9][-/_][0-3][0-9])(?![0-9])", name);
    return dating_parse(day ? g_strdelimit(day, "/_", '-') : NULL);
}

dating dating_earlier(dating a, dating b) {
    return !dating_is_known(a) || (dating_is_known(b) && b.last_day < a.last_day) ? b : a;
}

const char *dating_text(char out[DATE_TEXT_SIZE], dating d) {
    if (!dating_is_known(d) || !date_text(out, d.first_day))
        return NULL;
    double n_days = d.last_day - d.first_day + 1;
    out[strlen(n_days > 31 ? "YYYY" : n_days > 1 ? "YYYY-MM" : "YYYY-MM-DD")] = '\0';
    return out;
}
