/* Prints where a model's files are: locate_model [--tokenizer | --remove] NAME
 * For NAME:GLOB it prints each model with its bytes and those to download; --remove fetches and removes each in turn.
 * For hf://... it prints each file with its bytes: locate_model [INDEX] NAME prints instead where one was fetched to.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "hub/locate.h"

static bool print_path(char *path) {
    g_autofree char *owned = path;
    return owned && puts(owned) >= 0;
}

static bool show_dataset(const char *name, const char *index, errbuf *err) {
    g_autoptr(hub_dataset) d = hub_dataset_open(name, err);
    if (d && index)
        return print_path(hub_dataset_fetch(d, strtoul(index, NULL, 10), err));
    for (size_t i = 0; d && i < hub_dataset_files(d)->len; i++) {
        const hub_file *file = &g_array_index(hub_dataset_files(d), hub_file, i);
        printf("%s %" PRIu64 "\n", file->name, file->size_bytes);
    }
    return d;
}

static bool show_several(const char *name, bool removes, errbuf *err) {
    g_autoptr(GArray) models = locate_several(name, err);
    for (size_t i = 0; models && i < models->len; i++) {
        const located_gguf *model = &g_array_index(models, located_gguf, i);
        printf("%s %" PRIu64 " %" PRIu64 "\n", model->name, model->size_bytes, model->download_bytes);
        if (removes && !print_path(locate_model(model->name, LOCATE_WEIGHTS, NULL, err)))
            return false;
        locate_remove_download(model->name);
    }
    return models;
}

int main(int argc, char **argv) {
    g_set_prgname("locate_model");
    errbuf err;
    const char *name = argv[argc - 1], *option = argc > 2 ? argv[1] : NULL;
    bool ok = hub_is_dataset(name) ? show_dataset(name, option, &err)
              : locate_names_several(name)
                  ? show_several(name, option, &err)
                  : print_path(locate_model(name, option ? LOCATE_TOKENIZER : LOCATE_WEIGHTS, NULL, &err));
    if (!ok)
        log_message(LOG_ERROR, "%s", err.message);
    return ok ? 0 : err.is_usage ? 2 : 1;
}
