#include "collect/git_history.h"

#include <stdlib.h>
#include <string.h>

/* A table's value is twice the day, plus this if the date passed to another name within the period. */
enum { IS_INHERITED = 1 };

static guint value_at(GHashTable *days, const char *key) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(days, key));
}

static guint earlier(guint a, guint b) {
    return !a || (b && b < a) ? b : a;
}

static void note(GHashTable *days, const char *key, guint value) {
    guint old = value_at(days, key);
    if (earlier(old, value) != old)
        g_hash_table_insert(days, g_strdup(key), GUINT_TO_POINTER(value));
}

typedef struct {
    FILE *in;
    char *text;
    size_t capacity;
} field_reader;

static bool read_field(field_reader *r) {
    return getdelim(&r->text, &r->capacity, '\0', r->in) > 0;
}

/* A rebase renews the committer's date, and a wrong clock can put the author's in the future. */
static double day_of_commit(char *dates) {
    char *space = strchr(dates, ' ');
    if (space)
        *space = '\0';
    return dating_earlier(dating_parse(dates), dating_parse(space ? space + 1 : NULL)).first_day;
}

/* ":MODE MODE OLD_ID NEW_ID STATUS", then the path, or two for a rename. */
static void read_change(git_history *h, field_reader *r, double day, double period_start) {
    g_auto(GStrv) parts = g_strsplit(r->text, " ", 5);
    if (g_strv_length(parts) < 5 || !read_field(r))
        return;
    const char *blob = parts[3];
    guint own = 2 * (guint)day, inherited = value_at(h->blobs, blob);
    if (*parts[4] == 'R') {
        inherited = earlier(inherited, value_at(h->paths, r->text));
        if (!read_field(r))
            return;
    }
    /* Only a file's first content tells of its origin. */
    if (!value_at(h->paths, r->text) || *parts[4] != 'M')
        note(h->paths, r->text, inherited && day >= period_start ? inherited | IS_INHERITED : inherited);
    note(h->paths, r->text, own);
    note(h->blobs, blob, earlier(own, *parts[4] == 'M' ? 0 : value_at(h->paths, r->text)));
    if (day < period_start && g_str_has_prefix(parts[1], "100"))
        g_hash_table_insert(h->old_blobs, g_strdup(r->text), g_strdup(blob));
}

bool git_history_read(git_history *h, const git_repository *r, const char *commit, double period_start, errbuf *err) {
    *h = (git_history){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autofree char *listing = g_strconcat("rev-list --reverse --date-order ", commit, NULL);
    g_autoptr(GString) commits = git_run(r, listing, NULL, err);
    program p;
    if (!commits ||
        !git_start(&p, r, "diff-tree --stdin -r -z --root --raw -M -l1000 --diff-filter=d --format=%as%x20%cs", commits,
                   err))
        return false;
    field_reader fields = {.in = p.output};
    for (double day = 0; read_field(&fields);)
        if (fields.text[*fields.text == '\n'] == ':')
            read_change(h, &fields, day, period_start);
        else
            day = day_of_commit(fields.text);
    free(fields.text);
    return program_finish(&p, err);
}

void git_history_clear(git_history *h) {
    g_hash_table_unref(h->paths);
    g_hash_table_unref(h->blobs);
    g_hash_table_unref(h->old_blobs);
}

dating git_history_first_date(const git_history *h, const char *path, const char *blob, bool *is_moved) {
    /* A path that only a merge brought has no change of its own. */
    guint by_blob = value_at(h->blobs, blob),
          value = earlier(value_at(h->paths, path), by_blob ? by_blob | IS_INHERITED : 0);
    *is_moved = value & IS_INHERITED;
    return (dating){value >> 1, value >> 1};
}
