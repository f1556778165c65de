#include "backend/model_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/mapping.h"
#include "formats/layout.h"

/* Of a folder's files, those that a model or a tokenizer may be read from. A trainer writes others beside them. */
static bool is_read(const char *name) {
    static const char *const patterns[] = {"*.safetensors",  "*.safetensors.index.json",
                                           "*config.json",   "*token*.json",
                                           "*.model",        "*.tiktoken",
                                           "vocab.*",        "merges.txt",
                                           "chat_template*", LAYOUT_VOCABULARIES};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static int64_t microseconds(struct timespec t) {
    return t.tv_sec * G_USEC_PER_SEC + t.tv_nsec / 1000;
}

/* The parts are added up, so that the order of a listing does not matter. */
static void add_file(model_files_state *state, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const int64_t facts[] = {(int64_t)status.st_ino,         status.st_size,        status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec,         status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                             mapping_has_lost_pages(&status)};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    digest part = digest_join(digest_of(name, strlen(name)), digest_of(facts, sizeof facts));
    state->stamp = (digest){state->stamp.high + part.high, state->stamp.low + part.low};
    state->changed_us = MAX(state->changed_us, microseconds(status.st_ctim));
}

/* Adds the parts of a split GGUF whose names have this start or, if it is NULL, the files that are read. */
static void add_folder(model_files_state *state, const char *folder, const char *start) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (start ? !g_str_has_prefix(name, start) || !g_str_has_suffix(name, ".gguf") : !is_read(name))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        add_file(state, path);
    }
}

model_files_state model_files_look(const char *path) {
    model_files_state state = {0};
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    size_t n_start = strlen(name) - MIN(strlen(name), strlen("00001-of-00002.gguf"));
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_folder(&state, path, NULL);
    } else if (fnmatch("[0-9]*-of-[0-9]*.gguf", name + n_start, 0) == 0) {
        name[n_start] = '\0';
        add_folder(&state, folder, name);
    } else {
        add_file(&state, path);
        if (is_read(name))
            add_folder(&state, folder, NULL);
    }
    return state;
}

model_files_state model_files_settle(const char *path) {
    model_files_state state = model_files_look(path);
    /* A time without a fraction comes from a file system that counts in seconds, or in twos of them. */
    int64_t tick_us = state.changed_us % G_USEC_PER_SEC ? 20000 : 2 * G_USEC_PER_SEC;
    int64_t wait_us = MIN(state.changed_us + tick_us - g_get_real_time(), tick_us);
    if (wait_us > 0)
        g_usleep(wait_us);
    return state;
}
