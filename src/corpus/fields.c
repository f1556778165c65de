#include "corpus/fields.h"

#include <string.h>

#include "base/text.h"
#include "table/date.h"

enum { N_PLAIN_TEXT_NAMES = 2 };

/* After the first come the names that OpenAI's chats and ShareGPT use, */
static const char *const TEXT_NAMES[] = {"text", "content", "messages", "conversations", "conversation", NULL};
/* and those of Dolma, C4, Reddit's dumps and GitHub. */
static const char *const DATE_NAMES[] = {"date", "created", "timestamp", "created_utc", "created_at", NULL};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first n_single names are of no use as lists or objects. */
static field_choice ask(record_request *request, const char *const *names, size_t n_single) {
    field_choice choice = {request->n_names, 0};
    for (; names[choice.count]; choice.count++) {
        request->single_values |= (uint64_t)(choice.count < n_single) << request->n_names;
        request->names[request->n_names++] = names[choice.count];
    }
    return choice;
}

document_fields fields_choose(const corpus_options *options, bool tells_origin) {
    document_fields f = {.groups_by_month = !g_strcmp0(options->group_by, "month")};
    record_request *request = &f.request;
    f.has_own_month = f.groups_by_month && !options->date_field;
    f.text = options->field ? ask(request, NAMES(options->field), 0) : ask(request, TEXT_NAMES, N_PLAIN_TEXT_NAMES);
    request->n_telling = request->n_names;
    f.words = ask(request, NAMES("words"), 1);
    f.bytes = ask(request, NAMES("bytes"), 1);
    if (options->since || options->until || f.groups_by_month || tells_origin)
        f.date = ask(request, options->date_field ? NAMES(options->date_field) : DATE_NAMES, SIZE_MAX);
    if (options->group_by)
        f.group = ask(request, NAMES(options->group_by), 0);
    if (tells_origin)
        f.id = ask(request, NAMES("id", "url"), SIZE_MAX);
    return f;
}

/* The index of the first name that the record has, or else of the first of all. */
static size_t choose(const corpus_record *record, field_choice choice) {
    for (size_t i = choice.first; record && i < choice.first + choice.count; i++)
        if (record->values[i])
            return i;
    return choice.first;
}

static json_t *value_of(const corpus_record *record, field_choice choice) {
    return record && choice.count ? record->values[choose(record, choice)] : NULL;
}

static bool refuse_missing(const corpus_record *record, const char *name, const char *purpose, errbuf *err) {
    if (!record || !*record->field_names)
        return error_set(err, "no \"%s\" field %s: this document has no fields", name, purpose);
    g_auto(GStrv) names = g_strsplit(record->field_names, ", ", -1);
    if (g_strv_contains((const char *const *)names, name)) /* Parquet's reader does not open what it cannot use. */
        return error_set(err, "the \"%s\" field %s is not a single value", name, purpose);
    g_autofree char *suggestion = text_suggest(name, (const char *const *)names);
    bool is_near = g_str_has_suffix(suggestion, "?") && !strchr(name, '.');
    return error_set(err, "no \"%s\" field %s; %s%s", name, purpose, is_near ? "" : "it has ",
                     is_near ? suggestion : record->field_names);
}

static int64_t stated_count(const corpus_record *record, field_choice choice) {
    size_t count;
    return json_to_size(record->values[choice.first], &count) ? (int64_t)count : -1;
}

static void join_text(GString *joined, const json_t *text) {
    if (json_string_length(text))
        g_string_append_len(g_string_append(joined, joined->len ? "\n\n" : ""), json_string_value(text),
                            (gssize)json_string_length(text));
}

/* Parquet gives each message every field that any has, as null. */
static const json_t *content_of(const json_t *message) {
    const json_t *content = NULL;
    for (const char *const *name = NAMES("content", "value", "text", "parts"); *name; name++)
        if (json_object_get(message, *name) && (!content || json_is_null(content)))
            content = json_object_get(message, *name);
    return content;
}

/* A message's content is a string, or a list of parts of which some are text. A call of a tool has none. */
static bool join_messages(GString *joined, const json_t *messages) {
    bool is_chat = json_is_array(messages) && !json_array_size(messages);
    g_string_truncate(joined, 0);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *content = content_of(json_array_get(messages, i));
        if (json_is_object(content) || json_is_number(content))
            return false;
        is_chat |= content != NULL;
        join_text(joined, content);
        for (size_t k = 0; k < json_array_size(content); k++) {
            const json_t *part = json_array_get(content, k);
            join_text(joined, json_is_object(part) ? json_object_get(part, "text") : part);
        }
    }
    return is_chat;
}

/* CSV can hold a list in no other way, and some Parquet files do the same. */
static bool is_chat_in_string(const char *name, const json_t *value) {
    const char *text = json_string_value(value);
    return text && *text == '[' && text[1 + strspn(text + 1, " \t\r\n")] == '{' &&
           g_strv_contains(TEXT_NAMES + N_PLAIN_TEXT_NAMES, name);
}

static bool read_chat(const char *name, const json_t *value, GString *joined, errbuf *err) {
    json_auto_t *parsed = NULL;
    if (json_is_string(value) && !(parsed = json_parse(json_string_value(value), json_string_length(value), name, err)))
        return false;
    return join_messages(joined, parsed ? parsed : value) ||
           error_set(err, "the \"%s\" field is not a string, or a list of messages whose content is text", name);
}

bool fields_text(const document_fields *f, const corpus_record *record, const json_t *bare, GString *joined,
                 document *doc, errbuf *err) {
    if (bare && !json_is_string(bare))
        return error_set(err, "a record must be an object or a string");
    size_t index = choose(record, f->text);
    const char *name = f->request.names[index];
    const json_t *text = bare ? bare : record->values[index];
    if (!text)
        return refuse_missing(record, name, "to take the text from (see --field)", err);
    bool is_plain = json_is_null(text) || (json_is_string(text) && (bare || !is_chat_in_string(name, text)));
    if (!is_plain && record_wants_single(&f->request, index))
        return error_set(err, "the \"%s\" field is not a string%s", name,
                         json_is_array(text) ? "; if it holds a chat's messages, name it with --field" : "");
    if (!is_plain && !read_chat(name, text, joined, err))
        return false;
    doc->text = is_plain ? json_string_value(text) : joined->str;
    doc->size_bytes = is_plain ? json_string_length(text) : joined->len;
    doc->stated_words = stated_count(record, f->words);
    doc->stated_bytes = stated_count(record, f->bytes);
    return true;
}

static char *field_as_text(const document_fields *f, const corpus_record *record, field_choice choice,
                           const char *purpose, errbuf *err) {
    const char *name = f->request.names[choose(record, choice)];
    json_t *field = value_of(record, choice);
    g_autofree char *text = json_scalar_text(field);
    if (text && *text)
        return g_steal_pointer(&text);
    if (!field)
        refuse_missing(record, name, purpose, err);
    else
        error_set(err, "the \"%s\" field %s is %s", name, purpose,
                  text || json_is_null(field) ? "empty" : "not a single value");
    return NULL;
}

static char *read_date(const document_fields *f, const corpus_record *record, const char *purpose, period *date,
                       errbuf *err) {
    g_autofree char *text = field_as_text(f, record, f->date, purpose, err);
    if (!text && record && !value_of(record, f->date))
        error_set(err, "%s (see --date-field)", err->message);
    return text && date_parse(text, &date->first, &date->last, err) ? g_steal_pointer(&text) : NULL;
}

bool fields_date_within(const document_fields *f, const corpus_record *record, period wanted, bool *is_within,
                        errbuf *err) {
    period date;
    g_autofree char *text = read_date(f, record, "for --since and --until", &date, err);
    if (!text)
        return false;
    *is_within = date.first >= wanted.first && date.last <= wanted.last;
    return *is_within || date.last < wanted.first || date.first > wanted.last ||
           error_set(err, "the date \"%s\" is too rough to tell whether it lies within --since and --until", text);
}

char *fields_group(const document_fields *f, const corpus_record *record, errbuf *err) {
    bool has_own_month = f->has_own_month && value_of(record, f->group) && !record->values[f->date.first];
    if (!f->groups_by_month || has_own_month)
        return field_as_text(f, record, f->group, "for --by", err);
    period date;
    g_autofree char *text = read_date(f, record, "for --by month", &date, err);
    char day[DATE_TEXT_SIZE];
    if (text && date.last - date.first < 31)
        return g_strndup(date_text(day, date.first), strlen("YYYY-MM"));
    if (text)
        error_set(err, "the date \"%s\" has no month, for --by month", text);
    return NULL;
}

char *fields_date(const document_fields *f, const corpus_record *record) {
    return json_scalar_text(value_of(record, f->date));
}

char *fields_id(const document_fields *f, const corpus_record *record) {
    return json_scalar_text(value_of(record, f->id));
}
