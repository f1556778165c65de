/* From the outcomes of a dataset's questions to its results. */
#include "store/progress_state.h"

enum {
    QUESTIONS,
    NATS_PER_BYTE,
    RIGHT,
    REFERENCE_RIGHT = RIGHT + N_ACCURACIES,
    N_SUMS = REFERENCE_RIGHT + N_ACCURACIES
};

/* The units of one group's intervals, while they are gathered. */
typedef struct {
    GArray *sums[N_SUMS];
    digest last_question;
} answer_table;

/* A copy of the last unit's question joins that unit, since it is no further evidence. */
static void add_question(const dataset_progress *progress, size_t index, answer_table *units, result *r) {
    const question_outcome *outcome = &progress->outcomes[index];
    double amounts[N_SUMS] = {
        [QUESTIONS] = 1, [NATS_PER_BYTE] = progress->sums[index] / 1e6 / text_bytes(progress, index)};
    for (size_t kind = 0; kind < N_ACCURACIES; kind++) {
        amounts[RIGHT + kind] = outcome->is_right[kind];
        amounts[REFERENCE_RIGHT + kind] = outcome->is_reference_right[kind];
        r->comparison.flips[kind].n_to_right += outcome->is_right[kind] && !outcome->is_reference_right[kind];
        r->comparison.flips[kind].n_to_wrong += !outcome->is_right[kind] && outcome->is_reference_right[kind];
    }
    r->totals.n_right_by_chance += 1.0 / outcome->n_choices;
    digest question = g_array_index(progress->documents->digests, digest, index);
    size_t n_units = units->sums[0]->len + (!units->sums[0]->len || digest_compare(question, units->last_question));
    units->last_question = question;
    for (size_t which = 0; which < N_SUMS; which++)
        g_array_index(g_array_set_size(units->sums[which], n_units), double, n_units - 1) += amounts[which];
}

static result_units units_of(const answer_table *units, size_t which) {
    return (result_units){units->sums[which]->len, false, units->sums[QUESTIONS], units->sums[which]};
}

static void set_units(result *r, const answer_table *units) {
    result_units losses = units_of(units, NATS_PER_BYTE);
    r->units = result_units_copy(&losses);
    for (size_t kind = 0; kind < N_ACCURACIES; kind++) {
        result_units right = units_of(units, RIGHT + kind), reference = units_of(units, REFERENCE_RIGHT + kind);
        r->right[kind] = result_units_copy(&right);
        r->comparison.flips[kind].margin = result_units_margin(&right, &reference);
    }
}

void progress_add_answers(const dataset_progress *progress, result *const *groups) {
    document_list *documents = progress->documents;
    const uint32_t *order = document_list_by_digest(documents);
    g_autofree answer_table *tables = g_new0(answer_table, documents->groups->len);
    for (size_t i = 0; i < documents->groups->len; i++)
        for (size_t which = 0; which < N_SUMS; which++)
            tables[i].sums[which] =
                g_array_sized_new(FALSE, TRUE, sizeof(double), document_list_group(documents, i)->n_documents);
    for (size_t i = 0; i < progress->n_texts; i++) {
        size_t group_index = document_list_group_of(documents, order[i]);
        add_question(progress, order[i], &tables[0], groups[0]);
        if (group_index)
            add_question(progress, order[i], &tables[group_index], groups[group_index]);
    }
    for (size_t i = 0; i < documents->groups->len; i++) {
        set_units(groups[i], &tables[i]);
        for (size_t which = 0; which < N_SUMS; which++)
            g_array_unref(tables[i].sums[which]);
    }
}
