/* Rows, ranks and ties of made-up results. The figures are from tests/reference/jackknife.py. */
#include <string.h>

#include "report/legend.h"
#include "rows/board.h"
#include "support/unit.h"

enum { N_DOCUMENTS = 6 };

static const double BYTES[] = {1200, 340, 5600, 980, 2100, 760};
static const double NATS[] = {830.5, 270.25, 3610, 702, 1395.75, 560.5};
static const double STEADILY_WORSE[] = {842.5, 272.25, 3671, 709, 1421.75, 569.5};
static const double WORSE_BY_CHANCE[] = {880.5, 250.25, 3690, 680, 1405.75, 580.5};

static GArray *scaled(const double *values, double factor) {
    GArray *array = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < N_DOCUMENTS; i++)
        g_array_append_vals(array, &(double){values[i] * factor}, 1);
    return array;
}

static double sum(const GArray *array) {
    double total = 0;
    for (guint i = 0; i < array->len; i++)
        total += g_array_index(array, double, i);
    return total;
}

static result *add(GPtrArray *results, const char *model, const char *dataset, const double *nats, double factor) {
    result *r = result_list_add(results);
    *r = (result){.model = model, .dataset = dataset, .text_digest = digest_of(dataset, strlen(dataset))};
    r->made_by = (provenance){.protocol = "default", .chunk = 1024, .scorer = "engine", .precision = "high"};
    r->units = (result_units){.n = N_DOCUMENTS, .sizes = scaled(BYTES, 1), .amounts = scaled(nats, factor)};
    r->totals =
        (result_totals){.n_documents = N_DOCUMENTS, .n_bytes = sum(r->units.sizes), .nats = sum(r->units.amounts)};
    return r;
}

/* Each board's ranks and marks, as "a 1, b 2=; c 1". */
static void assert_ranking(const GPtrArray *results, const char *expected) {
    errbuf err;
    g_autoptr(GPtrArray) rows = rows_new();
    rows_add_results(rows, results, false);
    g_autoptr(GPtrArray) boards = boards_gather(rows, MEASURE_RATE, &err);
    assert_ok(boards, &err);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; boards && i < boards->len; i++) {
        const board *b = boards->pdata[i];
        for (guint place = 0; place < b->entries->len; place++) {
            const board_entry *entry = b->entries->pdata[place];
            g_string_append_printf(text, "%s%s %u%s",
                                   place ? ", "
                                   : i   ? "; "
                                         : "",
                                   entry->facts->model, entry->rank, legend_verdict_marks[entry->verdict]);
        }
    }
    assert_string_equal(text->str, expected);
}

TEST(a_row_has_the_rate_its_interval_and_the_paired_change) {
    g_autoptr(GPtrArray) results = result_list_new();
    g_autoptr(GPtrArray) rows = rows_new();
    const result *reference = add(results, "f32", "d", NATS, 1);
    result *quantized = add(results, "q4", "d", STEADILY_WORSE, 1);
    quantized->made_by.reference = "f32";
    quantized->comparison.change_nats = quantized->totals.nats - reference->totals.nats;
    quantized->comparison.change_margin = result_units_margin(&quantized->units, &reference->units);
    rows_add_results(rows, results, false);
    const row *first = rows->pdata[0], *second = rows->pdata[1];
    assert_near(first->compression_rate, 12.102936881045961, 0, 1e-14);
    assert_near(first->ci_low, 12.102936881045961 - 1.196599234330014, 0, 1e-12);
    assert_near(first->ci_high, 12.102936881045961 + 1.196599234330014, 0, 1e-12);
    assert_near(second->rate_change, second->compression_rate - first->compression_rate, 1e-12, 0);
    assert_near(second->rate_change_high - second->rate_change, 0.02604650514760439, 0, 1e-10);
}

TEST(pairing_tells_apart_models_whose_intervals_overlap) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "worse", "d", STEADILY_WORSE, 1);
    add(results, "better", "d", NATS, 1);
    assert_ranking(results, "better 1, worse 2");
}

TEST(a_gap_as_large_that_varies_by_document_is_a_tie) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "worse", "d", WORSE_BY_CHANCE, 1);
    add(results, "better", "d", NATS, 1);
    assert_ranking(results, "better 1, worse 2=");
}

TEST(a_steady_gap_below_the_bound_of_the_precision_is_a_tie) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "a", "d", NATS, 1);
    add(results, "b", "d", NATS, 1 + 0.9e-4);
    add(results, "c", "d", NATS, 1 + 2.1e-4);
    add(results, "fast", "d", NATS, 1 + 3e-3)->made_by.precision = "fast";
    add(results, "e", "d", NATS, 1.1)->made_by.precision = "exact";
    add(results, "f", "d", NATS, 1.10001)->made_by.precision = "exact";
    assert_ranking(results, "a 1, b 2=, c 3, fast 4=, e 5, f 6");
}

TEST(a_baseline_without_an_interval_is_a_yardstick) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "model", "d", NATS, 1);
    const struct {
        const char *name;
        double factor;
    } baselines[] = {{"near", 1.05}, {"far", 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(baselines); i++) {
        result *r = add(results, baselines[i].name, "d", NATS, baselines[i].factor);
        r->made_by.scorer = "baseline";
        r->units.n = 1;
    }
    assert_ranking(results, "model 1, near 2?, far 3");
}

TEST(groups_and_other_chunk_sizes_stay_out_of_the_average) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "a", "d", NATS, 1);
    add(results, "a", "d", NATS, 9)->group = "hard";
    add(results, "a", "d", NATS, 9)->made_by.chunk = 16;
    add(results, "b", "d", NATS, 2);
    add(results, "b", "d", NATS, 2)->group = "hard";
    add(results, "b", "d", NATS, 2)->made_by.chunk = 16;
    assert_ranking(results, "a 1, b 2; b 1, a 2");
}

TEST(other_text_or_another_protocol_is_another_board) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "a", "d", NATS, 1);
    add(results, "b", "d", NATS, 2)->text_digest.low++;
    add(results, "c", "d", NATS, 3)->made_by.protocol = "hf";
    add(results, "d", "d", NATS, 4)->made_by.stride = 512;
    add(results, "e", "d", NATS, 5);
    assert_ranking(results, "a 1, e 2; b 1; c 1; d 1");
}

TEST(missing_work_gets_no_rank) {
    g_autoptr(GPtrArray) results = result_list_new();
    add(results, "absent", "easy", NATS, 0.1);
    add(results, "sharded", "easy", NATS, 0.1);
    add(results, "sharded", "hard", NATS, 0.1)->missing = "shard 1 of 2 is missing";
    add(results, "whole", "easy", NATS, 1);
    add(results, "whole", "hard", NATS, 2);
    assert_ranking(results, "whole 1, absent 0, sharded 0");
}

TEST(chat_models_are_known_by_name_or_template) {
    assert_true(row_is_chat_tuned(&(row){.model = "SmolLM2-135M-Instruct"}));
    assert_true(row_is_chat_tuned(&(row){.model = "gemma-3-1b-it-Q4_K_M.gguf"}));
    assert_true(row_is_chat_tuned(&(row){.model = "Qwen3-0.6B", .chat_template = 1}));
    assert_false(row_is_chat_tuned(&(row){.model = "Qwen3-0.6B-Base", .chat_template = 1}));
    assert_false(row_is_chat_tuned(&(row){.model = "bitnet-4bit"}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_the_rate_its_interval_and_the_paired_change),
        cmocka_unit_test(pairing_tells_apart_models_whose_intervals_overlap),
        cmocka_unit_test(a_gap_as_large_that_varies_by_document_is_a_tie),
        cmocka_unit_test(a_steady_gap_below_the_bound_of_the_precision_is_a_tie),
        cmocka_unit_test(a_baseline_without_an_interval_is_a_yardstick),
        cmocka_unit_test(groups_and_other_chunk_sizes_stay_out_of_the_average),
        cmocka_unit_test(other_text_or_another_protocol_is_another_board),
        cmocka_unit_test(missing_work_gets_no_rank),
        cmocka_unit_test(chat_models_are_known_by_name_or_template),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
