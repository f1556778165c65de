/* Which models the density view names, and in what order they choose their places. */
#include "chart/view_density.h"

enum { N_DENSEST = 7, N_PERIODS = 10, N_LEADING = 400, MAX_RECORD_LABELS = 12 };

bool density_is_of_the_paper(const study *s, const standing *m) {
    static const char *const names[] = {"LLaMA-7B",  "Llama-2-7B-Chat",   "Phi-2", "Llama-3.2-1B-Instruct",
                                        "Bonsai-8B", "Ternary-Bonsai-8B", NULL};
    return !s->catalog->entries[m->row].is_repeat &&
           g_strv_contains(names, catalog_text(s->catalog, m->row, COLUMN_NAME));
}

typedef struct {
    const standing *model;
    double height;
} ranked;

static int compare_ranked(const void *a, const void *b) {
    const ranked *x = a, *y = b;
    return x->height != y->height ? (x->height < y->height) - (x->height > y->height)
                                  : (x->model > y->model) - (x->model < y->model);
}

/* The models that lie highest, in descending order. */
static GArray *find_leading(const density_figure *f) {
    GArray *leading = g_array_new(FALSE, FALSE, sizeof(ranked));
    double floor = 0;
    for (const standing *m = f->s->models; m < f->s->models + f->s->n_models; m++) {
        ranked r = {m, height_of(f, m, m->lead)};
        if (r.height > floor && !m->is_guessing)
            g_array_append_val(leading, r);
        if (leading->len == 2 * N_LEADING) {
            g_array_sort(leading, compare_ranked);
            floor = g_array_index(g_array_set_size(leading, N_LEADING), ranked, N_LEADING - 1).height;
        }
    }
    g_array_sort(leading, compare_ranked);
    return leading;
}

static void label_model(density_figure *f, const standing *m, label_need need) {
    lettering style = m->is_record ? STRONG_LABEL_TEXT : LABEL_TEXT;
    if (f->is_narrow) /* Larger names would push each other away from their marks. */
        style = (lettering){.size = LABEL_TEXT.size, .colour = style.colour};
    view_label_model(&f->p, f->s, m, lead_point(f, m), style, need);
}

/* The densest of each period, then of each family, then the rest from both ends of the scale. */
static void label_others(density_figure *f, const ranked *leading, size_t n) {
    bool is_named[N_PERIODS + 1] = {0};
    for (size_t i = 0; i < n; i++) {
        int period = (int)(N_PERIODS * scale_fraction(&f->p.x, leading[i].model->day));
        if (is_named[period] || leading[i].model->is_record)
            continue;
        label_model(f, leading[i].model, LABEL_WANTED);
        is_named[period] = true;
    }
    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < n; i++)
        if (g_hash_table_add(families, (char *)catalog_text(f->s->catalog, leading[i].model->row, COLUMN_FAMILY)))
            label_model(f, leading[i].model, n <= VIEW_MAX_LABELS ? LABEL_WANTED : LABEL_OPTIONAL);
    for (size_t i = 0; i < n; i++)
        label_model(f, leading[i % 4 == 3 ? n - 1 - i / 4 : i - i / 4].model,
                    n <= VIEW_MAX_LABELS ? LABEL_WANTED : LABEL_OPTIONAL);
}

void density_label_models(density_figure *f) {
    const study *s = f->s;
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (m->is_highlighted)
            label_model(f, m, LABEL_REQUIRED);
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (density_is_of_the_paper(s, m))
            label_model(f, m, LABEL_REQUIRED);
    for (size_t i = s->records->len; i-- > 0;)
        label_model(f, s->records->pdata[i], s->records->len - i <= MAX_RECORD_LABELS ? LABEL_REQUIRED : LABEL_WANTED);
    if (f->is_narrow && s->n_models > VIEW_MAX_LABELS) /* Any further name would lie beside another model's mark. */
        return;
    g_autoptr(GArray) leading = find_leading(f);
    for (size_t i = 0; i < MIN(leading->len, N_DENSEST); i++)
        label_model(f, g_array_index(leading, ranked, i).model, LABEL_WANTED);
    if (s->n_models > N_LEADING)
        return;
    label_others(f, (ranked *)leading->data, leading->len);
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (m->is_guessing)
            label_model(f, m, LABEL_OPTIONAL);
}
