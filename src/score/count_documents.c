#include "score/text_work.h"

#include "base/text.h"

/* Words are the pieces between runs of white space, with an empty piece at either end counted, as the harness does. */
static document_group measure_text(const document *doc) {
    document_group one = {.n_bytes = doc->size_bytes, .n_words = 1, .text_digest = doc->digest};
    bool follows_space = false;
    for (const char *at = doc->text, *end = at + doc->size_bytes; at < end; one.n_characters++) {
        bool is_ascii = !(*at & 0x80), space = text_is_space(is_ascii ? (gunichar)*at : g_utf8_get_char(at));
        one.n_words += space & !follows_space;
        follows_space = space;
        at = is_ascii ? at + 1 : g_utf8_next_char(at);
    }
    return one;
}

typedef struct {
    document_list *documents;
    GHashTable *group_indices; /* By name. */
    bool uses_stated_counts;
} document_counter;

static bool take_document(const document *doc, void *data, errbuf *err) {
    document_counter *counter = data;
    document_group one = measure_text(doc);
    if (counter->uses_stated_counts) {
        if (doc->stated_bytes == 0 || MAX(doc->stated_bytes, doc->stated_words) > MAX_STATED_COUNT)
            return error_set(err, "%s: its \"bytes\" or \"words\" cannot be those of this text", doc->place);
        one.n_bytes = doc->stated_bytes < 0 ? one.n_bytes : (uint64_t)doc->stated_bytes;
        one.n_words = doc->stated_words < 0 ? one.n_words : (uint64_t)doc->stated_words;
    }
    document_list_add(counter->documents, &one,
                      document_list_enter_group(counter->documents, counter->group_indices, doc->group));
    return true;
}

document_list *count_documents(corpus *source, bool uses_stated_counts, errbuf *err) {
    g_autoptr(document_list) list = document_list_new();
    g_autoptr(GHashTable) group_indices = g_hash_table_new(g_str_hash, g_str_equal);
    document_list_add_group(list, NULL, 0, 0);
    document_counter counter = {list, group_indices, uses_stated_counts};
    return corpus_visit(source, take_document, &counter, err) ? g_steal_pointer(&list) : NULL;
}
