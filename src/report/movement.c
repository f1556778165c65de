#include "report/movement.h"

#include <math.h>

#include "base/text.h"

static bool has_same_method(const board *a, const board *b) {
    const row *x = a->settings, *y = b->settings;
    return a->measure == b->measure && x->protocol == y->protocol && !islessgreater(x->chunk, y->chunk) &&
           !islessgreater(x->stride, y->stride);
}

/* A selection with its dates blanked, or NULL if it has none. */
static char *period_form(const board *b) {
    const char *selection = b->settings->selection;
    g_autoptr(GRegex) date = selection ? g_regex_new("(since|until) [^,]+", 0, 0, NULL) : NULL;
    return date && g_regex_match(date, selection, 0, NULL) ? g_regex_replace(date, selection, -1, 0, "\\1", 0, NULL)
                                                           : NULL;
}

static const board *find_period_before(const GPtrArray *boards, char *const *forms, guint index) {
    const board *b = boards->pdata[index], *before = NULL;
    for (guint i = 0; forms[index] && i < boards->len; i++) {
        const board *other = boards->pdata[i];
        if (!g_strcmp0(forms[i], forms[index]) && has_same_method(other, b) &&
            text_compare_naturally(other->settings->selection, b->settings->selection) < 0 &&
            (!before || text_compare_naturally(before->settings->selection, other->settings->selection) < 0))
            before = other;
    }
    return before;
}

static bool has_other_text(const board *earlier, const board *b) {
    for (guint column = 0; column < b->columns->len; column++) {
        const board_column *now = board_column_at(b, column),
                           *then = g_hash_table_lookup(earlier->column_of, now->name);
        if (then && then->facts->text_hash != now->facts->text_hash)
            return true;
    }
    return false;
}

static const board *find_in_edition(const GPtrArray *earlier_boards, const board *b) {
    for (guint i = 0; earlier_boards && i < earlier_boards->len; i++) {
        const board *earlier = earlier_boards->pdata[i];
        if (has_same_method(earlier, b) && earlier->settings->selection == b->settings->selection &&
            has_other_text(earlier, b))
            return earlier;
    }
    return NULL;
}

static void movement_free(void *data) {
    g_free(((movement *)data)->since);
    g_free(data);
}

movements *movements_find(const GPtrArray *boards, const GPtrArray *earlier_boards, size_t earlier_number) {
    movements *all = g_hash_table_new_full(NULL, NULL, NULL, movement_free);
    g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < boards->len; i++)
        g_ptr_array_add(forms, period_form(boards->pdata[i]));
    for (guint i = 0; i < boards->len; i++) {
        movement m = {find_period_before(boards, (char **)forms->pdata, i), NULL};
        if (m.earlier)
            m.since = g_strdup_printf("the board of the text %s", m.earlier->settings->selection);
        else if ((m.earlier = find_in_edition(earlier_boards, boards->pdata[i])))
            m.since = g_strdup_printf("edition %zu", earlier_number);
        if (m.earlier)
            g_hash_table_insert(all, boards->pdata[i], g_memdup2(&m, sizeof m));
    }
    return all;
}

const movement *movement_of(const movements *all, const board *b) {
    return g_hash_table_lookup((GHashTable *)all, b);
}

char *movement_text(const movement *m, const board_entry *entry, double *places) {
    const board_entry *then = g_hash_table_lookup(m->earlier->entry_of, entry->facts->model);
    *places = entry->rank && then && then->rank ? (double)then->rank - entry->rank : NAN;
    return isnan(*places) ? g_strdup(entry->rank ? "new" : "")
                          : g_strdup_printf(*places != 0 ? "%+.0f" : "%.0f", *places);
}
