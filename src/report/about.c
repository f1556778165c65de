#include "report/about.h"

#include "base/log.h"
#include "table/table.h"

/* Any other kind could run a script on the page. */
static bool is_web_address(const char *link) {
    const char *scheme = g_uri_peek_scheme(link);
    return (!g_strcmp0(scheme, "https") || !g_strcmp0(scheme, "http")) &&
           !g_regex_match_simple("[\\s<>\"]", link, 0, 0);
}

static bool add_entry(const table *t, size_t i, const int columns[3], GHashTable *names, about_table *about,
                      errbuf *err) {
    const char *name = row_intern(table_text(t, i, columns[0]));
    g_autofree char *one_line = g_strdelimit(g_strdup(table_text(t, i, columns[1])), "\t\r\n", ' ');
    about_entry entry = {row_intern(one_line), row_intern(table_text(t, i, columns[2]))};
    if (entry.link && !is_web_address(entry.link)) {
        error_set(err, "\"%s\" is not an address that starts with https:// or http://", entry.link);
        return table_blame(t, i, columns[2], err);
    }
    if (!name || g_hash_table_contains(about, name)) {
        error_set(err, name ? "\"%s\" is described twice" : "the name is missing", name);
        return table_blame(t, i, columns[0], err);
    }
    if (!g_hash_table_contains(names, name))
        log_message(LOG_NOTE, "%s:%zu: no dataset or model in this report is called \"%s\"", table_name(t),
                    table_line(t, i), name);
    if (entry.description || entry.link)
        g_hash_table_insert(about, (char *)name, g_memdup2(&entry, sizeof entry));
    return true;
}

about_table *about_read(const char *path, const GPtrArray *rows, errbuf *err) {
    g_autoptr(GHashTable) about = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!path)
        return g_steal_pointer(&about);
    g_autoptr(table) t = table_read(path, err);
    int columns[3];
    if (!t || !table_require(t, "name", &columns[0], err))
        return NULL;
    columns[1] = table_find(t, "description");
    columns[2] = table_find(t, table_find(t, "link") == TABLE_NO_COLUMN ? "url" : "link");
    if (columns[2] == TABLE_NO_COLUMN && !table_require(t, "description", &columns[1], err))
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        g_hash_table_add(names, (char *)((const row *)rows->pdata[i])->model);
        g_hash_table_add(names, (char *)((const row *)rows->pdata[i])->dataset);
    }
    for (size_t i = 0; i < table_n_rows(t); i++)
        if (!add_entry(t, i, columns, names, about, err))
            return NULL;
    return g_steal_pointer(&about);
}

const about_entry *about_find(const about_table *about, const char *name) {
    return g_hash_table_lookup((GHashTable *)about, name);
}
