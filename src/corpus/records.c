#include "corpus/records.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_BYTES = 1000 };

record_maker record_maker_new(const record_request *request, const char *file, const char *separator) {
    record_maker m = {request, file, .field_names = g_string_new(NULL)};
    m.place = g_string_append(g_string_new(file), separator);
    m.number_offset = m.place->len;
    return m;
}

void record_maker_clear(record_maker *m) {
    g_string_free(m->field_names, TRUE);
    g_string_free(m->place, TRUE);
}

void record_list_field(record_maker *m, const char *name, size_t length) {
    if (m->field_names->len + length > MAX_LISTED_BYTES)
        return;
    if (m->field_names->len)
        g_string_append_len(m->field_names, ", ", 2);
    g_string_append_len(m->field_names, name, (gssize)length);
}

/* printf() would take a fifth of the time of a short record. */
const char *record_set_number(record_maker *m, uint64_t number) {
    size_t end = m->number_offset + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    if (end != m->place->len)
        g_string_set_size(m->place, end);
    for (; end > m->number_offset; number /= 10)
        m->place->str[--end] = (char)('0' + number % 10);
    return m->place->str;
}

bool record_visit(record_maker *m, uint64_t number, const json_t *bare) {
    corpus_record record = {m->values, m->field_names->str, m->file, record_set_number(m, number)};
    return m->request->visit(&record, bare, m->request->data);
}

bool record_visit_value(record_maker *m, uint64_t number, json_t *value) {
    bool is_object = json_is_object(value);
    for (size_t i = 0; i < m->request->n_names; i++)
        m->values[i] = is_object ? record_find(value, m->request->names[i]) : NULL;
    return record_visit(m, number, is_object ? NULL : value);
}

static json_t *find_part(json_t *value, const char *name, size_t length) {
    if (json_is_null(value))
        return value;
    if (!json_is_array(value))
        return json_object_getn(value, name, length);
    char *end;
    long index = strtol(name, &end, 10);
    return length && end == name + length ? json_array_get(value, index + (index < 0 ? json_array_size(value) : 0))
                                          : NULL;
}

json_t *record_find(json_t *value, const char *name) {
    json_t *found = find_part(value, name, strlen(name));
    const char *dot = found ? NULL : strchr(name, '.');
    return dot ? record_find(find_part(value, name, dot - name), dot + 1) : found;
}
