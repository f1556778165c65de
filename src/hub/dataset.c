/* hf://datasets/OWNER/NAME[@REVISION][/GLOB], read as huggingface_hub's file system reads it. */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "formats/layout.h"
#include "hub/locate.h"
#include "hub/name.h"

#define SCHEME "hf://"
/* A revision has no slash, unless it is one of the Hub's own or is escaped. */
#define NAME_PATTERN "^" SCHEME "datasets/([^/@]+/[^/@]+)(?:@(refs/convert/[\\w.-]+|refs/pr/\\d+|[^/]+))?(?:/(.*?))?/*$"

struct hub_dataset {
    char *id;
    repository *repository;
    GArray *files;
};

bool hub_is_dataset(const char *name) {
    return name_after_prefix(name, SCHEME);
}

void hub_dataset_close(hub_dataset *d) {
    if (!d)
        return;
    repository_close(d->repository);
    g_array_unref(d->files);
    g_free(d->id);
    g_free(d);
}

/* Both are split at slashes. What is left of the path when the glob ends lies below a folder that fits. */
static bool fits(char *const *glob, char *const *path) {
    if (!*glob || !*path)
        return !*glob;
    if (g_str_equal(*glob, "**"))
        return fits(glob + 1, path) || fits(glob, path + 1);
    return !fnmatch(*glob, *path, 0) && fits(glob + 1, path + 1);
}

/* The deepest folder that holds every match, so that a repository of 50,000 files need not be listed. */
static char *folder_of(const char *glob) {
    size_t n = strcspn(glob, "*?[");
    while (n && glob[n] != '/')
        n--;
    return g_strndup(glob, n);
}

static bool list_files(hub_dataset *d, const char *glob, errbuf *err) {
    g_autofree char *under = folder_of(glob);
    g_autoptr(GPtrArray) names = repository_list_fixed(d->repository, under, err);
    if (!names)
        return false;
    g_ptr_array_sort(names, text_compare_items);
    g_auto(GStrv) glob_parts = g_strsplit(glob, "/", -1);
    for (size_t i = 0; i < names->len; i++) {
        g_auto(GStrv) parts = g_strsplit(names->pdata[i], "/", -1);
        if (!fits(glob_parts, parts))
            continue;
        hub_file file = {g_strdup(names->pdata[i]), repository_size_bytes(d->repository, names->pdata[i])};
        g_array_append_val(d->files, file);
    }
    if (d->files->len)
        return true;
    if (!names->len)
        return error_set(err, "%s: no file fits \"%s\"", d->id, glob);
    return error_set(err, "%s: no file fits \"%s\"; it has files such as %s", d->id, glob,
                     (char *)names->pdata[names->len / 2]);
}

static bool open_named(hub_dataset *d, const char *name, errbuf *err) {
    g_autoptr(GRegex) pattern = g_regex_new(NAME_PATTERN, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, name, 0, &match) || !repository_is_id(d->id = g_match_info_fetch(match, 1)))
        return error_usage(err, "%s: a dataset on the Hub is named hf://datasets/OWNER/NAME[@REVISION]/GLOB", name);
    g_autofree char *escaped = g_match_info_fetch(match, 2), *glob = g_match_info_fetch(match, 3);
    g_autofree char *revision = g_uri_unescape_string(escaped && *escaped ? escaped : "main", NULL);
    if (glob && *glob && !layout_is_inner_name(glob))
        return error_usage(err, "%s: \"%s\" is not a path inside the repository", name, glob);
    d->repository = repository_open("dataset", d->id, revision ? revision : escaped, err);
    return d->repository && list_files(d, glob ? glob : "", err);
}

static void clear_file(void *file) {
    g_free(((hub_file *)file)->name);
}

hub_dataset *hub_dataset_open(const char *name, errbuf *err) {
    g_autoptr(hub_dataset) d = g_new0(hub_dataset, 1);
    d->files = g_array_new(FALSE, FALSE, sizeof(hub_file));
    g_array_set_clear_func(d->files, clear_file);
    return open_named(d, name, err) ? g_steal_pointer(&d) : NULL;
}

const GArray *hub_dataset_files(const hub_dataset *d) {
    return d->files;
}

char *hub_dataset_fetch(hub_dataset *d, size_t index, errbuf *err) {
    const char *name = g_array_index(d->files, hub_file, index).name;
    char *path = NULL;
    if (!repository_fetch(d->repository, name, &path, err))
        return NULL;
    if (path)
        repository_remember(d->repository);
    else if (repository_outage(d->repository))
        error_format(err, false, "%s: the cache lacks %s, and %s", d->id, name, repository_outage(d->repository));
    else
        error_format(err, false, "%s: %s is missing", d->id, name);
    return path;
}
