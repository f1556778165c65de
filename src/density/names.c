#include "density/names.h"

#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "base/log.h"

enum { N_REPORTED = 20, MAX_SUFFIXES = 8 };

/* Compiled once, and kept for the life of the process. */
static const GRegex *suffix_pattern(void) {
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(
            "[-_.:/ ](?:(?<quantization>(?:UD-)?[IT]?Q\\d(?:_[A-Z0-9]{1,3}){0,3}|B?F16|F32|FP(?:4|8|16|32)"
            "|(?:MX|NV)FP4(?:_MOE)?|NF4|INT[48]|\\d{1,2}bit|AWQ|GPTQ)|GGUF|safetensors|hf|i1|imat|bnb|mlx|latest"
            "|\\d{5}-of-\\d{5})/?$",
            G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    return pattern;
}

/* Cuts one suffix off name, and keeps the first quantization that it meets. */
static bool cut_suffix(char *name, char **quantization) {
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    if (!g_regex_match(suffix_pattern(), name, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, NULL) ||
        start == 0)
        return false;
    g_autofree char *found = g_match_info_fetch_named(match, "quantization");
    if (found && *found && !*quantization)
        *quantization = g_steal_pointer(&found);
    name[start] = '\0';
    return true;
}

char *names_stem(const char *name, char **quantization) {
    g_autofree char *rest = g_strdup(g_str_has_prefix(name, "ollama:") ? name + strlen("ollama:") : name);
    g_autofree char *found = NULL;
    char *revision = strrchr(rest, '@');
    if (revision && revision > rest) {
        const char *after = revision + strcspn(revision, ":");
        memmove(revision, after, strlen(after) + 1);
    }
    for (int i = 0; i < MAX_SUFFIXES; i++)
        if (!cut_suffix(rest, &found))
            break;
    if (quantization)
        *quantization = g_strdup(found ? found : "");
    return g_path_get_basename(rest);
}

char *names_quantization(const char *name) {
    char *quantization;
    g_free(names_stem(name, &quantization));
    return quantization;
}

char *names_short(const char *name) {
    g_autofree char *quantization = NULL, *stem = names_stem(name, &quantization);
    return g_strchomp(g_strjoin(" ", stem, quantization, NULL));
}

char *names_key(const char *name) {
    g_autofree char *stem = names_stem(name, NULL);
    return g_strdelimit(g_ascii_strdown(stem, -1), "_: ", '-');
}

bool names_match(const char *pattern, const char *name) {
    if (!strpbrk(pattern, "*?") || !g_ascii_strcasecmp(pattern, name))
        return !g_ascii_strcasecmp(pattern, name);
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1), *lower_name = g_ascii_strdown(name, -1);
    return fnmatch(lower_pattern, lower_name, 0) == 0;
}

char *names_join(const GPtrArray *names, size_t n_shown) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(names->len, n_shown); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > n_shown)
        g_string_append_printf(list, " and %zu more", names->len - n_shown);
    return g_string_free(list, FALSE);
}

void names_report(const GPtrArray *names, const char *what) {
    g_autofree char *list = names_join(names, log_is_shown(LOG_DETAIL) ? SIZE_MAX : N_REPORTED);
    if (names->len > 0)
        log_message(LOG_NOTE, "%s: %s", what, list);
}
