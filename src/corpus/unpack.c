#include "corpus/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

/* gzip goes through zlib, because libarchive does not check its CRC. */
typedef struct {
    stream base;
    z_stream zlib;
    bool is_between_members;
} gzip_stream;

static ssize_t read_gzip(stream *s, char *out, size_t capacity) {
    gzip_stream *gzip = (gzip_stream *)s;
    z_stream *z = &gzip->zlib;
    z->next_out = (Bytef *)out;
    z->avail_out = MIN(capacity, G_MAXINT);
    while (z->next_out == (Bytef *)out) {
        if (!stream_fill(s->source, 1) || (!s->source->n_bytes && !gzip->is_between_members))
            return stream_fail(s, "the gzip data is cut short");
        if (!s->source->n_bytes)
            break;
        if (gzip->is_between_members && !*s->source->bytes) { /* tar pads what it sends down a pipe. */
            stream_skip(s->source, 1);
            continue;
        }
        z->next_in = (Bytef *)s->source->bytes;
        z->avail_in = s->source->n_bytes;
        int status = inflate(z, Z_NO_FLUSH);
        stream_skip(s->source, s->source->n_bytes - z->avail_in);
        gzip->is_between_members = status == Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(z);
        else if (status != Z_OK)
            return stream_fail(s, "the gzip data is damaged: %s", z->msg ? z->msg : zError(status));
    }
    return (char *)z->next_out - out;
}

static void close_gzip(stream *s) {
    inflateEnd(&((gzip_stream *)s)->zlib);
}

static stream *open_gzip(stream *source) {
    enum { GZIP_WRAPPER = 16 };
    gzip_stream *gzip = g_new0(gzip_stream, 1);
    gzip->base = stream_over(source, read_gzip, close_gzip);
    if (inflateInit2(&gzip->zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        stream_fail(&gzip->base, "out of memory");
    return &gzip->base;
}

/* zstd goes through libzstd, because libarchive refuses the long windows of `zstd --long`. */
typedef struct {
    stream base;
    ZSTD_DStream *zstd;
    bool is_between_frames;
} zstd_stream;

static ssize_t read_zstd(stream *s, char *out, size_t capacity) {
    zstd_stream *z = (zstd_stream *)s;
    ZSTD_outBuffer output = {out, capacity, 0};
    while (!output.pos && stream_fill(s->source, 1) && (s->source->n_bytes || !z->is_between_frames)) {
        ZSTD_inBuffer input = {s->source->bytes, s->source->n_bytes, 0};
        size_t status = ZSTD_decompressStream(z->zstd, &output, &input);
        stream_skip(s->source, input.pos);
        if (ZSTD_isError(status))
            return stream_fail(s, "the zstd data cannot be unpacked: %s", ZSTD_getErrorName(status));
        if (!input.size && !output.pos)
            return stream_fail(s, "the zstd data is cut short");
        z->is_between_frames = !status;
    }
    return s->source->has_failed ? stream_fail(s, "cannot be read") : (ssize_t)output.pos;
}

static void close_zstd(stream *s) {
    ZSTD_freeDStream(((zstd_stream *)s)->zstd);
}

static stream *open_zstd(stream *source) {
    zstd_stream *z = g_new(zstd_stream, 1);
    *z = (zstd_stream){stream_over(source, read_zstd, close_zstd), .zstd = ZSTD_createDStream()};
    if (z->zstd)
        ZSTD_DCtx_setParameter(z->zstd, ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    else
        stream_fail(&z->base, "out of memory");
    return &z->base;
}

/* The data of libarchive's current entry. */
typedef struct {
    stream base;
    struct archive *archive;
} entry_stream;

static ssize_t fail_as_archive(stream *s, struct archive *archive) {
    const char *cause = archive_error_string(archive);
    return stream_fail(s, "cannot be unpacked: %s", cause ? cause : "it is damaged or cut short");
}

static ssize_t read_entry(stream *s, char *out, size_t capacity) {
    struct archive *archive = ((entry_stream *)s)->archive;
    ssize_t n_read = archive_read_data(archive, out, capacity);
    return n_read < 0 ? fail_as_archive(s, archive) : n_read;
}

static void close_archive(stream *s) {
    archive_read_free(((entry_stream *)s)->archive);
}

static entry_stream *open_entry(stream *source, struct archive *archive, void (*close)(stream *)) {
    entry_stream *entry = g_new(entry_stream, 1);
    *entry = (entry_stream){stream_over(source, read_entry, close), archive};
    return entry;
}

static la_ssize_t supply_bytes(G_GNUC_UNUSED struct archive *archive, void *data, const void **bytes) {
    stream *source = data;
    if (!stream_fill(source, 1))
        return ARCHIVE_FATAL;
    *bytes = source->bytes;
    size_t n_bytes = source->n_bytes;
    stream_skip(source, n_bytes);
    return (la_ssize_t)n_bytes;
}

static la_int64_t seek_source(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset, int whence) {
    int64_t position = stream_seek(data, offset, whence);
    return position < 0 ? ARCHIVE_FATAL : position;
}

/* libarchive stops quietly at a member whose start is damaged. */
static ssize_t read_filtered(stream *s, char *out, size_t capacity) {
    ssize_t n_read = read_entry(s, out, capacity);
    uint64_t n_used = archive_filter_bytes(((entry_stream *)s)->archive, -1);
    if (n_read == 0 && (!stream_drain(s->source) || n_used != s->source->offset))
        return stream_fail(s, "the compressed data is damaged at byte offset %" PRIu64, n_used);
    return n_read;
}

/* Only the filter that the magic bytes name is on: with all of them, libarchive takes some prose for uuencode. */
static stream *open_filter(stream *source, int (*support_filter)(struct archive *)) {
    entry_stream *raw = open_entry(source, archive_read_new(), close_archive);
    raw->base.read = read_filtered;
    struct archive_entry *entry;
    support_filter(raw->archive);
    archive_read_support_format_raw(raw->archive);
    archive_read_support_format_empty(raw->archive);
    int status = archive_read_open(raw->archive, source, NULL, supply_bytes, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(raw->archive, &entry);
    raw->base.has_ended = status == ARCHIVE_EOF;
    if (status < ARCHIVE_OK)
        fail_as_archive(&raw->base, raw->archive);
    return &raw->base;
}

stream *unpack_compressed(stream *source) {
    if (stream_holds(source, 0, "\x1f\x8b"))
        return open_gzip(source);
    if (stream_holds(source, 0, "BZh") &&
        (stream_holds(source, 4, "1AY&SY") || stream_holds(source, 4, "\x17rE8P\x90")))
        return open_filter(source, archive_read_support_filter_bzip2);
    if (stream_holds(source, 0, "\3757zXZ\0"))
        return open_filter(source, archive_read_support_filter_xz);
    /* pzstd starts with a skippable frame. */
    if (stream_holds(source, 0, "\x28\xb5\x2f\xfd") || stream_holds(source, 0, "P*M\x18"))
        return open_zstd(source);
    if (stream_holds(source, 0, "\x04\x22\x4d\x18"))
        return open_filter(source, archive_read_support_filter_lz4);
    return NULL;
}

/* libarchive gives names in the thread's locale, and in the C locale it drops all that are not ASCII. */
static int read_header(struct archive *archive, locale_t utf8, struct archive_entry **entry) {
    locale_t before = uselocale(utf8);
    int status = archive_read_next_header(archive, entry);
    uselocale(before);
    return status;
}

static bool visit_member(stream *source, struct archive *archive, struct archive_entry *entry, member_visitor visit,
                         void *data) {
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return error_set(source->err, "%s: a file in it has a name that cannot be read", source->place);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return visit(name, NULL, data);
    g_autofree char *place = g_strconcat(source->place, "/", name, NULL);
    g_autoptr(stream) content = &open_entry(source, archive, NULL)->base;
    content->place = place;
    return visit(name, content, data);
}

/* libarchive is content with a tar that stops where a header should be. A whole one has blocks of zeros there. */
static bool lacks_end_marker(struct archive *archive) {
    return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_read_header_position(archive) == archive_filter_bytes(archive, 0);
}

bool unpack_archive(stream *source, member_visitor visit, void *data) {
    struct archive *archive = archive_read_new();
    g_autoptr(stream) whole = &open_entry(source, archive, close_archive)->base;
    archive_read_support_format_tar(archive);
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    archive_read_support_format_zip(archive);
    archive_read_support_format_7zip(archive);
    if (stream_is_file(source))
        archive_read_set_seek_callback(archive, seek_source);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    int status = archive_read_open(archive, source, NULL, supply_bytes, NULL);
    bool ok = true;
    while (ok && (status == ARCHIVE_OK || status == ARCHIVE_WARN)) {
        struct archive_entry *entry;
        status = read_header(archive, utf8, &entry);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            ok = visit_member(source, archive, entry, visit, data);
    }
    if (utf8)
        freelocale(utf8);
    if (ok && status != ARCHIVE_EOF)
        fail_as_archive(whole, archive);
    else if (ok && lacks_end_marker(archive))
        stream_fail(whole, "the tar archive is cut short: it has no end marker");
    return ok && !whole->has_failed && (stream_is_file(source) || stream_drain(source));
}
