/* The files of a repository's HEAD that its authors first wrote in the period. */
#include <string.h>
#include <unistd.h>

#include "collect/git_history.h"
#include "collect/git_kinds.h"
#include "collect/overlap.h"
#include "collect/scratch.h"
#include "collect/sources.h"
#include "corpus/walk.h"

/* A file with more of its words in older files is a copy, or a piece that was split off. */
enum { MAX_COPIED_PERCENT = 50 };

/* Its strings lie in the listing. */
typedef struct {
    const char *path, *blob;
    char *id;
    dating date;
} new_file;

typedef struct {
    pile *pile;
    git_repository repository;
    const char *prefix, *commit; /* The folder within the repository, and HEAD. */
    GArray *files;
} reader;

static void clear_file(void *file) {
    g_free(((new_file *)file)->id);
}

/* Each entry is "MODE TYPE ID\tPATH". */
static void find_new_files(reader *r, const git_history *history, GString *listing) {
    for (char *entry = listing->str, *next; entry < listing->str + listing->len; entry = next) {
        next = entry + strlen(entry) + 1;
        char *path = strchr(entry, '\t');
        if (!path || !g_str_has_prefix(entry, "100")) /* A link or a submodule. */
            continue;
        *path++ = '\0';
        if (!corpus_wants_file(&r->pile->options->reading, path))
            continue;
        g_autofree char *full_path = g_strconcat(r->prefix, path, NULL),
                        *id = g_build_filename(r->repository.path, path, NULL);
        bool is_moved;
        new_file file = {.path = path, .blob = strrchr(entry, ' ') + 1};
        file.date = git_history_first_date(history, full_path, file.blob, &is_moved);
        if (is_moved && pile_is_before_period(r->pile, file.date)) {
            pile_pass_over(r->pile, id, FATE_MOVED);
        } else if (pile_admits(r->pile, id, file.date)) {
            file.id = g_steal_pointer(&id);
            g_array_append_val(r->files, file);
        }
    }
}

/* "PATH\0ATTRIBUTE\0VALUE\0", twice for each file. Through an index of our own, which a bare repository lacks. */
static GString *read_attributes(reader *r, errbuf *err) {
    g_autoptr(GString) paths = g_string_new(NULL);
    for (size_t i = 0; i < r->files->len; i++)
        g_string_append_c(g_string_append(paths, g_array_index(r->files, new_file, i).path), '\0');
    g_autofree char *folder = g_dir_make_tmp("compress_eval.XXXXXX", NULL);
    if (!folder) {
        scratch_fail(err);
        return NULL;
    }
    g_autofree char *index = g_canonicalize_filename("index", folder),
                    *reading = g_strconcat("read-tree ", r->commit, NULL);
    r->repository.environment = g_environ_setenv(r->repository.environment, "GIT_INDEX_FILE", index, TRUE);
    g_autoptr(GString) read = git_run(&r->repository, reading, NULL, err);
    GString *values = read ? git_run(&r->repository,
                                     "check-attr --cached --stdin -z linguist-vendored linguist-generated", paths, err)
                           : NULL;
    unlink(index);
    rmdir(folder);
    return values;
}

/* The repository's own word, in .gitattributes, wins either way. */
static bool has_kind(const char **attributes, const char *end, bool seems_so) {
    const char *value = "";
    for (int i = 0; i < 3 && *attributes < end; i++, *attributes += strlen(*attributes) + 1)
        value = *attributes;
    return g_str_equal(value, "unspecified") ? seems_so : g_str_equal(value, "set") || g_str_equal(value, "true");
}

/* Returns the ids of the files that remain. */
static GString *pass_over_by_name(reader *r, const GString *attributes) {
    GString *blobs = g_string_new(NULL);
    const char *at = attributes->str, *end = at + attributes->len;
    new_file *files = (new_file *)(void *)r->files->data;
    size_t n_left = 0;
    for (size_t i = 0; i < r->files->len; i++) {
        fate seeming = git_kind_of_path(files[i].path);
        bool is_vendored = has_kind(&at, end, seeming == FATE_VENDORED);
        bool is_generated = has_kind(&at, end, seeming == FATE_GENERATED);
        if (is_vendored || is_generated) {
            pile_pass_over(r->pile, files[i].id, is_vendored ? FATE_VENDORED : FATE_GENERATED);
            continue;
        }
        g_string_append_printf(blobs, "%s\n", files[i].blob);
        new_file passed_over = files[n_left]; /* Goes to the end, where the array frees it. */
        files[n_left++] = files[i];
        files[i] = passed_over;
    }
    g_array_set_size(r->files, n_left);
    return blobs;
}

static void add_file(size_t index, const char *bytes, size_t size_bytes, void *data) {
    reader *r = data;
    const new_file *file = &g_array_index(r->files, new_file, index);
    fate kind = git_kind_of_content(file->path, bytes, size_bytes);
    if (kind == FATE_KEPT)
        pile_add(r->pile, file->id, file->date, bytes, size_bytes);
    else
        pile_pass_over(r->pile, file->id, kind);
}

static void scan_old_file(G_GNUC_UNUSED size_t index, const char *bytes, size_t size_bytes, void *o) {
    if (bytes && g_utf8_validate_len(bytes, size_bytes, NULL))
        overlap_scan(o, bytes, size_bytes);
}

static void append_line(G_GNUC_UNUSED void *path, void *blob, void *lines) {
    g_string_append_printf(lines, "%s\n", (char *)blob);
}

/* Against every file that the repository ever had before the period, as it last stood. */
static bool drop_copies(reader *r, const git_history *history, size_t first_document, errbuf *err) {
    if (first_document == r->pile->documents->len || !g_hash_table_size(history->old_blobs))
        return true;
    g_autoptr(GString) blobs = g_string_new(NULL);
    g_hash_table_foreach(history->old_blobs, append_line, blobs);
    g_autoptr(overlap) o = overlap_new(r->pile, first_document, err);
    return o && git_visit_blobs(&r->repository, blobs, (size_t)10 * GIT_MAX_FILE_BYTES, scan_old_file, o, err) &&
           overlap_drop(o, MAX_COPIED_PERCENT, FATE_MOVED, err);
}

static bool read_commit(reader *r, errbuf *err) {
    g_auto(git_history) history;
    if (!git_history_read(&history, &r->repository, r->commit, r->pile->period.first_day, err))
        return false;
    g_autofree char *listing_command = g_strconcat("ls-tree -r -z ", r->commit, NULL);
    g_autoptr(GString) listing = git_run(&r->repository, listing_command, NULL, err);
    if (!listing)
        return false;
    find_new_files(r, &history, listing);
    g_autoptr(GString) attributes = read_attributes(r, err);
    g_autoptr(GString) blobs = attributes ? pass_over_by_name(r, attributes) : NULL;
    size_t first_document = r->pile->documents->len;
    if (blobs && git_visit_blobs(&r->repository, blobs, GIT_MAX_FILE_BYTES, add_file, r, err) &&
        drop_copies(r, &history, first_document, err))
        return true;
    for (size_t i = first_document; i < r->pile->documents->len; i++) /* They may be copies. */
        if (((piled_document *)r->pile->documents->pdata[i])->is_kept)
            pile_drop(r->pile->documents->pdata[i], FATE_UNREADABLE, err->message);
    return false;
}

static bool read_repository(reader *r, errbuf *err) {
    if (!g_file_test(r->repository.path, G_FILE_TEST_IS_DIR))
        return error_set(err, "no such folder; clone the repository first");
    g_autoptr(GString) facts =
        git_run(&r->repository, "rev-parse --is-shallow-repository HEAD^{commit} --show-prefix", NULL, err);
    if (!facts)
        return false;
    g_auto(GStrv) lines = g_strsplit(facts->str, "\n", 4);
    if (g_strv_length(lines) < 3 || !g_str_equal(lines[0], "false"))
        return error_set(err, "a shallow clone cannot tell when a file was added; run `git fetch --unshallow` in it");
    r->commit = lines[1];
    r->prefix = lines[2];
    return read_commit(r, err);
}

bool source_read_git(pile *p, const char *path, errbuf *err) {
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(new_file));
    g_array_set_clear_func(files, clear_file);
    /* The shell leaves ~ alone after a colon. */
    g_autofree char *folder = g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                                           : g_strdup(*path ? path : ".");
    reader r = {.pile = p, .files = files};
    git_repository_init(&r.repository, folder);
    bool ok = read_repository(&r, err);
    git_repository_clear(&r.repository);
    return ok;
}
