#include "corpus/parquet/thrift.h"

enum { MAX_DEPTH = 32, LONG_LIST = 15 };
enum { STOP, YES, NO, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT };

static thrift_field read_value(cursor *c, int type, int depth);

/* In a struct a flag is only its type; in a list it takes a byte. So every item does, which bounds the loops. */
static void skip_item(cursor *c, int type, int depth) {
    read_value(c, type == YES || type == NO ? BYTE : type, depth);
}

static void read_fields(cursor *c, thrift_struct *out, int depth) {
    for (uint64_t id = 0, header; (header = cursor_number(c, 1)) != STOP;) {
        id = header >> 4 ? id + (header >> 4) : (uint64_t)cursor_zigzag(c);
        thrift_field f = read_value(c, header & 15, depth + 1);
        if (out && id < THRIFT_N_FIELDS)
            out->field[id] = f;
    }
}

static void read_list(cursor *c, thrift_field *f, int depth) {
    uint64_t header = cursor_number(c, 1), n_items = header >> 4 == LONG_LIST ? cursor_varint(c) : header >> 4;
    f->number = (int64_t)n_items;
    f->bytes = *c;
    for (uint64_t i = 0; i < n_items && !c->has_failed; i++)
        skip_item(c, header & 15, depth + 1);
}

static void skip_map(cursor *c, int depth) {
    uint64_t n_pairs = cursor_varint(c), types = n_pairs ? cursor_number(c, 1) : 0;
    for (uint64_t i = 0; i < n_pairs && !c->has_failed; i++) {
        skip_item(c, types >> 4, depth + 1);
        skip_item(c, types & 15, depth + 1);
    }
}

static thrift_field read_value(cursor *c, int type, int depth) {
    thrift_field f = {.is_set = true};
    switch (depth < MAX_DEPTH ? type : STOP) {
    case YES:
    case NO: f.number = type == YES; break;
    case BYTE: f.number = (int64_t)cursor_number(c, 1); break;
    case I16:
    case I32:
    case I64: f.number = cursor_zigzag(c); break;
    case DOUBLE: cursor_take(c, 8); break;
    case BINARY: f.bytes = cursor_take(c, cursor_varint(c)); break;
    case LIST:
    case SET: read_list(c, &f, depth); break;
    case MAP: skip_map(c, depth); break;
    case STRUCT:
        f.bytes = *c;
        read_fields(c, NULL, depth);
        break;
    default: cursor_fail(c);
    }
    return f;
}

thrift_struct thrift_read(cursor *c) {
    thrift_struct s = {0};
    read_fields(c, &s, 0);
    return s;
}

thrift_struct thrift_open(thrift_field f) {
    return thrift_read(&f.bytes);
}
