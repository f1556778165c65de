#include "hub/repository.h"

#include <string.h>

#include "base/log.h"
#include "formats/layout.h"
#include "hub/cache.h"
#include "hub/listing.h"
#include "hub/settings.h"

enum { MAX_ID_BYTES = 200 };

struct repository {
    const char *kind;
    char *id, *revision, *folder;
    char *commit;        /* NULL until it is known. */
    char *cached_commit; /* What the revision was when last seen, or NULL. */
    char *outage;
    hub_session session;
    json_t *files; /* The listing, or NULL. */
    GPtrArray *downloads;
};

bool repository_is_id(const char *text) {
    return strlen(text) <= MAX_ID_BYTES && !strstr(text, "--") && !strstr(text, "..") &&
           g_regex_match_simple("^\\w[\\w.-]*/\\w[\\w.-]*$", text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) &&
           g_str_is_ascii(text);
}

static void use_cache_alone(repository *r, const char *reason) {
    r->outage = g_strdup(reason);
    if (!r->commit)
        r->commit = g_strdup(r->cached_commit);
}

static bool prepare(repository *r, errbuf *err) {
    if (!layout_is_inner_name(r->revision))
        return error_usage(err, "%s: \"%s\" is not a branch, tag or commit", r->id, r->revision);
    r->commit = cache_is_commit(r->revision) ? g_strdup(r->revision) : NULL;
    r->cached_commit = r->commit ? g_strdup(r->commit) : cache_read_ref(r->folder, r->revision);
    if (!settings_offline_variable())
        return hub_session_init(&r->session, err);
    g_autofree char *reason = g_strconcat(settings_offline_variable(), " is set", NULL);
    use_cache_alone(r, reason);
    return r->commit ||
           error_set(err, "%s: no such file or folder; it is not in the Hub's cache either, and %s", r->id, reason);
}

repository *repository_open(const char *kind, const char *id, const char *revision, errbuf *err) {
    repository *r = g_new(repository, 1);
    *r = (repository){.kind = kind,
                      .id = g_strdup(id),
                      .revision = g_strdup(revision),
                      .folder = cache_folder(kind, id),
                      .downloads = g_ptr_array_new_with_free_func(g_free)};
    if (!prepare(r, err))
        g_clear_pointer(&r, repository_close);
    return r;
}

void repository_close(repository *r) {
    if (!r)
        return;
    hub_session_clear(&r->session);
    json_decref(r->files);
    g_ptr_array_unref(r->downloads);
    g_free(r->id);
    g_free(r->revision);
    g_free(r->folder);
    g_free(r->commit);
    g_free(r->cached_commit);
    g_free(r->outage);
    g_free(r);
}

static bool can_fall_back(const repository *r) {
    g_autofree char *snapshot = r->cached_commit ? cache_snapshot(r->folder, r->cached_commit) : NULL;
    return snapshot && !r->commit && g_file_test(snapshot, G_FILE_TEST_IS_DIR);
}

/* After a failed request: true if the cache can stand in. */
static bool fall_back(repository *r, const http_reply *reply, errbuf *err) {
    if (hub_reply_has_code(reply, "RevisionNotFound"))
        return error_set(err, "%s: the Hub has no revision \"%s\" of it", r->id, r->revision);
    hub_session_explain(&r->session, reply, r->kind, err);
    if (!can_fall_back(r))
        return error_at(err, "%s", r->id);
    log_message(LOG_NOTE, "%s: using the cached copy: %s", r->id, err->message);
    use_cache_alone(r, err->message);
    return true;
}

static char *escaped_revision(const repository *r) {
    return g_uri_escape_string(r->commit ? r->commit : r->revision, NULL, FALSE);
}

static char *file_url(const repository *r, const char *name) {
    g_autofree char *revision = escaped_revision(r), *escaped = g_uri_escape_string(name, "/", FALSE);
    const char *section = g_str_equal(r->kind, "dataset") ? "/datasets" : "";
    return g_strdup_printf("%s%s/%s/resolve/%s/%s", r->session.endpoint, section, r->id, revision, escaped);
}

static char *cached_path(const repository *r, const char *commit, const char *name) {
    g_autofree char *snapshot = commit ? cache_snapshot(r->folder, commit) : NULL;
    g_autofree char *path = snapshot ? g_build_filename(snapshot, name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static bool is_settled(const repository *r, const char *name) {
    g_autofree char *path = cached_path(r, r->commit, name);
    return path || r->outage || (r->commit && cache_is_known_absent(r->folder, r->commit, name));
}

static char *described_checksum(const http_reply *reply) {
    const char *etag = http_header(reply, http_header(reply, "x-linked-etag") ? "x-linked-etag" : "etag");
    if (!etag)
        return NULL;
    etag += g_str_has_prefix(etag, "W/") ? strlen("W/") : 0;
    return g_strstrip(g_strdelimit(g_strdup(etag), "\"", ' '));
}

/* 0 if the reply does not tell, as that of a proxy may not. */
static uint64_t described_size_bytes(const http_reply *reply) {
    const char *size = http_header(reply, "x-linked-size");
    if (!size && reply->status == 200 && !http_header(reply, "content-encoding"))
        size = http_header(reply, "content-length");
    guint64 size_bytes = 0;
    g_ascii_string_to_unsigned(size ? size : "", 10, 0, INT64_MAX, &size_bytes, NULL);
    return size_bytes;
}

static bool add_to_cache(repository *r, const char *name, const http_reply *description, errbuf *err) {
    g_autofree char *checksum = described_checksum(description), *url = file_url(r, name);
    g_autofree char *label = g_strconcat(r->id, "/", name, NULL);
    if (!r->commit || !cache_is_checksum(checksum))
        return error_set(err, "%s: the reply lacks the file's commit or checksum; is HF_ENDPOINT a Hub?", label);
    download d = {.label = label, .url = url, .checksum = checksum, .size_bytes = described_size_bytes(description)};
    return cache_add(r->folder, r->commit, name, &r->session, d, r->downloads, err) || error_at(err, "%s", label);
}

/* Fixes the commit. *description stays NULL if there is no such file, or the cache now stands in. */
static bool ask_hub(repository *r, const char *name, const http_reply **description, errbuf *err) {
    g_autofree char *url = file_url(r, name);
    const http_reply *reply =
        hub_session_send(&r->session, (http_request){.url = url, .is_impatient = can_fall_back(r)}, err);
    /* Mirrors send no code: there, a file that the cache has is likelier lost with its whole repository. */
    g_autofree char *old_copy = cached_path(r, r->commit ? NULL : r->cached_commit, name);
    bool is_absent = reply->status == 404 &&
                     (hub_reply_has_code(reply, "EntryNotFound") || (hub_reply_has_code(reply, NULL) && !old_copy));
    if (!is_absent && (reply->status < 200 || reply->status >= 400))
        return fall_back(r, reply, err);
    if (!r->commit && cache_is_commit(http_header(reply, "x-repo-commit")))
        r->commit = g_strdup(http_header(reply, "x-repo-commit"));
    if (is_absent && r->commit)
        cache_note_absent(r->folder, r->commit, name);
    *description = is_absent ? NULL : reply;
    return true;
}

bool repository_fetch(repository *r, const char *name, char **path, errbuf *err) {
    g_assert(layout_is_inner_name(name));
    const http_reply *description = NULL;
    if (!is_settled(r, name) && !ask_hub(r, name, &description, err))
        return false;
    if (description && !is_settled(r, name) && !add_to_cache(r, name, description, err))
        return false;
    *path = cached_path(r, r->commit, name);
    return true;
}

static void set_listing(repository *r, json_t *files) {
    json_decref(r->files);
    r->files = files;
}

static bool list_from_hub(repository *r, const char *under, errbuf *err) {
    g_autofree char *revision = escaped_revision(r), *path = g_uri_escape_string(under, NULL, FALSE);
    g_autofree char *url = g_strdup_printf("%s/api/%ss/%s/tree/%s%s%s?recursive=true", r->session.endpoint, r->kind,
                                           r->id, revision, *under ? "/" : "", path);
    set_listing(r, json_object());
    const http_reply *refusal;
    if (listing_fetch(&r->session, url, can_fall_back(r), r->files, &refusal, err))
        return true;
    if (!refusal)
        return error_at(err, "%s", r->id);
    return (*under && hub_reply_has_code(refusal, "EntryNotFound")) || fall_back(r, refusal, err);
}

static void list_snapshot(repository *r) {
    g_autofree char *snapshot = cache_snapshot(r->folder, r->commit);
    set_listing(r, listing_of_snapshot(snapshot));
}

static GPtrArray *listed_names(const repository *r) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (void *at = json_object_iter(r->files); at; at = json_object_iter_next(r->files, at))
        if (layout_is_inner_name(json_object_iter_key(at)))
            g_ptr_array_add(names, g_strdup(json_object_iter_key(at)));
    return names;
}

GPtrArray *repository_list(repository *r, errbuf *err) {
    if (!r->outage && !list_from_hub(r, "", err))
        return NULL;
    if (r->outage)
        list_snapshot(r);
    return listed_names(r);
}

GPtrArray *repository_list_fixed(repository *r, const char *under, errbuf *err) {
    /* Any file's reply names the commit, and nearly every repository has this one. */
    if (!r->commit && !ask_hub(r, ".gitattributes", &(const http_reply *){NULL}, err))
        return NULL;
    set_listing(r, r->commit ? listing_recall(r->folder, r->commit, under) : NULL);
    if (!r->files && !r->outage) {
        if (!list_from_hub(r, under, err))
            return NULL;
        if (r->outage)
            set_listing(r, listing_recall(r->folder, r->commit, under));
        else if (r->commit)
            listing_keep(r->folder, r->commit, under, r->files);
    }
    if (!r->files) {
        log_message(LOG_WARNING, "%s: %s, and the cache has no list of its files, so some may be missed", r->id,
                    r->outage);
        list_snapshot(r);
    }
    return listed_names(r);
}

const char *repository_checksum(const repository *r, const char *name) {
    return listing_checksum(r->files, name);
}

uint64_t repository_size_bytes(const repository *r, const char *name) {
    return listing_size_bytes(r->files, name);
}

bool repository_has_cached(const repository *r, const char *name) {
    g_autofree char *path = cached_path(r, r->commit, name);
    return path || cache_has_blob(r->folder, listing_checksum(r->files, name));
}

void repository_reuse(repository *r, const GPtrArray *names) {
    if (r->commit || !r->cached_commit)
        return;
    for (size_t i = 0; i < names->len; i++)
        if (!cache_holds(r->folder, r->cached_commit, names->pdata[i], listing_checksum(r->files, names->pdata[i])))
            return;
    r->commit = g_strdup(r->cached_commit);
}

const char *repository_outage(const repository *r) {
    return r->outage;
}

void repository_remember(const repository *r) {
    if (r->commit && !cache_is_commit(r->revision))
        cache_write_ref(r->folder, r->revision, r->commit);
}

GPtrArray *repository_downloads(const repository *r) {
    return r->downloads;
}
