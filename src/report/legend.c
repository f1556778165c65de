#include "report/legend.h"

#include <math.h>

const char *const legend_verdict_marks[] = {[BOARD_APART] = "", [BOARD_TIED] = "=", [BOARD_UNTESTED] = "?"};
const char *const legend_verdict_notes[] = {
    [BOARD_TIED] = "= cannot be told apart from the model ranked just above.",
    [BOARD_UNTESTED] =
        "? may be tied with the model just above: the test needs per-document results, of two documents or more.",
};

static bool has_file_size(const row *r) {
    return r->size_gb > 0;
}

static bool has_parameters(const row *r) {
    return r->parameters > 0;
}

bool legend_has_file_sizes(const board *b) {
    return board_any_cell(b, has_file_size);
}

bool legend_has_parameters(const board *b) {
    return board_any_cell(b, has_parameters);
}

char *legend_size(double size) {
    return isnan(size) ? g_strdup("") : g_strdup_printf(size < 999.5 ? "%.3g" : "%.0f", size);
}

bool legend_is_of_questions(const board *b) {
    return row_is_of_questions(b->settings);
}

bool legend_is_cloze(const row *r) {
    return !g_strcmp0(r->style, "cloze");
}

const char *legend_meaning(const board *b) {
    return legend_is_of_questions(b) ? "Right answers in % of the questions" : "Compressed size in % of the text";
}

int legend_decimals(const board *b) {
    return row_higher_is_better(b->measure) ? 2 : 3;
}

static bool is_at_chance(const row *r) {
    return r->at_chance == 1;
}

const char *legend_cell_mark(const row *r) {
    return !r ? "" : row_is_lossy(r) ? LEGEND_LOSSY : is_at_chance(r) ? LEGEND_AT_CHANCE : "";
}

static char *bytes_text(double n_bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB"};
    size_t unit = 0;
    for (; n_bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        n_bytes /= 1000;
    return g_strdup_printf("%.3g %s", n_bytes, units[unit]);
}

static void append_amount_of_text(GString *title, const board *b) {
    double n_documents = 0, n_bytes = 0;
    for (guint column = 0; column < b->columns->len; column++) {
        n_documents += board_column_at(b, column)->facts->documents;
        n_bytes += board_column_at(b, column)->facts->bytes;
    }
    g_autofree char *size = bytes_text(n_bytes);
    if (n_documents > 0 && legend_is_of_questions(b))
        g_string_append_printf(title, "; %.0f question%s", n_documents, n_documents == 1 ? "" : "s");
    else if (n_documents > 0 && n_bytes > 0)
        g_string_append_printf(title, "; %.0f document%s, %s", n_documents, n_documents == 1 ? "" : "s", size);
    for (guint column = 0; b->has_rival_text && column < b->columns->len; column++) {
        const row *facts = board_column_at(b, column)->facts;
        if (facts->text_hash)
            g_string_append_printf(title, "; %s is text %.8s", facts->dataset, facts->text_hash);
    }
}

static char *title_of_questions(const board *b) {
    if (b->split_of)
        return g_strdup_printf("%s, by subject", b->split_of);
    GString *title = g_string_new("Multiple choice, by ");
    g_string_append(title, board_any_cell(b, legend_is_cloze) ? "acc_norm" : "acc");
    if (!isnan(b->settings->chunk))
        g_string_append_printf(title, ", in a context of %.0f tokens", b->settings->chunk);
    if (b->settings->selection)
        g_string_append_printf(title, "; %s", b->settings->selection);
    append_amount_of_text(title, b);
    return g_string_free(title, FALSE);
}

char *legend_title(const board *b) {
    if (legend_is_of_questions(b))
        return title_of_questions(b);
    const row *settings = b->settings;
    if (b->split_of)
        return g_strdup_printf("%s, by %s", b->split_of, b->is_by_position ? "position in the chunk" : "group");
    GString *title = g_string_new(row_is_published(settings) ? "As " : "Protocol ");
    g_string_append(title, settings->protocol ? settings->protocol : "not stated");
    if (!isnan(settings->chunk))
        g_string_append_printf(title, ", chunks of %.0f tokens", settings->chunk);
    if (!isnan(settings->stride) && settings->stride != settings->chunk)
        g_string_append_printf(title, ", stride %.0f", settings->stride);
    if (settings->selection)
        g_string_append_printf(title, "; %s", settings->selection);
    append_amount_of_text(title, b);
    return g_string_free(title, FALSE);
}

static const char *missing_cause(const board *b, const board_entry *entry, guint column) {
    const row *r = board_cell(b, entry, column);
    return r ? r->missing : row_is_published(b->settings) ? "not published" : "not scored";
}

/* Neighbouring datasets that lack a result for one cause are named together. */
static void describe_missing(const board *b, GPtrArray *sentences) {
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        g_autoptr(GString) datasets = g_string_new(NULL);
        for (guint column = 0; column < b->columns->len; column++) {
            const char *cause = missing_cause(b, entry, column);
            if (!cause)
                continue;
            g_string_append_printf(datasets, "%s%s", datasets->len ? ", " : "", board_column_at(b, column)->name);
            if (column + 1 < b->columns->len && !g_strcmp0(cause, missing_cause(b, entry, column + 1)))
                continue;
            g_ptr_array_add(sentences, g_strdup_printf("%s on %s: %s", entry->facts->model, datasets->str, cause));
            g_string_truncate(datasets, 0);
        }
    }
}

void legend_list_missing(const board *b, GPtrArray *sentences) {
    if (!row_is_published(b->settings))
        describe_missing(b, sentences);
}

static bool any_cell_here_or_in_splits(const board *b, bool (*test)(const row *)) {
    for (guint i = 0; i < b->splits->len; i++)
        if (board_any_cell(b->splits->pdata[i], test))
            return true;
    return board_any_cell(b, test);
}

static bool has_verdict(const board *b, board_verdict verdict) {
    for (guint i = 0; i < b->entries->len; i++)
        if (((const board_entry *)b->entries->pdata[i])->verdict == verdict)
            return true;
    return false;
}

static bool has_two_ranks(const board *b) {
    return b->entries->len > 1 && ((const board_entry *)b->entries->pdata[1])->rank;
}

static void note_if(bool applies, GPtrArray *notes, const char *text) {
    if (applies)
        g_ptr_array_add(notes, g_strdup(text));
}

GPtrArray *legend_notes(const board *b, const movement *moved) {
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    const char *caveat = row_caveat(b->settings);
    note_if(has_verdict(b, BOARD_TIED), notes, legend_verdict_notes[BOARD_TIED]);
    note_if(has_verdict(b, BOARD_UNTESTED), notes, legend_verdict_notes[BOARD_UNTESTED]);
    if (moved)
        g_ptr_array_add(notes, g_strdup_printf(LEGEND_MOVED " is the number of places gained since %s.", moved->since));
    note_if(board_any_cell(b, row_is_chat_tuned), notes,
            legend_is_of_questions(b) ? LEGEND_CHAT " seems tuned for chat, and was asked without its chat template."
                                      : LEGEND_CHAT
                " seems tuned for chat, which this measure is unfair to; compare base models.");
    note_if(any_cell_here_or_in_splits(b, is_at_chance), notes,
            LEGEND_AT_CHANCE
            " no better than guessing, within its interval; the answer's bits per byte may still tell models apart.");
    note_if(any_cell_here_or_in_splits(b, row_is_lossy), notes,
            LEGEND_LOSSY " the tokenizer dropped or rewrote over 0.1% of the bytes.");
    note_if(any_cell_here_or_in_splits(b, row_is_within_document), notes,
            LEGEND_WITHIN_DOCUMENT " within-document interval: it says nothing of other documents.");
    note_if(has_two_ranks(b) && !board_has_intervals(b), notes,
            "There are no intervals, so a small gap may be chance.");
    note_if(b->has_rival_text, notes, "A dataset's text differs between these boards, so they are ranked apart.");
    note_if(caveat, notes, caveat);
    guint first_missing = notes->len;
    describe_missing(b, notes);
    for (guint i = first_missing; i < notes->len; i++) {
        g_autofree char *sentence = notes->pdata[i];
        notes->pdata[i] = g_strconcat("No rank for ", sentence, ".", NULL);
    }
    return notes;
}

static void append_fact(GString *line, const char *label, const char *value) {
    if (value)
        g_string_append_printf(line, " · %s %s", label, value);
}

GPtrArray *legend_provenance(const board *b) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint column = 0; column < b->columns->len; column++) {
        const row *r = board_column_at(b, column)->facts;
        GString *line = g_string_new(r->dataset);
        if (r->documents > 0 && r->style)
            g_string_append_printf(line, " · questions %.0f · %s · shots %.0f", r->documents, r->style, r->shots);
        else if (r->documents > 0 && r->bytes > 0)
            g_string_append_printf(line, " · documents %.0f · bytes %.0f", r->documents, r->bytes);
        append_fact(line, "text", r->text_hash);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    for (guint i = 0; i < b->entries->len; i++) {
        const row *r = ((const board_entry *)b->entries->pdata[i])->facts;
        GString *line = g_string_new(r->model);
        append_fact(line, "scorer", r->scorer);
        append_fact(line, "precision", r->precision);
        append_fact(line, row_is_baseline(r) ? "as" : "kernels", r->kernels);
        append_fact(line, "prefix", r->prefix);
        append_fact(line, "model", r->model_hash);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}
