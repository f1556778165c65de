#include "store/name_filter.h"

#include <fnmatch.h>

enum { MODELS, DATASETS, SELECTIONS, N_LISTS };

struct name_filter {
    const char *const *globs[N_LISTS];
    GHashTable *matched; /* The addresses of the globs. */
};

name_filter *name_filter_new(const results_query *query) {
    name_filter f = {{query->models, query->datasets, query->selections}, g_hash_table_new(NULL, NULL)};
    return g_memdup2(&f, sizeof f);
}

void name_filter_free(name_filter *f) {
    g_hash_table_unref(f->matched);
    g_free(f);
}

/* A name with brackets in it can be typed as it is. */
static bool matches(const char *glob, const char *name) {
    return name && (g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0);
}

static bool list_keeps(name_filter *f, size_t list, const char *name, const char *other_name) {
    bool picks_some = false, is_picked = false, is_left_out = false;
    for (const char *const *glob = f->globs[list]; glob && *glob; glob++) {
        bool leaves_out = **glob == '!';
        picks_some |= !leaves_out;
        if (!matches(*glob + leaves_out, name) && !matches(*glob + leaves_out, other_name))
            continue;
        g_hash_table_add(f->matched, (char *)*glob);
        is_left_out |= leaves_out;
        is_picked = true;
    }
    return !is_left_out && (is_picked || !picks_some);
}

bool name_filter_keeps(name_filter *f, const char *model, const char *run, const char *dataset, const char *selection) {
    g_autofree char *in_run = run && f->globs[MODELS] ? g_strconcat(run, "/", model, NULL) : NULL;
    bool keeps_model = list_keeps(f, MODELS, model, in_run), keeps_dataset = list_keeps(f, DATASETS, dataset, NULL);
    return list_keeps(f, SELECTIONS, selection ? selection : "whole", NULL) && keeps_model && keeps_dataset;
}

bool name_filter_check(const name_filter *f, errbuf *err) {
    static const char *const kinds[N_LISTS] = {"model", "dataset", "selection"};
    for (size_t list = 0; list < N_LISTS; list++)
        for (const char *const *glob = f->globs[list]; glob && *glob; glob++)
            if (**glob != '!' && !g_hash_table_contains(f->matched, *glob))
                return error_usage(err, "no %s in the results matches \"%s\"", kinds[list], *glob);
    return true;
}
