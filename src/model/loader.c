#include "model/loader.h"

void loader_fail(loader *l, const char *format, ...) {
    if (l->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_format(l->err, false, "%s", message);
    l->failed = true;
}

void loader_fail_unknown(loader *l, const char *what, const char *name) {
    l->is_unknown |= !l->failed;
    loader_fail(l, "the engine does not know the %s \"%.100s\"", what, name);
}

void *loader_allocate(loader *l, size_t count, size_t size_bytes) {
    void *memory = g_malloc0_n(count, size_bytes);
    g_ptr_array_add(l->allocations, memory);
    return memory;
}

const char *loader_own_spellings(const loader *l, role r) {
    const tensor_name *names = l->family->names;
    if (!names)
        return NULL;
    return l->is_gguf ? names[r].gguf : names[r].safetensors;
}

const char *loader_spellings(const loader *l, role r) {
    const char *own = loader_own_spellings(l, r),
               *usual = l->is_gguf ? usual_names[r].gguf : usual_names[r].safetensors;
    return own ? own : usual;
}

void loader_check_groups(loader *l, size_t n_heads, size_t n_shared_heads) {
    if (n_heads % n_shared_heads != 0)
        loader_fail(l, "layer %zu: %zu heads cannot share %zu key heads evenly", l->layer, n_heads, n_shared_heads);
}
