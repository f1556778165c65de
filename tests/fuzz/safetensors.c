/* Any bytes, read as a safetensors file whose config.json states a size of block, and GPTQ or AWQ. */
#include <string.h>

#include "formats/safetensors.h"
#include "formats/scales.h"
#include "support/decode_all.h"

#define CONFIG "{\"quantization_config\": {\"weight_block_size\": [4, 16], \"quant_method\": \"%s\"}}"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static void read_as(const char *method, GBytes *file) {
    errbuf err;
    g_autofree char *text = g_strdup_printf(CONFIG, method);
    g_autoptr(json_t) config = json_parse(text, strlen(text), "config", &err);
    g_autoptr(GTree) set = tensor_set_new();
    if (safetensors_add_tensors(file, set, &err) && scales_join(set, config, &err))
        decode_all(set);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    g_autoptr(GBytes) file = g_bytes_new_static(bytes, size_bytes);
    read_as("gptq", file);
    read_as("awq", file);
    return 0;
}
