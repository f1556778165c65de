/* Finds the table's row for a file's name. A wrong row is worse than none, so whatever is in doubt finds none. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "density/measured.h"
#include "density/names.h"

#define OLLAMA "ollama:"

typedef enum { UNMARKED, BASE, INSTRUCT, TUNED /* For chat, with or without reasoning. */ } tuning;

/* "Meta-Llama-3.1-8B-Instruct" has the words "llama 3.1", the size "8b" and a tuning. */
typedef struct {
    char *words, *size;
    tuning tuning;
} identity;

static void identity_clear(identity *id) {
    g_free(id->words);
    g_free(id->size);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(identity, identity_clear)

static bool is_size(const char *word) {
    size_t length = strspn(word, "0123456789.x");
    return g_ascii_isdigit(*word) && (!strcmp(word + length, "b") || !strcmp(word + length, "m"));
}

/* Some names may hold no point, so phi-1_5 is Phi-1.5. In llama-3_8b the underscore only parts two words. */
static void restore_point(char *name) {
    for (char *at = name; (at = strchr(at, '_')); at++)
        if (at > name && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1]) && (!at[2] || at[2] == '-'))
            *at = '.';
}

static identity identify(const char *stem) {
    g_autofree char *lower = g_ascii_strdown(stem, -1);
    restore_point(lower);
    g_auto(GStrv) words = g_strsplit_set(lower, "-_: ", -1);
    GString *kept = g_string_new(NULL);
    identity id = {0};
    for (char **word = words; *word; word++) {
        size_t n_letters = strspn(*word, "abcdefghijklmnopqrstuvwxyz");
        if (g_strv_contains((const char *[]){"base", "pt", "text", NULL}, *word))
            id.tuning = BASE;
        else if (g_strv_contains((const char *[]){"instruct", "chat", "it", NULL}, *word))
            id.tuning = strcmp(*word, "it") ? INSTRUCT : TUNED;
        else if (!id.size && is_size(*word))
            id.size = g_strdup(*word);
        else if (**word && (word > words || !g_strv_contains((const char *[]){"meta", "nvidia", NULL}, *word)))
            g_string_append_printf(kept, "%.*s%s%s ", (int)n_letters, *word, n_letters && (*word)[n_letters] ? " " : "",
                                   *word + n_letters);
    }
    id.words = g_string_free(kept, FALSE);
    return id;
}

/* Such as llama3.2:1b. What follows the colon of a Hub name is a quantization or a file. */
static bool is_ollama_name(const char *name) {
    return text_matches(":(e?\\d[\\d.x]*[bm]|latest|instruct)(-|$)", name) ||
           (g_str_has_prefix(name, OLLAMA) && !text_matches("^" OLLAMA "(hf|huggingface)\\.co/", name));
}

/* Ollama's own library, as against a user's namespace, where a plain tag may be any tuning. */
static bool is_in_library(const char *name) {
    return !strchr(name, '/') || text_matches("(^|[:/])library/[^/]+$", name);
}

/* Ollama has given these tags to later models than the ones that they seem to name. */
static bool is_moved_tag(const char *stem) {
    return text_matches("^(qwen3:(4|30|235)b|deepseek-r1:(8|671)b)$", stem);
}

/* A revision such as step1000 is not the model that was released. */
static bool is_early_revision(const char *name) {
    const char *at = strrchr(name, '@');
    g_autofree char *revision = at && at > name ? g_strndup(at + 1, strcspn(at + 1, ":")) : NULL;
    return revision && strcmp(revision, "main") != 0 &&
           (strlen(revision) < 7 || revision[strspn(revision, "0123456789abcdef")]);
}

static bool tunings_agree(tuning file, tuning named, const char *type) {
    if (file == UNMARKED || named != UNMARKED)
        return file == named || (file >= INSTRUCT && named >= INSTRUCT);
    if (file == BASE)
        return !g_ascii_strcasecmp(type, "base");
    return !g_ascii_strcasecmp(type, "instruct") || (file == TUNED && !g_ascii_strcasecmp(type, "reasoning"));
}

/* A file may lack a vision encoder, or hold its embeddings twice. */
static bool counts_differ(double a, double b, double factor) {
    return a > factor * b || b > factor * a;
}

static bool sizes_agree(const identity *file, const identity *named, double parameters_b) {
    if (file->size && !named->size) /* phi4:14b is Phi-4. */
        return g_str_has_suffix(file->size, "b") && !isnan(parameters_b) &&
               !counts_differ(g_ascii_strtod(file->size, NULL), parameters_b, 1.1);
    return !g_strcmp0(file->size, named->size);
}

typedef struct {
    const catalog *c;
    GHashTable *rows_by_words; /* To a GArray of each model's first row. */
} row_index;

static identity identify_row(const catalog *c, size_t row) {
    g_autofree char *stem = names_stem(catalog_text(c, row, COLUMN_NAME), NULL);
    return identify(stem);
}

static void index_rows(row_index *index) {
    for (size_t row = 0; row < index->c->n_rows; row++) {
        if (index->c->entries[row].is_repeat)
            continue;
        g_auto(identity) id = identify_row(index->c, row);
        GArray *rows = g_hash_table_lookup(index->rows_by_words, id.words);
        if (!rows)
            g_hash_table_insert(index->rows_by_words, g_steal_pointer(&id.words),
                                rows = g_array_new(FALSE, FALSE, sizeof(size_t)));
        g_array_append_val(rows, row);
    }
}

static size_t find_only_row(const row_index *index, const measured_file *file, const char *stem) {
    g_auto(identity) id = identify(stem);
    bool is_ollama = is_ollama_name(file->name);
    if (is_ollama && (is_moved_tag(stem) || (!id.size && isnan(file->parameters_b)) ||
                      (id.tuning == UNMARKED && !is_in_library(file->name))))
        return NO_ROW;
    /* Ollama's plain tags are the tuned models, and Google's plain names the base ones. */
    if (is_ollama && id.tuning == UNMARKED)
        id.tuning = TUNED;
    bool is_plain_gemma = id.tuning == UNMARKED && g_str_has_prefix(id.words, "gemma ");
    const GArray *rows = g_hash_table_lookup(index->rows_by_words, id.words);
    size_t found = NO_ROW, n_found = 0;
    for (size_t i = 0; rows && i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        g_auto(identity) named = identify_row(index->c, row);
        const char *type = catalog_text(index->c, row, COLUMN_TYPE);
        double parameters_b = index->c->parameters_b.values[row];
        if (tunings_agree(is_plain_gemma && *type ? BASE : id.tuning, named.tuning, type) &&
            sizes_agree(&id, &named, parameters_b) && !counts_differ(file->parameters_b, parameters_b, 1.5))
            found = row, n_found++;
    }
    return n_found == 1 ? found : NO_ROW;
}

/* Some publishers of GGUF files put the maker first, as in Qwen_Qwen3-4B. Any other prefix, as in sft_Qwen3-4B, makes
 * it another model. */
static bool starts_with_maker(const char *stem) {
    return text_matches("^(allenai|deepseek-ai|essentialai|google|huggingfacetb|ibm-granite|liquidai|meta-llama|"
                        "microsoft|mistralai|moonshotai|nvidia|openai|openbmb|qwen|thudm|tiiuae|zai-org|zyphra)_",
                        stem);
}

static size_t find_row(const row_index *index, const measured_file *file) {
    size_t row = catalog_find(index->c, file->name);
    if (row != NO_ROW || is_early_revision(file->name))
        return row;
    g_autofree char *stem = names_stem(file->name, NULL);
    row = find_only_row(index, file, stem);
    return row == NO_ROW && starts_with_maker(stem) ? find_only_row(index, file, strchr(stem, '_') + 1) : row;
}

static bool refuse_model(const catalog *c, const char *name, errbuf *err) {
    g_autofree const char **names = g_new0(const char *, c->n_rows + 1);
    for (size_t row = 0; row < c->n_rows; row++)
        names[row] = catalog_text(c, row, COLUMN_NAME);
    g_autofree char *suggestion = text_suggest(name, names);
    return error_usage(err, "--match: %s has no model called \"%s\"%s%s", c->name, name,
                       strlen(suggestion) < 200 ? "; " : "", strlen(suggestion) < 200 ? suggestion : "");
}

static bool apply_match(measured *m, const catalog *c, const char *option, errbuf *err) {
    const char *equals = strrchr(option, '=');
    if (!equals)
        return error_usage(err, "--match: \"%s\" is not FILE=MODEL, as in 'mistral:7b=Mistral-7B-Instruct-v0.1'",
                           option);
    size_t row = catalog_find(c, equals + 1), n_matched = 0;
    if (row == NO_ROW && equals[1])
        return refuse_model(c, equals + 1, err);
    g_autofree char *pattern = g_strndup(option, equals - option);
    for (size_t i = 0; i < m->files->len; i++) {
        measured_file *file = m->files->pdata[i];
        if (names_match(pattern, file->name) ||
            (g_str_has_prefix(file->name, OLLAMA) && names_match(pattern, file->name + strlen(OLLAMA))))
            file->row = row, n_matched++;
    }
    return n_matched > 0 ||
           error_usage(err, "--match: the results have no file called \"%s\"; * matches any text", pattern);
}

bool measured_join(measured *m, const catalog *c, char *const *matches, errbuf *err) {
    g_autoptr(GHashTable) rows_by_words =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    row_index index = {c, rows_by_words};
    index_rows(&index);
    for (size_t i = 0; i < m->files->len; i++) {
        measured_file *file = m->files->pdata[i];
        file->row = find_row(&index, file);
    }
    for (size_t i = matches ? g_strv_length((char **)matches) : 0; i-- > 0;)
        if (!apply_match(m, c, matches[i], err))
            return false;
    return true;
}
