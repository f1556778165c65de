#include "table/number.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "table/unit.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"

enum { MAX_LENGTH = 400 };

bool number_is_blank(const char *text) {
    static const char *const blanks[] = {"",       "-",    "--",   "\u2013", "\u2014",  MINUS_SIGN,
                                         "\u00a0", "?",    "N/A",  "#N/A",   "NA",      "n.a.",
                                         "NaN",    "null", "None", "\\N",    "unknown", "TBD"};
    text += strspn(text, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++) {
        size_t length = strlen(blanks[i]);
        if (!g_ascii_strncasecmp(text, blanks[i], length) && !text[length + strspn(text + length, " \t")])
            return true;
    }
    return false;
}

/* The sign of money before or after a number, or 0. */
static gunichar find_currency(const char *text) {
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_type(g_utf8_get_char(at)) == G_UNICODE_CURRENCY_SYMBOL)
            return strcspn(text, DIGITS) > (size_t)(at - text) || !strpbrk(at, DIGITS) ? g_utf8_get_char(at) : 0;
    return 0;
}

/* Copies text without spaces, the apostrophes that group digits and one sign of money, and with an ASCII minus. */
static bool tidy(const char *text, gunichar currency, char out[MAX_LENGTH]) {
    size_t n = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const char *next = g_utf8_next_char(at);
        if (c == currency) {
            currency = 0;
            continue;
        }
        if (g_unichar_isspace(c) || c == '\'' || c == 0x2019) {
            size_t n_following = strspn(next, DIGITS);
            if (n > 0 && g_ascii_isdigit(out[n - 1]) && n_following != 0 && n_following != 3)
                return false;
            continue;
        }
        c = c == 0x2212 ? '-' : c;
        if (c >= 0x80 || n + 1 == MAX_LENGTH)
            return false;
        out[n++] = (char)c;
    }
    out[n] = '\0';
    return true;
}

/* Reads tidied text, given its decimal mark. The other mark may only set off thousands. */
static bool read_with_mark(const char *text, char mark, number_kind kind, const unit *usual, double *value) {
    char plain[MAX_LENGTH], *to = plain;
    const char *digits = text + (*text == '-' || *text == '+'), *at = text;
    bool may_group = *digits != '0' && strspn(digits, DIGITS) - 1 < 3;
    for (; *at && strchr(DIGITS ".,+-eE", *at); at++) {
        if (*at == mark)
            *to++ = '.', may_group = false;
        else if (*at != '.' && *at != ',')
            *to++ = *at;
        else if (!may_group || strspn(at + 1, DIGITS) != 3)
            return false;
    }
    *to = '\0';
    const unit *u = *at ? unit_find(at, kind) : usual;
    return u && text_to_double(plain, value) && isfinite(*value = *value * u->times / u->over);
}

/* What a cell says if a point, or else a comma, marks the decimals; NaN where it cannot be read so. */
typedef struct {
    double with_point, with_comma;
} readings;

static readings read_both_ways(const char *text, number_kind kind, const unit *usual) {
    char tidied[MAX_LENGTH] = {0};
    readings r;
    bool ok = tidy(text, kind == NUMBER_PLAIN ? find_currency(text) : 0, tidied);
    if (!ok || !read_with_mark(tidied, '.', kind, usual, &r.with_point))
        r.with_point = NAN;
    if (!ok || !read_with_mark(tidied, ',', kind, usual, &r.with_comma))
        r.with_comma = NAN;
    return r;
}

/* The decimal mark of the first cell in a column that can be read in only one way, or 0. */
static char mark_of_column(const table *t, int column, number_kind kind) {
    for (size_t row = 0; row < table_n_rows(t); row++) {
        const char *text = table_text(t, row, column);
        if (!strpbrk(text, ".,"))
            continue;
        readings r = read_both_ways(text, kind, &unit_none);
        if (isnan(r.with_point) != isnan(r.with_comma))
            return isnan(r.with_point) ? ',' : '.';
    }
    return 0;
}

/* Returns '?' if nothing tells. */
static char find_mark(const table *t, int column, number_kind kind) {
    char mark = mark_of_column(t, column, kind);
    for (int other = 0; !mark && other < table_n_columns(t); other++)
        mark = mark_of_column(t, other, NUMBER_PLAIN);
    return mark ? mark : '?';
}

static bool choose_reading(const char *text, readings r, char mark, double *value, errbuf *err) {
    if (isnan(r.with_point) && isnan(r.with_comma))
        return error_set(err, "\"%s\" is not a number", text);
    if (isnan(r.with_point) || isnan(r.with_comma) || r.with_point == r.with_comma)
        *value = fmax(r.with_point, r.with_comma);
    else if (mark == '?')
        return error_set(
            err, "\"%s\" could be %g or %g; write it with no thousands separator, or with another number of decimals",
            text, r.with_point, r.with_comma);
    else
        *value = mark == '.' ? r.with_point : r.with_comma;
    return true;
}

/* Nearly every cell is a few digits and a decimal mark. Both terms of the quotient are exact, so it is what strtod
 * gives, several times sooner. Three decimals might be thousands, and need the mark to be known. */
static bool read_simple(const char *text, char known_mark, double *value) {
    uint64_t digits = 0, scale = 1;
    const char *at = text;
    for (; *at >= '0' && *at <= '9'; at++)
        digits = 10 * digits + (*at - '0');
    char mark = at > text && (*at == '.' || *at == ',') ? *at++ : 0;
    for (; *at >= '0' && *at <= '9'; at++, scale *= 10)
        digits = 10 * digits + (*at - '0');
    if (*at || at == text || at - text > 15 || (scale == 1000 && mark != known_mark))
        return false;
    *value = (double)digits / (double)scale;
    return true;
}

typedef struct {
    const table *t;
    int column;
    number_kind kind;
    const unit *usual;
    char mark;         /* 0 until a cell needs it. */
    gunichar currency; /* Likewise. */
} column_reader;

static bool read_cell(column_reader *c, const char *text, double *value, errbuf *err) {
    if (read_simple(text, c->mark, value) && isfinite(*value = *value * c->usual->times / c->usual->over))
        return true;
    *value = NAN;
    if (!*text || number_is_blank(text))
        return true;
    gunichar currency = find_currency(text);
    if (currency && c->currency && currency != c->currency)
        return error_set(err, "\"%s\" is in another currency than the amounts above", text);
    c->currency = currency ? currency : c->currency;
    readings r = read_both_ways(text, c->kind, c->usual);
    if (!c->mark && islessgreater(r.with_point, r.with_comma))
        c->mark = find_mark(c->t, c->column, c->kind);
    /* Those who write 1.342 for a thousand separate their cells with semicolons. */
    bool takes_point = c->mark == '?' && table_delimiter(c->t) != ';' && !strchr(text, ',');
    return choose_reading(text, r, takes_point ? '.' : c->mark, value, err);
}

double *number_column(const table *t, int column, number_kind kind, errbuf *err) {
    if (!table_check_unique(t, column, err))
        return NULL;
    column_reader c = {t, column, kind, unit_of_header(column == TABLE_NO_COLUMN ? "" : table_header(t, column), kind),
                       0, 0};
    size_t n_rows = table_n_rows(t);
    g_autofree double *values = g_new0(double, n_rows + 1);
    for (size_t row = 0; row < n_rows; row++)
        if (!read_cell(&c, table_text(t, row, column), &values[row], err)) {
            table_blame(t, row, column, err);
            return NULL;
        }
    return g_steal_pointer(&values);
}

double *number_amounts(const table *t, int column, number_kind kind, errbuf *err) {
    double *values = number_column(t, column, kind, err);
    for (size_t row = 0, n_rows = table_n_rows(t); values && row < n_rows; row++)
        if (values[row] == 0 || (values[row] < 0 && g_ascii_strtod(table_text(t, row, column), NULL) == -1))
            values[row] = NAN;
    return values;
}

bool number_parse(const char *text, number_kind kind, double *value, errbuf *err) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return choose_reading(valid, read_both_ways(valid, kind, &unit_none), strchr(valid, ',') ? '?' : '.', value, err);
}
