/* A plan's lines. */
#include "rows/protocol.h"
#include "store/folder.h"

static const char *const trouble_names[N_TROUBLES] = {NULL, "failed", "not found", "being written"};

const char *model_trouble_text(model_trouble trouble) {
    static const char *const texts[N_TROUBLES] = {NULL, "the model failed", "the model was not found",
                                                  "the model is still being written"};
    return texts[trouble];
}

result planned_task_heading(const planned_task *t, const char *missing) {
    return (result){.model = t->model,
                    .dataset = t->dataset,
                    .selection = t->selection,
                    .text_digest = t->text_digest,
                    .made_by = t->made_by,
                    .missing = missing};
}

/* These three leave out what is false, NULL or zero. */
static void put_flag(json_t *object, const char *key, bool flag) {
    if (flag)
        json_object_set_new(object, key, json_true());
}

static void put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_string(text));
}

static void put_digest(json_t *object, const char *key, digest d) {
    char hex[DIGEST_HEX_SIZE];
    put_text(object, key, digest_is_zero(d) ? NULL : digest_to_hex(hex, d));
}

static void put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)MIN(count, COUNT_LIMIT)));
}

static void put_training(json_t *object, const training_point *training) {
    put_text(object, "run", training->run);
    put_digest(object, "run_place", training->run_place);
    if (training->has_step)
        put_count(object, "step", training->step);
    if (training->tokens_seen)
        put_count(object, "tokens_seen", training->tokens_seen);
}

void provenance_to_json(const provenance *p, json_t *object) {
    put_training(object, &p->training);
    if (!p->scorer)
        return;
    put_text(object, "scorer", p->scorer);
    put_text(object, "precision", p->precision);
    put_count(object, "arithmetic", p->arithmetic);
    put_text(object, "prefix", p->prefix);
    put_digest(object, "model_hash", p->model_digest);
    put_digest(object, "tokenizer_hash", p->tokenizer_digest);
    put_text(object, "reference", p->reference);
    put_digest(object, "reference_hash", p->reference_digest);
    put_count(object, "size_bytes", p->size_bytes);
    put_count(object, "parameters", p->n_parameters);
    put_count(object, "cache_bytes_per_token", p->cache_bytes_per_token);
    put_count(object, "cache_fixed_bytes", p->cache_fixed_bytes);
    json_object_set_new(object, "chat_template", json_boolean(p->has_chat_template));
}

void plan_format_task(GString *lines, const planned_task *t) {
    json_t *object = json_object();
    put_count(object, "time_us", t->time_us);
    put_text(object, "model", t->model);
    put_flag(object, "named", t->is_named);
    put_digest(object, "place", t->place);
    put_digest(object, "files", t->files);
    put_text(object, "trouble", trouble_names[t->trouble]);
    put_text(object, "dataset", t->dataset);
    put_text(object, "selection", t->selection);
    put_digest(object, "documents", t->document_list_id);
    put_digest(object, "text", t->text_digest);
    put_text(object, "protocol", t->made_by.protocol);
    put_count(object, "chunk", t->made_by.chunk);
    put_count(object, "stride", t->made_by.stride);
    put_flag(object, "chunk_guessed", t->is_chunk_guessed);
    put_text(object, "task", t->made_by.questions.task);
    put_text(object, "style", t->made_by.questions.style);
    if (t->made_by.questions.style)
        put_count(object, "shots", t->made_by.questions.n_shots);
    put_count(object, "shard", t->shard.index);
    put_count(object, "shards", t->shard.count);
    if (t->made_by.scorer)
        put_digest(object, "records", store_key(&t->made_by));
    provenance_to_json(&t->made_by, object);
    journal_format_object(lines, object);
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_text_at(object, key, "");
    return *text ? g_intern_string(text) : NULL;
}

provenance provenance_from_json(const json_t *object) {
    return (provenance){
        .protocol = text_at(object, "protocol"),
        .chunk = journal_count_at(object, "chunk"),
        .stride = journal_count_at(object, "stride"),
        .prefix = text_at(object, "prefix"),
        .precision = text_at(object, "precision"),
        .scorer = text_at(object, "scorer"),
        .arithmetic = journal_count_at(object, "arithmetic"),
        .reference = text_at(object, "reference"),
        .model_digest = journal_digest_at(object, "model_hash"),
        .tokenizer_digest = journal_digest_at(object, "tokenizer_hash"),
        .reference_digest = journal_digest_at(object, "reference_hash"),
        .size_bytes = journal_count_at(object, "size_bytes"),
        .n_parameters = journal_count_at(object, "parameters"),
        .cache_bytes_per_token = journal_count_at(object, "cache_bytes_per_token"),
        .cache_fixed_bytes = journal_count_at(object, "cache_fixed_bytes"),
        .has_chat_template = json_is_true(json_object_get(object, "chat_template")),
        .training = {text_at(object, "run"), journal_digest_at(object, "run_place"),
                     json_object_get(object, "step") != NULL, journal_count_at(object, "step"),
                     journal_count_at(object, "tokens_seen")},
        .questions = {text_at(object, "task"), text_at(object, "style"), journal_count_at(object, "shots")},
    };
}

static bool take_task(const char *line, size_t size_bytes, G_GNUC_UNUSED const char *kernels, void *tasks) {
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    planned_task t = {
        .model = text_at(object, "model"),
        .dataset = text_at(object, "dataset"),
        .selection = text_at(object, "selection"),
        .is_named = json_is_true(json_object_get(object, "named")),
        .place = journal_digest_at(object, "place"),
        .files = journal_digest_at(object, "files"),
        .document_list_id = journal_digest_at(object, "documents"),
        .text_digest = journal_digest_at(object, "text"),
        .made_by = provenance_from_json(object),
        .is_chunk_guessed = json_is_true(json_object_get(object, "chunk_guessed")),
        .shard = {journal_count_at(object, "shard"), journal_count_at(object, "shards")},
        .time_us = journal_count_at(object, "time_us"),
    };
    for (model_trouble trouble = TROUBLE_FAILED; trouble < N_TROUBLES; trouble++)
        if (g_str_equal(json_text_at(object, "trouble", ""), trouble_names[trouble]))
            t.trouble = trouble;
    if (!t.model || !t.dataset || !protocol_named(t.made_by.protocol) || !t.shard.count || t.shard.count > MAX_SHARDS)
        return false;
    g_array_append_val((GArray *)tasks, t);
    return true;
}

bool plan_read_tasks(const char *folder, size_t folder_index, GArray *tasks, errbuf *err) {
    g_autofree char *plans = folder_plans(folder);
    g_autoptr(GPtrArray) paths = journal_list_folder(plans, err);
    for (size_t i = 0; paths && i < paths->len; i++) {
        size_t first = tasks->len;
        if (!journal_read(paths->pdata[i], take_task, tasks, err))
            return false;
        for (size_t k = first; k < tasks->len; k++) {
            g_array_index(tasks, planned_task, k).run_start_us = g_array_index(tasks, planned_task, first).time_us;
            g_array_index(tasks, planned_task, k).folder_index = folder_index;
        }
    }
    return paths;
}

int plan_compare_times(const void *a, const void *b) {
    uint64_t x = ((const planned_task *)a)->time_us, y = ((const planned_task *)b)->time_us;
    return (x > y) - (x < y);
}
