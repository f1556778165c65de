#include "corpus/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "corpus/file_kinds.h"
#include "corpus/unpack.h"

enum { MAX_PACKING_DEPTH = 8 };

/* Where in the dataset the walk is. */
typedef struct {
    files_walk *walk;
    const char *name; /* Below the dataset's root, which is "". */
    const char *path; /* Gives the extension; NULL for a pipe. */
    bool is_included; /* By --include, here or further up. */
    int packing_depth;
} position;

static bool is_hidden(const char *name) {
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (char **part = parts; *part; part++)
        if (**part == '.' && !g_str_equal(*part, ".") && !g_str_equal(*part, ".."))
            return true;
    return false;
}

/* A glob may match the whole name or any tail of it that follows a slash. */
static bool matches_any(const char *name, const char *const *globs) {
    for (; *globs; globs++)
        for (const char *tail = name; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
            if (!fnmatch(*globs, tail, 0))
                return true;
    return false;
}

static position position_below(const position *parent, const char *name) {
    position child = *parent;
    child.name = child.path = name;
    child.is_included = parent->is_included || matches_any(name, parent->walk->options->include);
    return child;
}

static bool leave_out(const position *at, files_reason reason) {
    at->walk->n_left_out[reason]++;
    return true;
}

/* An archive is opened all the same, since --include may name files in it. */
static bool is_wanted(const position *at) {
    g_autofree char *name = at->is_included || !*at->name ? NULL : file_plain_name(at->name);
    return !name || file_is_named_archive(name);
}

static bool visit(const position *at, found_file file) {
    g_autofree char *own_name = at->path ? g_path_get_basename(at->path) : g_strdup("");
    file.shown.name = *at->name ? at->name : own_name;
    file.shown.head = file.content ? file.content->bytes : "";
    file.shown.head_bytes = file.content ? MIN(file.content->n_bytes, FILES_HEAD_BYTES) : 0;
    file.is_piped = !at->path;
    file.options = at->walk->options;
    file.err = at->walk->err;
    at->walk->is_stopped = !at->walk->visit(&file, at->walk->data);
    return !at->walk->is_stopped;
}

/* After a failure below a folder or in a member. */
static bool visit_unreadable(const position *at, const char *place) {
    return at->walk->takes_all && !at->walk->is_stopped && visit(at, (found_file){.shown.place = place});
}

static bool leave_out_paperwork(const position *at) {
    if (!at->walk->first_paperwork)
        at->walk->first_paperwork = g_strdup(at->name);
    return leave_out(at, FILES_PAPERWORK);
}

/* Without records, Markdown or code may be the very text of the dataset. */
static bool describes_dataset(files_survey survey, const stream *text_file, const char *name) {
    return ((survey.has_records || survey.has_card) && file_is_paperwork(name)) ||
           (survey.has_card && (survey.has_records ? file_is_tooling(name) : file_is_loader(text_file, name)));
}

/* A file that was named alone is never left out. */
static bool judge_file(const position *at, stream *s, const char *name) {
    files_walk *walk = at->walk;
    found_file file = {
        .shown = {.place = s->place, .is_binary = file_is_binary(s, name)}, .content = s, .input = file_input(s, name)};
    bool is_alone = !*at->name, is_all_text = walk->options->input == CORPUS_TEXT, is_card = file_is_card(s, name);
    walk->survey.has_card |= is_card;
    if (is_alone && is_card && !is_all_text)
        return error_set(s->err, "%s: a dataset's card, not its text; name its folder, or pass --input text", s->place);
    if (file_has_foreign_records(s, name))
        return is_alone ? error_set(s->err, "%s: Arrow, Avro and ORC are not read; save it as Parquet", s->place)
                        : leave_out(at, FILES_FOREIGN);
    if (is_alone)
        return visit(at, file);
    if (is_card || (!is_all_text && file_is_metadata(s, name)) ||
        (file.input == CORPUS_BY_EXTENSION && describes_dataset(walk->survey, s, name)))
        return leave_out_paperwork(at);
    bool is_binary = file.shown.is_binary || (is_all_text && file.input == CORPUS_PARQUET);
    return is_binary && !walk->takes_all ? leave_out(at, FILES_BINARY) : visit(at, file);
}

static bool walk_stream(position at, stream *s);

static bool walk_member(const char *name, stream *content, void *data) {
    const position *archive = data;
    g_autofree char *full_name = g_build_filename(archive->name, name, NULL);
    position at = position_below(archive, full_name);
    if (is_hidden(name))
        return leave_out(&at, FILES_HIDDEN);
    if (!is_wanted(&at))
        return leave_out(&at, FILES_NOT_INCLUDED);
    if (!content)
        return leave_out(&at, FILES_SPECIAL);
    return walk_stream(at, content) || (!content->source->has_failed && visit_unreadable(&at, content->place));
}

static bool walk_stream(position at, stream *s) {
    if (at.packing_depth++ > MAX_PACKING_DEPTH)
        return error_set(s->err, "%s: packed more than %d times over", s->place, MAX_PACKING_DEPTH);
    if (!stream_fill(s, FILES_HEAD_BYTES))
        return false;
    g_autofree char *name = file_plain_name(at.path ? at.path : "");
    if (!at.walk->takes_all && file_is_weights(s, name))
        return error_usage(s->err,
                           "%s: these are model weights, not text; give each model a -m of its own, or quote "
                           "the glob: -m 'ckpt/*'",
                           s->place);
    g_autoptr(stream) unpacked = unpack_compressed(s);
    if (unpacked)
        return walk_stream(at, unpacked);
    return file_is_archive(s, name, !at.path) ? unpack_archive(s, walk_member, &at) : judge_file(&at, s, name);
}

static bool walk_file(position at, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(at.walk->err, "%s: %s", path, g_strerror(errno));
    g_autoptr(stream) file = stream_from_file(fd, path, at.walk->err);
    bool ok = walk_stream(at, file);
    close(fd);
    return ok;
}

static GPtrArray *list_folder(const char *path, errbuf *err) {
    GDir *folder = g_dir_open(path, 0, NULL);
    if (!folder) {
        error_set(err, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_dir_close(folder);
    g_ptr_array_sort(names, text_compare_items);
    return names;
}

/* The folders that the walk is inside, to notice a link back to one of them. */
typedef struct ancestor {
    struct stat status;
    const struct ancestor *parent;
} ancestor;

static bool walk_path(const position *at, const char *path, const ancestor *parent);

static bool walk_folder(const position *at, const char *path, const ancestor *self) {
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->status.st_dev == self->status.st_dev && above->status.st_ino == self->status.st_ino)
            return leave_out(at, FILES_SPECIAL);
    g_autoptr(GPtrArray) names = list_folder(path, at->walk->err);
    bool ok = names;
    for (guint i = 0; ok && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *child_path = g_build_filename(path, name, NULL);
        g_autofree char *child_name = g_build_filename(at->name, name, NULL);
        position child = position_below(at, child_name);
        ok = *name == '.' ? leave_out(at, FILES_HIDDEN)
                          : walk_path(&child, child_path, self) || visit_unreadable(&child, child_path);
    }
    return ok;
}

static bool walk_path(const position *at, const char *path, const ancestor *parent) {
    ancestor self = {.parent = parent};
    int failure = stat(path, &self.status) ? errno : 0;
    if (!failure && S_ISDIR(self.status.st_mode))
        return walk_folder(at, path, &self);
    if (!is_wanted(at))
        return leave_out(at, FILES_NOT_INCLUDED);
    if (failure)
        return error_set(at->walk->err, "%s: %s", path, g_strerror(failure));
    return S_ISREG(self.status.st_mode) ? walk_file(*at, path) : leave_out(at, FILES_SPECIAL);
}

static position position_at_root(files_walk *walk, const char *path) {
    const char *const *include = walk->options->include;
    return (position){.walk = walk, .name = "", .path = path, .is_included = !include || !*include};
}

bool files_walk_path(files_walk *walk, const char *path, const char *name) {
    position root = position_at_root(walk, path), at = *name ? position_below(&root, name) : root;
    return walk_path(&at, path, NULL);
}

bool files_walk_piped(files_walk *walk, stream *piped) {
    return walk_stream(position_at_root(walk, NULL), piped);
}

bool corpus_wants_file(const corpus_options *options, const char *name) {
    files_walk walk = {.options = options};
    position root = position_at_root(&walk, NULL), at = position_below(&root, name);
    return !is_hidden(name) && is_wanted(&at);
}

void files_walk_clear(files_walk *walk) {
    g_free(walk->first_paperwork);
}

char *files_describe_left_out(const files_walk *walk) {
    static const char *const reasons[] = {"hidden",
                                          "binary",
                                          "linked or special",
                                          "not matching --include",
                                          "describing the dataset",
                                          "of Arrow, Avro or ORC (save them as Parquet)"};
    GString *text = g_string_new(NULL);
    for (int reason = 0; reason < FILES_N_REASONS; reason++) {
        uint64_t n_files = walk->n_left_out[reason];
        if (n_files)
            g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "", n_files, reasons[reason]);
        if (n_files && reason == FILES_PAPERWORK)
            g_string_append_printf(text, " (%s%s)", n_files > 1 ? "such as " : "", walk->first_paperwork);
    }
    return g_string_free(text, !text->len);
}

void files_note_left_out(const files_walk *walk, const char *place) {
    g_autofree char *left_out = files_describe_left_out(walk);
    if (left_out)
        log_message(LOG_NOTE, "%s: files left out: %s", place, left_out);
}
