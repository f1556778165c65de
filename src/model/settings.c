#include "model/settings.h"

#include <float.h>

const json_t *setting_value(const loader *l, const char *key) {
    const json_t *value = json_object_get(l->layer_settings, key);
    if (!value)
        value = json_object_get(l->settings, key);
    return json_is_null(value) ? NULL : value;
}

bool setting_exists(const loader *l, const char *key) {
    return json_object_get(l->settings, key);
}

void setting_refuse(loader *l, const char *key, const char *expected) {
    const char *spelling = json_string_value(json_object_get(l->spellings, key));
    const json_t *value = setting_value(l, key);
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    if (text && g_str_has_suffix(text, ".0"))
        text[strlen(text) - 2] = '\0';
    loader_fail(l, "%s: %s is %.80s, not %s", l->is_gguf ? "GGUF metadata" : "config.json", spelling ? spelling : key,
                text ? text : "absent", expected);
    free(text);
}

static bool is_unset(const json_t *value) {
    return !value || (json_is_number(value) && json_number_value(value) == 0);
}

const json_t *setting_layer_item(loader *l, const char *key) {
    const json_t *list = setting_value(l, key), *item = json_array_get(list, l->layer);
    if (list && !item)
        setting_refuse(l, key, "a list with an item for each layer");
    return item;
}

static const json_t *layer_value(loader *l, const char *key) {
    const json_t *value = setting_value(l, key);
    return l->is_gguf && json_is_array(value) ? setting_layer_item(l, key) : value;
}

size_t setting_size(loader *l, const char *key, size_t max) {
    size_t size;
    if (json_to_size(layer_value(l, key), &size) && size >= 1 && size <= max)
        return size;
    g_autofree char *expected = g_strdup_printf("a whole number from 1 to %zu", max);
    setting_refuse(l, key, expected);
    return 1;
}

size_t setting_size_or(loader *l, const char *key, size_t max, size_t fallback) {
    return is_unset(layer_value(l, key)) ? fallback : setting_size(l, key, max);
}

double setting_number(loader *l, const char *key) {
    double number = json_number_value(setting_value(l, key));
    if (number >= FLT_MIN && number <= FLT_MAX)
        return number;
    setting_refuse(l, key, "a positive number");
    return 1;
}

double setting_number_or(loader *l, const char *key, double fallback) {
    return is_unset(setting_value(l, key)) ? fallback : setting_number(l, key);
}

bool setting_flag_or(loader *l, const char *key, bool fallback) {
    const json_t *value = setting_value(l, key);
    if (value && !json_is_boolean(value))
        setting_refuse(l, key, "true or false");
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

const char *setting_text_or(loader *l, const char *key, const char *fallback) {
    const json_t *value = setting_value(l, key);
    if (value && !json_is_string(value))
        setting_refuse(l, key, "a name");
    return json_is_string(value) ? json_string_value(value) : fallback;
}

bool setting_lists_layer(const loader *l, const char *key) {
    size_t index;
    const json_t *item;
    json_array_foreach (setting_value(l, key), index, item)
        if (json_is_number(item) && json_number_value(item) == l->layer)
            return true;
    return false;
}
