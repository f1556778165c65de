#include "corpus/file_kinds.h"

#include <fnmatch.h>
#include <string.h>

#include "base/mapping.h"
#include "corpus/encoding.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool has_suffix_in(const char *name, const char *const *suffixes) {
    for (; *suffixes; suffixes++)
        if (g_str_has_suffix(name, *suffixes))
            return true;
    return false;
}

char *file_plain_name(const char *path) {
    const char *slash = strrchr(path, '/');
    char *name = g_ascii_strdown(slash ? slash + 1 : path, -1);
    if (has_suffix_in(name, LIST(".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4")))
        *strrchr(name, '.') = '\0';
    return name;
}

bool file_is_named_archive(const char *name) {
    return has_suffix_in(name, LIST(".tar", ".tgz", ".tbz2", ".txz", ".tzst", ".zip", ".7z"));
}

/* A zip file is known by its name, if it has one: a .docx is no corpus. */
bool file_is_archive(const stream *s, const char *name, bool is_piped) {
    return (file_is_named_archive(name) && !stream_holds(s, 0, LFS_POINTER)) || stream_holds(s, 257, "ustar\0") ||
           stream_holds(s, 257, "ustar  \0") ||
           (is_piped && (stream_holds(s, 0, "PK\3\4") || stream_holds(s, 0, "7z\xbc\xaf")));
}

bool file_is_weights(const stream *s, const char *name) {
    bool is_safetensors = stream_holds(s, 4, "\0\0\0\0{");
    bool is_gguf = stream_holds(s, 0, "GGUF") && stream_holds(s, 5, "\0\0");
    bool is_named_so =
        has_suffix_in(name, LIST(".pt", ".pth", ".ckpt", ".onnx", ".distcp")) || !fnmatch("*model*.bin", name, 0);
    return is_safetensors || is_gguf || has_suffix_in(name, LIST(".safetensors", ".gguf")) ||
           (is_named_so && encoding_is_binary(s)); /* Python's own .pth files are text. */
}

bool file_is_binary(const stream *s, const char *name) {
    return !g_str_has_suffix(name, ".txt") && file_input(s, name) == CORPUS_BY_EXTENSION && encoding_is_binary(s);
}

bool file_has_foreign_records(const stream *s, const char *name) {
    return has_suffix_in(name, LIST(".arrow", ".feather", ".avro", ".orc")) && encoding_is_binary(s);
}

corpus_input file_named_input(const char *name) {
    static const struct {
        const char *suffix;
        corpus_input input;
    } EXTENSIONS[] = {{".jsonl", CORPUS_JSONL}, {".ndjson", CORPUS_JSONL}, {".json", CORPUS_JSON},
                      {".csv", CORPUS_CSV},     {".tsv", CORPUS_TSV},      {".parquet", CORPUS_PARQUET},
                      {".wet", CORPUS_WET}};
    for (size_t i = 0; i < G_N_ELEMENTS(EXTENSIONS); i++)
        if (g_str_has_suffix(name, EXTENSIONS[i].suffix))
            return EXTENSIONS[i].input;
    return CORPUS_BY_EXTENSION;
}

corpus_input file_input(const stream *s, const char *name) {
    /* The byte after the magic opens a Thrift struct. */
    if (stream_holds(s, 0, "PAR1\x15"))
        return CORPUS_PARQUET;
    corpus_input named = file_named_input(name);
    bool is_warc = stream_holds(s, 0, "WARC/1.") && (stream_holds(s, 8, "\r\n") || stream_holds(s, 8, "\n"));
    return named == CORPUS_BY_EXTENSION && is_warc ? CORPUS_WET : named;
}

static bool head_holds(const stream *s, size_t n_bytes, const char *text) {
    return n_bytes && g_strstr_len(s->bytes, (gssize)n_bytes, text);
}

bool file_is_card(const stream *s, const char *name) {
    if (!g_str_equal(name, "readme.md") || !(stream_holds(s, 0, "---") || stream_holds(s, 0, UTF8_BOM "---")))
        return false;
    const char *end = g_strstr_len(s->bytes, (gssize)s->n_bytes, "\n---");
    for (const char *const *key = LIST("\nlicense:", "\nconfigs:", "\ndataset_info:", "\ntask_categories:",
                                       "\nsize_categories:", "\npretty_name:", "\nlanguage:", "\nviewer:",
                                       "\nannotations_creators:", "\nsource_datasets:", "\nmultilinguality:");
         *key; key++)
        if (head_holds(s, end ? (size_t)(end - s->bytes) : s->n_bytes, *key))
            return true;
    return false;
}

bool file_is_metadata(const stream *s, const char *name) {
    return g_strv_contains(LIST("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "_success", "_metadata",
                                "_common_metadata"),
                           name) ||
           (g_str_equal(name, "state.json") && head_holds(s, s->n_bytes, "\"_data_files\""));
}

bool file_is_paperwork(const char *name) {
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    return g_strv_contains(LIST("readme", "license", "licence", "copying", "citation", "changelog"), stem);
}

bool file_is_loader(const stream *s, const char *name) {
    return g_str_has_suffix(name, ".py") && head_holds(s, s->n_bytes, "BasedBuilder)");
}

bool file_is_tooling(const char *name) {
    return has_suffix_in(name, LIST(".md", ".py", ".sh", ".ipynb", ".yaml", ".yml", ".toml"));
}
