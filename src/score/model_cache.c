#include "score/model_cache.h"

#include <string.h>

#include "backend/model_files.h"
#include "base/log.h"
#include "score/training.h"
#include "store/store.h"

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* One for each model and set of options. A download is known by its content, which outlasts its files. */
static char *entry_path(digest content, const char *path, const scored_model_options *options) {
    char hex[DIGEST_HEX_SIZE];
    g_autofree char *known_by =
        digest_is_zero(content) ? g_canonicalize_filename(path, NULL) : g_strdup(digest_to_hex(hex, content));
    const char *base = path ? scored_model_base(path, options) : NULL;
    g_autofree char *whole_base = base ? g_canonicalize_filename(base, NULL) : NULL;
    g_autofree char *other = options->tokenizer ? g_canonicalize_filename(options->tokenizer, NULL) : NULL;
    g_autofree char *name = g_strdup_printf("%s\n%s\n%s\n%s\n%s\n%d\n%d", known_by, or_empty(whole_base),
                                            or_empty(other), or_empty(options->prefix), options->protocol->name,
                                            options->engine.precision, options->needs_engine);
    return g_build_filename(g_get_user_cache_dir(), "llm-density", "models",
                            digest_to_hex(hex, digest_of(name, strlen(name))), NULL);
}

/* Another build may read the same files in another way. */
static digest start_stamp(digest trainer_state) {
    digest version = digest_of(LLM_DENSITY_VERSION, strlen(LLM_DENSITY_VERSION));
    return digest_join(digest_join(version, model_files_look("/proc/self/exe").stamp), trainer_state);
}

typedef struct {
    const char *path;
    model_facts *facts;
    bool holds;
} lookup;

static bool take_entry(const char *line, size_t size_bytes, G_GNUC_UNUSED const char *kernels, void *data) {
    lookup *l = data;
    g_autoptr(json_t) entry = json_loadb(line, size_bytes, 0, NULL);
    const json_t *paths = json_object_get(entry, "paths");
    *l->facts =
        (model_facts){provenance_from_json(entry), journal_count_at(entry, "context"),
                      journal_count_at(entry, "stated_context"), l->path ? training_state_stamp(l->path) : (digest){0}};
    digest stamp = start_stamp(l->facts->trainer_state);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        g_autofree char *path = g_strcompress(or_empty(json_string_value(json_array_get(paths, i))));
        stamp = digest_join(stamp, model_files_look(path).stamp);
    }
    l->holds = l->facts->made_by.scorer && !digest_compare(stamp, journal_digest_at(entry, "stamp"));
    return true;
}

bool model_cache_get(const named_source *id, const char *path, const scored_model_options *options,
                     model_facts *facts) {
    if (!path && digest_is_zero(id->content))
        return false;
    g_autofree char *entry = entry_path(id->content, path, options);
    lookup l = {path, facts, false};
    return journal_read(entry, take_entry, &l, &(errbuf){0}) && l.holds;
}

void model_cache_put(const named_source *id, const scored_model *s, const scored_model_options *options,
                     const model_facts *facts) {
    json_t *entry = json_object(), *paths = json_array();
    digest stamp = start_stamp(facts->trainer_state);
    for (size_t i = !digest_is_zero(id->content); i < s->watched->len; i++) {
        const watched_path *watched = &g_array_index(s->watched, watched_path, i);
        g_autofree char *ascii = g_strescape(watched->path, NULL);
        json_array_append_new(paths, json_string(ascii));
        stamp = digest_join(stamp, watched->stamp);
    }
    char hex[DIGEST_HEX_SIZE];
    json_object_update_new(entry,
                           json_pack("{so ss sI sI}", "paths", paths, "stamp", digest_to_hex(hex, stamp), "context",
                                     (json_int_t)facts->context, "stated_context", (json_int_t)facts->stated_context));
    provenance_to_json(&facts->made_by, entry);
    g_autoptr(GString) lines = g_string_new(NULL);
    journal_format_header(lines, NULL);
    journal_format_object(lines, entry);

    g_autofree char *path = entry_path(id->content, g_array_index(s->watched, watched_path, 0).path, options);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents_full(path, lines->str, lines->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        log_message(LOG_DETAIL, "%s", error->message);
}
