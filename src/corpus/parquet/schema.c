/* The numbers are those of parquet.thrift, and the rules for lists and maps those of LogicalTypes.md, both in
 * github.com/apache/parquet-format. */
#include "corpus/parquet/schema.h"

enum { MAX_FIELDS = 100 * 1000, MAX_DEPTH = 100, MAX_SCALE = 100 };
enum { TYPE = 1, TYPE_LENGTH, REPETITION, NAME, N_CHILDREN, CONVERTED_TYPE, SCALE, LOGICAL_TYPE = 10 };
enum { REQUIRED, OPTIONAL, REPEATED };

static void read_converted_type(schema_node *node, const thrift_struct *element) {
    enum { UTF8, MAP, PAIRS, LIST, ENUM, DECIMAL, DATE, MILLIS = 9, MICROS, UINT_32 = 13, UINT_64, JSON = 19 };
    int64_t type = element->field[CONVERTED_TYPE].number;
    switch (element->field[CONVERTED_TYPE].is_set ? type : -1) {
    case UTF8:
    case ENUM:
    case JSON: node->meaning = MEANS_TEXT; break;
    case MAP:
    case PAIRS: node->meaning = MEANS_MAP; break;
    case LIST: node->meaning = MEANS_LIST; break;
    case DATE: node->meaning = MEANS_DATE; break;
    case UINT_32:
    case UINT_64: node->meaning = MEANS_UNSIGNED; break;
    case DECIMAL:
        node->meaning = MEANS_DECIMAL;
        node->scale = CLAMP(element->field[SCALE].number, 0, MAX_SCALE);
        break;
    case MILLIS:
    case MICROS:
        node->meaning = MEANS_TIMESTAMP;
        node->scale = type == MILLIS ? 3 : 6;
        break;
    default: break;
    }
}

/* Writers must give the older, converted type as well wherever there is one, but not all do. */
static void read_logical_type(schema_node *node, const thrift_struct *element) {
    enum { STRING = 1, MAP, LIST, DATE = 6, TIMESTAMP = 8, UUID = 14, UNIT = 2, MILLIS = 1, MICROS };
    static const meaning meanings[THRIFT_N_FIELDS] = {
        [STRING] = MEANS_TEXT,         [MAP] = MEANS_MAP,  [LIST] = MEANS_LIST, [DATE] = MEANS_DATE,
        [TIMESTAMP] = MEANS_TIMESTAMP, [UUID] = MEANS_UUID};
    thrift_struct logical = thrift_open(element->field[LOGICAL_TYPE]);
    for (int id = 0; id < THRIFT_N_FIELDS; id++)
        if (logical.field[id].is_set && meanings[id])
            node->meaning = meanings[id];
    if (logical.field[TIMESTAMP].is_set) {
        thrift_struct timestamp = thrift_open(logical.field[TIMESTAMP]), unit = thrift_open(timestamp.field[UNIT]);
        node->scale = unit.field[MILLIS].is_set ? 3 : unit.field[MICROS].is_set ? 6 : 9;
    }
}

static void settle_group(schema_node *node) {
    schema_node *child = node->children;
    bool holds_repeats = node->n_children == 1 && child->is_repeated;
    if (holds_repeats && node->meaning == MEANS_MAP && child->n_children == 2) {
        child->meaning = MEANS_ITSELF;
    } else if (holds_repeats && (node->meaning == MEANS_LIST || node->meaning == MEANS_MAP)) {
        g_autofree char *tuple = g_strconcat(node->name, "_tuple", NULL);
        node->meaning = MEANS_LIST;
        if (child->n_children == 1 && !child->children->is_repeated && !g_str_equal(child->name, "array") &&
            !g_str_equal(child->name, tuple))
            child->meaning = MEANS_ELEMENT;
    } else {
        node->meaning = MEANS_ITSELF;
    }
}

static bool settle_leaf(schema_node *node, const thrift_struct *element) {
    static const size_t widths[STORED_GROUP] = {
        [STORED_BOOLEAN] = 1, [STORED_INT32] = 4, [STORED_INT64] = 8,
        [STORED_INT96] = 12,  [STORED_FLOAT] = 4, [STORED_DOUBLE] = 8,
    };
    int64_t type = element->field[TYPE].number, length = element->field[TYPE_LENGTH].number;
    if (type < 0 || type >= STORED_GROUP || (type == STORED_FIXED_BYTES && (length < 1 || length > G_MAXINT)))
        return false;
    node->type = type;
    node->width_bytes = type == STORED_FIXED_BYTES ? (size_t)length : widths[type];
    node->n_columns = 1;
    if (node->meaning >= MEANS_LIST)
        node->meaning = MEANS_ITSELF;
    return true;
}

/* The footer lists the tree depth first. Each child is counted off when its parent claims it. */
static bool read_node(schema_node *node, const schema_node *parent, thrift_field *elements, int depth) {
    thrift_struct element = thrift_read(&elements->bytes);
    cursor name = element.field[NAME].bytes;
    int64_t repetition = parent ? element.field[REPETITION].number : REQUIRED;
    int64_t n_children = element.field[N_CHILDREN].number;
    if (elements->bytes.has_failed || depth > MAX_DEPTH || n_children < 0 || n_children > elements->number)
        return false;
    node->name = g_utf8_make_valid(name.n_left ? (const char *)name.at : "", (gssize)name.n_left);
    node->is_repeated = repetition == REPEATED;
    if (parent) {
        node->definition = parent->definition + (repetition != REQUIRED);
        node->repetition = parent->repetition + node->is_repeated;
        node->first_column = parent->first_column + parent->n_columns;
        read_converted_type(node, &element);
        read_logical_type(node, &element);
    }
    if (parent && !n_children && element.field[TYPE].is_set)
        return settle_leaf(node, &element);
    elements->number -= n_children;
    node->type = STORED_GROUP;
    node->children = g_new0(schema_node, node->n_children = n_children);
    for (size_t i = 0; i < node->n_children; i++) {
        if (!read_node(&node->children[i], node, elements, depth + 1))
            return false;
        node->n_columns += node->children[i].n_columns;
    }
    settle_group(node);
    return true;
}

bool schema_read(schema_node *root, thrift_field elements, errbuf *err) {
    if (elements.number > MAX_FIELDS)
        return error_set(err, "it has more than %d fields, which is the limit", MAX_FIELDS);
    return (elements.number > 0 && read_node(root, NULL, &elements, 0)) ||
           error_set(err, "its schema is damaged, or nests more than %d deep", MAX_DEPTH);
}

void schema_clear(schema_node *root) {
    for (size_t i = 0; i < root->n_children; i++)
        schema_clear(&root->children[i]);
    g_free(root->children);
    g_free(root->name);
}

static const schema_node *child_named(const schema_node *group, const char *name, size_t length) {
    for (size_t i = 0; i < group->n_children; i++) {
        const schema_node *child = &group->children[i];
        if (child->n_columns && !strncmp(child->name, name, length) && !child->name[length])
            return child;
    }
    return NULL;
}

const schema_node *schema_find(const schema_node *root, const char *name, const char **rest) {
    const schema_node *child = child_named(root, name, strlen(name));
    const char *dot = strchr(name, '.');
    *rest = NULL;
    if (child || !dot || !(child = child_named(root, name, dot - name)))
        return child;
    if (child->type == STORED_GROUP && child->meaning == MEANS_ITSELF && !child->is_repeated)
        return schema_find(child, dot + 1, rest);
    *rest = dot + 1;
    return child;
}
