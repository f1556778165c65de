/* Every weight format against the values that its own code decodes (tests/reference/weight_formats.py). */
#include <string.h>

#include "formats/checkpoint.h"
#include "formats/weight_format.h"
#include "support/unit.h"

#define EXPECTED "expected."

static checkpoint *open_sample(const char *name) {
    g_autofree char *path = g_build_filename("tests/data/weights", name, NULL);
    errbuf err;
    checkpoint *c = checkpoint_open(path, &err);
    assert_ok(c, &err);
    return c;
}

static void compare_strip(const tensor *t, const tensor *want, size_t first_row, size_t first, size_t n) {
    size_t n_rows = MIN(3, t->n_rows - first_row);
    g_autofree float *values = g_new(float, n_rows *n);
    tensor_decode_strip(t, first_row, n_rows, first, n, values, n);
    for (size_t row = first_row, i = 0; row < first_row + n_rows; row++)
        for (size_t column = first; column < first + n; column++) {
            float got = values[i++], wanted = float_of_bits(load_u32(want->data + 4 * (row * t->n_columns + column)));
            if (!(got == wanted || (isnan(got) && isnan(wanted))))
                fail_msg("%s[%zu, %zu] is %.9g, not %.9g", t->name, row, column, got, wanted);
        }
}

/* What a GPU does for act-order, where the CPU has a shorter way. */
static void compare_unpacked(const tensor *t, const tensor *want, size_t row) {
    storage s = tensor_storage(t);
    g_autofree float *values = g_new0(float, t->n_columns);
    if (!s.codes.n_bits)
        return;
    storage_unpack(&s, row, 0, t->n_columns, values);
    storage_scale(&s, row, 0, t->n_columns, values);
    for (size_t i = 0; i < t->n_columns; i++)
        assert_true(values[i] == float_of_bits(load_u32(want->data + 4 * (row * t->n_columns + i))));
}

static void compare_tensor(const tensor *t, const tensor *want) {
    assert_true(tensor_is_decodable(t));
    assert_int_equal(t->n_dims, want->n_dims);
    assert_memory_equal(t->shape, want->shape, sizeof t->shape);
    for (size_t row = 0; row < t->n_rows; row++) {
        compare_strip(t, want, row, 0, t->n_columns);
        compare_unpacked(t, want, row);
        tensor_release_rows(t, row, 1);
        for (size_t first = 1, n = t->n_columns; first < n; first += 13)
            compare_strip(t, want, row, first, 1 + first * 7 % (n - first));
    }
}

/* Nothing may be left over: every scale has joined its weight. */
static void compare_sample(const char *name, size_t n_weights) {
    g_autoptr(checkpoint) c = open_sample(name);
    size_t n_compared = 0;
    for (size_t i = 0; i < checkpoint_n_tensors(c); i++) {
        const tensor *t = checkpoint_tensor_at(c, i);
        g_autofree char *expected = g_strconcat(EXPECTED, t->name, NULL);
        if (g_str_has_prefix(t->name, EXPECTED) || t->is_filler)
            continue;
        if (!checkpoint_find(c, expected))
            fail_msg("%s is left over", t->name);
        compare_tensor(t, checkpoint_find(c, expected));
        n_compared++;
    }
    assert_int_equal(n_compared, n_weights);
}

TEST(gguf_types_equal_ggml_to_the_last_bit) {
    compare_sample("types.gguf", 21);
}

TEST(ternary_bonsai_is_read_under_both_of_its_type_numbers) {
    compare_sample("pq2_0.gguf", 2);
}

TEST(a_split_gguf_is_one_model) {
    compare_sample("split-00001-of-00003.gguf", 3);
}

TEST(a_stated_alignment_is_kept) {
    compare_sample("metadata.gguf", 1);
}

TEST(plain_floats_equal_pytorch) {
    compare_sample("plain", 7);
}

TEST(gpt_oss_experts_equal_transformers_and_are_transposed) {
    compare_sample("mxfp4", 1);
    g_autoptr(checkpoint) c = open_sample("mxfp4");
    assert_true(checkpoint_find(c, "experts.down_proj")->is_transposed);
}

TEST(fp8_equals_transformers) {
    compare_sample("fp8", 3);
}

TEST(compressed_tensors_equals_its_package) {
    compare_sample("compressed-tensors", 7);
}

TEST(nvfp4_equals_model_optimizer) {
    compare_sample("nvfp4", 1);
}

TEST(nf4_equals_bitsandbytes) {
    compare_sample("nf4", 2);
}

TEST(float64_is_rounded_as_pytorch_rounds_it) {
    compare_sample("float64", 1);
}

TEST(gptq_equals_gptqmodel_in_both_formats_and_either_order) {
    compare_sample("gptq", 5);
    compare_sample("gptq-v2", 2);
}

TEST(awq_equals_autoawq) {
    compare_sample("awq", 1);
}

TEST(packed_integers_equal_compressed_tensors) {
    compare_sample("packed", 7);
}

/* The bytes are those of codebook_digests() in the reference. They reach every point of every codebook. */
static char *digest_of_random_blocks(const weight_format *f) {
    enum { N_BLOCKS = 2048 };
    g_autofree uint8_t *bytes = g_malloc(N_BLOCKS * f->block_bytes);
    size_t exponent_byte = f->block == BLOCK_iq1_m ? 55 : 1;
    uint32_t state = 1;
    for (size_t i = 0; i < N_BLOCKS * f->block_bytes; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = state >> 24 & (i % f->block_bytes == exponent_byte ? 0xBF : 0xFF);
    }
    g_autofree float *values = g_new(float, N_BLOCKS * f->block_weights);
    f->decode[format_best_isa()](bytes, N_BLOCKS, values);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)values,
                                       N_BLOCKS * f->block_weights * sizeof *values);
}

TEST(codebook_types_equal_the_gguf_package_to_the_last_bit) {
    errbuf err;
    g_autoptr(json_t) digests = json_read_object("tests/data/weights/codebooks.json", &err);
    assert_int_equal(json_object_size(digests), 7);
    g_autoptr(checkpoint) c = open_sample("codebooks.gguf");
    const char *name;
    json_t *want;
    json_object_foreach (digests, name, want) {
        g_autofree char *got = digest_of_random_blocks(checkpoint_find(c, name)->format);
        if (!g_str_equal(got, json_string_value(want)))
            fail_msg("%s has other values", name);
    }
}

/* On odd counts and addresses, in buffers of the exact size, so that the sanitizers see any step outside. */
static void compare_instruction_sets(const weight_format *f, GRand *random) {
    size_t n_blocks = 4096 / f->block_weights + 3, n = n_blocks * f->block_weights;
    g_autofree uint8_t *bytes = g_malloc(1 + n_blocks * f->block_bytes);
    for (size_t i = 0; i <= n_blocks * f->block_bytes; i++)
        bytes[i] = g_rand_int(random);
    g_autofree float *want = g_new(float, n), *got = g_new(float, n);
    f->decode[ISA_BASELINE](bytes + 1, n_blocks, want);
    for (instruction_set isa = ISA_BASELINE; isa <= format_best_isa(); isa++) {
        memset(got, 1, n * sizeof *got);
        f->decode[isa](bytes + 1, n_blocks, got);
        for (size_t i = 0; i < n; i++)
            if (bits_of_float(got[i]) != bits_of_float(want[i]) && !(isnan(got[i]) && isnan(want[i])))
                fail_msg("%s[%zu] is %a with instruction set %d, not %a", f->name, i, got[i], isa, want[i]);
    }
}

TEST(every_instruction_set_gives_the_same_bits) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
#define COMPARE(name, ...) compare_instruction_sets(format_named(name), random);
    FOR_EACH_BLOCK_FORMAT(COMPARE)
}

/* IEEE 754's definition of binary16. */
TEST(every_finite_half_is_exact) {
    for (uint16_t half = 0; half < 0x7C00; half++) {
        int exponent = half >> 10, fraction = half & 1023;
        assert_near(load_half((uint8_t *)&half),
                    exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24), 0, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gguf_types_equal_ggml_to_the_last_bit),
        cmocka_unit_test(ternary_bonsai_is_read_under_both_of_its_type_numbers),
        cmocka_unit_test(a_split_gguf_is_one_model),
        cmocka_unit_test(a_stated_alignment_is_kept),
        cmocka_unit_test(plain_floats_equal_pytorch),
        cmocka_unit_test(gpt_oss_experts_equal_transformers_and_are_transposed),
        cmocka_unit_test(fp8_equals_transformers),
        cmocka_unit_test(compressed_tensors_equals_its_package),
        cmocka_unit_test(nvfp4_equals_model_optimizer),
        cmocka_unit_test(nf4_equals_bitsandbytes),
        cmocka_unit_test(float64_is_rounded_as_pytorch_rounds_it),
        cmocka_unit_test(gptq_equals_gptqmodel_in_both_formats_and_either_order),
        cmocka_unit_test(awq_equals_autoawq),
        cmocka_unit_test(packed_integers_equal_compressed_tensors),
        cmocka_unit_test(codebook_types_equal_the_gguf_package_to_the_last_bit),
        cmocka_unit_test(every_instruction_set_gives_the_same_bits),
        cmocka_unit_test(every_finite_half_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
