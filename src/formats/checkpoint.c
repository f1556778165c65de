#include "formats/checkpoint.h"

#include <string.h>

#include "base/log.h"
#include "base/mapping.h"
#include "formats/gguf.h"
#include "formats/layout.h"
#include "formats/quantization.h"
#include "formats/safetensors.h"
#include "formats/scales.h"

struct checkpoint {
    bool is_gguf;
    json_t *config;
    GPtrArray *files; /* GBytes */
    GTree *tensors;
    GPtrArray *in_order;
};

static GBytes *add_file(checkpoint *c, const char *path, errbuf *err) {
    GBytes *file = mapping_open(path, err);
    if (file)
        g_ptr_array_add(c->files, file);
    return file;
}

/* 0 if it is absent. */
static size_t count_at(const json_t *metadata, const char *key) {
    size_t count = 0;
    return json_to_size(json_object_get(metadata, key), &count) ? count : 0;
}

/* The first part's metadata is the model's. */
static bool add_gguf_part(checkpoint *c, const char *path, errbuf *err) {
    size_t index = c->files->len;
    GBytes *file = add_file(c, path, err);
    if (!file)
        return false;
    g_autoptr(gguf) g = gguf_parse(file, err);
    if (!g || !gguf_check_is_model(g, err) || !gguf_add_tensors(g, c->tensors, err))
        return error_at(err, "%s", path);
    size_t stated_index = count_at(gguf_metadata(g), "split.no");
    if (stated_index != index)
        return error_set(err, "%s: it is part %zu of a split model, where part %zu is needed", path, stated_index + 1,
                         index + 1);
    mapping_release(file, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    if (!c->config)
        c->config = json_incref(gguf_metadata(g));
    return true;
}

static bool add_later_gguf_parts(checkpoint *c, const char *path, errbuf *err) {
    size_t n_parts = count_at(c->config, "split.count"), n_tensors = count_at(c->config, "split.tensors.count");
    if (n_parts < 2)
        return true;
    g_autoptr(GPtrArray) parts = layout_split_names(path);
    if (parts->len != n_parts)
        return error_set(err, "%s: it is the first of %zu parts, whose names must end as in -00001-of-%05zu.gguf", path,
                         n_parts, n_parts);
    for (size_t i = 1; i < n_parts; i++)
        if (!add_gguf_part(c, parts->pdata[i], err))
            return false;
    return n_tensors == (size_t)g_tree_nnodes(c->tensors) ||
           error_set(err, "%s: its parts hold %d tensors, not the %zu that it states", path, g_tree_nnodes(c->tensors),
                     n_tensors);
}

static bool open_gguf(checkpoint *c, const char *path, errbuf *err) {
    return add_gguf_part(c, path, err) && add_later_gguf_parts(c, path, err) &&
           ((quantization_check_gguf(c->config, err) && scales_join_gguf(c->tensors, err)) ||
            error_at(err, "%s", path));
}

static bool add_safetensors(checkpoint *c, const char *path, errbuf *err) {
    GBytes *file = add_file(c, path, err);
    if (file && !safetensors_add_tensors(file, c->tensors, err))
        return error_at(err, "%s", path);
    if (file)
        mapping_release(file, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    return file;
}

static GPtrArray *read_index(const char *folder, errbuf *err) {
    g_autofree char *path = g_build_filename(folder, LAYOUT_INDEX, NULL);
    g_autoptr(json_t) index = json_read_object(path, err);
    GPtrArray *shards = index ? layout_shard_names(index, err) : NULL;
    if (index && !shards)
        error_prepend(err, "%s", path);
    return shards;
}

/* Saving one file over shards deletes them and leaves their index. Saving shards over one file leaves that file. */
static bool are_shards_current(const char *folder) {
    g_autoptr(GPtrArray) shards = read_index(folder, &(errbuf){0});
    for (size_t i = 0; shards && i < shards->len; i++)
        if (!layout_has_file(folder, shards->pdata[i]))
            return false;
    if (shards && !g_ptr_array_find_with_equal_func(shards, LAYOUT_WEIGHTS, g_str_equal, NULL))
        log_message(LOG_WARNING,
                    "%s: reading the shards that " LAYOUT_INDEX " names, not the " LAYOUT_WEIGHTS
                    " beside them; to read that instead, remove the index",
                    folder);
    return shards;
}

static GPtrArray *weight_files(const char *folder, const json_t *config, errbuf *err) {
    const char *name = json_text_at(config, "transformers_weights", NULL);
    if (!name)
        name = !layout_has_file(folder, LAYOUT_WEIGHTS) || are_shards_current(folder) ? LAYOUT_INDEX : LAYOUT_WEIGHTS;
    if (g_str_equal(name, LAYOUT_INDEX))
        return read_index(folder, err);
    if (g_str_equal(name, LAYOUT_WEIGHTS)) {
        GPtrArray *names = g_ptr_array_new();
        g_ptr_array_add(names, LAYOUT_WEIGHTS);
        return names;
    }
    error_format(err, false,
                 "%s: config.json's transformers_weights names %s; only " LAYOUT_WEIGHTS " and " LAYOUT_INDEX
                 " are read",
                 folder, name);
    return NULL;
}

static bool open_folder(checkpoint *c, const char *folder, errbuf *err) {
    if (!layout_has_file(folder, LAYOUT_CONFIG) ||
        !(layout_has_file(folder, LAYOUT_WEIGHTS) || layout_has_file(folder, LAYOUT_INDEX))) {
        g_autoptr(GPtrArray) names = layout_list_folder(folder, 1);
        return layout_explain(folder, names, err);
    }
    g_autofree char *config = g_build_filename(folder, LAYOUT_CONFIG, NULL);
    if (!(c->config = json_read_object(config, err)) ||
        !(quantization_check(c->config, err) || error_at(err, "%s", folder)))
        return false;
    g_autoptr(GPtrArray) names = weight_files(folder, c->config, err);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (!add_safetensors(c, path, err))
            return false;
    }
    return names && (scales_join(c->tensors, c->config, err) || error_at(err, "%s", folder));
}

static bool open_adapter(checkpoint *c, const char *folder, errbuf *err) {
    g_autofree char *config = g_build_filename(folder, LAYOUT_ADAPTER_CONFIG, NULL);
    g_autofree char *weights = g_build_filename(folder, LAYOUT_ADAPTER_WEIGHTS, NULL);
    return (c->config = json_read_object(config, err)) && add_safetensors(c, weights, err);
}

static gboolean append_tensor(G_GNUC_UNUSED void *name, void *t, void *tensors) {
    g_ptr_array_add(tensors, t);
    return FALSE;
}

static checkpoint *open_with(bool add_files(checkpoint *, const char *, errbuf *), const char *path, errbuf *err) {
    g_autoptr(checkpoint) c = g_new0(checkpoint, 1);
    c->is_gguf = add_files == open_gguf;
    c->files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    c->tensors = tensor_set_new();
    c->in_order = g_ptr_array_new();
    if (!add_files(c, path, err))
        return NULL;
    g_tree_foreach(c->tensors, append_tensor, c->in_order);
    return g_steal_pointer(&c);
}

checkpoint *checkpoint_open(const char *path, errbuf *err) {
    return open_with(g_file_test(path, G_FILE_TEST_IS_DIR) ? open_folder : open_gguf, path, err);
}

checkpoint *checkpoint_open_adapter(const char *folder, errbuf *err) {
    return open_with(open_adapter, folder, err);
}

void checkpoint_close(checkpoint *c) {
    if (!c)
        return;
    g_ptr_array_unref(c->in_order);
    g_tree_unref(c->tensors);
    g_ptr_array_unref(c->files);
    json_decref(c->config);
    g_free(c);
}

bool checkpoint_is_gguf(const checkpoint *c) {
    return c->is_gguf;
}

const json_t *checkpoint_config(const checkpoint *c) {
    return c->config;
}

size_t checkpoint_n_tensors(const checkpoint *c) {
    return c->in_order->len;
}

const tensor *checkpoint_tensor_at(const checkpoint *c, size_t index) {
    return c->in_order->pdata[index];
}

const tensor *checkpoint_find(const checkpoint *c, const char *name) {
    return g_tree_lookup(c->tensors, name);
}

uint64_t checkpoint_n_parameters(const checkpoint *c) {
    uint64_t n = 0;
    for (size_t i = 0; i < checkpoint_n_tensors(c); i++)
        n += checkpoint_tensor_at(c, i)->n_rows * checkpoint_tensor_at(c, i)->n_columns;
    return n;
}

uint64_t checkpoint_size_bytes(const checkpoint *c) {
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < c->files->len; i++)
        size_bytes += g_bytes_get_size(c->files->pdata[i]);
    return size_bytes;
}

digest checkpoint_digest(const checkpoint *c) {
    /* By its values, so that saving config.json again changes nothing. */
    char *config = json_dumps(c->config, JSON_COMPACT | JSON_SORT_KEYS);
    digest of_config = digest_of(config, config ? strlen(config) : 0);
    free(config);
    return digest_join(of_config, digest_of_files((GBytes *const *)c->files->pdata, c->files->len));
}
