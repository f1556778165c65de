#include "tokenizer/json_steps.h"

typedef struct {
    const char *type;
    bool (*add)(tokenizer *t, const json_t *spec, errbuf *err);
} step_type;

static bool read_text(const json_t *spec, const char *key, const char **text, errbuf *err) {
    const json_t *value = json_object_get(spec, key);
    *text = json_string_value(value);
    return (*text && strlen(*text) == json_string_length(value)) ||
           error_set(err, "\"%s\" must be a string without NUL", key);
}

static bool read_pattern(const json_t *spec, step_rule *rule, errbuf *err) {
    const json_t *either = json_object_get(spec, "pattern");
    rule->is_literal = !json_object_get(either, "Regex");
    return read_text(either, rule->is_literal ? "String" : "Regex", &rule->pattern, err);
}

static bool read_behavior(const json_t *spec, step_rule *rule, errbuf *err) {
    static const char *const names[] = {[SPLIT_ISOLATED] = "Isolated",
                                        [SPLIT_REMOVED] = "Removed",
                                        [SPLIT_WITH_PREVIOUS] = "MergedWithPrevious",
                                        [SPLIT_WITH_NEXT] = "MergedWithNext",
                                        [SPLIT_CONTIGUOUS] = "Contiguous"};
    const char *name = json_text_at(spec, "behavior", names[SPLIT_ISOLATED]);
    for (rule->behavior = 0; rule->behavior < G_N_ELEMENTS(names); rule->behavior++)
        if (g_str_equal(name, names[rule->behavior]))
            return true;
    return error_set(err, "behavior \"%s\" is not supported", name);
}

static bool add_unicode_form(tokenizer *t, const json_t *spec, errbuf *err) {
    return pipeline_add_step(t, (step_rule){.kind = STEP_UNICODE_FORM, .content = json_text_at(spec, "type", "")}, err);
}

static bool add_prepend(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule rule = {.kind = STEP_PREPEND};
    return read_text(spec, "prepend", &rule.content, err) && pipeline_add_step(t, rule, err);
}

static bool add_replace(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule rule = {.kind = STEP_REPLACE};
    return read_pattern(spec, &rule, err) && read_text(spec, "content", &rule.content, err) &&
           pipeline_add_step(t, rule, err);
}

static bool add_strip(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule left = {.kind = STEP_REPLACE, .pattern = "\\A\\s+"};
    step_rule right = {.kind = STEP_REPLACE, .pattern = "(?<!\\s)\\s++\\z"};
    return (!json_flag_at(spec, "strip_left", false) || pipeline_add_step(t, left, err)) &&
           (!json_flag_at(spec, "strip_right", false) || pipeline_add_step(t, right, err));
}

static bool add_precompiled(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule rule = {.kind = STEP_CHARACTER_MAP, .is_by_grapheme = true};
    return read_text(spec, "precompiled_charsmap", &rule.content, err) && pipeline_add_step(t, rule, err);
}

static bool add_split(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule rule = {.kind = STEP_SPLIT, .is_inverted = json_flag_at(spec, "invert", false)};
    return read_pattern(spec, &rule, err) && read_behavior(spec, &rule, err) && pipeline_add_step(t, rule, err);
}

static bool add_punctuation(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule rule = {.kind = STEP_SPLIT, .pattern = PUNCTUATION_PATTERN};
    return read_behavior(spec, &rule, err) && pipeline_add_step(t, rule, err);
}

static bool add_digits(tokenizer *t, const json_t *spec, errbuf *err) {
    const char *digits = json_flag_at(spec, "individual_digits", false) ? "\\p{N}" : "\\p{N}+";
    return pipeline_add_step(t, (step_rule){.kind = STEP_SPLIT, .pattern = digits}, err);
}

static bool add_whitespace_split(tokenizer *t, G_GNUC_UNUSED const json_t *spec, errbuf *err) {
    return pipeline_add_step(t, (step_rule){.kind = STEP_SPLIT, .pattern = "\\s+", .behavior = SPLIT_REMOVED}, err);
}

/* Rust's \w, which is Unicode's. */
#define WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"

static bool add_whitespace(tokenizer *t, G_GNUC_UNUSED const json_t *spec, errbuf *err) {
    step_rule rule = {
        .kind = STEP_SPLIT, .pattern = "[" WORD "]+|[^" WORD "\\s]+", .behavior = SPLIT_REMOVED, .is_inverted = true};
    return pipeline_add_step(t, rule, err);
}

static bool add_byte_level(tokenizer *t, const json_t *spec, errbuf *err) {
    step_rule prefix = {.kind = STEP_PREPEND, .content = " ", .only_if_absent = true};
    step_rule words = {.kind = STEP_SPLIT, .pattern = GPT2_PATTERN};
    return (!json_flag_at(spec, "add_prefix_space", true) || pipeline_add_step(t, prefix, err)) &&
           (!json_flag_at(spec, "use_regex", true) || pipeline_add_step(t, words, err)) &&
           pipeline_add_step(t, (step_rule){.kind = STEP_BYTES}, err);
}

static bool add_metaspace(tokenizer *t, const json_t *spec, errbuf *err) {
    const char *marker, *scheme = json_text_at(spec, "prepend_scheme", "always");
    if (!read_text(spec, "replacement", &marker, err))
        return false;
    if (!g_strv_contains((const char *[]){"always", "first", "never", NULL}, scheme))
        return error_set(err, "prepend_scheme \"%s\" is not supported", scheme);
    bool prepends = json_flag_at(spec, "add_prefix_space", true) && !g_str_equal(scheme, "never");
    step_rule prefix = {
        .kind = STEP_PREPEND, .content = marker, .only_if_absent = true, .only_at_start = g_str_equal(scheme, "first")};
    step_rule spaces = {.kind = STEP_REPLACE, .pattern = " ", .is_literal = true, .content = marker};
    step_rule words = {.kind = STEP_SPLIT, .pattern = marker, .is_literal = true, .behavior = SPLIT_WITH_NEXT};
    step_rule *previous = &t->steps[t->n_steps - 1].rule;
    previous->is_space_restored = prepends && !prefix.only_at_start && g_str_equal(previous->pattern, "\\s+");
    return (!prepends || pipeline_add_step(t, prefix, err)) && pipeline_add_step(t, spaces, err) &&
           (!json_flag_at(spec, "split", true) || pipeline_add_step(t, words, err));
}

static const step_type normalizers[] = {
    {"NFC", add_unicode_form},  {"NFD", add_unicode_form},        {"NFKC", add_unicode_form},
    {"NFKD", add_unicode_form}, {"Prepend", add_prepend},         {"Replace", add_replace},
    {"Strip", add_strip},       {"Precompiled", add_precompiled}, {0},
};

static const step_type pre_tokenizers[] = {
    {"ByteLevel", add_byte_level},
    {"Digits", add_digits},
    {"Metaspace", add_metaspace},
    {"Punctuation", add_punctuation},
    {"Split", add_split},
    {"Whitespace", add_whitespace},
    {"WhitespaceSplit", add_whitespace_split},
    {0},
};

/* A Sequence lists its members under members_key. */
static bool add_steps(tokenizer *t, const json_t *spec, const step_type *types, const char *members_key, errbuf *err) {
    if (!spec || json_is_null(spec))
        return true;
    const char *name = json_text_at(spec, "type", "");
    if (g_str_equal(name, "Sequence")) {
        const json_t *members = json_object_get(spec, members_key);
        for (size_t i = 0; i < json_array_size(members); i++)
            if (!add_steps(t, json_array_get(members, i), types, members_key, err))
                return false;
        return json_is_array(members) || error_set(err, "a Sequence needs the list \"%s\"", members_key);
    }
    for (const step_type *type = types; type->type; type++)
        if (g_str_equal(name, type->type))
            return type->add(t, spec, err) || error_at(err, "%s", name);
    return error_set(err, "type \"%s\" is not supported", name);
}

bool json_steps_add(tokenizer *t, const json_t *file, errbuf *err) {
    if (!add_steps(t, json_object_get(file, "normalizer"), normalizers, "normalizers", err))
        return error_at(err, "normalizer");
    if (!pipeline_add_step(t, (step_rule){.kind = STEP_ADDED_TOKENS}, err))
        return false;
    return add_steps(t, json_object_get(file, "pre_tokenizer"), pre_tokenizers, "pretokenizers", err) ||
           error_at(err, "pre_tokenizer");
}
