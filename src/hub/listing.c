#include "hub/listing.h"

#include <string.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/text.h"
#include "formats/layout.h"
#include "hub/cache.h"

enum { MAX_PAGES = 300, MAX_PAGE_BYTES = 10 * 1000 * 1000, MAX_SNAPSHOT_DEPTH = 8 };

static bool read_page(const GString *page, json_t *files, errbuf *err) {
    g_autoptr(json_t) entries = json_parse(page->str, page->len, "the Hub's list of files", err);
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        const char *name = json_text_at(entry, "path", "");
        if (g_str_equal(json_text_at(entry, "type", ""), "file"))
            json_object_set_new(files, name,
                                json_pack("{sO* sO* sO*}", "size", json_object_get(entry, "size"), "blob_id",
                                          json_object_get(entry, "oid"), "lfs_sha256",
                                          json_object_get(json_object_get(entry, "lfs"), "oid")));
    }
    return entries;
}

bool listing_fetch(hub_session *s, const char *url, bool is_impatient, json_t *files, const http_reply **refusal,
                   errbuf *err) {
    g_autofree char *page_url = g_strdup(url);
    *refusal = NULL;
    for (int n_pages = 0; page_url; n_pages++) {
        if (n_pages == MAX_PAGES)
            return error_set(err, "its list of files has more than %d pages, which is the limit", MAX_PAGES);
        http_request request = {.url = page_url, .max_bytes = MAX_PAGE_BYTES, .is_impatient = is_impatient};
        const http_reply *reply = hub_session_send(s, request, err);
        if (reply->status != 200)
            *refusal = reply;
        if (*refusal || !read_page(reply->body, files, err))
            return false;
        g_free(page_url);
        page_url = text_capture("<([^>]*)>; *rel=\"?next", http_header(reply, "link"));
    }
    return true;
}

static char *kept_path(const char *folder, const char *commit, const char *under) {
    char hex[DIGEST_HEX_SIZE];
    return g_strdup_printf("%s/listings/%s-%s.json", folder, commit,
                           digest_to_hex(hex, digest_of(under, strlen(under))));
}

void listing_keep(const char *folder, const char *commit, const char *under, json_t *files) {
    g_autoptr(json_t) kept = json_pack("{si sO}", "format_version", 1, "files", files);
    g_autofree char *path = kept_path(folder, commit, under), *text = json_dumps(kept, JSON_COMPACT);
    cache_try_to_write(path, text);
}

static json_t *read_kept(const char *path) {
    g_autoptr(json_t) kept = json_read_object(path, &(errbuf){0});
    json_t *files = json_object_get(kept, "files");
    return json_number_value(json_object_get(kept, "format_version")) == 1 && json_is_object(files) ? json_incref(files)
                                                                                                    : NULL;
}

json_t *listing_recall(const char *folder, const char *commit, const char *under) {
    g_autofree char *path = kept_path(folder, commit, under);
    json_t *files = read_kept(path);
    if (files)
        return files;
    if (*under) {
        g_autofree char *parent = g_strndup(under, strrchr(under, '/') ? strrchr(under, '/') - under : 0);
        return listing_recall(folder, commit, parent);
    }
    g_autofree char *clients_own = g_strdup_printf("%s/trees/%s.json", folder, commit);
    return read_kept(clients_own);
}

json_t *listing_of_snapshot(const char *snapshot) {
    json_t *files = json_object();
    g_autoptr(GPtrArray) names = layout_list_folder(snapshot, MAX_SNAPSHOT_DEPTH);
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(snapshot, names->pdata[i], NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            json_object_set_new(files, names->pdata[i], json_pack("{sf}", "size", (double)status.st_size));
    }
    return files;
}

const char *listing_checksum(const json_t *files, const char *name) {
    const json_t *entry = json_object_get(files, name);
    const char *checksum = json_text_at(entry, "lfs_sha256", json_text_at(entry, "blob_id", NULL));
    return cache_is_checksum(checksum) ? checksum : "";
}

uint64_t listing_size_bytes(const json_t *files, const char *name) {
    size_t size_bytes = 0;
    json_to_size(json_object_get(json_object_get(files, name), "size"), &size_bytes);
    return size_bytes;
}
