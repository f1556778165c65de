#include "hub/cache.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hub/settings.h"

static bool is_hexadecimal(const char *text, size_t n_digits) {
    return text && strlen(text) == n_digits && strspn(text, "0123456789abcdef") == n_digits;
}

bool cache_is_commit(const char *text) {
    return is_hexadecimal(text, 40);
}

bool cache_is_checksum(const char *text) {
    return is_hexadecimal(text, 40) || is_hexadecimal(text, 64);
}

char *cache_folder(const char *kind, const char *repository_id) {
    g_autofree char *root = settings_cache_root();
    g_autoptr(GString) name = g_string_new(repository_id);
    g_string_replace(g_string_prepend(g_string_prepend(name, "s/"), kind), "/", "--", 0);
    return g_build_filename(root, name->str, NULL);
}

char *cache_snapshot(const char *folder, const char *commit) {
    return g_build_filename(folder, "snapshots", commit, NULL);
}

static bool make_parent(const char *path, errbuf *err) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, 0777) == 0 || error_set(err, "%s: %s", parent, g_strerror(errno));
}

void cache_try_to_write(const char *path, const char *text) {
    errbuf ignored;
    if (make_parent(path, &ignored))
        g_file_set_contents(path, text, -1, NULL);
}

char *cache_read_ref(const char *folder, const char *revision) {
    g_autofree char *path = g_build_filename(folder, "refs", revision, NULL), *commit = NULL;
    bool is_read = g_file_get_contents(path, &commit, NULL, NULL);
    return is_read && cache_is_commit(g_strstrip(commit)) ? g_steal_pointer(&commit) : NULL;
}

void cache_write_ref(const char *folder, const char *revision, const char *commit) {
    g_autofree char *path = g_build_filename(folder, "refs", revision, NULL), *old = cache_read_ref(folder, revision);
    if (g_strcmp0(old, commit) != 0)
        cache_try_to_write(path, commit);
}

bool cache_is_known_absent(const char *folder, const char *commit, const char *name) {
    g_autofree char *path = g_build_filename(folder, ".no_exist", commit, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

void cache_note_absent(const char *folder, const char *commit, const char *name) {
    g_autofree char *path = g_build_filename(folder, ".no_exist", commit, name, NULL);
    cache_try_to_write(path, "");
}

/* Relative, so that the cache can be moved or mounted elsewhere. */
static char *link_target(const char *name, const char *checksum) {
    GString *target = g_string_new("../../");
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        g_string_append(target, "../");
    g_string_append_printf(target, "blobs/%s", checksum);
    return g_string_free(target, FALSE);
}

bool cache_has_blob(const char *folder, const char *checksum) {
    g_autofree char *path = g_build_filename(folder, "blobs", checksum, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool cache_holds(const char *folder, const char *commit, const char *name, const char *checksum) {
    g_autofree char *path = g_build_filename(folder, "snapshots", commit, name, NULL);
    g_autofree char *target = g_file_read_link(path, NULL), *wanted = link_target(name, checksum);
    return g_strcmp0(target, wanted) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool link_blob(const char *path, const char *target, const char *blob, errbuf *err) {
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !g_file_test(path, G_FILE_TEST_EXISTS))
        unlink(path);
    /* Where the file system has no links, the snapshot holds the file itself. */
    return symlink(target, path) == 0 || errno == EEXIST || rename(blob, path) == 0 ||
           error_set(err, "%s: %s", path, g_strerror(errno));
}

bool cache_add(const char *folder, const char *commit, const char *name, hub_session *s, download d,
               GPtrArray *downloads, errbuf *err) {
    g_autofree char *root = g_path_get_dirname(folder), *repository = g_path_get_basename(folder);
    g_autofree char *lock = g_strdup_printf("%s/.locks/%s/%s.lock", root, repository, d.checksum);
    g_autofree char *blob = g_build_filename(folder, "blobs", d.checksum, NULL);
    g_autofree char *path = g_build_filename(folder, "snapshots", commit, name, NULL);
    g_autofree char *target = link_target(name, d.checksum);
    d.path = blob;
    d.lock_path = lock;
    if (!make_parent(blob, err) || !make_parent(lock, err) || !download_run(s, &d, err) || !make_parent(path, err) ||
        !link_blob(path, target, blob, err))
        return false;
    if (d.is_fetched) {
        g_ptr_array_add(downloads, g_steal_pointer(&path));
        g_ptr_array_add(downloads, g_steal_pointer(&blob));
    }
    return true;
}
