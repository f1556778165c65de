#include "corpus/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corpus/encoding.h"

static const hub_file *file_at(const hub_dataset *hub, guint index) {
    return &g_array_index(hub_dataset_files(hub), hub_file, index);
}

static int compare_by_hash(const void *a, const void *b, void *hub) {
    const char *first = file_at(hub, *(const guint *)a)->name, *second = file_at(hub, *(const guint *)b)->name;
    return digest_compare(digest_of(first, strlen(first)), digest_of(second, strlen(second)));
}

static int compare_indices(const void *a, const void *b) {
    return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

static bool open_hub(origin *o, const corpus_options *options, errbuf *err) {
    if (!(o->hub = hub_dataset_open(o->place, err)))
        return false;
    o->hub_files = g_array_new(FALSE, FALSE, sizeof(guint));
    o->hub_paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < hub_dataset_files(o->hub)->len; i++)
        if (corpus_wants_file(options, file_at(o->hub, i)->name))
            g_array_append_val(o->hub_files, i);
    g_array_sort_with_data(o->hub_files, compare_by_hash, o->hub);
    o->n_taken = o->hub_files->len;
    return o->n_taken || error_set(err, "%s: its files are all hidden, or do not match --include", o->place);
}

static bool keep_piped(origin *o, errbuf *err) {
    g_autoptr(stream) pipe = stream_from_pipe(o->fd, o->place, err);
    int copy = stream_copy_to_file(pipe);
    close(o->fd);
    return (o->fd = copy) >= 0;
}

static bool open_if_piped(origin *o, const char *path, errbuf *err) {
    bool is_stdin = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin");
    struct stat status;
    if (!is_stdin && (stat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return true;
    if (!is_stdin && !S_ISFIFO(status.st_mode))
        return error_set(err, "%s: not a file, a folder or a pipe", path);
    if ((o->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_set(err, "%s: %s", o->place, g_strerror(errno));
    if (isatty(o->fd))
        return error_usage(err, "%s is a terminal; pipe text in, or name a file", o->place);
    return !o->is_kept || keep_piped(o, err);
}

origin *origin_open(const char *path, const corpus_options *options, bool is_kept, errbuf *err) {
    g_autoptr(origin) o = g_new(origin, 1);
    *o = (origin){g_strdup(g_str_equal(path, "-") ? "standard input" : path), .fd = -1, .is_kept = is_kept};
    bool ok = (!options->encoding || encoding_check_name(options->encoding, err)) &&
              (hub_is_dataset(path) ? open_hub(o, options, err) : open_if_piped(o, path, err));
    return ok ? g_steal_pointer(&o) : NULL;
}

void origin_close(origin *o) {
    if (!o)
        return;
    if (origin_is_pipe(o))
        close(o->fd);
    hub_dataset_close(o->hub);
    g_clear_pointer(&o->hub_files, g_array_unref);
    g_clear_pointer(&o->hub_paths, g_hash_table_unref);
    g_free(o->place);
    g_free(o);
}

static bool walk_hub_file(origin *o, guint index, files_walk *walk) {
    char *path = g_hash_table_lookup(o->hub_paths, GUINT_TO_POINTER(index));
    if (!path && (path = hub_dataset_fetch(o->hub, index, walk->err)))
        g_hash_table_insert(o->hub_paths, GUINT_TO_POINTER(index), path);
    /* Like a path, a name for one file is not a folder, from which a card would be left out. */
    bool is_alone = hub_dataset_files(o->hub)->len == 1;
    return path && files_walk_path(walk, path, is_alone ? "" : file_at(o->hub, index)->name);
}

static bool walk_hub(origin *o, files_walk *walk) {
    g_autoptr(GArray) taken = g_array_set_size(g_array_copy(o->hub_files), o->n_taken);
    g_array_sort(taken, compare_indices);
    for (guint i = 0; i < taken->len; i++)
        if (!walk_hub_file(o, g_array_index(taken, guint, i), walk))
            return false;
    return true;
}

bool origin_walk(origin *o, files_walk *walk) {
    if (!origin_is_pipe(o))
        return o->hub ? walk_hub(o, walk) : files_walk_path(walk, o->place, "");
    g_autoptr(stream) piped = (o->is_kept ? stream_from_file : stream_from_pipe)(o->fd, o->place, walk->err);
    return files_walk_piped(walk, piped);
}

static uint64_t size_at(const origin *o, size_t position) {
    return file_at(o->hub, g_array_index(o->hub_files, guint, position))->size_bytes;
}

uint64_t origin_narrow(origin *o, uint64_t size_bytes) {
    uint64_t taken_bytes = 0;
    for (o->n_taken = 0; o->hub && o->n_taken < o->hub_files->len && taken_bytes < size_bytes; o->n_taken++)
        taken_bytes += size_at(o, o->n_taken);
    return taken_bytes;
}

char *origin_describe_narrowing(const origin *o) {
    if (!o->hub || o->n_taken == o->hub_files->len)
        return NULL;
    uint64_t taken_bytes = 0, all_bytes = 0;
    for (size_t i = 0; i < o->hub_files->len; i++) {
        all_bytes += size_at(o, i);
        taken_bytes += i < o->n_taken ? size_at(o, i) : 0;
    }
    g_autofree char *taken = g_format_size(taken_bytes), *all = g_format_size(all_bytes);
    return g_strdup_printf("%zu of its %u files (%s of %s)", o->n_taken, o->hub_files->len, taken, all);
}
