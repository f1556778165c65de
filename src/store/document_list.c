#include "store/document_list.h"

#include <inttypes.h>
#include <string.h>

#include "base/output.h"
#include "store/journal.h"

void document_list_add_group(document_list *list, const char *name, uint64_t n_characters, uint64_t n_words) {
    document_group group = {.name = g_intern_string(name), .n_characters = n_characters, .n_words = n_words};
    g_array_append_val(list->groups, group);
}

uint32_t document_list_enter_group(document_list *list, GHashTable *indices, const char *name) {
    uint32_t index = name ? GPOINTER_TO_UINT(g_hash_table_lookup(indices, name)) : 0;
    if (name && !index) {
        index = list->groups->len;
        document_list_add_group(list, name, 0, 0);
        g_hash_table_insert(indices, (char *)g_intern_string(name), GUINT_TO_POINTER(index));
    }
    return index;
}

document_list *document_list_new(void) {
    document_list *list = g_new(document_list, 1);
    list->digests = g_array_new(FALSE, FALSE, sizeof(digest));
    list->bytes = g_array_new(FALSE, FALSE, sizeof(double));
    list->group_indices = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    list->groups = g_array_new(FALSE, FALSE, sizeof(document_group));
    list->by_digest = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return list;
}

void document_list_free(document_list *list) {
    if (!list)
        return;
    g_array_unref(list->digests);
    g_array_unref(list->bytes);
    g_array_unref(list->group_indices);
    g_array_unref(list->groups);
    g_array_unref(list->by_digest);
    g_free(list);
}

const document_group *document_list_group(const document_list *list, size_t index) {
    return &g_array_index(list->groups, document_group, index);
}

size_t document_list_group_of(const document_list *list, size_t document_index) {
    return document_index < list->group_indices->len ? g_array_index(list->group_indices, uint32_t, document_index) : 0;
}

static void group_add(document_group *group, const document_group *one) {
    group->text_digest = group->n_documents++ ? digest_join(group->text_digest, one->text_digest) : one->text_digest;
    group->n_bytes += one->n_bytes;
    group->n_characters += one->n_characters;
    group->n_words += one->n_words;
}

void document_list_add(document_list *list, const document_group *one, uint32_t group_index) {
    double n_bytes = one->n_bytes;
    g_array_append_val(list->digests, one->text_digest);
    g_array_append_val(list->bytes, n_bytes);
    group_add(&g_array_index(list->groups, document_group, 0), one);
    if (group_index) {
        g_array_append_val(list->group_indices, group_index);
        group_add(&g_array_index(list->groups, document_group, group_index), one);
    }
}

static int compare_documents(const void *a, const void *b, void *digests) {
    return digest_compare(((digest *)digests)[*(const uint32_t *)a], ((digest *)digests)[*(const uint32_t *)b]);
}

const uint32_t *document_list_by_digest(document_list *list) {
    if (!list->by_digest->len) {
        for (uint32_t i = 0; i < list->digests->len; i++)
            g_array_append_val(list->by_digest, i);
        g_array_sort_with_data(list->by_digest, compare_documents, list->digests->data);
    }
    return &g_array_index(list->by_digest, uint32_t, 0);
}

size_t document_list_n_copies(document_list *list) {
    const uint32_t *order = document_list_by_digest(list);
    size_t n_copies = 0;
    for (size_t i = 1; i < list->digests->len; i++)
        n_copies += !compare_documents(&order[i - 1], &order[i], list->digests->data);
    return n_copies;
}

const uint32_t *document_list_find(document_list *list, digest text, size_t *n) {
    const digest *digests = &g_array_index(list->digests, digest, 0);
    const uint32_t *order = document_list_by_digest(list);
    size_t first = 0;
    for (size_t end = list->by_digest->len; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (digest_compare(digests[order[middle]], text) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (*n = 0; first + *n < list->by_digest->len && !digest_compare(digests[order[first + *n]], text);)
        ++*n;
    return order + first;
}

digest document_list_id(const document_list *list) {
    digest id = document_list_whole(list)->text_digest;
    for (size_t i = 0; i < list->groups->len; i++) {
        const document_group *group = document_list_group(list, i);
        id = digest_join(id, (digest){group->n_characters, group->n_words});
        if (group->name)
            id = digest_join(id, digest_of(group->name, strlen(group->name)));
    }
    for (size_t i = 0; i < list->digests->len; i++)
        id =
            digest_join(id, (digest){(uint64_t)g_array_index(list->bytes, double, i), document_list_group_of(list, i)});
    return id;
}

bool document_list_save(const document_list *list, const char *path, errbuf *err) {
    output *out = output_open(path, err);
    if (!out)
        return false;
    g_autoptr(GString) lines = g_string_new(NULL);
    journal_format_header(lines, NULL);
    for (size_t i = 0; i < list->groups->len; i++) {
        const document_group *group = document_list_group(list, i);
        journal_format_object(lines, json_pack("{ss? sI sI}", "name", group->name, "characters",
                                               (json_int_t)group->n_characters, "words", (json_int_t)group->n_words));
    }
    char hex[DIGEST_HEX_SIZE];
    for (size_t i = 0; i < list->digests->len; i++) {
        size_t start = lines->len;
        g_string_append_printf(lines, "{\"text\":\"%s\",\"bytes\":%" PRIu64 ",\"group\":%zu",
                               digest_to_hex(hex, g_array_index(list->digests, digest, i)),
                               (uint64_t)g_array_index(list->bytes, double, i), document_list_group_of(list, i));
        journal_end_line(lines, start);
        fputs(lines->str, output_stream(out));
        g_string_truncate(lines, 0);
    }
    return output_commit(out, err);
}

static bool take_line(const char *line, size_t size_bytes, G_GNUC_UNUSED const char *kernels, void *data) {
    document_list *list = data;
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    if (json_object_get(object, "characters")) {
        document_list_add_group(list, list->groups->len ? json_text_at(object, "name", "") : NULL,
                                journal_count_at(object, "characters"), journal_count_at(object, "words"));
        return true;
    }
    document_group one = {.n_bytes = journal_count_at(object, "bytes"),
                          .text_digest = journal_digest_at(object, "text")};
    uint64_t group_index = journal_count_at(object, "group");
    if (!one.n_bytes || group_index >= list->groups->len)
        return false;
    document_list_add(list, &one, group_index);
    return true;
}

document_list *document_list_load(const char *path, digest id, errbuf *err) {
    g_autoptr(document_list) list = document_list_new();
    if (!journal_read(path, take_line, list, err))
        return NULL;
    if (!list->digests->len || digest_compare(document_list_id(list), id)) {
        error_set(err, "%s: this list of documents is damaged; scoring the dataset again rewrites it", path);
        return NULL;
    }
    return g_steal_pointer(&list);
}
