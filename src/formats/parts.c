#include "formats/parts.h"

tensor *parts_find(const weight *w, const char *suffix) {
    g_autofree char *name = g_strconcat(w->name, suffix, NULL);
    return g_tree_lookup(w->set, name);
}

tensor *parts_take(const weight *w, const char *suffix, errbuf *err) {
    g_autofree char *name = g_strconcat(w->name, suffix, NULL);
    g_autoptr(tensor) part = tensor_set_take(w->set, name);
    if (!part)
        error_format(err, false, "%s is missing", name);
    return part && (!part->scaling || parts_misfit(part, err)) ? g_steal_pointer(&part) : NULL;
}

void parts_drop(const weight *w, const char *suffix) {
    g_autofree char *name = g_strconcat(w->name, suffix, NULL);
    g_tree_remove(w->set, name);
}

bool parts_is_blank(const tensor *part) {
    storage_part stored = tensor_storage(part).parts[STORAGE_VALUES];
    for (size_t i = 0; i < stored.size_bytes; i++)
        if (stored.bytes[i])
            return false;
    return true;
}

void parts_drop_idle_zero_points(const weight *w) {
    const tensor *zeros = parts_find(w, "_zero_point");
    if (zeros && !has_format(zeros, "I32") && parts_is_blank(zeros))
        parts_drop(w, "_zero_point");
}

bool parts_misfit(const tensor *part, errbuf *err) {
    return error_set(err, "the shape or type of %s does not fit the quantized weight", part->name);
}

bool parts_attach(tensor *t, storage_role role, const tensor *part, errbuf *err) {
    bool has_its_type = role == STORAGE_ZEROS || role == STORAGE_GROUPS
                            ? has_format(part, "I32")
                            : tensor_is_decodable(part) && part->format->block_weights == 1;
    if (!has_its_type || !n_values(t) || !n_values(part))
        return parts_misfit(part, err);
    if (!t->scaling)
        t->scaling = g_memdup2(&(tensor_scaling){.storage = tensor_storage(t)}, sizeof(tensor_scaling));
    t->scaling->storage.parts[role] = tensor_storage(part).parts[STORAGE_VALUES];
    t->scaling->files[role] = g_bytes_ref(part->file);
    return true;
}
