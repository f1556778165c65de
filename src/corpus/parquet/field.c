/* The assembly of Melnik et al., "Dremel: Interactive Analysis of Web-Scale Datasets" (2010), by recursion over the
 * schema. A node's first column says whether it is present and whether it repeats; the others must agree. */
#include "corpus/parquet/field.h"

#include "corpus/parquet/value.h"
#include "corpus/records.h"

static void open_columns(field_reader *f, const schema_node *node, const stream *file) {
    if (node->type != STORED_GROUP)
        f->columns[node->first_column - f->node->first_column] = column_new(node, file);
    for (size_t i = 0; i < node->n_children; i++)
        open_columns(f, &node->children[i], file);
}

field_reader field_reader_new(const schema_node *node, const stream *file) {
    field_reader f = {node, .columns = g_new(column, node->n_columns)};
    open_columns(&f, node, file);
    return f;
}

void field_reader_clear(field_reader *f) {
    for (size_t i = 0; f->node && i < f->node->n_columns; i++)
        column_clear(&f->columns[i]);
    g_free(f->columns);
}

bool field_begin_group(field_reader *f, const cursor *chunks, uint64_t limit_offset) {
    for (size_t i = 0; i < f->node->n_columns; i++) {
        thrift_struct chunk = thrift_open((thrift_field){.bytes = chunks[f->node->first_column + i]});
        if (!column_begin(&f->columns[i], &chunk, limit_offset))
            return false;
    }
    return true;
}

bool field_end_group(const field_reader *f) {
    for (size_t i = 0; i < f->node->n_columns; i++)
        if (f->columns[i].definition != COLUMN_END)
            return column_refuse_damage(&f->columns[i]);
    return true;
}

static column *columns_of(const field_reader *f, const schema_node *node) {
    return &f->columns[node->first_column - f->node->first_column];
}

/* An absent node leaves one entry without a value in each of its columns. */
static bool pass_absent(field_reader *f, const schema_node *node, int repetition) {
    for (column *c = columns_of(f, node), *end = c + node->n_columns; c < end; c++) {
        if (c->repetition != repetition || c->definition >= node->definition)
            return column_refuse_damage(c);
        if (!column_advance(c))
            return false;
    }
    return true;
}

static json_t *read_leaf(field_reader *f, column *c, int repetition) {
    cursor bytes = decoder_next(&c->values);
    if (bytes.has_failed || c->repetition != repetition || c->definition != c->leaf->definition) {
        column_refuse_damage(c);
        return NULL;
    }
    if ((f->n_bytes += bytes.n_left) > RECORD_MAX_BYTES) {
        error_set(c->file->err, RECORD_TOO_LARGE);
        return NULL;
    }
    json_auto_t *value = f->is_passing ? json_null() : value_to_json(c->leaf, bytes);
    if (!value)
        error_set(c->file->err, "the column \"%s\" is not UTF-8", c->leaf->name);
    return value && column_advance(c) ? g_steal_pointer(&value) : NULL;
}

static json_t *read_node(field_reader *f, const schema_node *node, int repetition);

/* Takes over pairs. */
static json_t *pairs_to_object(json_t *pairs, const schema_node *pair) {
    json_t *object = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *item = json_array_get(pairs, i);
        g_autofree char *key = json_scalar_text(json_object_get(item, pair->children[0].name));
        json_object_set_nocheck(object, key ? key : "", json_object_get(item, pair->children[1].name));
    }
    json_decref(pairs);
    return object;
}

static json_t *read_struct(field_reader *f, const schema_node *node, int repetition) {
    json_auto_t *object = json_object();
    for (size_t i = 0; i < node->n_children; i++) {
        const schema_node *child = &node->children[i];
        if (child->n_columns && json_object_set_new_nocheck(object, child->name, read_node(f, child, repetition)))
            return NULL;
    }
    return g_steal_pointer(&object);
}

static json_t *read_present(field_reader *f, const schema_node *node, int repetition) {
    if (++f->n_values > RECORD_MAX_VALUES) {
        error_set(f->columns->file->err, RECORD_TOO_MANY_VALUES);
        return NULL;
    }
    if (node->type != STORED_GROUP)
        return read_leaf(f, columns_of(f, node), repetition);
    if (node->meaning == MEANS_ITSELF)
        return read_struct(f, node, repetition);
    json_t *inner = read_node(f, node->children, repetition);
    return inner && node->meaning == MEANS_MAP ? pairs_to_object(inner, node->children) : inner;
}

/* repetition is the level that the node's next entries must have. */
static json_t *read_node(field_reader *f, const schema_node *node, int repetition) {
    const column *first = columns_of(f, node);
    if (first->definition < node->definition) {
        bool is_empty_list = node->is_repeated && first->definition == node->definition - 1;
        f->n_values++;
        return !pass_absent(f, node, repetition) ? NULL : is_empty_list ? json_array() : json_null();
    }
    if (!node->is_repeated)
        return read_present(f, node, repetition);
    json_auto_t *list = json_array();
    do {
        if (json_array_append_new(list, read_present(f, node, repetition)))
            return NULL;
        repetition = node->repetition;
    } while (first->repetition == node->repetition);
    return g_steal_pointer(&list);
}

json_t *field_read_row(field_reader *f, bool is_wanted) {
    f->is_passing = !is_wanted;
    f->n_values = f->n_bytes = 0;
    return read_node(f, f->node, 0);
}
