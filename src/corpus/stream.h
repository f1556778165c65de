/* Bytes from a file, or from a decoder that reads another stream, behind a buffer that can be looked ahead in. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct stream stream;

/* Each kind embeds this as its first member. */
struct stream {
    ssize_t (*read)(stream *s, char *out, size_t capacity); /* 0 at the end; -1 after stream_fail(). */
    void (*close)(stream *s);                               /* May be NULL. */
    stream *source;                                         /* What a decoder reads; not owned. */
    const char *place;                                      /* Outlives the stream. */
    errbuf *err;
    bool has_ended, has_failed;

    char *bytes; /* The next n_bytes, which lie within buffer. */
    size_t n_bytes;
    uint64_t offset; /* Of bytes[0] in the stream. */
    char *buffer;
    size_t capacity;
};

/* Reads on until n_wanted bytes are at hand or the stream ends. This may move s->bytes. */
MUST_USE bool stream_fill(stream *s, size_t n_wanted);
void stream_skip(stream *s, size_t n_bytes);
/* Brings the next line to hand, and returns its length with its line feed, or 0 at the end and after a failure. Of a
 * line longer than max_bytes it gives a beginning that is also longer. */
size_t stream_line(stream *s, size_t max_bytes);
/* Reads to the end, where a decoder checks its sum. */
MUST_USE bool stream_drain(stream *s);
/* Whether the bytes at hand hold a string literal at that offset. */
#define stream_holds(s, at, literal)                                                                                   \
    ((s)->n_bytes >= (at) + sizeof(literal) - 1 && !memcmp((s)->bytes + (at), literal, sizeof(literal) - 1))
/* Leaves the message, unless the source has left the real cause, and returns -1. */
ssize_t stream_fail(stream *s, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The base of a decoder. */
stream stream_over(stream *source, ssize_t (*read)(stream *, char *, size_t), void (*close)(stream *));
void stream_close(stream *s); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream, stream_close)

/* Reads a regular file from its start. The caller closes fd. */
stream *stream_from_file(int fd, const char *place, errbuf *err);
stream *stream_from_pipe(int fd, const char *place, errbuf *err);
bool stream_is_file(const stream *s);
/* Another stream of the same file, which reads ahead little more than it has been asked for at once. */
stream *stream_reopen(const stream *file);
/* Moves the rest of s into a nameless file in $TMPDIR. Returns its descriptor, or -1. */
int stream_copy_to_file(stream *s);
/* As lseek(), for a stream that is a file. */
int64_t stream_seek(stream *s, int64_t offset, int whence);
