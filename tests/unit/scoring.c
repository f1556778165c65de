/* What a scorer is given, and seeded properties of whole runs: no way of doing the work changes a digit. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/log.h"
#include "score/spill.h"
#include "score/text_work.h"
#include "store/latest_results.h"
#include "support/unit.h"

#define MODEL "tests/data/models/gpt2"
enum { BOS = 262, N_SEEDS = 12 };

typedef struct {
    char *folder, *corpus_path, *results_path;
    GRand *random;
    run_request request;
} fixture;

static void append_named(GArray *list, const char *name, const char *source) {
    g_array_append_vals(list, &(named_source){.name = g_intern_string(name), .source = g_intern_string(source)}, 1);
}

static fixture fixture_new(guint32 seed) {
    fixture f = {.folder = g_dir_make_tmp(NULL, NULL), .random = g_rand_new_with_seed(seed)};
    f.corpus_path = g_build_filename(f.folder, "corpus.jsonl", NULL);
    f.results_path = g_build_filename(f.folder, "results", NULL);
    f.request = (run_request){
        .work = &text_work,
        .models = g_array_new(FALSE, FALSE, sizeof(named_source)),
        .datasets = g_array_new(FALSE, FALSE, sizeof(named_source)),
        .chunks = g_array_new(FALSE, FALSE, sizeof(size_t)),
        .scoring = {.protocol = protocol_named("default"), .needs_digest = true},
        .scoring.engine = {.precision = PRECISION_HIGH, .n_threads = 1},
        .shard = {0, 1},
    };
    append_named(f.request.models, "tiny", MODEL);
    append_named(f.request.models, "gzip", "gzip");
    append_named(f.request.datasets, "corpus", f.corpus_path);
    return f;
}

/* Children come before their folder. */
static void list_tree(const char *path, GPtrArray *paths) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        list_tree(child, paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

static void fixture_clear(fixture *f) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_tree(f->folder, paths);
    for (size_t i = 0; i < paths->len; i++)
        g_remove(paths->pdata[i]);
    g_array_unref(f->request.models);
    g_array_unref(f->request.datasets);
    g_array_unref(f->request.chunks);
    g_rand_free(f->random);
    g_free(f->folder);
    g_free(f->corpus_path);
    g_free(f->results_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fixture, fixture_clear)

static size_t pick(fixture *f, int first, int last) {
    return g_rand_int_range(f->random, first, last + 1);
}

/* One document or many, short and long, with repeats and groups, under each protocol in turn. */
static fixture random_fixture(guint32 seed) {
    static const char *const words[] = {" the", " in", " a", "\\n", " bl\u00E5", "<s>", "er", "7", ".", " \U0001F415"};
    fixture f = fixture_new(seed);
    const protocol *p = f.request.scoring.protocol = protocol_named(protocol_names[seed % 6]);
    size_t chunk = pick(&f, 4, 24), n_documents = seed / 6 % 2 ? pick(&f, 2, 150) : 1;
    g_array_append_val(f.request.chunks, chunk);
    f.request.stride = p->takes_stride ? pick(&f, 3, chunk) : 0;
    f.request.corpus.group_by = p->joins_documents ? NULL : "kind";
    if (pick(&f, 0, 2) == 0)
        f.request.reference = (named_source){.name = g_intern_string("other"), .source = "tests/data/models/qwen2"};
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < n_documents; i++) {
        bool repeats = i && pick(&f, 0, 9) == 0, is_long = i == 0 || pick(&f, 0, 30) == 0;
        if (!repeats)
            g_string_truncate(text, 0);
        for (size_t n = repeats ? 0 : (p->tail == TAIL_DROPPED ? 30 : 2) + pick(&f, 0, is_long ? 600 : 8); n; n--)
            g_string_append(text, words[pick(&f, 0, G_N_ELEMENTS(words) - 1)]);
        g_string_append_printf(lines, "{\"kind\": \"%zu\", \"text\": \"%s\"}\n", pick(&f, 1, 3), text->str);
    }
    assert_true(g_file_set_contents(f.corpus_path, lines->str, -1, NULL));
    return f;
}

static void describe_array(GString *text, const GArray *values) {
    for (size_t i = 0; values && i < values->len; i++)
        g_string_append_printf(text, " %a", g_array_index(values, double, i));
}

/* Every bit of the results but their timings. */
static char *describe(const GPtrArray *results) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < results->len; i++) {
        const result *r = results->pdata[i];
        const result_comparison *c = &r->comparison;
        g_string_append_printf(text, "%s %s %s %zu %zu %a %a %a %a %a", r->model, r->group ? r->group : "all",
                               r->missing ? r->missing : "complete", (size_t)r->totals.n_tokens,
                               (size_t)r->totals.n_bytes, r->totals.nats, c->change_nats, c->mean_divergence,
                               c->p99_divergence, c->top_agreement);
        describe_array(text, r->units.sizes);
        describe_array(text, r->units.amounts);
        g_string_append_printf(text, " %a", c->change_margin);
        describe_array(text, c->units.sizes);
        describe_array(text, c->units.amounts);
        for (size_t k = 0; r->positions && k < r->positions->len; k++) {
            const result_position *at = &g_array_index(r->positions, result_position, k);
            g_string_append_printf(text, " %zu-%zu %zu %a", (size_t)at->first, (size_t)at->last, (size_t)at->n_tokens,
                                   at->nats);
        }
    }
    return g_string_free(text, FALSE);
}

static char *run_once(const fixture *f) {
    errbuf err = {0};
    g_autoptr(GPtrArray) results = result_list_new();
    assert_ok(run_score(&f->request, results, &err), &err);
    return describe(results);
}

static char *read_folder(const fixture *f) {
    errbuf err = {0};
    g_autoptr(GPtrArray) results = result_list_new();
    g_autoptr(name_filter) all = name_filter_new(&(results_query){0});
    assert_ok(latest_results_read((const char *[]){f->results_path, NULL}, &(results_query){0}, all, results, &err),
              &err);
    return describe(results);
}

static void assert_gives(char *got, const char *want) {
    assert_string_equal(got, want);
    assert_null(strstr(got, "missing"));
    g_free(got);
}

TEST(shards_merge_to_the_unsharded_digits) {
    for (guint32 seed = 0; seed < N_SEEDS; seed++) {
        g_auto(fixture) f = random_fixture(seed);
        g_autofree char *want = run_once(&f);
        f.request.results_folder = f.results_path;
        size_t n_shards = pick(&f, 2, 5), first = pick(&f, 0, 4);
        for (size_t i = 0; i < n_shards; i++) {
            f.request.shard = (shard){(first + i) % n_shards, n_shards};
            g_free(run_once(&f));
        }
        assert_gives(read_folder(&f), want);
    }
}

static void cut_every_file(fixture *f) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_tree(f->results_path, paths);
    for (size_t i = 0; i < paths->len; i++) {
        GStatBuf status;
        if (g_stat(paths->pdata[i], &status) == 0 && S_ISREG(status.st_mode))
            assert_int_equal(truncate(paths->pdata[i], pick(f, 0, status.st_size)), 0);
    }
}

TEST(a_run_resumes_from_files_cut_anywhere) {
    for (guint32 seed = 100; seed < 100 + N_SEEDS; seed++) {
        g_auto(fixture) f = random_fixture(seed);
        f.request.results_folder = f.results_path;
        g_autofree char *want = run_once(&f);
        for (int round = 0; round < 2; round++) {
            cut_every_file(&f);
            assert_gives(run_once(&f), want);
        }
        assert_gives(read_folder(&f), want);
    }
}

TEST(threads_change_no_digit) {
    for (guint32 seed = 200; seed < 200 + N_SEEDS / 2; seed++) {
        g_auto(fixture) f = random_fixture(seed);
        g_autofree char *want = run_once(&f);
        f.request.scoring.engine.n_threads = pick(&f, 2, 5);
        assert_gives(run_once(&f), want);
    }
}

/* Stands before the real scorer, and writes down what passes. */
typedef struct {
    scorer base, *real;
    GString *calls;
} spy;

static bool spy_score(scorer *base, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    spy *s = (spy *)base;
    for (const window *w = windows; w < windows + n_windows; w++) {
        for (size_t i = 0; i < w->n_tokens; i++)
            g_string_append_printf(s->calls, "%s%c", i == w->first_target ? ">" : "", w->tokens[i] == BOS ? 'B' : 't');
        g_string_append_c(s->calls, w + 1 < windows + n_windows ? ' ' : '|');
    }
    return s->real->score(s->real, windows, n_windows, nats, err);
}

/* Returns the nats, after checking the calls: B is BOS, t a token, > starts the targets, and | ends a call. */
static double score_in_batches(const char *lines, size_t batch_tokens, const char *want_calls) {
    errbuf err = {0};
    g_auto(fixture) f = fixture_new(0);
    assert_true(g_file_set_contents(f.corpus_path, lines, -1, NULL));
    g_autoptr(corpus) c = corpus_open(f.corpus_path, &f.request.corpus, &err);
    g_autoptr(document_list) documents = count_documents(c, false, &err);
    g_autoptr(scored_model) s = scored_model_load(MODEL, &f.request.scoring, &err);
    assert_ok(s && scored_model_start(s, &f.request.scoring, &err), &err);
    g_autoptr(GString) calls = g_string_new(NULL);
    g_autoptr(GString) unwritten = g_string_new(NULL);
    spy watcher = {{.batch_tokens = batch_tokens, .score = spy_score}, s->scorer, calls};
    scored_model watched = *s;
    watched.scorer = &watcher.base;
    planned_task t = {.made_by = {.protocol = "default", .chunk = 4, .stride = 4}, .shard = {0, 1}};
    g_autoptr(dataset_progress) l = dataset_progress_new(documents, &t.made_by, 1);
    progress_meter m = {.line = progress_start("", ""), .total_bytes = 1};
    job j = {.task = &t,
             .source = c,
             .documents = documents,
             .progress = l,
             .meter = &m,
             .n_threads = 2,
             .scored = &watched,
             .spill = spill_new(),
             .unwritten = unwritten};
    assert_ok(model_pass_run(&j, &err), &err);
    spill_free(j.spill);
    assert_string_equal(calls->str, want_calls);
    g_autoptr(GPtrArray) results = result_list_new();
    dataset_progress_add_results(l, &(result){0}, results);
    return ((result *)results->pdata[0])->totals.nats;
}

TEST(every_chunk_has_one_bos_and_calls_are_filled_across_documents) {
    const char *lines = "{\"text\": \"0123456789\"}\n{\"text\": \"x\"}\n{\"text\": \"<s>\"}\n";
    double nats = score_in_batches(lines, 100, "B>tttt B>tttt B>tt B>t B>ttt|");
    assert_true(nats > 0);
    assert_true(nats == score_in_batches(lines, 7, "B>tttt|B>tttt B>tt B>t|B>ttt|"));
    assert_true(nats == score_in_batches(lines, 1, "B>tttt|B>tttt|B>tt|B>t|B>ttt|"));
}

int main(void) {
    log_shift_verbosity(-1);
    g_autofree char *cache = g_build_filename(g_getenv("BUILD") ? g_getenv("BUILD") : "build", "tests", "cache", NULL);
    g_setenv("XDG_CACHE_HOME", cache, TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_merge_to_the_unsharded_digits),
        cmocka_unit_test(a_run_resumes_from_files_cut_anywhere),
        cmocka_unit_test(threads_change_no_digit),
        cmocka_unit_test(every_chunk_has_one_bos_and_calls_are_filled_across_documents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
