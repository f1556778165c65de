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

/* Under SHA-1 and under SHA-256. */
static bool is_empty_blob(const char *id) {
    return g_str_has_prefix(id, "e69de29bb2d1d6434b8b29ae775ad8c2") ||
           g_str_has_prefix(id, "473a0f4c3be8a93681a267e3b1e9a7dc");
}

/* ":MODE MODE OLD_ID NEW_ID STATUS", then the path, or two for a rename. A merge has a colon, an old mode, an old id
 * and a letter of status for each parent, and one path. */
static void read_change(git_history *h, field_reader *r, double day, double period_start) {
    size_t n_parents = strspn(r->text + (*r->text == '\n'), ":");
    g_auto(GStrv) parts = g_strsplit(r->text, " ", -1);
    if (g_strv_length(parts) != 2 * n_parents + 3 || !read_field(r))
        return;
    const char *mode = parts[n_parents], *blob = parts[2 * n_parents + 1], *status = parts[2 * n_parents + 2];
    bool is_edit = strchr(status, 'M');
    guint own = 2 * (guint)day, inherited = value_at(h->blobs, blob);
    if (n_parents == 1 && *status == 'R') {
        inherited = earlier(inherited, value_at(h->paths, r->text));
        if (!read_field(r))
            return;
    }
    if (!g_str_has_prefix(mode, "100")) /* Deleted, a link or a submodule. */
        return;
    /* Only a file's first content tells of its origin, and one that starts empty is no copy of other empty ones. */
    if (!value_at(h->paths, r->text) || !is_edit)
        note(h->paths, r->text, inherited && day >= period_start ? inherited | IS_INHERITED : inherited);
    note(h->paths, r->text, own);
    if (!is_empty_blob(blob))
        note(h->blobs, blob, earlier(own, is_edit ? 0 : value_at(h->paths, r->text)));
    if (day < period_start)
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
        !git_start(&p, r, "diff-tree --stdin -r -z --root -c --raw -M -l1000 --format=%as%x20%cs", commits, err))
        return false;
    field_reader fields = {.in = p.output};
    for (double day = 0; read_field(&fields);)
        if (fields.text[*fields.text == '\n'] == ':')
            read_change(h, &fields, day, period_start);
        else if (*fields.text) /* An empty field follows the dates of a merge. */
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
    /* The same content may have had another name, on another branch. */
    guint by_blob = value_at(h->blobs, blob),
          value = earlier(value_at(h->paths, path), by_blob ? by_blob | IS_INHERITED : 0);
    *is_moved = value & IS_INHERITED;
    return (dating){value >> 1, value >> 1};
}
