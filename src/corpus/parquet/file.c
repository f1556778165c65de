/* A Parquet file as records: its footer, then the rows of each group, from only the columns that are asked for. */
#include <stdio.h>
#include <unistd.h>

#include "corpus/parquet/field.h"
#include "corpus/records.h"

enum { MAGIC_BYTES = 4, TAIL_BYTES = 8, MAX_FOOTER_BYTES = 256 * 1000 * 1000, MAX_COLUMNS_READ = 1000 };
/* A run of equal values takes a few bytes however long it is. pyarrow's densest files have about 7,000 rows a byte. */
enum { MAX_ROWS_PER_BYTE = 10 * 1000 };
/* The fields of FileMetaData and of RowGroup, from parquet.thrift. */
enum { SCHEMA = 2, ROW_GROUPS = 4, CHUNKS = 1, N_ROWS = 3 };

typedef struct {
    stream *file; /* Holds the footer at hand. */
    const record_request *request;
    uint64_t footer_offset, n_rows_allowed;
    schema_node schema;
    field_reader fields[CORPUS_MAX_FIELDS]; /* By request. Without a node where the file has no such field. */
    const char *rests[CORPUS_MAX_FIELDS];   /* Of the names, within those nodes. */
    size_t found[CORPUS_MAX_FIELDS], n_found;
    record_maker record;
    uint64_t row;
} parquet_file;

static void parquet_file_clear(parquet_file *p) {
    for (size_t i = 0; i < p->n_found; i++)
        field_reader_clear(&p->fields[p->found[i]]);
    schema_clear(&p->schema);
    record_maker_clear(&p->record);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parquet_file, parquet_file_clear)

static cursor read_at(stream *s, int64_t offset, size_t n_bytes) {
    bool ok = stream_seek(s, offset, SEEK_SET) >= 0 && stream_fill(s, n_bytes) && s->n_bytes >= n_bytes;
    return (cursor){(const uint8_t *)s->bytes, ok ? n_bytes : 0, !ok};
}

static bool read_footer(parquet_file *p, thrift_struct *footer) {
    stream *s = p->file;
    int64_t size_bytes = stream_seek(s, 0, SEEK_END);
    cursor tail = read_at(s, size_bytes - TAIL_BYTES, TAIL_BYTES);
    int64_t footer_bytes = (int64_t)cursor_number(&tail, 4);
    if (tail.has_failed || !stream_holds(s, 4, "PAR1"))
        return error_set(s->err, stream_holds(s, 4, "PARE") ? "it is encrypted"
                                                            : "it does not end as Parquet does; is it cut short?");
    if (footer_bytes > MAX_FOOTER_BYTES || footer_bytes > size_bytes - TAIL_BYTES - MAGIC_BYTES)
        return error_set(s->err, "its footer is damaged, or has more than 256 MB");
    p->footer_offset = size_bytes - TAIL_BYTES - footer_bytes;
    p->n_rows_allowed = size_bytes * MAX_ROWS_PER_BYTE;
    cursor bytes = read_at(s, (int64_t)p->footer_offset, footer_bytes);
    *footer = thrift_read(&bytes);
    return bytes.has_failed ? error_set(s->err, "its footer is damaged")
                            : schema_read(&p->schema, footer->field[SCHEMA], s->err);
}

static bool open_fields(parquet_file *p) {
    for (size_t i = 0; i < p->schema.n_children; i++)
        record_list_field(&p->record, p->schema.children[i].name, strlen(p->schema.children[i].name));
    for (size_t i = 0, n_columns = 0; i < p->request->n_names; i++) {
        const schema_node *node = schema_find(&p->schema, p->request->names[i], &p->rests[i]);
        if (!node || (record_wants_single(p->request, i) && (node->type == STORED_GROUP || node->is_repeated)))
            continue;
        if ((n_columns += node->n_columns) > MAX_COLUMNS_READ)
            return error_set(p->file->err, "at most %d of its columns can be read", MAX_COLUMNS_READ);
        p->fields[i] = field_reader_new(node, p->file);
        p->found[p->n_found++] = i;
    }
    return true;
}

static bool begin_group(parquet_file *p, const thrift_struct *group) {
    thrift_field list = group->field[CHUNKS];
    if ((uint64_t)list.number != p->schema.n_columns)
        return error_set(p->file->err, "its footer is damaged: a row group lacks columns");
    g_autofree cursor *chunks = g_new(cursor, p->schema.n_columns);
    for (size_t i = 0; i < p->schema.n_columns; i++) {
        chunks[i] = list.bytes;
        thrift_read(&list.bytes);
    }
    for (size_t i = 0; i < p->n_found; i++)
        if (!field_begin_group(&p->fields[p->found[i]], chunks, p->footer_offset))
            return false;
    return true;
}

static bool blame_row(parquet_file *p, uint64_t row) {
    return error_at(p->file->err, "%s", record_set_number(&p->record, row));
}

static bool visit_row(parquet_file *p) {
    json_t *owned[CORPUS_MAX_FIELDS];
    bool is_wanted = record_is_wanted(p->request), ok = true;
    size_t n_read = 0;
    p->row++;
    for (; ok && n_read < p->n_found; n_read++) {
        size_t i = p->found[n_read];
        ok = (owned[n_read] = field_read_row(&p->fields[i], is_wanted)) || blame_row(p, p->row);
        p->record.values[i] = p->rests[i] ? record_find(owned[n_read], p->rests[i]) : owned[n_read];
    }
    ok = ok && (!is_wanted || record_visit(&p->record, p->row, NULL));
    while (n_read)
        json_decref(owned[--n_read]);
    return ok;
}

static bool visit_group(parquet_file *p, const thrift_struct *group) {
    uint64_t n_rows = group->field[N_ROWS].number;
    if (n_rows > p->n_rows_allowed - p->row)
        return error_set(p->file->err, "%s: it claims more than %d rows for each of its bytes", p->file->place,
                         MAX_ROWS_PER_BYTE);
    if (!n_rows)
        return true;
    if (!begin_group(p, group))
        return blame_row(p, p->row + 1);
    for (uint64_t i = 0; i < n_rows; i++)
        if (!visit_row(p))
            return false;
    for (size_t i = 0; i < p->n_found; i++)
        if (!field_end_group(&p->fields[p->found[i]]))
            return blame_row(p, p->row);
    return true;
}

static bool visit_file(stream *file, const record_request *request) {
    g_auto(parquet_file) p = {file, request, .record = record_maker_new(request, file->place, ": row ")};
    thrift_struct footer;
    if (!read_footer(&p, &footer) || !open_fields(&p))
        return error_at(file->err, "%s: not readable as Parquet", file->place);
    thrift_field groups = footer.field[ROW_GROUPS];
    for (int64_t i = 0; i < groups.number; i++) {
        thrift_struct group = thrift_read(&groups.bytes);
        if (groups.bytes.has_failed)
            return error_set(file->err, "%s: its footer is damaged", file->place);
        if (!visit_group(&p, &group))
            return false;
    }
    return true;
}

/* The footer comes last and is needed first, so a file in an archive is copied out. */
bool records_visit_parquet(stream *content, const record_request *request) {
    if (stream_is_file(content))
        return visit_file(content, request);
    int fd = stream_copy_to_file(content);
    if (fd < 0)
        return false;
    g_autoptr(stream) copy = stream_from_file(fd, content->place, content->err);
    bool ok = visit_file(copy, request);
    close(fd);
    return ok;
}
