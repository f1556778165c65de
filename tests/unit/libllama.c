/* libllama and the engine are two independent readers of one GGUF file, so each checks the other. */
#include "backend/libllama.h"
#include "support/tiny_models.h"
#include "support/unit.h"

/* More than one of libllama's slices. */
enum { N_TOKENS = 300, N_ORDINARY_IDS = 256 };
static int32_t tokens[N_TOKENS];

static scorer *open_or_skip(const char *name) {
    g_autofree char *path = g_strconcat("tests/data/models/", name, NULL);
    errbuf err;
    scorer *s = libllama_open(path, &(engine_options){.device = "cpu", .n_threads = 1}, &err);
    if (!s && strstr(err.message, "this build lacks libllama")) {
        g_free(path);
        skip();
    }
    assert_ok(s, &err);
    return s;
}

static double sum_of(const float *values, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += values[i];
    return sum;
}

TEST(it_agrees_with_the_engine) {
    static const char *const names[] = {"llama.gguf", "gpt2.gguf", "gemma3.gguf", "mixtral.gguf", "qwen3_5.gguf"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        scorer *s = open_or_skip(names[i]);
        g_auto(opened_model) o = tiny_open(names[i]);
        size_t n = MIN(N_TOKENS, s->context);
        g_autofree float *want = tiny_score(&o, PRECISION_EXACT, tokens, n);
        float got[N_TOKENS];
        errbuf err;
        assert_ok(s->score(s, &(window){tokens, n, 1}, 1, got, &err), &err);
        assert_near(sum_of(got, n - 1), sum_of(want, n - 1), 0, 3e-3);
        /* Errors cancel in a total, which would hide losses that are in the wrong places. */
        double distance = 0;
        for (size_t k = 0; k < n - 1; k++)
            distance += fabsf(got[k] - want[k]);
        assert_near(distance / (n - 1), 0, 0.05, 0);
        assert_int_equal(s->size_bytes, checkpoint_size_bytes(o.checkpoint));
        s->close(s);
    }
}

TEST(a_window_is_scored_alone_and_from_its_first_target) {
    scorer *s = open_or_skip("llama.gguf");
    window windows[] = {{tokens, N_TOKENS, 1}, {tokens + 7, 2, 1}, {tokens, N_TOKENS, N_TOKENS - 10}};
    float nats[N_TOKENS + 10];
    errbuf err;
    assert_ok(s->score(s, windows, G_N_ELEMENTS(windows), nats, &err), &err);
    for (size_t i = 0; i < 10; i++)
        assert_near(nats[N_TOKENS + i], nats[N_TOKENS - 11 + i], 0.02, 0);
    assert_false(s->score(s, &(window){(int32_t[]){1, 100000}, 2, 1}, 1, nats, &err));
    assert_non_null(strstr(err.message, "token id 100000"));
    s->close(s);
}

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < N_TOKENS; i++)
        tokens[i] = g_rand_int_range(random, 0, N_ORDINARY_IDS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_the_engine),
        cmocka_unit_test(a_window_is_scored_alone_and_from_its_first_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
