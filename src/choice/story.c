#include "choice/story.h"

#include <string.h>

#include "choice/python.h"

static char *replace(const char *text, const char *old, const char *new) {
    g_auto(GStrv) pieces = g_strsplit(text, old, -1);
    return g_strjoinv(new, pieces);
}

/* Each shortest [...] within a line. */
static char *delete_brackets(const char *text) {
    GString *kept = g_string_new(NULL);
    while (*text) {
        size_t length = strcspn(text, *text == '[' ? "]\n" : "[");
        bool is_closed = text[length] == ']';
        g_string_append_len(kept, text, is_closed ? 0 : (gssize)length);
        text += length + is_closed;
    }
    return g_string_free(kept, FALSE);
}

char *story_clean(const char *text) {
    g_autofree char *stripped = python_strip(text), *untitled = replace(stripped, " [title]", ". ");
    g_autofree char *plain = delete_brackets(untitled);
    return replace(plain, "  ", " ");
}

char *story_start(const char *const fields[N_STORY_FIELDS]) {
    g_autofree char *last = python_capitalize(fields[2]);
    g_autofree char *whole = g_strconcat(fields[0], ": ", fields[1], " ", last, NULL);
    return story_clean(whole);
}
