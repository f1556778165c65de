#include "hub/stores.h"

#include <string.h>

#include "formats/layout.h"
#include "hub/cache.h"
#include "hub/settings.h"

#define LAYER_TYPE "application/vnd.ollama.image."

static const char *const OLLAMA_HOSTS[] = {"ollama.com", "registry.ollama.ai", NULL};

/* The first of roots that holds `name`, or NULL. */
static const char *find_root(char **roots, const char *name) {
    for (; *roots; roots++) {
        g_autofree char *path = g_build_filename(*roots, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return *roots;
    }
    return NULL;
}

/* The user's own, then those of the system service as Ollama's installer and the distributions set it up. */
static GStrv ollama_roots(void) {
    g_autofree char *chosen = settings_path("OLLAMA_MODELS");
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".ollama", "models", NULL);
    return g_strdupv(chosen ? (char *[]){chosen, NULL}
                            : (char *[]){own, "/usr/share/ollama/.ollama/models", "/var/lib/ollama", NULL});
}

/* HOST/OWNER/MODEL/TAG */
static char *full_name(const char *name, const char *default_host) {
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    guint n_parts = g_strv_length(parts);
    g_autofree char *model = g_strdup(n_parts ? parts[n_parts - 1] : "");
    char *colon = strchr(model, ':');
    if (colon)
        *colon = '\0';
    bool is_public = n_parts < 3 || g_strv_contains(OLLAMA_HOSTS, parts[0]);
    return g_strjoin("/", is_public ? default_host : parts[0], n_parts > 1 ? parts[n_parts - 2] : "library", model,
                     colon ? colon + 1 : "latest", NULL);
}

/* Ollama ignores case in names. Its newer layout wins, since the older may be kept only for a downgrade. */
static char *find_manifest(const char *root, const char *name) {
    static const char *const layouts[] = {"manifests-v2", "manifests"}; /* In the order of OLLAMA_HOSTS. */
    for (size_t layout = 0; layout < G_N_ELEMENTS(layouts); layout++) {
        g_autofree char *folder = g_build_filename(root, layouts[layout], NULL);
        g_autofree char *wanted = full_name(name, OLLAMA_HOSTS[layout]);
        g_autoptr(GPtrArray) names = layout_list_folder(folder, 3);
        for (size_t i = 0; i < names->len; i++)
            if (!g_ascii_strcasecmp(names->pdata[i], wanted))
                return g_build_filename(folder, names->pdata[i], NULL);
    }
    return NULL;
}

static char *blob_path(const char *root, const char *digest, errbuf *err) {
    if (g_str_has_prefix(digest, "sha256:") && cache_is_checksum(digest + strlen("sha256:")))
        return g_strconcat(root, "/blobs/sha256-", digest + strlen("sha256:"), NULL);
    error_format(err, false, "its manifest's digest, \"%s\", is not a SHA-256", digest);
    return NULL;
}

/* A list has a manifest for each runner, in place or as a blob, and a pull may have brought only one. */
static json_t *pick_from_list(const char *root, const json_t *list, errbuf *err) {
    static const char *const runners[] = {"llamacpp", "ggml", "ollama", "mlx"};
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        for (size_t j = 0; j < json_array_size(list); j++) {
            json_t *child = json_array_get(list, j);
            if (!g_str_equal(json_text_at(child, "runner", "ggml"), runners[i]))
                continue;
            if (json_array_size(json_object_get(child, "layers")))
                return json_incref(child);
            g_autofree char *path = blob_path(root, json_text_at(child, "digest", ""), err);
            if (!path || g_file_test(path, G_FILE_TEST_EXISTS))
                return path ? json_read_object(path, err) : NULL;
        }
    error_format(err, false, "none of the variants in its manifest is on this machine");
    return NULL;
}

static json_t *read_manifest(const char *root, const char *path, errbuf *err) {
    g_autoptr(json_t) manifest = json_read_object(path, err);
    const json_t *list = json_object_get(manifest, "manifests");
    return json_array_size(list) ? pick_from_list(root, list, err) : g_steal_pointer(&manifest);
}

static bool find_model_layer(const json_t *manifest, const char **digest, errbuf *err) {
    size_t i;
    json_t *layer;
    json_array_foreach (json_object_get(manifest, "layers"), i, layer) {
        const char *type = json_text_at(layer, "mediaType", "");
        if (g_str_equal(type, LAYER_TYPE "adapter"))
            return error_set(err, "it adds an adapter (LoRA) to its base model; merge the two with llama-export-lora");
        if (g_str_equal(type, LAYER_TYPE "tensor"))
            return error_set(err, "it is stored for MLX, not as GGUF; pull a GGUF tag of it");
        if (g_str_equal(type, LAYER_TYPE "model") && !*digest)
            *digest = json_text_at(layer, "digest", "");
    }
    return *digest || error_set(err, "it has no weights on this machine, as with a cloud model");
}

char *stores_find_ollama(const char *name, errbuf *err) {
    g_auto(GStrv) roots = ollama_roots();
    for (char **root = roots; *root; root++) {
        g_autofree char *path = find_manifest(*root, name);
        if (!path)
            continue;
        g_autoptr(json_t) manifest = read_manifest(*root, path, err);
        const char *digest = NULL;
        return manifest && find_model_layer(manifest, &digest, err) ? blob_path(*root, digest, err) : NULL;
    }
    g_autofree char *places = g_strjoinv(", ", roots);
    error_format(err, false, "not found in %s; run `ollama pull %s`, or set OLLAMA_MODELS", places, name);
    return NULL;
}

static void add_lm_studio_root(GStrvBuilder *roots, const char *home) {
    g_autofree char *path = g_build_filename(home, "settings.json", NULL),
                    *own = g_build_filename(home, "models", NULL);
    g_autoptr(json_t) settings = json_read_object(path, &(errbuf){0});
    g_strv_builder_add(roots, json_text_at(settings, "downloadsFolder", own));
}

/* Its home is where the pointer says, else one of two usual places. */
static GStrv lm_studio_roots(void) {
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    g_autofree char *pointer = g_build_filename(g_get_home_dir(), ".lmstudio-home-pointer", NULL), *pointed = NULL;
    if (g_file_get_contents(pointer, &pointed, NULL, NULL) && *g_strstrip(pointed))
        add_lm_studio_root(roots, pointed);
    for (const char *const *usual = (const char *[]){".lmstudio", ".cache/lm-studio", NULL}; *usual; usual++) {
        g_autofree char *home = g_build_filename(g_get_home_dir(), *usual, NULL);
        add_lm_studio_root(roots, home);
    }
    return g_strv_builder_end(roots);
}

char *stores_find_lm_studio(const char *name, errbuf *err) {
    g_auto(GStrv) roots = lm_studio_roots();
    const char *root = layout_is_inner_name(name) ? find_root(roots, name) : NULL;
    if (!root)
        error_format(err, false, "not found in %s, whose folders are named PUBLISHER/MODEL", roots[0]);
    return root ? g_build_filename(root, name, NULL) : NULL;
}
