#include "formats/checkpoint.h"

#include <string.h>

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

static bool add_shards(checkpoint *c, const char *folder, const char *index_path, errbuf *err) {
    g_autoptr(json_t) index = json_read_object(index_path, err);
    if (!index)
        return false;
    g_autoptr(GPtrArray) shards = layout_shard_names(index, err);
    if (!shards)
        return error_at(err, "%s", index_path);
    for (size_t i = 0; i < shards->len; i++) {
        g_autofree char *path = g_build_filename(folder, shards->pdata[i], NULL);
        if (!add_safetensors(c, path, err))
            return false;
    }
    return true;
}

static bool open_folder(checkpoint *c, const char *folder, errbuf *err) {
    g_autofree char *config = g_build_filename(folder, LAYOUT_CONFIG, NULL);
    g_autofree char *weights = g_build_filename(folder, LAYOUT_WEIGHTS, NULL);
    g_autofree char *index = g_build_filename(folder, LAYOUT_INDEX, NULL);
    bool is_one_file = g_file_test(weights, G_FILE_TEST_EXISTS);
    if (!g_file_test(config, G_FILE_TEST_EXISTS) || !(is_one_file || g_file_test(index, G_FILE_TEST_EXISTS))) {
        g_autoptr(GPtrArray) names = layout_list_folder(folder, 1);
        return layout_explain(folder, names, err);
    }
    return (c->config = json_read_object(config, err)) &&
           (quantization_check(c->config, err) || error_at(err, "%s", folder)) &&
           (is_one_file ? add_safetensors(c, weights, err) : add_shards(c, folder, index, err)) &&
           (scales_join(c->tensors, c->config, err) || error_at(err, "%s", folder));
}

static gboolean append_tensor(G_GNUC_UNUSED void *name, void *t, void *tensors) {
    g_ptr_array_add(tensors, t);
    return FALSE;
}

checkpoint *checkpoint_open(const char *path, errbuf *err) {
    g_autoptr(checkpoint) c = g_new0(checkpoint, 1);
    c->is_gguf = !g_file_test(path, G_FILE_TEST_IS_DIR);
    c->files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    c->tensors = tensor_set_new();
    c->in_order = g_ptr_array_new();
    if (!(c->is_gguf ? open_gguf : open_folder)(c, path, err))
        return NULL;
    g_tree_foreach(c->tensors, append_tensor, c->in_order);
    return g_steal_pointer(&c);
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
