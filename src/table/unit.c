#include "table/unit.h"

#include <string.h>

const unit unit_none = {"", NULL, NUMBER_PLAIN, 1, 1};

static const unit units[] = {
    {"%", "percent", NUMBER_PLAIN, 1, 1},
    {"GB", "gigabyte", NUMBER_GIGABYTES, 1, 1},
    {"MB", "megabyte", NUMBER_GIGABYTES, 1, 1e3},
    {"kB", "kilobyte", NUMBER_GIGABYTES, 1, 1e6},
    {"TB", "terabyte", NUMBER_GIGABYTES, 1e3, 1},
    {"GBytes", NULL, NUMBER_GIGABYTES, 1, 1},
    {"MBytes", NULL, NUMBER_GIGABYTES, 1, 1e3},
    {"kBytes", NULL, NUMBER_GIGABYTES, 1, 1e6},
    {"bytes", "byte", NUMBER_GIGABYTES, 1, 1e9},
    {"KiB", "kibibyte", NUMBER_GIGABYTES, 0x1p10, 1e9},
    {"MiB", "mebibyte", NUMBER_GIGABYTES, 0x1p20, 1e9},
    {"GiB", "gibibyte", NUMBER_GIGABYTES, 0x1p30, 1e9},
    {"TiB", "tebibyte", NUMBER_GIGABYTES, 0x1p40, 1e9},
    /* A letter alone is binary, as llama.cpp, ls and du write it. */
    {"K", NULL, NUMBER_GIGABYTES, 0x1p10, 1e9},
    {"M", NULL, NUMBER_GIGABYTES, 0x1p20, 1e9},
    {"G", NULL, NUMBER_GIGABYTES, 0x1p30, 1e9},
    {"T", NULL, NUMBER_GIGABYTES, 0x1p40, 1e9},
    {"B", "billion", NUMBER_BILLIONS, 1, 1},
    {"bn", NULL, NUMBER_BILLIONS, 1, 1},
    {"M", "million", NUMBER_BILLIONS, 1, 1e3},
    {"K", "thousand", NUMBER_BILLIONS, 1, 1e6},
    {"T", "trillion", NUMBER_BILLIONS, 1e3, 1},
};

static bool is_word(const char *name, const char *word) {
    size_t length = word ? strlen(word) : 0;
    return word && !g_ascii_strncasecmp(name, word, length) &&
           (!name[length] || !g_ascii_strcasecmp(name + length, "s"));
}

const unit *unit_find(const char *name, number_kind kind) {
    for (const unit *u = units; u < units + G_N_ELEMENTS(units); u++)
        if (u->kind == kind && (!g_ascii_strcasecmp(u->symbol, name) || is_word(name, u->word)))
            return u;
    return NULL;
}

bool unit_is_known(const char *name) {
    return !*name || unit_find(name, NUMBER_PLAIN) || unit_find(name, NUMBER_GIGABYTES) ||
           unit_find(name, NUMBER_BILLIONS);
}

/* A unit may be run together with the word before it, as in "sizeMB", "filesizemb" and "paramsM". */
static const unit *unit_of_word(const char *word, number_kind kind, bool is_last) {
    static const char *const nouns[] = {"size", "parameters", "params", "memory", "file", "disk", "vram", "sizein"};
    const unit *u = unit_find(word, kind);
    for (size_t i = 0; !u && i < G_N_ELEMENTS(nouns); i++) {
        const char *noun = g_strrstr(word, nouns[i]);
        u = noun ? unit_find(noun + strlen(nouns[i]), kind) : NULL;
    }
    bool is_letter = u && strlen(u->symbol) == 1 && !(u->word && strstr(word, u->word));
    return is_letter && !is_last ? NULL : u;
}

const unit *unit_of_header(const char *header, number_kind kind) {
    if (kind == NUMBER_PLAIN)
        return &unit_none;
    g_autofree char *bracketed = table_key(header + strcspn(header, "(["));
    if (unit_find(bracketed, kind))
        return unit_find(bracketed, kind);
    /* A quantization's letters are no units, and nor is the letter after a number: Q4_K_M, 7B. */
    g_autofree char *lower = g_ascii_strdown(header, -1);
    g_auto(GStrv) words = g_regex_split_simple("(?:i?q\\d(?:_[a-z0-9]{1,2}(?![a-z])){0,2}|\\d[a-z](?![a-z])|[^a-z])+",
                                               lower, G_REGEX_RAW, 0);
    size_t n = g_strv_length(words);
    n -= n > 0 && !*words[n - 1];
    for (size_t i = n; i-- > 0;) {
        const unit *u = unit_of_word(words[i], kind, i == n - 1);
        if (u)
            return u;
    }
    return &unit_none;
}

number_kind number_header_kind(const char *header) {
    g_autofree char *key = table_key(header);
    if (strstr(key, "param"))
        return NUMBER_BILLIONS;
    if (!strstr(key, "size"))
        return NUMBER_PLAIN;
    const unit *count = unit_of_header(header, NUMBER_BILLIONS), *size = unit_of_header(header, NUMBER_GIGABYTES);
    return count != &unit_none && strlen(size->symbol) < 2 ? NUMBER_BILLIONS : NUMBER_GIGABYTES;
}
