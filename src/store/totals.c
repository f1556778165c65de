#include "store/totals.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/log.h"
#include "base/output.h"
#include "store/folder.h"

/* The members of a result's tuple, and their types as GVariant spells them. */
enum { GROUP, KERNELS, FIGURES, SIZES, AMOUNTS, TOKENS, DIVERGENCES, POSITIONS, RIGHT, RIGHT_NORMALIZED };
#define RESULT_TYPE "(msmsayadadadadayadad)"
#define TOTALS_TYPE "a{sa" RESULT_TYPE "}"

typedef struct {
    digest text;
    result_totals totals;
    double change_nats, change_margin, mean_divergence, p99_divergence, top_agreement;
    uint64_t is_within_document;
    result_flips flips[N_ACCURACIES];
} figures;

GHashTable *totals_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

/* Of the file's content, of this program's layout of it, and of the records as they now are. */
static digest check_of(const void *content, size_t size_bytes, const char *folder, digest key) {
    static const char layout[] = LLM_DENSITY_VERSION TOTALS_TYPE;
    g_autofree char *records = folder_records(folder, key);
    g_autoptr(GDir) files = g_dir_open(records, 0, NULL);
    digest state = {sizeof(figures), G_BYTE_ORDER};
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(records, name, NULL);
        GStatBuf status = {0};
        g_stat(path, &status);
        const int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        state.low += digest_join(digest_of(name, strlen(name)), digest_of(stamp, sizeof stamp)).low;
    }
    return digest_join(digest_join(digest_join(state, key), digest_of(layout, sizeof layout)),
                       digest_of(content, size_bytes));
}

static GVariant *from_doubles(const GArray *values) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, values ? values->data : NULL, values ? values->len : 0,
                                     sizeof(double));
}

static GVariant *from_bytes(const void *bytes, size_t size_bytes) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size_bytes, 1);
}

static GVariant *from_result(const result *r) {
    const result_comparison *c = &r->comparison;
    figures f = {r->text_digest,
                 r->totals,
                 c->change_nats,
                 c->change_margin,
                 c->mean_divergence,
                 c->p99_divergence,
                 c->top_agreement,
                 r->units.is_within_document,
                 {c->flips[0], c->flips[1]}};
    const GArray *positions = r->positions;
    return g_variant_new(
        "(msms@ay@ad@ad@ad@ad@ay@ad@ad)", r->group, r->made_by.kernels, from_bytes(&f, sizeof f),
        from_doubles(r->units.sizes), from_doubles(r->units.amounts), from_doubles(c->units.sizes),
        from_doubles(c->units.amounts),
        from_bytes(positions ? positions->data : NULL, positions ? positions->len * sizeof(result_position) : 0),
        from_doubles(r->right[0].amounts), from_doubles(r->right[1].amounts));
}

void totals_save(GHashTable *totals, const char *folder, digest key) {
    g_auto(GVariantBuilder) all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(TOTALS_TYPE));
    g_autoptr(GList) ids = g_hash_table_get_keys(totals);
    for (const GList *id = ids; id; id = id->next) {
        const GPtrArray *results = g_hash_table_lookup(totals, id->data);
        g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" RESULT_TYPE));
        for (size_t i = 0; i < results->len; i++)
            g_variant_builder_add_value(&list, from_result(results->pdata[i]));
        g_variant_builder_add(&all, "{sa" RESULT_TYPE "}", id->data, &list);
    }
    g_autoptr(GVariant) content = g_variant_ref_sink(g_variant_builder_end(&all));
    size_t size_bytes = g_variant_get_size(content);
    g_autofree char *file = g_malloc(sizeof(digest) + size_bytes);
    g_variant_store(content, file + sizeof(digest));
    digest check = check_of(file + sizeof(digest), size_bytes, folder, key);
    memcpy(file, &check, sizeof check);
    g_autofree char *path = folder_totals(folder, key), *parent = g_path_get_dirname(path);
    errbuf err;
    g_mkdir_with_parents(parent, 0777);
    if (!output_write(path, file, sizeof check + size_bytes, &err))
        log_message(LOG_DETAIL, "%s", err.message);
}

/* A member that is an array of items of this size; NULL if it has none. */
static GArray *to_array(GVariant *tuple, size_t index, size_t item_bytes) {
    g_autoptr(GVariant) member = g_variant_get_child_value(tuple, index);
    size_t n = g_variant_get_size(member) / item_bytes;
    return n ? g_array_append_vals(g_array_sized_new(FALSE, FALSE, item_bytes, n), g_variant_get_data(member), n)
             : NULL;
}

static result_units to_units(GVariant *tuple, size_t sizes_index, size_t amounts_index, bool is_within_document) {
    GArray *amounts = to_array(tuple, amounts_index, sizeof(double));
    result_units units = {0, is_within_document, amounts ? to_array(tuple, sizes_index, sizeof(double)) : NULL,
                          amounts};
    if (units.sizes && units.amounts)
        units.n = MIN(units.sizes->len, units.amounts->len);
    else
        result_units_clear(&units);
    return units;
}

static const char *to_text(GVariant *tuple, size_t index) {
    const char *text;
    g_variant_get_child(tuple, index, "m&s", &text);
    return g_intern_string(text);
}

static void add_result(GVariant *tuple, GPtrArray *results) {
    g_autoptr(GArray) stored = to_array(tuple, FIGURES, sizeof(figures));
    figures f = stored ? g_array_index(stored, figures, 0) : (figures){0};
    *result_list_add(results) = (result){
        .group = to_text(tuple, GROUP),
        .made_by.kernels = to_text(tuple, KERNELS),
        .text_digest = f.text,
        .totals = f.totals,
        .units = to_units(tuple, SIZES, AMOUNTS, f.is_within_document),
        .right = {to_units(tuple, SIZES, RIGHT, false), to_units(tuple, SIZES, RIGHT_NORMALIZED, false)},
        .comparison = {f.change_nats,
                       f.change_margin,
                       f.mean_divergence,
                       f.p99_divergence,
                       f.top_agreement,
                       to_units(tuple, TOKENS, DIVERGENCES, f.is_within_document),
                       {f.flips[0], f.flips[1]}},
        .positions = to_array(tuple, POSITIONS, sizeof(result_position)),
    };
}

void totals_load(GHashTable *totals, const char *folder, digest key) {
    g_autofree char *path = folder_totals(folder, key), *file = NULL;
    size_t size_bytes;
    if (!g_file_get_contents(path, &file, &size_bytes, NULL) || size_bytes < sizeof(digest))
        return;
    size_bytes -= sizeof(digest);
    digest check = check_of(file + sizeof check, size_bytes, folder, key);
    if (memcmp(file, &check, sizeof check) != 0)
        return;
    g_autoptr(GVariant) all = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(TOTALS_TYPE), file + sizeof check, size_bytes, FALSE, NULL, NULL));
    for (size_t i = 0; i < g_variant_n_children(all); i++) {
        char *id;
        g_autoptr(GVariant) list = NULL;
        g_variant_get_child(all, i, "{s@a" RESULT_TYPE "}", &id, &list);
        GPtrArray *results = result_list_new();
        for (size_t k = 0; k < g_variant_n_children(list); k++) {
            g_autoptr(GVariant) tuple = g_variant_get_child_value(list, k);
            add_result(tuple, results);
        }
        g_hash_table_replace(totals, id, results);
        if (!results->len)
            g_hash_table_remove(totals, id);
    }
}
