#include "corpus/stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "corpus/walk.h"

enum { FIRST_CAPACITY = 64 * 1024, SMALL_CAPACITY = 64 };

/* Grows by steps, so that asking for a whole stream costs only what it holds. */
static bool make_room(stream *s, size_t n_wanted) {
    if (s->bytes != s->buffer)
        s->bytes = memmove(s->buffer, s->bytes, s->n_bytes);
    if (s->n_bytes < s->capacity)
        return true;
    size_t capacity = s->capacity ? MIN(2 * s->capacity, MAX(n_wanted, s->capacity + s->capacity / 8)) : FIRST_CAPACITY;
    char *buffer = g_try_realloc(s->buffer, capacity);
    if (!buffer) {
        stream_fail(s, "out of memory after %zu bytes of one document", s->n_bytes);
        return false;
    }
    s->bytes = s->buffer = buffer;
    s->capacity = capacity;
    return true;
}

bool stream_fill(stream *s, size_t n_wanted) {
    while (s->n_bytes < n_wanted && !s->has_ended && !s->has_failed && make_room(s, n_wanted)) {
        ssize_t n_read = s->read(s, s->bytes + s->n_bytes, s->capacity - s->n_bytes);
        s->has_ended = n_read == 0;
        s->n_bytes += MAX(n_read, 0);
    }
    return !s->has_failed;
}

void stream_skip(stream *s, size_t n_bytes) {
    s->bytes += n_bytes;
    s->n_bytes -= n_bytes;
    s->offset += n_bytes;
}

size_t stream_line(stream *s, size_t max_bytes) {
    for (size_t n_searched = 0; stream_fill(s, n_searched + 1); n_searched = s->n_bytes) {
        if (s->n_bytes == n_searched || n_searched > max_bytes)
            return n_searched;
        const char *end = memchr(s->bytes + n_searched, '\n', s->n_bytes - n_searched);
        if (end)
            return end + 1 - s->bytes;
    }
    return 0;
}

bool stream_drain(stream *s) {
    while (stream_fill(s, 1) && s->n_bytes)
        stream_skip(s, s->n_bytes);
    return !s->has_failed;
}

ssize_t stream_fail(stream *s, const char *format, ...) {
    s->has_failed = true;
    if (s->source && s->source->has_failed)
        return -1;
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    error_format(s->err, false, "%s: %s", s->place, cause);
    return -1;
}

stream stream_over(stream *source, ssize_t (*read)(stream *, char *, size_t), void (*close)(stream *)) {
    return (stream){.read = read, .close = close, .source = source, .place = source->place, .err = source->err};
}

void stream_close(stream *s) {
    if (!s)
        return;
    if (s->close)
        s->close(s);
    g_free(s->buffer);
    g_free(s);
}

typedef struct {
    stream base;
    int fd;
} file_stream;

static ssize_t read_file(stream *s, char *out, size_t capacity) {
    ssize_t n_read = pread(((file_stream *)s)->fd, out, capacity, (off_t)(s->offset + s->n_bytes));
    return n_read < 0 ? stream_fail(s, "%s", g_strerror(errno)) : n_read;
}

stream *stream_from_file(int fd, const char *place, errbuf *err) {
    file_stream *file = g_new(file_stream, 1);
    *file = (file_stream){{.read = read_file, .place = place, .err = err}, fd};
    return &file->base;
}

static ssize_t read_pipe(stream *s, char *out, size_t capacity) {
    ssize_t n_read;
    do
        n_read = read(((file_stream *)s)->fd, out, capacity);
    while (n_read < 0 && errno == EINTR);
    return n_read < 0 ? stream_fail(s, "%s", g_strerror(errno)) : n_read;
}

stream *stream_from_pipe(int fd, const char *place, errbuf *err) {
    stream *s = stream_from_file(fd, place, err);
    s->read = read_pipe;
    return s;
}

stream *stream_reopen(const stream *file) {
    stream *s = stream_from_file(((const file_stream *)file)->fd, file->place, file->err);
    s->bytes = s->buffer = g_malloc(s->capacity = SMALL_CAPACITY);
    return s;
}

int corpus_open_scratch(void) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("compress_eval.XXXXXX", &path, NULL);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int stream_copy_to_file(stream *s) {
    int fd = corpus_open_scratch();
    ssize_t n_written = fd < 0 ? -1 : 0;
    while (n_written >= 0 && stream_fill(s, 1) && s->n_bytes) {
        n_written = write(fd, s->bytes, s->n_bytes);
        stream_skip(s, MAX(n_written, 0));
    }
    if (n_written < 0)
        stream_fail(s, "cannot keep a copy in %s (see TMPDIR): %s", g_get_tmp_dir(), g_strerror(errno));
    if (s->has_failed && fd >= 0)
        close(fd);
    return s->has_failed ? -1 : fd;
}

bool stream_is_file(const stream *s) {
    return s->read == read_file;
}

int64_t stream_seek(stream *s, int64_t offset, int whence) {
    int fd = ((file_stream *)s)->fd;
    lseek(fd, (off_t)s->offset, SEEK_SET);
    off_t position = lseek(fd, offset, whence);
    if (position >= 0) {
        s->offset = position;
        s->n_bytes = 0;
        s->has_ended = false;
    }
    return position;
}
