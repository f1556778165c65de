#include "score/reference_rows.h"

#include <string.h>

#include "base/log.h"
#include "score/spill.h"

/* A window's rows depend on nothing else, so they serve in any batch. */
static digest key_of(const window *w) {
    return digest_join(digest_of(w->tokens, w->n_tokens * sizeof *w->tokens), (digest){0, w->first_target});
}

bool reference_rows_find(const job *j, const window *windows, size_t n_windows, float *rows, errbuf *err) {
    size_t dim = engine_model(j->reference->engine)->dim, n_lacking = 0;
    g_autofree window *lacking = g_new(window, n_windows);
    g_autofree float **places = g_new(float *, n_windows);
    size_t n_lacking_values = 0, n_values = 0;
    for (const window *w = windows; w < windows + n_windows; n_values += window_n_targets(w++) * dim) {
        if (spill_get(j->spill, key_of(w), rows + n_values, window_n_targets(w) * dim * sizeof *rows))
            continue;
        places[n_lacking] = rows + n_values;
        lacking[n_lacking++] = *w;
        n_lacking_values += window_n_targets(w) * dim;
    }
    if (!n_lacking)
        return true;
    log_message(LOG_DETAIL, "the reference runs on %zu chunks", n_lacking);
    g_autofree float *apart = n_lacking < n_windows ? g_new(float, n_lacking_values) : NULL;
    float *made = apart ? apart : rows;
    if (!engine_final_rows(j->reference->engine, lacking, n_lacking, made, err))
        return false;
    for (size_t i = 0; i < n_lacking; made += window_n_targets(&lacking[i++]) * dim) {
        size_t size_bytes = window_n_targets(&lacking[i]) * dim * sizeof *rows;
        if (apart)
            memcpy(places[i], made, size_bytes);
        if (j->keeps_reference_rows)
            spill_put(j->spill, key_of(&lacking[i]), made, size_bytes);
    }
    return true;
}
