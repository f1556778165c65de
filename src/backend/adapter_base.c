#include "backend/adapter_base.h"

#include "formats/layout.h"

static bool has_vocabulary(const char *folder) {
    for (const char *const *name = (const char *[]){LAYOUT_VOCABULARIES, NULL}; *name; name++)
        if (layout_has_file(folder, *name))
            return true;
    return false;
}

static char *stated_base(const char *folder, errbuf *err) {
    g_autofree char *path = g_build_filename(folder, LAYOUT_ADAPTER_CONFIG, NULL);
    g_autoptr(json_t) config = json_read_object(path, err);
    const char *name = json_text_at(config, "base_model_name_or_path", "");
    const char *revision = g_file_test(name, G_FILE_TEST_EXISTS) ? "" : json_text_at(config, "revision", "");
    if (config && !*name)
        error_format(err, false, "this adapter does not name its base; name it with --base");
    return *name ? g_strconcat(name, *revision ? "@" : "", revision, NULL) : NULL;
}

static const char *locate_once(const char *name, locate_need need, errbuf *err) {
    static GMutex lock;
    static GHashTable *known; /* From the need and the name to the path, both interned. */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    g_autofree char *key = g_strdup_printf("%d %s", need, name);
    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *path =
        g_hash_table_contains(known, key) ? NULL : locate_model(name, need, model_check_config, err);
    if (path)
        g_hash_table_insert(known, (char *)g_intern_string(key), (char *)g_intern_string(path));
    return g_hash_table_lookup(known, key);
}

bool adapter_base_locate(const char *path, const scored_model_options *options, locate_need need, const char **base,
                         errbuf *err) {
    *base = NULL;
    if (!layout_is_adapter(path))
        return true;
    g_autofree char *name = options->base ? g_strdup(options->base) : stated_base(path, err);
    if (name && !(*base = locate_once(name, need, err)))
        return options->base ? error_at(err, "--base")
                             : error_set(err, "its base: %s; name another with --base", err->message);
    return *base;
}

bool adapter_base_locate_weights(const char *path, const scored_model_options *options, const char **base,
                                 errbuf *err) {
    bool has_tokenizer = options->tokenizer || has_vocabulary(path);
    return adapter_base_locate(path, options, has_tokenizer ? LOCATE_WEIGHTS_ALONE : LOCATE_WEIGHTS, base, err);
}

tokenizer *adapter_base_open_tokenizer(const char *path, const char *base, errbuf *err) {
    return tokenizer_open_for(!base || has_vocabulary(path) ? path : base, base, err);
}
