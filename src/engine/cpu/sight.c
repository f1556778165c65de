/* A batch lists each tree of spans depth first. So a row follows from an earlier one exactly when no row after that
 * one, up to itself, goes back to its position or before. */
#include "engine/cpu/sight.h"

#include "engine/cpu/cpu.h"

static size_t earliest_seen(const attention *a, size_t position) {
    if (a->chunk)
        return position - position % a->chunk;
    return a->window && position >= a->window ? position + 1 - a->window : 0;
}

sight sight_of(const attention *a, const batch *b, query_rows queries, matrix allowed) {
    const uint32_t *positions = b->indices.positions + queries.first_row;
    sight s = {b, queries, allowed, .first_position = SIZE_MAX};
    for (size_t i = 0; i < queries.n_rows; i++) {
        s.earliest[i] = (uint32_t)earliest_seen(a, positions[i]);
        s.n_shared[i] = i ? MIN(s.n_shared[i - 1], positions[i]) : positions[i];
        s.first_position = MIN(s.first_position, s.earliest[i]);
        s.end_position = MAX(s.end_position, (size_t)positions[i] + 1);
    }
    for (size_t i = queries.n_rows; i-- > 0;) {
        size_t before = b->indices.rows_before[queries.first_row + i];
        s.descendants[i] |= 1U << i;
        if (before != NO_ROW_BEFORE && before >= queries.first_row)
            s.descendants[before - queries.first_row] |= s.descendants[i];
    }
    return s;
}

void sight_list_path(const batch *b, const row_span *span, size_t start, size_t end, uint32_t *rows) {
    while (end > start) {
        span = batch_span_at(b, span, end - 1);
        size_t first = MAX(start, span->first_position);
        for (size_t position = first; position < end; position++)
            rows[position - start] = (uint32_t)(span->first_row + position - span->first_position);
        end = first;
    }
}

static bool sees_whole_run(const sight *s, size_t start) {
    bool sees = !s->allowed.values && s->n_shared[s->queries.n_rows - 1] >= start + RUN_POSITIONS;
    for (size_t i = 0; i < s->queries.n_rows; i++)
        sees &= s->earliest[i] <= start;
    return sees;
}

/* For each position of the run, the queries whose window, chunk or mask admits it. */
static void find_admitting(const sight *s, size_t start, uint32_t admitting[RUN_POSITIONS]) {
    for (size_t i = 0; i < s->queries.n_rows; i++)
        if (s->earliest[i] < start + RUN_POSITIONS)
            admitting[MAX(s->earliest[i], start) - start] |= 1U << i;
    for (size_t offset = 1; offset < RUN_POSITIONS; offset++)
        admitting[offset] |= admitting[offset - 1];
    for (size_t i = 0; s->allowed.values && i < s->queries.n_rows; i++) {
        size_t row = s->queries.first_row + i;
        size_t end = MIN(start + RUN_POSITIONS, (size_t)s->batch->indices.positions[row] + 1);
        const word *bits = (const word *)matrix_row(s->allowed, row);
        for (size_t position = start; position < end; position++)
            admitting[position - start] &= ~((~bits[position / 32] >> position % 32 & 1) << i);
    }
}

void sight_list_keys(const sight *s, size_t start, key_list *keys) {
    const uint32_t *positions = s->batch->indices.positions;
    size_t n_ancestors = CLAMP(s->n_shared[0], start, start + RUN_POSITIONS) - start;
    sight_list_path(s->batch, s->queries.span, start, start + n_ancestors, keys->rows);
    keys->n_keys = n_ancestors;
    keys->n_expired = 0;
    keys->is_path = keys->is_seen_by_all = sees_whole_run(s, start);
    if (keys->is_seen_by_all)
        return;

    uint32_t admitting[RUN_POSITIONS] = {0};
    find_admitting(s, start, admitting);
    for (size_t i = 0, n_sharing = s->queries.n_rows; i < n_ancestors; i++) {
        while (n_sharing > 1 && s->n_shared[n_sharing - 1] <= start + i)
            n_sharing--;
        keys->viewers[i] = admitting[i] & (uint32_t)((UINT64_C(1) << n_sharing) - 1);
    }
    for (size_t i = 0, row = s->queries.first_row; i < s->queries.n_rows; i++, row++)
        if (positions[row] - start < RUN_POSITIONS) {
            keys->rows[keys->n_keys] = (uint32_t)row;
            keys->viewers[keys->n_keys++] = admitting[positions[row] - start] & s->descendants[i];
        }
    while (keys->n_expired < keys->n_keys && !keys->viewers[keys->n_expired])
        keys->n_expired++;
    keys->is_path = keys->n_keys && positions[keys->rows[keys->n_keys - 1]] == start + keys->n_keys - 1;
}
