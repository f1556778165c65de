#include "formats/quantization.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static json_t *find_settings(const json_t *config) {
    json_t *places[] = {json_object_get(config, "quantization_config"), json_object_get(config, "compression_config"),
                        json_object_get(json_object_get(config, "text_config"), "quantization_config")};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (json_object_size(places[i]))
            return places[i];
    return NULL;
}

static bool refuse(const char *method, const char *variant, errbuf *err) {
    return error_set(err,
                     "its weights are quantized with %s%s%s, which cannot be read here. Name the original model or a "
                     "GGUF of it, or serve it with vLLM and use --server",
                     method, *variant ? " " : "", variant);
}

static bool check_bitsandbytes(const json_t *settings, errbuf *err) {
    if (json_flag_at(settings, "load_in_8bit", false))
        return refuse("bitsandbytes", "int8", err);
    const char *type = json_text_at(settings, "bnb_4bit_quant_type", "fp4");
    return g_str_equal(type, "nf4") || refuse("bitsandbytes", type, err);
}

static bool check_storage(const json_t *settings, errbuf *err) {
    const char *format = json_text_at(settings, "format", "dense");
    return g_strv_contains(WORDS("dense", "mixed-precision", "float-quantized", "int-quantized", "naive-quantized",
                                 "pack-quantized", "mxfp8-quantized", "nvfp4-pack-quantized", "mxfp4-pack-quantized"),
                           format) ||
           refuse("compressed-tensors", format, err);
}

static bool check_compressed_tensors(const json_t *settings, errbuf *err) {
    if (json_object_size(json_object_get(settings, "transform_config")))
        return refuse("compressed-tensors", "after a rotation (transform_config)", err);
    const char *name;
    json_t *group;
    json_object_foreach (json_object_get(settings, "config_groups"), name, group)
        if (!check_storage(group, err))
            return false;
    return check_storage(settings, err) && check_storage(json_object_get(settings, "sparsity_config"), err);
}

static bool check_model_optimizer(const json_t *settings, errbuf *err) {
    const char *algorithm = json_text_at(settings, "quant_algo", "FP8");
    return g_strv_contains(WORDS("FP8", "FP8_PER_CHANNEL_PER_TOKEN", "NVFP4", "W4A16_NVFP4", "MIXED_PRECISION"),
                           algorithm) ||
           refuse("Model Optimizer's", algorithm, err);
}

/* Each exporter has its own key for the layout, and AutoAWQ's may be in capitals. */
static char *layout_of(const json_t *settings, const char *method) {
    const char *fallback = g_str_equal(method, "awq") ? json_text_at(settings, "version", "gemm") : "gptq";
    return g_ascii_strdown(json_text_at(settings, "checkpoint_format", json_text_at(settings, "format", fallback)), -1);
}

static bool check_qweight(const json_t *settings, const char *method, errbuf *err) {
    for (const char *const *key = WORDS("is_marlin_format", "adapter", "rotation"); *key; key++) {
        const json_t *value = json_object_get(settings, *key);
        if (value && !json_is_null(value) && !json_is_false(value))
            return refuse(method, *key, err);
    }
    if (g_str_equal(json_text_at(settings, "backend", ""), "llm-awq"))
        return refuse(method, "llm-awq", err);
    g_autofree char *layout = layout_of(settings, method);
    return g_strv_contains(g_str_equal(method, "awq") ? WORDS("gemm") : WORDS("gptq", "gptq_v2"), layout) ||
           refuse(method, layout, err);
}

/* Older exports name none. */
static const char *method_of(const json_t *settings) {
    const char *implied = json_object_get(settings, "load_in_8bit") ? "bitsandbytes" : NULL;
    return json_text_at(settings, "quant_method", json_object_get(settings, "quant_algo") ? "modelopt" : implied);
}

bool quantization_check(const json_t *config, errbuf *err) {
    if (json_object_get(json_object_get(config, "quantization"), "bits"))
        return error_set(err, QUANTIZATION_MLX_MESSAGE);
    const json_t *settings = find_settings(config);
    const char *method = method_of(settings);
    if (!method)
        return !settings || refuse("an unnamed method", "", err);
    if (g_str_equal(method, "bitsandbytes"))
        return check_bitsandbytes(settings, err);
    if (g_str_equal(method, "compressed-tensors"))
        return check_compressed_tensors(settings, err);
    if (g_str_equal(method, "modelopt"))
        return check_model_optimizer(settings, err);
    if (g_strv_contains(WORDS("gptq", "awq"), method))
        return check_qweight(settings, method, err);
    return g_strv_contains(WORDS("mxfp4", "fp8", "fbgemm_fp8"), method) || refuse(method, "", err);
}

/* Neither the engine nor llama.cpp would notice: the tensors have ordinary names and types. */
bool quantization_check_gguf(const json_t *metadata, errbuf *err) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)metadata, key, value)
        if (g_str_has_prefix(key, "prism.hadamard."))
            return error_set(err, "its weights are stored in a rotated basis (%s), which cannot be read here", key);
    return true;
}

static qweight_layout qweight_of(const json_t *settings) {
    const char *method = json_text_at(settings, "quant_method", "");
    if (!g_str_equal(method, "gptq"))
        return g_str_equal(method, "awq") ? QWEIGHT_AWQ : QWEIGHT_UNSTATED;
    g_autofree char *layout = layout_of(settings, method);
    return g_str_equal(layout, "gptq") ? QWEIGHT_GPTQ : QWEIGHT_GPTQ_V2;
}

/* Beside the method, or as compressed-tensors has it, in the first group of layers that states it. NULL if absent. */
static const json_t *stated_size(const json_t *settings, const char *key, const char *group_key) {
    const json_t *size = json_object_get(settings, key);
    const char *name;
    json_t *group;
    json_object_foreach (json_object_get(settings, "config_groups"), name, group)
        if (!size || json_is_null(size))
            size = json_object_get(json_object_get(group, "weights"), group_key);
    return json_is_null(size) ? NULL : size;
}

bool quantization_read(const json_t *config, quantization_settings *out, errbuf *err) {
    const json_t *settings = find_settings(config);
    *out = (quantization_settings){.is_stated = settings, .qweight = qweight_of(settings)};
    json_to_size(stated_size(settings, "group_size", "group_size"), &out->group_size);
    const json_t *block = stated_size(settings, "weight_block_size", "block_structure");
    return !block ||
           (json_to_size(json_array_get(block, 0), &out->block_rows) &&
            json_to_size(json_array_get(block, 1), &out->block_columns)) ||
           error_set(err, "config.json's weight_block_size or block_structure is not a list of two whole numbers");
}
