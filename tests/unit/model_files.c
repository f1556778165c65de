/* JSON, GGUF and safetensors files, sound and damaged; digests; and memory that stays flat. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/mapping.h"
#include "formats/checkpoint.h"
#include "formats/gguf.h"
#include "formats/layout.h"
#include "formats/safetensors.h"
#include "formats/scales.h"
#include "formats/weight_format.h"
#include "support/unit.h"

#define SAMPLES "tests/data/weights/"

static void assert_says(const errbuf *err, const char *words) {
    if (!strstr(err->message, words))
        fail_msg("\"%s\" lacks \"%s\"", err->message, words);
}

static json_t *parse(const char *text, errbuf *err) {
    return json_parse(text, strlen(text), "a.json", err);
}

TEST(json_is_read_as_python_writes_it) {
    errbuf err;
    g_autoptr(json_t) value = parse("\xEF\xBB\xBF{\"limit\": [-Infinity, NaN, 1000000000000000019884624838656],\r\n"
                                    "\"text\": \"\\\"NaN\\\\\", \"more\": Infinity}",
                                    &err);
    assert_ok(value, &err);
    const json_t *limit = json_object_get(value, "limit");
    assert_near(json_real_value(json_array_get(limit, 0)), -1e308, 0, 0);
    assert_true(json_is_null(json_array_get(limit, 1)));
    assert_near(json_real_value(json_array_get(limit, 2)), 1e30, 0, 0);
    assert_string_equal(json_text_at(value, "text", ""), "\"NaN\\");
}

TEST(broken_json_is_named_by_line_and_column) {
    errbuf err;
    assert_null(parse("{\"a\": Infinity,\n \"b\": oops}", &err));
    assert_says(&err, "a.json:2:10: ");
    g_autofree char *deep = g_strnfill(1000 * 1000, '[');
    assert_null(parse(deep, &err));
    assert_says(&err, "depth");
    g_autofree char *crowded = g_strnfill(JSON_MAX_ITEMS + 1, '[');
    assert_null(parse(crowded, &err));
    assert_says(&err, "which is the limit");
}

TEST(gguf_metadata_keeps_each_type_of_value) {
    errbuf err;
    g_autoptr(gguf) g = gguf_open(SAMPLES "metadata.gguf", &err);
    g_autoptr(json_t) want = parse(
        "{\"general.architecture\": \"llama\", \"general.alignment\": 64, \"i8\": -8, \"u8\": 200, \"i16\": -1600, "
        "\"u16\": 60000, \"i32\": -320000, \"u32\": 4000000000, \"i64\": -1099511627776, \"u64\": 9223372036854775808, "
        "\"f32\": 0.25, \"f64\": 0.1, \"yes\": true, \"text\": \"blå\", \"heads\": [4, 8], \"slides\": [true, false]}",
        &err);
    assert_ok(g && json_equal(gguf_metadata(g), want), &err);
    size_t n;
    g_autofree gguf_string *tokens = gguf_strings(g, "tokenizer.ggml.tokens", &n);
    assert_true(n == 3 && tokens[1].size_bytes == 3 && !memcmp(tokens[1].bytes, "\xff\0b", 3));
    g_autofree double *scores = gguf_numbers(g, "tokenizer.ggml.scores", &n);
    assert_true(n == 3 && scores[1] == -1.5);
    assert_null(gguf_strings(g, "tokenizer.ggml.scores", &n));
}

/* From a copy of the exact size, so that the sanitizers see any step outside. */
static bool read_gguf(const void *bytes, size_t size_bytes, errbuf *err) {
    g_autoptr(GBytes) file = g_bytes_new(bytes, size_bytes);
    g_autoptr(gguf) g = gguf_parse(file, err);
    g_autoptr(GTree) set = tensor_set_new();
    return g && gguf_add_tensors(g, set, err);
}

static bool read_safetensors(const void *bytes, size_t size_bytes, errbuf *err) {
    g_autoptr(GBytes) file = g_bytes_new(bytes, size_bytes);
    g_autoptr(GTree) set = tensor_set_new();
    g_autoptr(json_t) config = parse("{\"quantization_config\": {\"quant_method\": \"fp8\"}}", err);
    return safetensors_add_tensors(file, set, err) && scales_join(set, config, err);
}

static void cut_everywhere(const char *path, size_t padding_bytes, bool (*read)(const void *, size_t, errbuf *)) {
    g_autofree char *bytes = NULL;
    size_t size_bytes;
    assert_true(g_file_get_contents(path, &bytes, &size_bytes, NULL));
    errbuf err;
    assert_ok(read(bytes, size_bytes, &err), &err);
    for (size_t n = 0; n < size_bytes - padding_bytes; n++)
        assert_false(read(bytes, n, &err));
    assert_says(&err, "cut short");
}

TEST(a_file_cut_at_any_byte_is_refused) {
    cut_everywhere(SAMPLES "metadata.gguf", 64 - 24, read_gguf);
    cut_everywhere(SAMPLES "nvfp4/model.safetensors", 0, read_safetensors);
}

/* Overwrites the bytes that lie `distance` past the end of the first `landmark`. */
static bool read_patched_gguf(const char *landmark, size_t distance, uint64_t value, size_t n_bytes, errbuf *err) {
    g_autofree char *bytes = NULL;
    size_t size_bytes, at = 0;
    assert_true(g_file_get_contents(SAMPLES "metadata.gguf", &bytes, &size_bytes, NULL));
    while (memcmp(bytes + at, landmark, strlen(landmark)) != 0)
        at++;
    memcpy(bytes + at + strlen(landmark) + distance, &value, n_bytes);
    return read_gguf(bytes, size_bytes, err);
}

TEST(a_damaged_gguf_is_refused_with_the_cause) {
    const struct {
        const char *landmark;
        size_t distance, value, n_bytes;
        const char *cause;
    } cases[] = {
        {"GGUF", 0, 1, 4, "version 1"},
        {"GGUF", 0, 3 << 24, 4, "big-endian"},
        {"GGUF", 4, UINT64_MAX, 8, "the limits are"},
        {"GGUF", 12, UINT64_MAX, 8, "the limits are"},
        {"GGUF", 20, UINT64_MAX, 8, "byte 32: the header ends past"},
        {"general.alignment", 4, 0, 4, "power of two"},
        {"heads", 0, 13, 4, "type is unknown"},
        {"heads", 4, 9, 4, "holds arrays"},
        {"heads", 8, (size_t)1 << 62, 8, "10 million items"},
        {"f6", 0, 0xFF, 1, "not UTF-8"},
        {"expected.b", 0, 5, 4, "more than 4 dimensions"},
        {"expected.b", 4, (size_t)1 << 63, 8, "impossibly large"},
        {"expected.b", 20, 2, 4, "not whole Q4_0 blocks"},
        {"expected.b", 24, 0, 8, "tensor b: the next tensor does not start"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        errbuf err;
        assert_false(read_patched_gguf(cases[i].landmark, cases[i].distance, cases[i].value, cases[i].n_bytes, &err));
        assert_says(&err, cases[i].cause);
    }
}

TEST(a_gguf_type_from_the_future_still_opens) {
    errbuf err;
    assert_ok(read_patched_gguf("expected.b", 20, 999, 4, &err), &err);
}

#define ENTRY(name, type, shape, offsets)                                                                              \
    "\"" name "\": {\"dtype\": \"" type "\", \"shape\": " shape ", \"data_offsets\": " offsets "}"

TEST(damaged_safetensors_are_refused_with_the_cause) {
    const char *const cases[][2] = {
        {ENTRY("w", "F3", "[1]", "[0, 4]"), "tensor w: its type \"F3\" is unknown"},
        {ENTRY("w", "F32", "[-1]", "[0, 4]"), "not a size"},
        {ENTRY("w", "F32", "[1, 1, 1, 1, 1, 1]", "[0, 4]"), "at most 5"},
        {ENTRY("w", "F32", "[4294967296, 4294967296]", "[0, 0]"), "impossibly large"},
        {ENTRY("w", "F32", "[2]", "[0, 4]"), "do not span the 8 bytes"},
        {ENTRY("w", "F32", "[1]", "[64, 68]"), "cut short"},
        {ENTRY("v", "F32", "[16]", "[0, 64]") "," ENTRY("w", "F32", "[16]", "[0, 64]"), "overlap"},
        {"\"__metadata__\": {\"format\": \"mlx\"}", "MLX"},
        {ENTRY("w", "F8_E4M3", "[2, 4]", "[0, 8]"), "w_scale is missing"},
        {ENTRY("w", "F8_E4M3", "[2, 4]", "[0, 8]") "," ENTRY("w_scale", "F32", "[1, 3]", "[8, 20]"),
         "w_scale does not fit"},
        {ENTRY("w_blocks", "U8", "[1, 2, 16]", "[0, 32]") "," ENTRY("w_scales", "U8", "[1, 1]", "[32, 33]"),
         "w_scales does not fit"},
        {ENTRY("w_packed", "U8", "[1, 8]", "[0, 8]") "," ENTRY("w_scale", "F8_E4M3", "[1, 1]", "[8, 9]"),
         "w_scale_2 is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t header_bytes = strlen(cases[i][0]) + 2;
        g_autoptr(GString) file = g_string_new_len((char *)&header_bytes, 8);
        g_string_append_printf(file, "{%s}%064d", cases[i][0], 0);
        errbuf err;
        assert_false(read_safetensors(file->str, file->len, &err));
        assert_says(&err, cases[i][1]);
    }
}

TEST(only_names_inside_the_folder_are_inner) {
    const char *const outer[] = {"", "..", "../a", "a/../../b", "a/..", "/a", "a//b", "./a", "a\\b", "a\nb"};
    for (size_t i = 0; i < G_N_ELEMENTS(outer); i++)
        assert_false(layout_is_inner_name(outer[i]));
    assert_true(layout_is_inner_name("Q4_K_M/a..b.gguf"));
}

enum { LARGE_BYTES = 64 << 20, PIECE_BYTES = 4 << 20 };

static GBytes *map_large_file(void) {
    g_autofree char *path = NULL;
    g_autofree uint32_t *words = g_malloc(LARGE_BYTES);
    for (uint32_t i = 0; i < LARGE_BYTES / 4; i++)
        words[i] = i;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents_full(path, (char *)words, LARGE_BYTES - 5, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    errbuf err;
    GBytes *file = mapping_open(path, &err);
    g_unlink(path);
    assert_ok(file, &err);
    return file;
}

/* As Linux counts it for this one mapping. */
static size_t resident_kb(GBytes *file) {
    g_autofree char *maps = NULL, *start = g_strdup_printf("\n%zx-", (size_t)g_bytes_get_data(file, NULL));
    if (!g_file_get_contents("/proc/self/smaps", &maps, NULL, NULL))
        skip();
    return g_ascii_strtoull(strstr(strstr(maps, start), "Rss:") + strlen("Rss:"), NULL, 10);
}

TEST(the_threaded_digest_equals_the_serial_one_and_leaves_no_pages) {
    g_autoptr(GBytes) file = map_large_file();
    digest got = digest_of_files(&file, 1), want = {0};
    assert_int_equal(resident_kb(file), 0);
    size_t size_bytes;
    const char *bytes = g_bytes_get_data(file, &size_bytes);
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES)
        want = digest_join(want, digest_of(bytes + at, MIN(PIECE_BYTES, size_bytes - at)));
    assert_memory_equal(&got, &want, sizeof got);
}

/* Backwards, so that each read maps pages of the rows that were released before it. */
TEST(released_rows_leave_no_pages) {
    g_autoptr(GBytes) file = map_large_file();
    mapping_release(file, g_bytes_get_data(file, NULL), 1); /* Opening it read its first bytes. */
    enum { N_COLUMNS = 1000, ROWS_AT_ONCE = 300 };
    tensor t = {.n_rows = 50 * ROWS_AT_ONCE,
                .n_columns = N_COLUMNS,
                .format = format_named("F32"),
                .data = g_bytes_get_data(file, NULL),
                .file = file};
    for (size_t end = 50 * ROWS_AT_ONCE; end; end -= ROWS_AT_ONCE) {
        float row[N_COLUMNS];
        for (size_t i = end - ROWS_AT_ONCE; i < end; i++)
            tensor_decode_row(&t, i, row);
        assert_true(resident_kb(file) > 1000);
        tensor_release_rows(&t, end - ROWS_AT_ONCE, ROWS_AT_ONCE);
        assert_int_equal(resident_kb(file), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_read_as_python_writes_it),
        cmocka_unit_test(broken_json_is_named_by_line_and_column),
        cmocka_unit_test(gguf_metadata_keeps_each_type_of_value),
        cmocka_unit_test(a_file_cut_at_any_byte_is_refused),
        cmocka_unit_test(a_damaged_gguf_is_refused_with_the_cause),
        cmocka_unit_test(a_gguf_type_from_the_future_still_opens),
        cmocka_unit_test(damaged_safetensors_are_refused_with_the_cause),
        cmocka_unit_test(only_names_inside_the_folder_are_inner),
        cmocka_unit_test(the_threaded_digest_equals_the_serial_one_and_leaves_no_pages),
        cmocka_unit_test(released_rows_leave_no_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
