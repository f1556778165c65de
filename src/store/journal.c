#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

#define FORMAT_NAME "llm-density results"
#define ENDING ",\"check\":\"00000000\"}\n"
enum { FORMAT_VERSION = 2, CHECK_OFFSET = 10, CHECK_DIGITS = 8, ENDING_BYTES = sizeof ENDING - 1 };

struct journal {
    char *path;
    const char *kernels;
    int fd;
};

journal *journal_new(const char *path, const char *kernels) {
    journal *j = g_new(journal, 1);
    *j = (journal){g_strdup(path), kernels, -1};
    return j;
}

void journal_free(journal *j) {
    if (!j)
        return;
    if (j->fd >= 0)
        close(j->fd);
    g_free(j->path);
    g_free(j);
}

/* How a line ends that starts with these bytes. */
static void format_ending(char out[ENDING_BYTES], const char *bytes, size_t size_bytes) {
    memcpy(out, ENDING, ENDING_BYTES);
    uint64_t check = digest_of(bytes, size_bytes).low;
    for (char *digit = out + CHECK_OFFSET + CHECK_DIGITS; digit-- > out + CHECK_OFFSET; check >>= 4)
        *digit = "0123456789abcdef"[check & 15];
}

void journal_end_line(GString *lines, size_t start) {
    char ending[ENDING_BYTES];
    format_ending(ending, lines->str + start, lines->len - start);
    g_string_append_len(lines, ending, ENDING_BYTES);
}

/* Lines of format 1 have no check. */
static bool passes_check(const char *line, size_t size_bytes, json_int_t version) {
    const char *found = size_bytes > ENDING_BYTES ? line + size_bytes - ENDING_BYTES : NULL;
    if (!found || memcmp(found, ENDING, CHECK_OFFSET) != 0)
        return version == 1;
    char ending[ENDING_BYTES];
    format_ending(ending, line, size_bytes - ENDING_BYTES);
    return !memcmp(found, ending, ENDING_BYTES);
}

static void append_json(GString *lines, json_t *object) {
    char *text = json_dumps(object, JSON_COMPACT);
    g_string_append(lines, text);
    free(text);
    json_decref(object);
}

void journal_format_object(GString *lines, json_t *object) {
    size_t start = lines->len;
    append_json(lines, object);
    journal_end_line(g_string_truncate(lines, lines->len - 1), start);
}

void journal_format_header(GString *lines, const char *kernels) {
    append_json(lines, json_pack("{ss si ss*}", "format", FORMAT_NAME, "version", FORMAT_VERSION, "kernels", kernels));
    g_string_append_c(lines, '\n');
}

static bool write_all(int fd, const GString *lines) {
    for (size_t done = 0; done < lines->len;) {
        ssize_t n = write(fd, lines->str + done, lines->len - done);
        if (n < 0 && errno != EINTR)
            return false;
        done += MAX(n, 0);
    }
    return true;
}

static bool create(journal *j) {
    g_autofree char *folder = g_path_get_dirname(j->path);
    g_autoptr(GString) header = g_string_new(NULL);
    journal_format_header(header, j->kernels);
    if (g_mkdir_with_parents(folder, 0777) == 0)
        j->fd = open(j->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return j->fd >= 0 && write_all(j->fd, header);
}

static bool cannot_write(const journal *j, errbuf *err) {
    return error_set(err, "%s: cannot write: %s", j->path, g_strerror(errno));
}

bool journal_append(journal *j, const GString *lines, errbuf *err) {
    return ((j->fd >= 0 || create(j)) && write_all(j->fd, lines)) || cannot_write(j, err);
}

bool journal_sync(journal *j, errbuf *err) {
    return j->fd < 0 || fsync(j->fd) == 0 || errno == EINVAL || cannot_write(j, err);
}

/* The version that a first line states, or 0 if it is no header. */
static json_int_t read_header(const char *line, size_t size_bytes, const char **kernels) {
    g_autoptr(json_t) header = json_loadb(line, size_bytes, 0, NULL);
    *kernels = g_intern_string(json_text_at(header, "kernels", NULL));
    bool is_ours = !strcmp(json_text_at(header, "format", ""), FORMAT_NAME);
    return is_ours ? json_integer_value(json_object_get(header, "version")) : 0;
}

bool journal_read(const char *path, line_visitor visit, void *data, errbuf *err) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set(err, "%s: cannot read: %s", path, g_strerror(errno));
    char *line = NULL;
    const char *kernels = NULL;
    json_int_t version = 0;
    size_t capacity = 0, n_lines = 0, n_damaged = 0, first_damaged = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        if (++n_lines == 1)
            version = read_header(line, size, &kernels);
        if (version > FORMAT_VERSION)
            break;
        bool is_sound =
            version > 0 && (n_lines == 1 || (passes_check(line, size, version) && visit(line, size, kernels, data)));
        if (!is_sound && !n_damaged++)
            first_damaged = n_lines;
    }
    bool ok = !ferror(file) || error_set(err, "%s: cannot read: %s", path, g_strerror(errno));
    free(line);
    fclose(file);
    if (version > FORMAT_VERSION)
        return error_set(err, "%s: holds results of format version %lld, and this program reads up to version %d", path,
                         (long long)version, FORMAT_VERSION);
    if (n_damaged)
        log_message(LOG_WARNING, "%s:%zu: passed over %zu damaged line%s", path, first_damaged, n_damaged,
                    n_damaged == 1 ? "" : "s");
    return ok;
}

GPtrArray *journal_list_folder(const char *folder, errbuf *err) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
    if (!listing && error->code != G_FILE_ERROR_NOENT) {
        error_set(err, "%s", error->message);
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (name[0] != '.' && g_str_has_suffix(name, ".jsonl"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare_items);
    return paths;
}

digest journal_digest_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    digest d;
    bool is_digest = json_string_length(value) == DIGEST_HEX_SIZE - 1 && digest_from_hex(json_string_value(value), &d);
    return is_digest ? d : (digest){0};
}

uint64_t journal_count_at(const json_t *object, const char *key) {
    return MAX(json_integer_value(json_object_get(object, key)), 0);
}
