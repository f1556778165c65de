/* Tensors by name, as the readers of files collect them. */
#pragma once

#include "base/error.h"
#include "formats/storage.h"
#include "formats/tensor.h"

enum { TENSOR_SET_MAX_TENSORS = 1000 * 1000 };

struct tensor_scaling {
    storage storage;
    GBytes *files[STORAGE_N_PARTS]; /* Of the parts after the first. Owned. */
};

/* Maps a name to its tensor, and owns both. A tree, since no choice of names can make it slow. */
GTree *tensor_set_new(void);
/* Adds a copy of t, which holds a reference to t's file and owns t's scaling. Fails on a name that is taken. */
MUST_USE bool tensor_set_add(GTree *set, const tensor *t, errbuf *err);
/* Removes a tensor and hands it over, or returns NULL. Release with tensor_free(). */
tensor *tensor_set_take(GTree *set, const char *name);
void tensor_free(tensor *t); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tensor, tensor_free)
/* The names as they are now, in order. Release with g_ptr_array_unref(). */
GPtrArray *tensor_set_names(GTree *set);

/* Sets n_rows and n_columns from the shape, and measures the stored values: 0 bytes if the format is unknown. */
MUST_USE bool tensor_measure(tensor *t, size_t *size_bytes, errbuf *err);
/* Points t at size_bytes of file, `offset` bytes past `base`, if the file has them. */
MUST_USE bool tensor_place(tensor *t, GBytes *file, size_t base, uint64_t offset, size_t size_bytes, errbuf *err);
