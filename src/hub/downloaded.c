#include "hub/downloaded.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "hub/locate.h"

static GHashTable *downloaded_for; /* From each path to the model's name. */
static GMutex downloads_lock;

void downloaded_note(const char *name, const GPtrArray *paths) {
    g_mutex_lock(&downloads_lock);
    if (!downloaded_for)
        downloaded_for = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < paths->len; i++)
        g_hash_table_insert(downloaded_for, g_strdup(paths->pdata[i]), g_strdup(name));
    g_mutex_unlock(&downloads_lock);
}

static gboolean remove_if_for(void *path, void *owner, void *name) {
    if (!g_str_equal(owner, name))
        return FALSE;
    if (unlink(path) != 0 && errno != ENOENT)
        log_message(LOG_WARNING, "%s: cannot remove: %s", (char *)path, g_strerror(errno));
    return TRUE;
}

void locate_remove_download(const char *name) {
    g_mutex_lock(&downloads_lock);
    if (downloaded_for)
        g_hash_table_foreach_remove(downloaded_for, remove_if_for, (char *)name);
    g_mutex_unlock(&downloads_lock);
}
