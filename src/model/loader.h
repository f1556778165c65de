/* What the parts of src/model share while they describe one checkpoint.
 * A loader keeps its first fault and then answers with harmless values (sizes of 1, no weights), so that the parts
 * read straight through. Only code that reads a vector which it was given must test for NULL. */
#pragma once

#include "model/families.h"
#include "model/model.h"

/* Each is several times the largest that a published model has. */
enum {
    MAX_LAYERS = 512,
    MAX_WIDTH = 1 << 20,
    MAX_HEADS = 1024,
    MAX_HEAD_DIM = 2048,
    MAX_EXPERTS = 2048,
    MAX_CONV_WIDTH = 64,
    MAX_TOKENS = 1 << 24,
    MAX_CONTEXT = 1 << 30,
};

/* What a RoPE's parameters say. */
typedef struct {
    const rope *rope;
    size_t head_dim;
    query_growth growth;
    double score_factor;
} layer_positions;

struct loader {
    const checkpoint *checkpoint;
    const checkpoint *adapter; /* NULL for none. */
    bool is_gguf;
    const family *family;
    json_t *settings;  /* By their names in a Llama-style config.json; a GGUF's other keys, less their prefix. */
    json_t *spellings; /* What the file calls those of them that it names otherwise. */
    const json_t *layer_settings; /* Those of the current layer, which come first. */

    model *model;
    GPtrArray *allocations;       /* That the model owns. */
    GTree *tensors;               /* See tensor_index.h. */
    char *prefix;                 /* That their names have in the checkpoint. */
    GHashTable *claimed;          /* The set of tensors that are accounted for. */
    size_t layer;                 /* Being described. */
    char item[32];                /* An expert's number or the like, for the names that take one. */
    layer_positions positions[2]; /* The latest of a full and of a sliding layer. */

    errbuf *err;
    bool failed;
    bool is_unknown; /* The fault is one of the engine's knowledge, not of the file. */
};

void loader_fail(loader *l, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Fails with `the engine does not know WHAT "NAME"`. */
void loader_fail_unknown(loader *l, const char *what, const char *name);
void loader_check_groups(loader *l, size_t n_heads, size_t n_shared_heads);
/* Zeroed, and freed with the model. */
void *loader_allocate(loader *l, size_t count, size_t size_bytes);
/* Those of names.h, in this kind of checkpoint; NULL for none. */
const char *loader_spellings(const loader *l, role r);
/* Likewise, but only if they are the family's own. */
const char *loader_own_spellings(const loader *l, role r);

static inline bool has_trait(const loader *l, trait t) {
    return l->family->traits & t;
}
