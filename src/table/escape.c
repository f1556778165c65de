#include "table/escape.h"

#include <string.h>

#include "base/text.h"
#include "table/sheet.h"

bool sheet_is_formula(const char *text) {
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r", *text);
}

void escape_csv(GString *out, const char *text) {
    bool is_quoted = strpbrk(text, ",;|\t\"\r\n") || text[0] == ' ' || g_str_has_suffix(text, " ");
    g_string_append(out, is_quoted ? "\"" : "");
    g_string_append(out, sheet_is_formula(text) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    g_string_append(out, is_quoted ? "\"" : "");
}

void escape_json(GString *out, const char *text) {
    g_string_append_c(out, '"');
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (g_unichar_iscntrl(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    g_string_append_c(out, '"');
}

void escape_markdown(GString *out, const char *text) {
    for (const char *at = text; *at; at++) {
        /* Within a word an underscore is no emphasis, and column names are full of them. */
        bool is_within_word = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|~&$", *at) || (*at == '_' && !is_within_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

/* What pdfLaTeX would run, join into a ligature, or not know without further packages. */
static const char *latex_spelling(gunichar c) {
    static const struct {
        gunichar c;
        const char *spelling;
    } spellings[] = {
        {'\\', "\\textbackslash{}"},
        {'^', "\\textasciicircum{}"},
        {'~', "\\textasciitilde{}"},
        {'<', "\\textless{}"},
        {'>', "\\textgreater{}"},
        {'|', "\\textbar{}"},
        {'`', "\\textasciigrave{}"},
        {'"', "\\texttt{\"}"},
        {'\'', "\\textquotesingle{}"},
        {'[', "{[}"},
        {'*', "{*}"},
        {0x2212, "$-$"},
        {0x2248, "$\\approx$"},
        {0x2264, "$\\le$"},
        {0x2265, "$\\ge$"},
        {0x0394, "$\\Delta$"},
        {0x25B2, "$\\uparrow$"},
        {0x25BC, "$\\downarrow$"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (spellings[i].c == c)
            return spellings[i].spelling;
    return NULL;
}

void escape_latex(GString *out, const char *text) {
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        bool is_minus = *at == '-' && g_ascii_isdigit(at[1]) && (at == text || at[-1] == ' ');
        const char *spelling = latex_spelling(is_minus ? 0x2212 : g_utf8_get_char(at));
        if (strchr("#$%&_{}", *at))
            g_string_append_c(out, '\\');
        if (spelling)
            g_string_append(out, spelling);
        else
            g_string_append_unichar(out, g_utf8_get_char(at));
        if ((*at == '-' || *at == ',') && at[1] == *at)
            g_string_append(out, "{}");
    }
}

char *sheet_readable(sheet_format format, const char *text) {
    g_autofree char *printable = text_printable(text);
    if (format != SHEET_MARKDOWN && format != SHEET_LATEX)
        return g_steal_pointer(&printable);
    GString *out = g_string_new(NULL);
    (format == SHEET_LATEX ? escape_latex : escape_markdown)(out, printable);
    return g_string_free(out, FALSE);
}
