#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "rows/protocol.h"

struct store {
    char *folder;
    char *file_name; /* Of every file that this process writes. */
    journal *plan;
    GHashTable *records; /* journal by path. */
};

digest store_key(const provenance *made_by) {
    g_autoptr(GString) settings = g_string_new(made_by->scorer);
    if (strcmp(made_by->scorer, BASELINE_SCORER) != 0)
        g_string_append_printf(settings, "\n%s\n%" PRIu64 "\n%" PRIu64 "\n%s\n%s", made_by->protocol, made_by->chunk,
                               made_by->stride, made_by->precision ? made_by->precision : "",
                               made_by->prefix ? made_by->prefix : "");
    digest key = digest_join(digest_of(settings->str, settings->len), made_by->model_digest);
    return digest_join(digest_join(key, made_by->tokenizer_digest), made_by->reference_digest);
}

static char *plans_folder(const char *folder) {
    return g_build_filename(folder, "plans", NULL);
}

static char *document_list_path(const char *folder, digest id) {
    char hex[DIGEST_HEX_SIZE];
    return g_strdup_printf("%s/documents/%s.jsonl", folder, digest_to_hex(hex, id));
}

static char *records_folder(const char *folder, digest key) {
    char hex[DIGEST_HEX_SIZE];
    return g_build_filename(folder, "records", digest_to_hex(hex, key), NULL);
}

store *store_open(const char *folder, errbuf *err) {
    g_autofree char *documents = g_build_filename(folder, "documents", NULL);
    if (g_mkdir_with_parents(documents, 0777) != 0) {
        error_set(err, "%s: cannot keep results there: %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    store *s = g_new(store, 1);
    s->folder = g_strdup(folder);
    s->file_name = g_strdup_printf("%s-%08x%08x.jsonl", started, g_random_int(), g_random_int());
    g_autofree char *plans = plans_folder(folder);
    g_autofree char *plan_path = g_build_filename(plans, s->file_name, NULL);
    s->plan = journal_new(plan_path, NULL);
    s->records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)journal_free);
    return s;
}

void store_close(store *s) {
    if (!s)
        return;
    journal_free(s->plan);
    g_hash_table_unref(s->records);
    g_free(s->folder);
    g_free(s->file_name);
    g_free(s);
}

document_list *store_read_documents(const char *folder, digest id, errbuf *err) {
    g_autofree char *path = document_list_path(folder, id);
    return document_list_load(path, id, err);
}

bool store_add_documents(store *s, const document_list *list, digest id, errbuf *err) {
    g_autofree char *path = document_list_path(s->folder, id);
    g_autoptr(document_list) stored = document_list_load(path, id, err);
    return stored || document_list_save(list, path, err);
}

static json_t *from_digest(digest d) {
    char hex[DIGEST_HEX_SIZE];
    return d.high || d.low ? json_string(digest_to_hex(hex, d)) : NULL;
}

static json_t *from_count(uint64_t count) {
    return json_integer((json_int_t)MIN(count, COUNT_LIMIT));
}

static json_t *task_to_json(const planned_task *t) {
    const provenance *p = &t->made_by;
    json_t *object =
        json_pack("{so ss ss so so ss so so so so}", "time_us", from_count(t->time_us), "model", t->model, "dataset",
                  t->dataset, "documents", from_digest(t->document_list_id), "text", from_digest(t->text_digest),
                  "protocol", p->protocol, "chunk", from_count(p->chunk), "stride", from_count(p->stride), "shard",
                  from_count(t->shard.index), "shards", from_count(t->shard.count));
    if (p->scorer)
        json_object_update_new(
            object, json_pack("{so ss ss* ss* so* so* ss* so* so so sb}", "records", from_digest(store_key(p)),
                              "scorer", p->scorer, "precision", p->precision, "prefix", p->prefix, "model_hash",
                              from_digest(p->model_digest), "tokenizer_hash", from_digest(p->tokenizer_digest),
                              "reference", p->reference, "reference_hash", from_digest(p->reference_digest),
                              "size_bytes", from_count(p->size_bytes), "parameters", from_count(p->n_parameters),
                              "chat_template", p->has_chat_template));
    return object;
}

static const char *text_at(const json_t *object, const char *key) {
    return g_intern_string(json_text_at(object, key, NULL));
}

static uint64_t count_at(const json_t *object, const char *key) {
    uint64_t count;
    return journal_to_count(json_object_get(object, key), &count) ? count : 0;
}

static digest digest_at(const json_t *object, const char *key) {
    digest d;
    return journal_to_digest(json_object_get(object, key), &d) ? d : (digest){0};
}

static shard shard_at(const json_t *object) {
    return (shard){count_at(object, "shard"), count_at(object, "shards")};
}

static bool take_task(const char *line, size_t size_bytes, G_GNUC_UNUSED const char *kernels, void *tasks) {
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    planned_task t = {
        .model = text_at(object, "model"),
        .dataset = text_at(object, "dataset"),
        .document_list_id = digest_at(object, "documents"),
        .text_digest = digest_at(object, "text"),
        .shard = shard_at(object),
        .time_us = count_at(object, "time_us"),
        .made_by.protocol = text_at(object, "protocol"),
        .made_by.chunk = count_at(object, "chunk"),
        .made_by.stride = count_at(object, "stride"),
        .made_by.prefix = text_at(object, "prefix"),
        .made_by.precision = text_at(object, "precision"),
        .made_by.scorer = text_at(object, "scorer"),
        .made_by.reference = text_at(object, "reference"),
        .made_by.model_digest = digest_at(object, "model_hash"),
        .made_by.tokenizer_digest = digest_at(object, "tokenizer_hash"),
        .made_by.reference_digest = digest_at(object, "reference_hash"),
        .made_by.size_bytes = count_at(object, "size_bytes"),
        .made_by.n_parameters = count_at(object, "parameters"),
        .made_by.has_chat_template = json_is_true(json_object_get(object, "chat_template")),
    };
    if (!t.model || !t.dataset || !protocol_named(t.made_by.protocol) || !t.shard.count || t.shard.count > MAX_SHARDS)
        return false;
    g_array_append_val((GArray *)tasks, t);
    return true;
}

bool store_add_tasks(store *s, planned_task *tasks, size_t n_tasks, errbuf *err) {
    g_autoptr(GString) lines = g_string_new(NULL);
    int64_t now_us = g_get_real_time();
    for (size_t i = 0; i < n_tasks; i++) {
        tasks[i].time_us = now_us;
        journal_format_object(lines, task_to_json(&tasks[i]));
    }
    /* Each list opens a model's turn, so the files of the model before it can be closed. */
    g_hash_table_remove_all(s->records);
    return journal_append(s->plan, lines, err) && journal_sync(s->plan, err);
}

bool store_read_tasks(const char *folder, GArray *tasks, errbuf *err) {
    g_autofree char *plans = plans_folder(folder);
    return journal_read_folder(plans, take_task, tasks, err);
}

journal *store_records(store *s, const planned_task *t) {
    g_autofree char *folder = records_folder(s->folder, store_key(&t->made_by));
    char *path = g_build_filename(folder, s->file_name, NULL);
    journal *records = g_hash_table_lookup(s->records, path);
    if (records)
        g_free(path);
    else
        g_hash_table_insert(s->records, path, records = journal_new(path, t->made_by.kernels));
    return records;
}

/* The mark follows the records in their own file, so that whatever loses them loses it too. */
bool store_finish(store *s, const planned_task *t, errbuf *err) {
    journal *records = store_records(s, t);
    g_autoptr(GString) line = g_string_new(NULL);
    journal_format_object(line, json_pack("{so so so}", "finished", from_digest(t->text_digest), "shard",
                                          from_count(t->shard.index), "shards", from_count(t->shard.count)));
    return (t->shard.count == 1 || journal_append(records, line, err)) && journal_sync(records, err);
}

static bool take_finished_shard(const char *line, size_t size_bytes, dataset_progress *progress) {
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    dataset_progress_add_finished_shard(progress, digest_at(object, "finished"), shard_at(object));
    return json_object_get(object, "finished") != NULL;
}

static bool take_record(const char *line, size_t size_bytes, const char *kernels, void *data) {
    dataset_progress *progress = data;
    digest text;
    if (!record_peek_text(line, size_bytes, &text))
        return take_finished_shard(line, size_bytes, progress);
    size_t n_copies;
    const uint32_t *copies = dataset_progress_find(progress, text, &n_copies);
    g_auto(window_record) r = {0};
    if (n_copies && !record_from_line(line, size_bytes, &r))
        return false;
    /* Copies of a text get each record together, so one that has it already speaks for the rest. */
    for (size_t i = 0; i < n_copies && dataset_progress_add(progress, copies[i], &r, kernels);)
        i++;
    return true;
}

bool store_read_records(const char *folder, digest key, dataset_progress *progress, errbuf *err) {
    g_autofree char *records = records_folder(folder, key);
    return journal_read_folder(records, take_record, progress, err);
}
