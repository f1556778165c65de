#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "store/folder.h"

/* What a place's latest tasks said. */
typedef struct {
    uint64_t time_us;
    digest content;
} last_word;

struct store {
    char *folder;
    char *file_name; /* Of every file that this process writes. */
    journal *plan;
    bool has_planned;
    GHashTable *last_words; /* By place. */
    GHashTable *records;    /* journal by path. */
};

digest store_key(const provenance *made_by) {
    g_autoptr(GString) settings = g_string_new(made_by->scorer);
    if (strcmp(made_by->scorer, BASELINE_SCORER) != 0)
        g_string_append_printf(settings, "\n%s\n%" PRIu64 "\n%" PRIu64 "\n%s\n%s", made_by->protocol, made_by->chunk,
                               made_by->stride, made_by->precision ? made_by->precision : "",
                               made_by->prefix ? made_by->prefix : "");
    digest key = digest_join(digest_of(settings->str, settings->len), made_by->model_digest);
    key = digest_join(digest_join(key, made_by->tokenizer_digest), made_by->reference_digest);
    return made_by->arithmetic ? digest_join(key, (digest){0, made_by->arithmetic}) : key;
}

char *folder_plans(const char *folder) {
    return g_build_filename(folder, "plans", NULL);
}

char *folder_document_list(const char *folder, digest id) {
    char hex[DIGEST_HEX_SIZE];
    return g_strdup_printf("%s/documents/%s.jsonl", folder, digest_to_hex(hex, id));
}

char *folder_records(const char *folder, digest key) {
    char hex[DIGEST_HEX_SIZE];
    return g_build_filename(folder, "records", digest_to_hex(hex, key), NULL);
}

char *folder_totals(const char *folder, digest key) {
    char hex[DIGEST_HEX_SIZE];
    return g_build_filename(folder, "totals", digest_to_hex(hex, key), NULL);
}

/* Adds all that a task says, but for its time and which shard it is. */
static digest join_task(digest content, const planned_task *t) {
    const provenance *p = &t->made_by;
    const char *const names[] = {t->model, t->dataset, t->selection, p->protocol, p->reference, p->training.run};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        content = digest_join(content, names[i] ? digest_of(names[i], strlen(names[i])) : (digest){0});
    const digest parts[] = {content,
                            t->files,
                            t->document_list_id,
                            p->scorer ? store_key(p) : (digest){0},
                            {p->chunk, p->stride},
                            {t->trouble, t->shard.count},
                            {p->training.step + p->training.has_step, p->training.tokens_seen}};
    return digest_of(parts, sizeof parts);
}

static last_word *last_word_on(const store *s, digest place) {
    char hex[DIGEST_HEX_SIZE];
    last_word *word = g_hash_table_lookup(s->last_words, digest_to_hex(hex, place));
    if (!word)
        g_hash_table_insert(s->last_words, g_strdup(hex), word = g_new0(last_word, 1));
    return word;
}

static bool read_last_words(store *s, errbuf *err) {
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(planned_task));
    if (!plan_read_tasks(s->folder, 0, tasks, err))
        return false;
    for (size_t i = 0; i < tasks->len; i++) {
        const planned_task *t = &g_array_index(tasks, planned_task, i);
        last_word *word = last_word_on(s, t->place);
        if (t->time_us >= word->time_us)
            *word = (last_word){t->time_us, join_task(t->time_us == word->time_us ? word->content : (digest){0}, t)};
    }
    return true;
}

store *store_open(const char *folder, errbuf *err) {
    g_autofree char *documents = g_build_filename(folder, "documents", NULL);
    if (g_mkdir_with_parents(documents, 0777) != 0) {
        error_set(err, "%s: cannot keep results there: %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    store *s = g_new0(store, 1);
    s->folder = g_strdup(folder);
    s->file_name = g_strdup_printf("%s-%08x%08x.jsonl", started, g_random_int(), g_random_int());
    g_autofree char *plans = folder_plans(folder);
    g_autofree char *plan_path = g_build_filename(plans, s->file_name, NULL);
    s->plan = journal_new(plan_path, NULL);
    s->last_words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    s->records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)journal_free);
    if (!read_last_words(s, err))
        g_clear_pointer(&s, store_close);
    return s;
}

void store_close(store *s) {
    if (!s)
        return;
    journal_free(s->plan);
    g_hash_table_unref(s->last_words);
    g_hash_table_unref(s->records);
    g_free(s->folder);
    g_free(s->file_name);
    g_free(s);
}

bool store_add_documents(store *s, const document_list *list, digest id, errbuf *err) {
    g_autofree char *path = folder_document_list(s->folder, id);
    g_autoptr(document_list) stored = document_list_load(path, id, err);
    return stored || document_list_save(list, path, err);
}

/* A sweep is run again and again, and its plans would grow with the square of its checkpoints. A run's first tasks are
 * always written, for they say when it started and on which texts; so is a name that is missed only in the last run. */
bool store_add_tasks(store *s, const GArray *tasks, errbuf *err) {
    const planned_task *all = &g_array_index(tasks, planned_task, 0);
    g_hash_table_remove_all(s->records);
    digest content = {0};
    for (size_t i = 0; i < tasks->len; i++)
        content = join_task(content, &all[i]);
    last_word *word = last_word_on(s, all->place);
    if (s->has_planned && all->trouble != TROUBLE_NOT_FOUND && !digest_compare(content, word->content))
        return true;
    s->has_planned = true;
    *word = (last_word){g_get_real_time(), content};
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < tasks->len; i++) {
        planned_task t = all[i];
        t.time_us = word->time_us;
        plan_format_task(lines, &t);
    }
    return journal_append(s->plan, lines, err);
}

journal *store_records(store *s, const planned_task *t) {
    g_autofree char *folder = folder_records(s->folder, store_key(&t->made_by));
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
    char hex[DIGEST_HEX_SIZE];
    g_autoptr(GString) line = g_string_new(NULL);
    journal_format_object(line, json_pack("{ss si si}", "finished", digest_to_hex(hex, t->text_digest), "shard",
                                          (int)t->shard.index, "shards", (int)t->shard.count));
    return (t->shard.count == 1 || journal_append(records, line, err)) && journal_sync(records, err) &&
           journal_sync(s->plan, err);
}
