#include "choice/splits.h"

#include <string.h>

#include "base/log.h"
#include "corpus/walk.h"
#include "hub/locate.h"

#define SPLIT_WORD "(?<![a-z])(?:(test)|(val|valid|validation)|(dev)|(train))(?![a-z])"
#define RECORDS_SUFFIX "\\.(jsonl?|ndjson|csv|tsv|parquet)(\\.\\w+)?$"

typedef struct {
    char *name, *place;
    data_split split;
    bool is_in_part;
} listed_file;

typedef struct {
    const choice_task *task;
    GRegex *split_word, *records_suffix;
    GArray *files;
    size_t n_in_split[N_SPLITS];
} listing;

static void listed_file_clear(void *data) {
    g_free(((listed_file *)data)->name);
    g_free(((listed_file *)data)->place);
}

static void listing_clear(listing *l) {
    g_regex_unref(l->split_word);
    g_regex_unref(l->records_suffix);
    g_array_unref(l->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing, listing_clear)

void split_files_clear(split_files *files) {
    g_free(files->path);
    g_clear_pointer(&files->names, g_ptr_array_unref);
    g_clear_pointer(&files->places, g_hash_table_unref);
}

/* The last such word in the name counts. The pattern's groups are in the order of the splits. */
static data_split split_of(const listing *l, const char *name) {
    g_autoptr(GMatchInfo) match = NULL;
    data_split split = SPLIT_NONE;
    for (g_regex_match(l->split_word, name, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        split = g_match_info_get_match_count(match) - 1;
    return split;
}

static bool is_in_part(const char *name, const char *part) {
    g_auto(GStrv) folders = g_strsplit(name, "/", -1);
    bool is_distinctive = part && strchr(part, '-');
    return part && (is_distinctive ? strstr(name, part) != NULL : g_strv_contains((const char *const *)folders, part));
}

static bool list_file(corpus_file *file, void *data, G_GNUC_UNUSED errbuf *err) {
    listing *l = data;
    if (!g_regex_match(l->records_suffix, file->name, 0, NULL))
        return true;
    listed_file listed = {g_strdup(file->name), g_strdup(file->place), split_of(l, file->name),
                          is_in_part(file->name, l->task->part)};
    g_array_append_val(l->files, listed);
    return true;
}

/* ARC's authors give each split as CSV too, with the choices inside the question. */
static bool has_twin(const listed_file *file, GHashTable *names) {
    if (!g_str_has_suffix(file->name, ".csv"))
        return false;
    g_autofree char *twin = g_strdup_printf("%.*sjsonl", (int)(strlen(file->name) - strlen("csv")), file->name);
    return g_hash_table_contains(names, twin);
}

/* Leaves the task's own files, and counts them. */
static void narrow(listing *l) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_part = false;
    for (guint i = 0; i < l->files->len; i++) {
        g_hash_table_add(names, g_strdup(g_array_index(l->files, listed_file, i).name));
        has_part |= g_array_index(l->files, listed_file, i).is_in_part;
    }
    for (guint i = l->files->len; i-- > 0;) {
        const listed_file *file = &g_array_index(l->files, listed_file, i);
        if (l->task->name && (has_part != file->is_in_part || has_twin(file, names)))
            g_array_remove_index_fast(l->files, i);
        else
            l->n_in_split[file->split]++;
    }
}

static void take_split(const listing *l, const char *path, data_split split, split_files *files) {
    if (!l->n_in_split[split])
        return;
    *files = (split_files){g_strdup(path), g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < l->files->len; i++) {
        const listed_file *file = &g_array_index(l->files, listed_file, i);
        if (file->split != split)
            continue;
        g_ptr_array_add(files->names, g_strdelimit(g_strdup(file->name), "[\\", '?'));
        g_hash_table_add(files->places, g_strdup(file->place));
    }
    g_ptr_array_add(files->names, NULL);
}

/* The examples for data/test/x_test.csv are in data/dev/x_dev.csv, and those for test.jsonl in dev.jsonl. */
static char *find_beside(const listing *l, const char *path) {
    g_autofree char *whole = g_canonicalize_filename(path, NULL), *folder = g_path_get_dirname(whole);
    for (int n_parts = 1; n_parts <= 2; n_parts++) {
        size_t start = strrchr(n_parts == 1 ? whole : folder, '/') - (n_parts == 1 ? whole : folder);
        g_autofree char *end =
            g_regex_replace_literal(l->split_word, whole + start, -1, 0, split_names[l->task->solved], 0, NULL);
        g_autofree char *other = g_strdup_printf("%.*s%s", (int)start, whole, end);
        if (!g_str_equal(other, whole) && g_file_test(other, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&other);
    }
    return NULL;
}

static data_split first_present(const listing *l, const data_split *splits, data_split other_than) {
    while (*splits && (*splits == other_than || !l->n_in_split[*splits]))
        splits++;
    return *splits;
}

/* Only if every file names a split, for driving_test.jsonl may lie beside history.jsonl. */
static void choose_own(const listing *l, const char *path, split_files *asked, split_files *solved) {
    static const data_split to_ask[] = {SPLIT_TEST, SPLIT_VALIDATION, SPLIT_DEV, SPLIT_NONE},
                            to_show[] = {SPLIT_DEV, SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_NONE};
    data_split first = first_present(l, to_ask, SPLIT_NONE), second = first_present(l, to_show, first);
    if (l->n_in_split[SPLIT_NONE] || !first || !second) {
        asked->path = g_strdup(path);
        return;
    }
    log_message(LOG_NOTE, "%s: its %s files are asked; examples, if any, come from %s", path, split_names[first],
                split_names[second]);
    take_split(l, path, first, asked);
    take_split(l, path, second, solved);
}

/* What was named alone is asked, whichever split it is. */
static bool choose_known(const listing *l, size_t n_listed, const char *path, split_files *asked, split_files *solved,
                         errbuf *err) {
    bool is_one_split = false;
    for (data_split split = SPLIT_NONE; split < N_SPLITS; split++)
        is_one_split |= l->n_in_split[split] == n_listed;
    if (is_one_split) {
        asked->path = g_strdup(path);
        solved->path = find_beside(l, path);
        return true;
    }
    take_split(l, path, l->task->asked, asked);
    take_split(l, path, l->task->solved, solved);
    return asked->path || error_set(err, "%s: none of its files has \"%s\" in its name; name the file of questions",
                                    path, split_names[l->task->asked]);
}

bool splits_find(const choice_task *task, const char *path, const corpus_options *options, split_files *asked,
                 split_files *solved, errbuf *err) {
    if (!g_strcmp0(path, task->home)) {
        asked->path = g_strdup_printf("%s/%s/%s-*.parquet", path, task->part, split_names[task->asked]);
        solved->path = g_strdup_printf("%s/%s/%s-*.parquet", path, task->part, split_names[task->solved]);
        return true;
    }
    GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW;
    g_auto(listing) l = {task, g_regex_new(SPLIT_WORD, flags, 0, NULL), g_regex_new(RECORDS_SUFFIX, flags, 0, NULL),
                         .files = g_array_new(FALSE, FALSE, sizeof(listed_file))};
    g_array_set_clear_func(l.files, listed_file_clear);
    bool is_read_once = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin") ||
                        !(hub_is_dataset(path) || g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
    if (!is_read_once && !corpus_walk_files(path, options, list_file, &l, err))
        return false;
    size_t n_listed = l.files->len;
    narrow(&l);
    if (task->name)
        return choose_known(&l, n_listed, path, asked, solved, err);
    choose_own(&l, path, asked, solved);
    return true;
}
