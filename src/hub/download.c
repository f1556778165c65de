#include "hub/download.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/progress.h"

enum { SHA1_DIGITS = 40, READ_BYTES = 1 << 20, NOTABLE_BYTES = 10 * 1000 * 1000 };
/* The Hub's storage refuses to send a very large file in one reply. */
enum { RANGE_BYTES = 1 << 30 };

/* The file as far as it has come. */
typedef struct {
    download *d;
    char *path;
    int fd;
    EVP_MD_CTX *hash;
    uint64_t size_bytes, received_bytes;
    progress_line progress;
} partial;

static bool fail_with_errno(const char *path, errbuf *err) {
    return error_set(err, "%s: %s", path, g_strerror(errno));
}

static void restart_hash(partial *p) {
    bool is_git_blob = strlen(p->d->checksum) == SHA1_DIGITS;
    EVP_DigestInit_ex(p->hash, is_git_blob ? EVP_sha1() : EVP_sha256(), NULL);
    if (is_git_blob) {
        g_autofree char *header = g_strdup_printf("blob %" PRIu64, p->d->size_bytes);
        EVP_DigestUpdate(p->hash, header, strlen(header) + 1);
    }
    p->size_bytes = 0;
}

static bool empty_out(partial *p, errbuf *err) {
    restart_hash(p);
    return ftruncate(p->fd, 0) == 0 || fail_with_errno(p->path, err);
}

static bool hash_earlier_bytes(partial *p, errbuf *err) {
    g_autofree char *buffer = g_malloc(READ_BYTES);
    restart_hash(p);
    ssize_t n;
    while ((n = read(p->fd, buffer, READ_BYTES)) > 0) {
        EVP_DigestUpdate(p->hash, buffer, n);
        p->size_bytes += n;
    }
    return n == 0 || fail_with_errno(p->path, err);
}

static bool has_right_checksum(partial *p) {
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned n_bytes = 0;
    EVP_DigestFinal_ex(p->hash, sum, &n_bytes);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (unsigned i = 0; i < n_bytes; i++)
        g_string_append_printf(digits, "%02x", sum[i]);
    return g_str_equal(digits->str, p->d->checksum);
}

static bool receive(void *data, uint64_t offset, const char *bytes, size_t size_bytes, errbuf *err) {
    partial *p = data;
    if (offset != p->size_bytes && !empty_out(p, err))
        return false;
    if (p->d->size_bytes && size_bytes > p->d->size_bytes - p->size_bytes)
        return error_set(err, "the server sent more than the file's %" PRIu64 " bytes", p->d->size_bytes);
    for (ssize_t n; size_bytes; bytes += n, size_bytes -= n) {
        if ((n = write(p->fd, bytes, size_bytes)) < 0)
            return fail_with_errno(p->path, err);
        EVP_DigestUpdate(p->hash, bytes, n);
        p->size_bytes += n;
        p->received_bytes += n;
    }
    double received = (double)p->received_bytes, left = (double)p->d->size_bytes - (double)p->size_bytes;
    progress_update(&p->progress, received / 1e6, p->d->size_bytes ? received / (received + left) : 0);
    return true;
}

static bool check_room(const partial *p, errbuf *err) {
    struct statvfs disk;
    double needed_bytes = (double)(p->d->size_bytes - p->size_bytes);
    /* Some network file systems report no size at all. */
    if (fstatvfs(p->fd, &disk) != 0 || !disk.f_blocks || needed_bytes <= (double)disk.f_bavail * (double)disk.f_frsize)
        return true;
    return error_set(err, "it needs %.1f GB, more than is free in the cache; HF_HOME can name another disk",
                     needed_bytes / 1e9);
}

static bool fetch_ranges(hub_session *s, partial *p, errbuf *err) {
    p->progress = progress_start(p->d->label, "MB");
    http_request request = {.url = p->d->url, .receive = receive, .data = p};
    long status;
    do {
        request.offset = p->size_bytes;
        request.end = p->d->size_bytes > RANGE_BYTES ? MIN(request.offset + RANGE_BYTES, p->d->size_bytes) : 0;
        status = hub_session_send(s, request, err)->status;
    } while (status == 206 && p->size_bytes > request.offset && p->size_bytes < p->d->size_bytes);
    progress_finish();
    return status == 200 || status == 206 || (status && error_set(err, "the server answered with status %ld", status));
}

/* git's checksum starts with the size, so it can be taken only afterwards. */
static bool fetch_of_unknown_size(hub_session *s, partial *p, errbuf *err) {
    log_message(LOG_DETAIL, "downloading %s", p->d->label);
    if (!empty_out(p, err) || !fetch_ranges(s, p, err))
        return false;
    p->d->size_bytes = p->size_bytes;
    return lseek(p->fd, 0, SEEK_SET) == 0 || fail_with_errno(p->path, err);
}

static bool fetch_rest(hub_session *s, partial *p, errbuf *err) {
    if (p->size_bytes >= p->d->size_bytes)
        return true;
    if (!check_room(p, err))
        return false;
    g_autofree char *size = g_format_size(p->d->size_bytes - p->size_bytes);
    log_message(p->d->size_bytes < NOTABLE_BYTES ? LOG_DETAIL : LOG_NOTE, "%s %s (%s)",
                p->size_bytes ? "resuming" : "downloading", p->d->label, size);
    if (!fetch_ranges(s, p, err))
        return false;
    return p->size_bytes == p->d->size_bytes ||
           error_set(err, "the server sent %" PRIu64 " of its %" PRIu64 " bytes", p->size_bytes, p->d->size_bytes);
}

static bool complete(hub_session *s, partial *p, errbuf *err) {
    bool is_size_known = p->d->size_bytes;
    if ((!is_size_known && !fetch_of_unknown_size(s, p, err)) || !hash_earlier_bytes(p, err))
        return false;
    bool is_resumed = is_size_known && p->size_bytes;
    if (!fetch_rest(s, p, err))
        return false;
    bool is_right = has_right_checksum(p);
    /* The fault may lie in what an earlier run left. */
    if (!is_right && is_resumed) {
        if (!empty_out(p, err) || !fetch_rest(s, p, err))
            return false;
        is_right = has_right_checksum(p);
    }
    if (!is_right) {
        unlink(p->path);
        return error_set(err, "the download does not match its checksum, and was deleted");
    }
    return (fsync(p->fd) == 0 && rename(p->path, p->d->path) == 0) || fail_with_errno(p->d->path, err);
}

static bool is_in_place(const download *d) {
    struct stat status;
    return stat(d->path, &status) == 0 && (!d->size_bytes || (uint64_t)status.st_size == d->size_bytes);
}

static bool run_locked(hub_session *s, download *d, errbuf *err) {
    g_autofree char *path = g_strconcat(d->path, ".incomplete", NULL);
    partial p = {.d = d, .path = path, .fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666)};
    if (p.fd < 0)
        return fail_with_errno(path, err);
    p.hash = EVP_MD_CTX_new();
    d->is_fetched = complete(s, &p, err);
    EVP_MD_CTX_free(p.hash);
    close(p.fd);
    return d->is_fetched;
}

static bool take_lock(int fd, const download *d) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    log_message(LOG_NOTE, "waiting for another process to download %s", d->label);
    return flock(fd, LOCK_EX) == 0;
}

bool download_run(hub_session *s, download *d, errbuf *err) {
    if (is_in_place(d))
        return true;
    int lock = open(d->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool is_done =
        lock >= 0 && take_lock(lock, d) ? is_in_place(d) || run_locked(s, d, err) : fail_with_errno(d->lock_path, err);
    if (lock >= 0)
        close(lock);
    return is_done;
}
