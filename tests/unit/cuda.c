/* The card's kernels against the CPU's, at the shapes that the tiny models lack. It skips where there is no card;
 * tests/cli/cuda.sh runs it on a stand-in. */
#include <float.h>

#include "engine/cuda/open.h"
#include "support/tiny_models.h"
#include "support/unit.h"

enum { MAX_TOKENS = 512, N_IDS = 250 };

static int32_t tokens[MAX_TOKENS];

static void need_card(void) {
    if (!cuda_count_cards(&(errbuf){0}))
        skip();
}

/* One Llama layer with random weights. */
typedef struct {
    size_t dim, hidden, head_dim, n_tokens;
    float scores; /* Multiplies the queries and the keys. */
    float inner;  /* Multiplies the values and the hidden units, and divides the matrices that read them. */
} llama_shape;

static void add_random(draft_model *d, const char *name, size_t n_rows, size_t n_columns, float scale) {
    g_autofree char *full = g_strconcat("model.", name, ".weight", NULL);
    draft_tensor *t = draft_add(d, full, n_rows, n_columns);
    for (size_t i = 0; i < t->n_values; i++)
        t->values[i] = n_rows == 1 ? 1 : (float)(g_random_double_range(-2, 2) / sqrt((double)n_columns)) * scale;
}

static opened_model make_llama(llama_shape s) {
    g_auto(draft_model) d = draft_read("llama");
    g_autofree char *settings = g_strdup_printf(
        "'num_hidden_layers': 1, 'num_attention_heads': 2, 'num_key_value_heads': 1, 'hidden_size': %zu,"
        "'intermediate_size': %zu, 'head_dim': %zu, 'vocab_size': %zu",
        s.dim, s.hidden, s.head_dim, s.n_tokens);
    draft_set(&d, settings);
    draft_rename(&d, "model.layers.1.", NULL);
    add_random(&d, "embed_tokens", s.n_tokens, s.dim, 1);
    add_random(&d, "norm", 1, s.dim, 1);
    add_random(&d, "layers.0.input_layernorm", 1, s.dim, 1);
    add_random(&d, "layers.0.post_attention_layernorm", 1, s.dim, 1);
    add_random(&d, "layers.0.self_attn.q_proj", 2 * s.head_dim, s.dim, s.scores);
    add_random(&d, "layers.0.self_attn.k_proj", s.head_dim, s.dim, s.scores);
    add_random(&d, "layers.0.self_attn.v_proj", s.head_dim, s.dim, s.inner);
    add_random(&d, "layers.0.self_attn.o_proj", s.dim, 2 * s.head_dim, 1 / s.inner);
    add_random(&d, "layers.0.mlp.gate_proj", s.hidden, s.dim, 1);
    add_random(&d, "layers.0.mlp.up_proj", s.hidden, s.dim, s.inner);
    add_random(&d, "layers.0.mlp.down_proj", s.dim, s.hidden, 1 / s.inner);
    opened_model o = draft_open(&d);
    assert_ok(o.model, &o.refusal);
    return o;
}

/* `fast` is held to int8, which these shapes are too narrow to get by themselves. */
static engine *open_on(const char *device_name, const model *m, engine_precision precision) {
    errbuf err;
    engine_options options = {precision, device_name, precision == PRECISION_FAST ? CUDA_KERNELS_INT8 : NULL,
                              .n_threads = 1};
    engine *e = engine_open(m, &options, &err);
    assert_ok(e, &err);
    return e;
}

static float *score(engine *e, const window *windows, size_t n_windows) {
    errbuf err;
    float *nats = g_new(float, n_windows *MAX_TOKENS);
    assert_ok(engine_score_sharing(e, windows, n_windows, nats, &err), &err);
    return nats;
}

static void assert_close_to_cpu(llama_shape shape, engine_precision precision, size_t n_inputs) {
    static const double bounds_nats[] = {[PRECISION_EXACT] = 1e-4, [PRECISION_HIGH] = 0.01, [PRECISION_FAST] = 0.15};
    g_auto(opened_model) o = make_llama(shape);
    window w = {tokens, n_inputs + 1, 1};
    g_autoptr(engine) cpu = open_on("cpu", o.model, PRECISION_EXACT);
    g_autoptr(engine) card = open_on("cuda", o.model, precision);
    g_autofree float *want = score(cpu, &w, 1), *got = score(card, &w, 1);
    for (size_t i = 0; i < n_inputs; i++)
        assert_near(got[i], want[i], bounds_nats[precision] * shape.scores, 0);
}

TEST(heads_of_every_width_attend_as_on_the_cpu) {
    need_card();
    static const size_t widths[] = {64, 80, 256, 512};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        assert_close_to_cpu((llama_shape){32, 16, widths[i], N_IDS, 1, 1}, PRECISION_HIGH, 140);
        assert_close_to_cpu((llama_shape){32, 16, widths[i], N_IDS, 5, 1}, PRECISION_HIGH, 140);
    }
    assert_close_to_cpu((llama_shape){32, 16, 80, N_IDS, 1, 1}, PRECISION_EXACT, 140);
}

/* In registers, in shared memory and in local memory. */
TEST(rows_of_every_width_are_held_whole) {
    need_card();
    assert_close_to_cpu((llama_shape){8, 25000, 8, N_IDS, 1, 1}, PRECISION_HIGH, 3);
    for (engine_precision precision = 0; precision <= PRECISION_FAST; precision++)
        assert_close_to_cpu((llama_shape){4100, 24, 8, N_IDS, 1, 1}, precision, 3);
}

TEST(activations_far_outside_float16_lose_nothing) {
    need_card();
    for (engine_precision precision = 0; precision <= PRECISION_FAST; precision++) {
        assert_close_to_cpu((llama_shape){32, 48, 16, N_IDS, 1, 1e8F}, precision, 40);
        assert_close_to_cpu((llama_shape){32, 48, 16, N_IDS, 1, 1e-8F}, precision, 40);
    }
}

/* The windows fork on both sides of a run of keys and of a tile of queries. */
static void assert_same_bits_alone(const model *m, engine_precision precision) {
    static const size_t forks[] = {150, 1, 63, 65, 129}, lengths[] = {150, 9, 70, 200, 131};
    enum { N_WINDOWS = G_N_ELEMENTS(forks) };
    int32_t texts[N_WINDOWS][MAX_TOKENS];
    window windows[N_WINDOWS];
    for (size_t w = 0; w < N_WINDOWS; w++) {
        for (size_t i = 0; i < lengths[w]; i++)
            texts[w][i] = tokens[i < forks[w] ? i : i + w];
        windows[w] = (window){texts[w], lengths[w], 1};
    }
    g_autoptr(engine) e = open_on("cuda", m, precision);
    g_autofree float *together = score(e, windows, N_WINDOWS);
    for (size_t w = 0, first = 0; w < N_WINDOWS; first += lengths[w++] - 1) {
        g_autofree float *alone = score(e, &windows[w], 1);
        assert_memory_equal(alone, together + first, (lengths[w] - 1) * sizeof *alone);
        assert_memory_equal(alone, together, (forks[w] - 1) * sizeof *alone);
    }
}

TEST(no_bit_depends_on_later_tokens_or_other_windows) {
    need_card();
    g_auto(opened_model) sharp = make_llama((llama_shape){32, 16, 128, N_IDS, 5, 1});
    assert_same_bits_alone(sharp.model, PRECISION_FAST);
    static const char *const names[] = {"gpt_oss", "qwen3_5_moe"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_auto(opened_model) o = tiny_open(names[i]);
        assert_same_bits_alone(o.model, PRECISION_HIGH);
    }
}

enum { N_COMPARED = 20 };

static void compare(const char *device_name, const model *m, const model *reference, token_comparison *out) {
    errbuf err;
    window w = {tokens + MAX_TOKENS - N_COMPARED - 1, N_COMPARED + 1, 1};
    g_autoptr(engine) e = open_on(device_name, m, PRECISION_EXACT);
    g_autoptr(engine) r = open_on(device_name, reference, PRECISION_EXACT);
    g_autofree float *rows = g_new(float, N_COMPARED * reference->dim), *nats = score(e, &w, 1);
    assert_ok(engine_final_rows(r, &w, 1, rows, &err), &err);
    assert_ok(engine_compare(e, reference, rows, &w, 1, out, &err), &err);
    for (size_t i = 0; i < N_COMPARED; i++)
        assert_true(out[i].nats == nats[i]);
}

/* The vocabulary takes two slices, and targets lie in both. */
TEST(comparisons_span_the_slices_of_a_vocabulary) {
    need_card();
    enum { N_TOKENS = 9001 };
    for (size_t i = MAX_TOKENS - N_COMPARED; i < MAX_TOKENS; i++)
        tokens[i] = i % 2 ? g_random_int_range(0, N_TOKENS) : N_TOKENS - (int)(MAX_TOKENS - i);
    g_random_set_seed(2);
    g_auto(opened_model) reference = make_llama((llama_shape){16, 16, 8, N_TOKENS, 1, 1});
    g_random_set_seed(2);
    g_auto(opened_model) changed = make_llama((llama_shape){16, 16, 8, N_TOKENS, 1.2F, 1});
    token_comparison want[N_COMPARED], got[N_COMPARED];
    compare("cpu", changed.model, reference.model, want);
    compare("cuda", changed.model, reference.model, got);
    size_t n_same = 0;
    for (size_t i = 0; i < N_COMPARED; i++) {
        assert_near(got[i].nats, want[i].nats, 1e-4, 0);
        assert_near(got[i].reference_nats, want[i].reference_nats, 1e-4, 0);
        assert_near(got[i].divergence_nats, want[i].divergence_nats, 1e-5, 0);
        assert_int_equal(got[i].same_top_token, want[i].same_top_token);
        n_same += got[i].same_top_token;
    }
    assert_in_range(n_same, 1, N_COMPARED - 1);
}

/* Some columns of every row as embeddings, and the later rows as the product with an identity matrix. */
static void assert_decoded_alike(const model *any, const tensor *t, const tensor *want) {
    errbuf err;
    device *d = cuda_open(0, &(engine_options){.precision = PRECISION_EXACT, .n_threads = 1}, &err);
    assert_ok(d && d->load_model(d, any, &err), &err);
    size_t width = t->n_columns, skipped = width / 3, first = t->n_rows / 2, n_outs = t->n_rows - first;
    size_t n_probes = MIN(width, 8), n_rows = MAX(t->n_rows, n_probes);
    g_autofree int32_t *ids = g_new0(int32_t, n_rows + 1);
    g_auto(batch) b = batch_lay_out(&(window){ids, n_rows + 1, 1}, NULL, 1);
    const uint32_t *rows = d->begin_batch(d, &b).positions;

    g_autofree float *probes = g_new0(float, n_probes *width), *columns = g_new(float, n_probes *n_outs);
    g_autofree float *embedded = g_new(float, t->n_rows *(width - skipped)), *wanted = g_new(float, width);
    for (size_t i = 0; i < n_probes; i++)
        probes[i * width + i * width / n_probes] = 1;
    matrix in = d->new_sums(d, n_probes, width), out = d->new_sums(d, n_probes, n_outs);
    matrix table = d->new_sums(d, t->n_rows, width - skipped);
    d->upload(d, in, probes);
    operand *x = d->new_operand(d, in, NULL, NULL, n_probes, FOR_OTHER);
    linear later_rows = {t, n_outs, width, .first_row = first, .order.group = n_outs};
    d->multiply(d, x, &(product){PRODUCT_ADD, &later_rows, .scale = 1, .out = out}, 1);
    d->download(d, columns, out, rows, n_probes);
    d->add_embedding(d, table, t, rows, skipped, 1);
    d->download(d, embedded, table, rows, t->n_rows);
    d->free_operand(d, x);
    d->free_matrix(d, in), d->free_matrix(d, out), d->free_matrix(d, table);
    d->submit(d);
    assert_ok(d->wait(d, &err), &err);
    d->close(d);

    for (size_t row = 0; row < t->n_rows; row++) {
        tensor_decode_row(want, row, wanted);
        bool is_finite = true;
        for (size_t i = 0; i < width; i++) {
            float got = i < skipped ? wanted[i] : embedded[row * (width - skipped) + i - skipped];
            if (got != wanted[i] && !(isnan(got) && isnan(wanted[i])))
                fail_msg("%s[%zu, %zu] is %.9g, not %.9g", t->name, row, i, got, wanted[i]);
            is_finite = is_finite && isfinite(wanted[i]);
        }
        for (size_t i = 0; i < n_probes && row >= first && is_finite; i++)
            assert_near(columns[i * n_outs + row - first], wanted[i * width / n_probes], FLT_MIN, 0);
    }
}

/* Against the values of each format's own code where a sample has them, and else against the CPU's. */
TEST(every_weight_format_is_decoded_to_the_last_bit) {
    need_card();
    g_auto(opened_model) any = tiny_open("llama");
    g_autoptr(GDir) folder = g_dir_open("tests/data/weights", 0, NULL);
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("tests/data/weights", name, NULL);
        g_autoptr(checkpoint) c = checkpoint_open(path, &(errbuf){0});
        for (size_t i = 0; c && i < checkpoint_n_tensors(c); i++) {
            const tensor *t = checkpoint_tensor_at(c, i);
            g_autofree char *expected = g_strconcat("expected.", t->name, NULL);
            if (g_str_has_prefix(t->name, "expected.") || !tensor_is_decodable(t) || !t->n_rows || !t->n_columns)
                continue;
            const tensor *want = checkpoint_find(c, expected);
            assert_decoded_alike(any.model, t, want ? want : t);
            g_hash_table_add(formats, (void *)t->format);
        }
    }
    assert_in_range(g_hash_table_size(formats), 36, 100);
}

int main(void) {
    g_random_set_seed(1);
    for (size_t i = 0; i < MAX_TOKENS; i++)
        tokens[i] = g_random_int_range(0, N_IDS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heads_of_every_width_attend_as_on_the_cpu),
        cmocka_unit_test(rows_of_every_width_are_held_whole),
        cmocka_unit_test(activations_far_outside_float16_lose_nothing),
        cmocka_unit_test(no_bit_depends_on_later_tokens_or_other_windows),
        cmocka_unit_test(comparisons_span_the_slices_of_a_vocabulary),
        cmocka_unit_test(every_weight_format_is_decoded_to_the_last_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
