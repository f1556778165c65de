/* What a program that generates text must keep of a context. */
#include "model/model.h"

enum { KEY_BYTES = 2, STATE_BYTES = 4 }; /* As llama.cpp holds them. */

static uint64_t count_per_token(const attention *a) {
    const latents *l = &a->latents;
    return a->indexer.key.n_out + (l->key_value.n_out ? l->key_value.n_out + l->shared_key.n_out
                                                      : a->n_kv_heads * (a->head_dim + a->value_dim));
}

/* The mixers that a layer lacks are zeros. The few positions that a convolution keeps are left out. */
static uint64_t count_state(const layer *l) {
    return l->delta_net.n_value_heads * l->delta_net.key_dim * l->delta_net.value_dim +
           l->mamba.n_heads * l->mamba.head_dim * l->mamba.state_dim +
           l->rwkv.n_heads * l->rwkv.head_dim * l->rwkv.head_dim;
}

model_cache_size model_measure_cache(const model *m) {
    model_cache_size size = {0};
    for (size_t i = 0; i < m->n_layers; i++) {
        const layer *l = &m->layers[i];
        size.fixed_bytes += STATE_BYTES * count_state(l);
        if (l->mixer != MIXER_ATTENTION || l->attention.kv_layer != (int)i)
            continue;
        uint64_t bytes = KEY_BYTES * count_per_token(&l->attention), n_kept = l->attention.window + l->attention.chunk;
        size.fixed_bytes += n_kept * bytes;
        size.bytes_per_token += n_kept ? 0 : bytes;
    }
    return size;
}
