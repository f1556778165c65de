#include "hub/name.h"

#include <string.h>

char *name_cut_at(char *text, char separator) {
    char *at = strchr(text, separator);
    if (at)
        *at++ = '\0';
    return at;
}

const char *name_after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

repository *hub_name_open(hub_name *parts, const char *name, errbuf *err) {
    const char *bare = name_after_prefix(name, "https://huggingface.co/");
    bare = bare ? bare : name_after_prefix(name, "hf.co/");
    parts->id = g_strdup(bare ? bare : name);
    parts->wanted = name_cut_at(parts->id, ':');
    const char *revision = name_cut_at(parts->id, '@');
    if (repository_is_id(parts->id))
        return repository_open("model", parts->id, revision ? revision : "main", err);
    error_format(err, false, "%s: no such file or folder, and not a Hub name such as openai-community/gpt2", name);
    return NULL;
}

void hub_name_clear(hub_name *parts) {
    g_free(parts->id);
}
