#include "choice/python.h"

#include <string.h>

#include "base/text.h"

#define SPACE " \t\r\n"

size_t python_stripped_length(const char *text, size_t size_bytes) {
    const char *end = text + size_bytes;
    while (end > text && text_is_space(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return end - text;
}

char *python_strip(const char *text) {
    while (text_is_space(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return g_strndup(text, python_stripped_length(text, strlen(text)));
}

char *python_capitalize(const char *text) {
    if (!*text)
        return g_strdup("");
    char first[8] = "";
    g_unichar_to_utf8(g_unichar_totitle(g_utf8_get_char(text)), first);
    g_autofree char *rest = g_utf8_strdown(g_utf8_next_char(text), -1);
    return g_strconcat(first, rest, NULL);
}

/* at follows a backslash. Returns what follows the escape, or NULL. */
static const char *read_escape(const char *at, GString *item) {
    static const char letters[] = "ntr\\'\"", meanings[] = "\n\t\r\\'\"";
    size_t n_digits = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    if (!n_digits) {
        const char *letter = *at ? strchr(letters, *at) : NULL;
        g_string_append_c(item, letter ? meanings[letter - letters] : '\\');
        return at + (letter != NULL);
    }
    gunichar c = 0;
    for (at++; n_digits && g_ascii_isxdigit(*at); n_digits--)
        c = 16 * c + g_ascii_xdigit_value(*at++);
    return !n_digits && g_unichar_validate(c) && g_string_append_unichar(item, c) ? at : NULL;
}

json_t *python_read_list(const char *text) {
    g_autoptr(json_t) list = json_array();
    g_autoptr(GString) item = g_string_new(NULL);
    const char *at = text + strspn(text, SPACE);
    if (*at++ != '[')
        return NULL;
    for (at += strspn(at, SPACE); *at == '\'' || *at == '"'; at += strspn(at, SPACE ",")) {
        char quote = *at++;
        while (at && *at && *at != quote)
            at = *at == '\\' ? read_escape(at + 1, item) : (g_string_append_c(item, *at), at + 1);
        if (!at || !*at++)
            return NULL;
        json_array_append_new(list, json_stringn_nocheck(item->str, item->len));
        g_string_truncate(item, 0);
    }
    return *at == ']' && !at[1 + strspn(at + 1, SPACE)] ? g_steal_pointer(&list) : NULL;
}

/* Both are the Mersenne Twister, and Python seeds it with an array. */
GRand *python_random(uint32_t seed) {
    return g_rand_new_with_seed_array(&seed, 1);
}

static uint32_t draw_below(GRand *random, uint32_t n) {
    uint32_t value;
    do
        value = g_rand_int(random) >> (32 - g_bit_storage(n));
    while (value >= n);
    return value;
}

/* It shuffles a short list, and from a long one draws until it finds something new. */
void python_sample(GRand *random, uint32_t n, size_t k, uint32_t *drawn) {
    size_t table_size = k > 5 ? 4 : 0;
    while (table_size && table_size < 3 * k)
        table_size *= 4;
    g_autofree uint32_t *pool = n <= 21 + table_size ? g_new(uint32_t, n) : NULL;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; pool && i < n; i++)
        pool[i] = i;
    for (size_t i = 0; pool && i < k; i++) {
        uint32_t at = draw_below(random, n - i);
        drawn[i] = pool[at];
        pool[at] = pool[n - i - 1];
    }
    for (size_t i = 0; !pool && i < k;) {
        drawn[i] = draw_below(random, n);
        i += g_hash_table_add(taken, GUINT_TO_POINTER(drawn[i]));
    }
}
