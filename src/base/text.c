#include "base/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

char *text_from_double(char out[TEXT_NUMBER_SIZE], double value) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(out, TEXT_NUMBER_SIZE, formats[i], value), NULL) == value)
            break;
    return out;
}

bool text_to_double(const char *text, double *value) {
    char *end;
    *value = g_ascii_strtod(text, &end);
    /* strtod also takes hexadecimal, which nobody means. */
    return end != text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
        if (reorders_text)
            g_string_append_printf(out, "\\u%04x", c);
        else if (g_unichar_iscntrl(c))
            g_string_append_printf(out, "\\x%02x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

/* Levenshtein's distance, ignoring ASCII case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t n = strlen(b);
    g_autofree size_t *row = g_new(size_t, n + 1);
    for (size_t j = 0; j <= n; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= n; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[n];
}

char *text_suggest(const char *word, const char *const *choices) {
    const char *nearest = NULL;
    size_t least = strlen(word) / 3 + 2;
    for (const char *const *choice = choices; *choice; choice++) {
        size_t distance = edit_distance(word, *choice);
        if (distance < least) {
            least = distance;
            nearest = *choice;
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean \"%s\"?", nearest);
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return g_strconcat("choose from ", list, NULL);
}

int text_compare_naturally(const char *a, const char *b) {
    const char *x = a, *y = b;
    while (*x && *y) {
        if (g_ascii_isdigit(*x) && g_ascii_isdigit(*y)) {
            x += strspn(x, "0");
            y += strspn(y, "0");
            size_t x_digits = strspn(x, DIGITS), y_digits = strspn(y, DIGITS);
            int order = x_digits == y_digits ? memcmp(x, y, x_digits) : x_digits < y_digits ? -1 : 1;
            if (order)
                return order;
            x += x_digits;
            y += y_digits;
        } else if (*x == *y) {
            x++;
            y++;
        } else {
            break;
        }
    }
    return *x == *y ? strcmp(a, b) : (unsigned char)*x - (unsigned char)*y;
}

int text_compare_items(const void *a, const void *b) {
    return text_compare_naturally(*(char *const *)a, *(char *const *)b);
}

bool text_matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *text_capture(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
