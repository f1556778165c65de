/* The other tensors that belong to a quantized weight: finding them, and making them parts of its storage. */
#pragma once

#include "base/rounding.h"
#include "formats/quantization.h"
#include "formats/tensor_set.h"
#include "formats/weight_format.h"

/* The weight that is being joined, and the set from which its parts are taken. */
typedef struct {
    GTree *set;
    const char *name; /* What the parts' names start with. */
    quantization_settings settings;
} weight;

static inline bool has_format(const tensor *t, const char *name) {
    return g_str_equal(t->format->name, name);
}

static inline size_t n_values(const tensor *t) {
    return t->n_rows * t->n_columns;
}

/* The length of a block, when n values have n_scales; 0 if that cannot be told. Only a stated size can be ragged. */
static inline size_t block_length(size_t n, size_t n_scales, size_t stated) {
    return stated && divide_up(n, stated) == n_scales ? MIN(stated, n) : n % n_scales ? 0 : n / n_scales;
}

tensor *parts_find(const weight *w, const char *suffix); /* NULL if it is absent. */
/* Takes it out of the set. Release with tensor_free(). */
tensor *parts_take(const weight *w, const char *suffix, errbuf *err);
void parts_drop(const weight *w, const char *suffix);
bool parts_is_blank(const tensor *part); /* Whether every byte is 0. */
/* Older versions of compressed-tensors saved zero points, unpacked and all 0, for symmetric weights too. */
void parts_drop_idle_zero_points(const weight *w);
bool parts_misfit(const tensor *part, errbuf *err); /* Returns false. */
/* The first part gives t a scaling, for its shape and format as they then are. */
MUST_USE bool parts_attach(tensor *t, storage_role role, const tensor *part, errbuf *err);
