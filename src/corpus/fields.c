#include "corpus/fields.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

/* "meta.source" reaches into an object, unless a field has that very name. */
static json_t *find(json_t *record, const char *name) {
    json_t *value = json_object_get(record, name);
    const char *dot = strchr(name, '.');
    return value || !dot ? value : find(json_object_getn(record, name, dot - name), dot + 1);
}

static bool refuse_missing(json_t *record, const char *name, const char *purpose, errbuf *err) {
    if (!json_object_size(record))
        return error_set(err, "no \"%s\" field %s: this document has no fields", name, purpose);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (void *field = json_object_iter(record); field; field = json_object_iter_next(record, field))
        g_ptr_array_add(names, (char *)json_object_iter_key(field));
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *suggestion = text_suggest(name, (const char *const *)names->pdata);
    bool is_near = g_str_has_suffix(suggestion, "?");
    return error_set(err, "no \"%s\" field %s; %s%s", name, purpose, is_near ? "" : "it has ",
                     is_near ? suggestion : list);
}

static int64_t stated_count(json_t *record, const char *name) {
    size_t count;
    return json_to_size(json_object_get(record, name), &count) ? (int64_t)count : -1;
}

bool fields_text(json_t *record, const char *name, document *doc, errbuf *err) {
    if (!json_is_object(record) && !json_is_string(record))
        return error_set(err, "a record must be an object or a string");
    if (!name)
        name = json_object_get(record, "content") && !json_object_get(record, "text") ? "content" : "text";
    json_t *text = json_is_string(record) ? record : find(record, name);
    if (!text)
        return refuse_missing(record, name, "to take the text from (see --field)", err);
    if (!json_is_string(text) && !json_is_null(text))
        return error_set(err, "the \"%s\" field is not a string", name);
    doc->text = json_string_value(text);
    doc->size_bytes = json_string_length(text);
    doc->stated_words = stated_count(record, "words");
    doc->stated_bytes = stated_count(record, "bytes");
    return true;
}

static char *field_as_text(json_t *record, const char *name, const char *purpose, errbuf *err) {
    char number[TEXT_NUMBER_SIZE];
    json_t *field = find(record, name);
    if (json_string_length(field))
        return g_utf8_make_valid(json_string_value(field), (gssize)json_string_length(field));
    if (json_is_real(field))
        return g_strdup(text_from_double(number, json_real_value(field)));
    if (json_is_boolean(field))
        return g_strdup(json_is_true(field) ? "true" : "false");
    if (!field)
        refuse_missing(record, name, purpose, err);
    else
        error_set(err, "the \"%s\" field %s is %s", name, purpose,
                  json_is_string(field) || json_is_null(field) ? "empty" : "not a single value");
    return NULL;
}

static char *read_date(json_t *record, const char *purpose, period *date, errbuf *err) {
    g_autofree char *text = field_as_text(record, "date", purpose, err);
    if (!text || period_parse(g_strstrip(text), date))
        return g_steal_pointer(&text);
    error_set(err, "the date \"%s\" is not a YYYY-MM-DD, YYYY-MM or YYYY of the calendar", text);
    return NULL;
}

bool fields_date_within(json_t *record, period wanted, bool *is_within, errbuf *err) {
    period date;
    g_autofree char *text = read_date(record, "for --since and --until", &date, err);
    if (!text)
        return false;
    *is_within = date.first >= wanted.first && date.last <= wanted.last;
    return *is_within || date.last < wanted.first || date.first > wanted.last ||
           error_set(err, "the date \"%s\" is too rough to tell whether it lies within --since and --until", text);
}

char *fields_group(json_t *record, const char *name, errbuf *err) {
    if (!g_str_equal(name, "month") || (json_object_get(record, "month") && !json_object_get(record, "date")))
        return field_as_text(record, name, "for --by", err);
    period date;
    g_autofree char *text = read_date(record, "for --by month", &date, err);
    if (text && date.first / 100 == date.last / 100)
        return g_strdup_printf("%04d-%02d", date.first / 10000, date.first / 100 % 100);
    if (text)
        error_set(err, "the date \"%s\" has no month, for --by month", text);
    return NULL;
}
