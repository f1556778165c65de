#include "formats/tensor_set.h"

#include <string.h>

#include "formats/weight_format.h"

/* Far above any real tensor, and low enough that no size in bytes or bits can wrap. */
#define MAX_VALUES ((size_t)1 << 48)

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return strcmp(a, b);
}

void tensor_free(tensor *t) {
    if (!t)
        return;
    for (int part = 0; t->scaling && part < STORAGE_N_PARTS; part++)
        g_bytes_unref(t->scaling->files[part]);
    g_free(t->scaling);
    g_free((char *)t->name);
    g_bytes_unref(t->file);
    g_free(t);
}

GTree *tensor_set_new(void) {
    return g_tree_new_full(compare_names, NULL, NULL, (GDestroyNotify)tensor_free);
}

bool tensor_set_add(GTree *set, const tensor *t, errbuf *err) {
    if (g_tree_lookup(set, t->name))
        return error_set(err, "it is stored twice");
    if (g_tree_nnodes(set) == TENSOR_SET_MAX_TENSORS)
        return error_set(err, "the model has more than %d tensors, which is the limit", TENSOR_SET_MAX_TENSORS);
    tensor *copy = g_memdup2(t, sizeof *t);
    char *name = g_strdup(t->name);
    copy->name = name;
    g_bytes_ref(copy->file);
    g_tree_insert(set, name, copy);
    return true;
}

tensor *tensor_set_take(GTree *set, const char *name) {
    tensor *t = g_tree_lookup(set, name);
    g_tree_steal(set, name);
    return t;
}

static gboolean append_name(void *name, G_GNUC_UNUSED void *t, void *names) {
    g_ptr_array_add(names, g_strdup(name));
    return FALSE;
}

GPtrArray *tensor_set_names(GTree *set) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_tree_foreach(set, append_name, names);
    return names;
}

bool tensor_measure(tensor *t, size_t *size_bytes, errbuf *err) {
    size_t bound = 1;
    t->n_rows = t->n_columns = 1;
    for (int i = 0; i < t->n_dims; i++) {
        if (t->shape[i] > MAX_VALUES / bound)
            return error_set(err, "its shape is impossibly large");
        bound *= MAX(t->shape[i], 1);
        t->n_rows *= t->n_columns;
        t->n_columns = t->shape[i];
    }
    const weight_format *f = t->format;
    if (t->n_columns % f->block_weights)
        return error_set(err, "a row of %zu values is not whole %s blocks of %zu", t->n_columns, f->name,
                         f->block_weights);
    *size_bytes = t->n_rows * t->n_columns / f->block_weights * f->block_bytes;
    return true;
}

bool tensor_place(tensor *t, GBytes *file, size_t base, uint64_t offset, size_t size_bytes, errbuf *err) {
    size_t file_bytes;
    const uint8_t *bytes = g_bytes_get_data(file, &file_bytes);
    if (base > file_bytes || offset > file_bytes - base || size_bytes > file_bytes - base - offset)
        return error_set(err, "its data ends past the file's %zu bytes; the file is cut short or damaged", file_bytes);
    t->file = file;
    t->data = bytes + base + offset;
    return true;
}
