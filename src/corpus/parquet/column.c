#include "corpus/parquet/column.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "corpus/parquet/codecs.h"

enum { FIRST_HEADER_BYTES = 256, MAX_HEADER_BYTES = 16 << 20 };

/* The fields of PageHeader, of the three headers within it, and the types of page, from parquet.thrift. */
enum { PAGE_TYPE = 1, UNPACKED_SIZE, PACKED_SIZE, CRC, DATA_HEADER, DICTIONARY_HEADER = 7, DATA_V2_HEADER };
enum { N_ENTRIES = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
enum { V2_ENCODING = 4, V2_DEFINITION_BYTES, V2_REPETITION_BYTES, V2_IS_PACKED };
enum { DATA_PAGE, DICTIONARY_PAGE = 2, DATA_V2_PAGE };

column column_new(const schema_node *leaf, const stream *file) {
    return (column){leaf, .values = decoder_new(leaf), .file = stream_reopen(file)};
}

void column_clear(column *c) {
    decoder_clear(&c->values);
    stream_close(c->file);
    g_free(c->page.bytes);
    g_free(c->dictionary.bytes);
}

bool column_refuse_damage(const column *c) {
    return !c->file->has_failed && error_set(c->file->err, "the column \"%s\" is damaged before byte offset %" PRIu64,
                                             c->leaf->name, c->file->offset + 1);
}

/* The next bytes of the chunk, or all that it has left. */
static cursor peek(column *c, uint64_t n_bytes) {
    n_bytes = MIN(n_bytes, c->end_offset - c->file->offset);
    bool ok = stream_fill(c->file, n_bytes);
    return (cursor){(const uint8_t *)c->file->bytes, ok ? MIN(n_bytes, c->file->n_bytes) : 0, !ok};
}

/* A header does not state its size, and may hold whole values as statistics. */
static bool read_header(column *c, thrift_struct *header) {
    for (size_t n_bytes = FIRST_HEADER_BYTES; n_bytes <= MAX_HEADER_BYTES; n_bytes *= 4) {
        cursor in = peek(c, n_bytes);
        size_t n_at_hand = in.n_left;
        *header = thrift_read(&in);
        if (!in.has_failed) {
            stream_skip(c->file, n_at_hand - in.n_left);
            return true;
        }
    }
    return column_refuse_damage(c);
}

static bool read_body(column *c, const thrift_struct *header, cursor *body) {
    uint64_t n_bytes = header->field[PACKED_SIZE].number;
    if (n_bytes > G_MAXINT || (*body = peek(c, n_bytes)).n_left != n_bytes || body->has_failed)
        return column_refuse_damage(c);
    stream_skip(c->file, n_bytes);
    return !header->field[CRC].is_set || (uint32_t)header->field[CRC].number == crc32(0, body->at, n_bytes) ||
           column_refuse_damage(c);
}

static bool unpack(column *c, cursor *bytes, uint64_t size_bytes, page_buffer *buffer) {
    if (size_bytes > G_MAXINT)
        return column_refuse_damage(c);
    if (size_bytes > buffer->capacity) {
        g_free(buffer->bytes);
        /* Pages differ a little in size, and fresh memory is slow to touch. */
        buffer->capacity = MIN(size_bytes + size_bytes / 4, G_MAXINT);
        if (!(buffer->bytes = g_try_malloc(buffer->capacity)))
            return error_set(c->file->err, "out of memory for a page of %" PRIu64 " bytes", size_bytes);
    }
    if (!codec_unpack(c->codec, *bytes, buffer->bytes, size_bytes))
        return column_refuse_damage(c);
    *bytes = (cursor){buffer->bytes, size_bytes, false};
    return true;
}

static run_reader open_levels(cursor bytes, int highest) {
    return runs_open(bytes, highest ? g_bit_storage(highest) : 0);
}

static bool begin_data_page(column *c, const thrift_struct *header, const thrift_struct *page, cursor body) {
    enum { RUNS = 3 };
    const schema_node *leaf = c->leaf;
    if ((leaf->repetition && page->field[REPETITION_ENCODING].number != RUNS) ||
        (leaf->definition && page->field[DEFINITION_ENCODING].number != RUNS))
        return error_set(c->file->err, "its levels have an obsolete encoding; write the file again");
    if (c->codec != CODEC_NONE && !unpack(c, &body, header->field[UNPACKED_SIZE].number, &c->page))
        return false;
    c->repetitions = open_levels(leaf->repetition ? cursor_take_sized(&body) : body, leaf->repetition);
    c->definitions = open_levels(leaf->definition ? cursor_take_sized(&body) : body, leaf->definition);
    c->n_left_in_page = page->field[N_ENTRIES].number;
    return decoder_begin_page(&c->values, page->field[ENCODING].number, body, c->file->err);
}

/* Here the levels are not compressed. */
static bool begin_data_v2_page(column *c, const thrift_struct *header, const thrift_struct *page, cursor body) {
    size_t n_bytes = body.n_left;
    c->repetitions = open_levels(cursor_take(&body, page->field[V2_REPETITION_BYTES].number), c->leaf->repetition);
    c->definitions = open_levels(cursor_take(&body, page->field[V2_DEFINITION_BYTES].number), c->leaf->definition);
    c->n_left_in_page = page->field[N_ENTRIES].number;
    bool is_packed = c->codec != CODEC_NONE && (!page->field[V2_IS_PACKED].is_set || page->field[V2_IS_PACKED].number);
    uint64_t size_bytes = (uint64_t)header->field[UNPACKED_SIZE].number - (n_bytes - body.n_left);
    return (!is_packed || unpack(c, &body, size_bytes, &c->page)) &&
           decoder_begin_page(&c->values, page->field[V2_ENCODING].number, body, c->file->err);
}

static bool keep_dictionary(column *c, const thrift_struct *header, const thrift_struct *page, cursor body) {
    return unpack(c, &body, header->field[UNPACKED_SIZE].number, &c->dictionary) &&
           (decoder_set_dictionary(&c->values, body, page->field[N_ENTRIES].number) || column_refuse_damage(c));
}

static bool read_page(column *c) {
    thrift_struct header;
    if (!read_header(c, &header))
        return false;
    int64_t type = header.field[PAGE_TYPE].number;
    int own = type == DATA_PAGE ? DATA_HEADER : type == DATA_V2_PAGE ? DATA_V2_HEADER : DICTIONARY_HEADER;
    /* Reading the body moves the header's bytes, and leaves only its numbers good. */
    thrift_struct page = thrift_open(header.field[own]);
    cursor body = {0};
    if (!read_body(c, &header, &body))
        return false;
    if (type != DATA_PAGE && type != DATA_V2_PAGE && type != DICTIONARY_PAGE)
        return true;
    if (!page.field[N_ENTRIES].is_set)
        return column_refuse_damage(c);
    return type == DATA_PAGE      ? begin_data_page(c, &header, &page, body)
           : type == DATA_V2_PAGE ? begin_data_v2_page(c, &header, &page, body)
                                  : keep_dictionary(c, &header, &page, body);
}

bool column_advance(column *c) {
    if (c->n_left <= 0) {
        c->definition = c->repetition = COLUMN_END;
        return c->n_left_in_page <= 0 || column_refuse_damage(c);
    }
    while (c->n_left_in_page <= 0)
        if (!read_page(c))
            return false;
    c->n_left--;
    c->n_left_in_page--;
    c->definition = (int)runs_next(&c->definitions);
    c->repetition = c->leaf->repetition ? (int)runs_next(&c->repetitions) : 0;
    return (c->definition <= c->leaf->definition && !c->definitions.in.has_failed && !c->repetitions.in.has_failed) ||
           column_refuse_damage(c);
}

bool column_begin(column *c, const thrift_struct *chunk, uint64_t limit_offset) {
    enum { OTHER_FILE = 1, METADATA = 3, ENCRYPTION = 8 };
    enum { CODEC = 4, N_VALUES, CHUNK_SIZE = 7, DATA_OFFSET = 9, DICTIONARY_OFFSET = 11 };
    if (chunk->field[OTHER_FILE].bytes.n_left || chunk->field[ENCRYPTION].is_set)
        return error_set(c->file->err, "the column \"%s\" is encrypted, or lies in another file", c->leaf->name);
    thrift_struct metadata = thrift_open(chunk->field[METADATA]);
    uint64_t start = metadata.field[DATA_OFFSET].number, size_bytes = metadata.field[CHUNK_SIZE].number;
    uint64_t dictionary_start = metadata.field[DICTIONARY_OFFSET].number; /* Some writers give 0 for none. */
    if (dictionary_start && dictionary_start < start)
        start = dictionary_start;
    if (start > limit_offset || size_bytes > limit_offset - start || stream_seek(c->file, start, SEEK_SET) < 0)
        return error_set(c->file->err, "the column \"%s\" lies outside the file", c->leaf->name);
    c->end_offset = start + size_bytes;
    c->codec = metadata.field[CODEC].number;
    c->n_left = metadata.field[N_VALUES].number;
    c->n_left_in_page = 0;
    return codec_check(c->codec, c->file->err) && decoder_set_dictionary(&c->values, (cursor){0}, 0) &&
           column_advance(c);
}
