#include "store/latest_results.h"

#include <inttypes.h>
#include <math.h>

#include "store/editions.h"
#include "store/folder.h"
#include "store/listings.h"
#include "store/shown_models.h"

/* One way in which a cell was scored. */
typedef struct {
    const planned_task *task;
    kept_work *work; /* NULL if it can answer for nothing. */
    size_t dataset_index;
} attempt;

/* One model's tasks with one dataset, selection, protocol, chunk and stride. */
typedef struct {
    const planned_task *latest;
    const listing *listing;
    GArray *attempts; /* On the model as it now is, the latest last. */
    bool has_older_version;
} cell;

typedef struct {
    const char *const *folders;
    name_filter *filter;
    listings *listings;
    GPtrArray *results;
} merger;

static void cell_free(void *data) {
    g_array_unref(((cell *)data)->attempts);
    g_free(data);
}

static void add_attempt(cell *c, const planned_task *t) {
    for (size_t i = c->attempts->len; i-- > 0;)
        if (!digest_compare(store_key(&g_array_index(c->attempts, attempt, i).task->made_by), store_key(&t->made_by)))
            g_array_remove_index(c->attempts, i);
    g_array_append_vals(c->attempts, &(attempt){.task = t}, 1);
}

static int compare_cells(const void *a, const void *b) {
    size_t x = (*(cell *const *)a)->listing->rank, y = (*(cell *const *)b)->listing->rank;
    return (x > y) - (x < y);
}

/* Whether the task only guessed at the model's context, and a later one has read it for the same work. */
static bool is_outdated_guess(const shown_model *m, size_t index) {
    const planned_task *t = m->tasks->pdata[index];
    for (size_t i = m->tasks->len - 1; t->is_chunk_guessed && i > index; i--) {
        const planned_task *later = m->tasks->pdata[i];
        if (later->made_by.scorer && later->dataset == t->dataset && later->selection == t->selection &&
            later->made_by.protocol == t->made_by.protocol)
            return true;
    }
    return false;
}

static bool find_cells(const merger *g, const shown_model *m, GPtrArray *cells, errbuf *err) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < m->tasks->len; i++) {
        const planned_task *t = m->tasks->pdata[i];
        if (t->trouble == TROUBLE_BEING_WRITTEN || is_outdated_guess(m, i) ||
            !name_filter_keeps(g->filter, m->name, m->training.run, t->dataset, t->selection))
            continue;
        g_autofree char *key =
            g_strdup_printf("%p %p %s %" PRIu64 " %" PRIu64, (const void *)t->dataset, (const void *)t->selection,
                            t->made_by.protocol, t->made_by.chunk, t->made_by.stride);
        cell *c = g_hash_table_lookup(by_key, key);
        if (!c) {
            g_ptr_array_add(cells, c = g_new0(cell, 1));
            g_hash_table_insert(by_key, g_steal_pointer(&key), c);
            c->attempts = g_array_new(FALSE, FALSE, sizeof(attempt));
            if (!(c->listing = listings_find(g->listings, t, err)))
                return false;
        }
        c->latest = t;
        if (shown_model_was_read_by(m, t))
            add_attempt(c, t);
        else
            c->has_older_version |= t->made_by.scorer != NULL;
    }
    g_ptr_array_sort(cells, compare_cells);
    return true;
}

static double roughness(const provenance *made_by) {
    return precision_bound(made_by->scorer, made_by->precision);
}

/* An earlier attempt matters only if it measured the same, and more finely or against a reference. */
static bool may_add_to(const provenance *earlier, const provenance *latest) {
    return earlier->prefix == latest->prefix && (roughness(earlier) < roughness(latest) || earlier->reference);
}

/* Records are kept by document, so they may answer for a later version of the dataset than their run saw. */
static void ask_for_attempts(cell *c, GHashTable *works) {
    for (size_t i = 0; c->listing->documents && i < c->attempts->len; i++) {
        attempt *a = &g_array_index(c->attempts, attempt, i);
        const provenance *own = &a->task->made_by,
                         *latest = &g_array_index(c->attempts, attempt, c->attempts->len - 1).task->made_by;
        if (own != latest && !may_add_to(own, latest))
            continue;
        char hex[DIGEST_HEX_SIZE];
        if (!(a->work = g_hash_table_lookup(works, digest_to_hex(hex, store_key(own)))))
            g_hash_table_insert(works, g_strdup(hex), a->work = kept_work_new(own));
        a->dataset_index =
            kept_work_add_dataset(a->work, c->listing->documents, c->listing->id, c->latest->shard.count);
    }
}

static result heading_for(const shown_model *m, const cell *c, const planned_task *t, const char *missing) {
    result heading = planned_task_heading(t, missing);
    heading.model = m->name;
    heading.text_digest = c->listing->text;
    heading.made_by.training = m->training;
    return heading;
}

static void add_unscored(const merger *g, const shown_model *m, const cell *c) {
    result heading = heading_for(m, c, c->latest, model_trouble_text(c->latest->trouble));
    heading.made_by = (provenance){.protocol = heading.made_by.protocol,
                                   .chunk = heading.made_by.chunk,
                                   .stride = heading.made_by.stride,
                                   .training = m->training};
    if (!heading.missing && !c->listing->documents)
        heading.missing = "only an older version of the text was scored";
    if (!heading.missing && c->has_older_version)
        heading.missing = "only an older version of the model was scored";
    if (heading.missing) {
        *result_list_add(g->results) = heading;
        return;
    }
    g_autoptr(dataset_progress) nothing =
        dataset_progress_new(c->listing->documents, &heading.made_by, c->latest->shard.count);
    dataset_progress_add_results(nothing, &heading, g->results);
}

static const result *whole_of(const GPtrArray *results) {
    return results->pdata[0];
}

/* Whether the results of an earlier attempt stand, in place of those chosen so far. They do not hide a comparison that
 * is unfinished, nor stand against mended arithmetic that shows them to be wrong. */
static bool is_finer(const GPtrArray *earlier, const GPtrArray *chosen) {
    const result *own = whole_of(earlier), *other = whole_of(chosen);
    double bound = roughness(&own->made_by) + roughness(&other->made_by);
    if (own->missing || roughness(&own->made_by) >= roughness(&other->made_by))
        return false;
    if (other->missing)
        return !other->made_by.reference;
    return own->made_by.arithmetic >= other->made_by.arithmetic ||
           fabs(own->totals.nats - other->totals.nats) <= bound * other->totals.nats;
}

static bool compares_better(const GPtrArray *earlier, const GPtrArray *chosen) {
    const provenance *own = &whole_of(earlier)->made_by;
    if (!own->reference || whole_of(earlier)->missing)
        return false;
    return !chosen || (!digest_compare(own->reference_digest, whole_of(chosen)->made_by.reference_digest) &&
                       is_finer(earlier, chosen));
}

static void take_comparisons(GPtrArray *results, const GPtrArray *compared) {
    for (size_t i = 0; i < results->len; i++) {
        result *r = results->pdata[i];
        const result *other = compared->pdata[i];
        result_units_clear(&r->comparison.units);
        r->comparison = other->comparison;
        r->comparison.units = result_units_copy(&other->comparison.units);
        r->made_by.reference = other->made_by.reference;
        r->made_by.reference_digest = other->made_by.reference_digest;
    }
}

/* The rate is that of the finest attempt, and the comparison that of the finest with the latest reference. */
static void add_cell(const merger *g, const shown_model *m, const cell *c) {
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *rated = NULL, *compared = NULL;
    for (size_t i = c->attempts->len; i-- > 0;) {
        const attempt *a = &g_array_index(c->attempts, attempt, i);
        if (!a->work)
            continue;
        GPtrArray *results = result_list_new();
        g_ptr_array_add(all, results);
        result heading = heading_for(m, c, a->task, NULL);
        kept_work_add_results(a->work, a->dataset_index, &heading, results);
        rated = !rated || is_finer(results, rated) ? results : rated;
        compared = compares_better(results, compared) ? results : compared;
    }
    if (!rated) {
        add_unscored(g, m, c);
        return;
    }
    result *whole = rated->pdata[0];
    if (whole->missing && c->latest->trouble && m->latest->trouble == TROUBLE_FAILED)
        whole->missing = model_trouble_text(TROUBLE_FAILED);
    if (!whole->missing && compared && compared != rated && compared->len == rated->len)
        take_comparisons(rated, compared);
    for (size_t i = 0; i < rated->len; i++)
        g_ptr_array_add(g->results, g_steal_pointer(&rated->pdata[i]));
}

static bool add_model(const merger *g, const shown_model *m, errbuf *err) {
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(cell_free);
    g_autoptr(GHashTable) works =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)kept_work_free);
    if (!find_cells(g, m, cells, err))
        return false;
    for (size_t i = 0; i < cells->len; i++)
        ask_for_attempts(cells->pdata[i], works);
    g_autoptr(GList) unread = g_hash_table_get_values(works);
    for (const GList *work = unread; work; work = work->next)
        if (!kept_work_read(work->data, g->folders, err))
            return false;
    for (size_t i = 0; i < cells->len; i++)
        add_cell(g, m, cells->pdata[i]);
    return true;
}

/* A name that led nowhere is missed only until the next run. */
static void drop_mistyped_names(GArray *tasks, uint64_t last_run_start_us) {
    size_t n_kept = 0;
    for (planned_task *all = (planned_task *)tasks->data, *t = all; t < all + tasks->len; t++)
        if (t->trouble != TROUBLE_NOT_FOUND || t->run_start_us == last_run_start_us)
            all[n_kept++] = *t;
    g_array_set_size(tasks, n_kept);
}

bool latest_results_read(const char *const *folders, const results_query *query, name_filter *filter,
                         GPtrArray *results, errbuf *err) {
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(planned_task));
    for (size_t i = 0; folders[i]; i++) {
        size_t n_before = tasks->len;
        if (!plan_read_tasks(folders[i], i, tasks, err))
            return false;
        if (tasks->len == n_before)
            return error_set(err, "%s: holds no results; a run with --results makes such a folder", folders[i]);
    }
    results_edition edition;
    if (!editions_choose(tasks, query->edition, &edition, err))
        return false;
    if (query->found)
        *query->found = edition;
    g_autoptr(listings) lists = listings_new(folders, tasks);
    drop_mistyped_names(tasks, edition.time_us);
    g_array_sort(tasks, plan_compare_times);
    g_autoptr(GPtrArray) models = shown_models_find(tasks);
    merger g = {folders, filter, lists, results};
    for (size_t i = 0; i < models->len; i++)
        if (!add_model(&g, models->pdata[i], err))
            return false;
    return true;
}
