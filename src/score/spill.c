#include "score/spill.h"

#include <errno.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    digest key;
    uint64_t offset, size_bytes;
} entry;

struct spill {
    pthread_mutex_t lock;
    int fd;
    bool is_full;
    uint64_t size_bytes, max_bytes;
    unsigned char secret[16];
    GHashTable *entries; /* A set of entry. */
};

static guint hash_entry(const void *e) {
    return (guint)((const entry *)e)->key.low;
}

static gboolean is_same_entry(const void *a, const void *b) {
    return !digest_compare(((const entry *)a)->key, ((const entry *)b)->key);
}

spill *spill_new(void) {
    spill *s = g_new0(spill, 1);
    pthread_mutex_init(&s->lock, NULL);
    s->fd = -1;
    s->entries = g_hash_table_new_full(hash_entry, is_same_entry, g_free, NULL);
    return s;
}

void spill_free(spill *s) {
    if (!s)
        return;
    if (s->fd >= 0)
        close(s->fd);
    pthread_mutex_destroy(&s->lock);
    g_hash_table_unref(s->entries);
    g_free(s);
}

/* Not /tmp, which is often kept in memory. */
static const char *folder(void) {
    return g_getenv("TMPDIR") ? g_get_tmp_dir() : "/var/tmp";
}

static bool open_file(spill *s) {
    g_autofree char *path = g_build_filename(folder(), "compress_eval.XXXXXX", NULL);
    struct statvfs disk;
    if ((s->fd = g_mkstemp(path)) < 0 || unlink(path) != 0 || fstatvfs(s->fd, &disk) != 0)
        return false;
    s->max_bytes = (uint64_t)disk.f_bavail * disk.f_frsize / 2;
    return getentropy(s->secret, sizeof s->secret) == 0;
}

static void give_up(spill *s, const char *cause) {
    if (!s->is_full)
        log_message(LOG_NOTE, "%s (see TMPDIR): %s, so work that the models share is done again for each", folder(),
                    cause);
    s->is_full = true;
}

/* In counter mode, which is its own inverse. Each entry's offset starts a run of counters that no other reaches. */
static EVP_CIPHER_CTX *start_cipher(const spill *s, const entry *e) {
    const uint64_t counter[] = {e->offset, 0};
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    if (!EVP_EncryptInit_ex(cipher, EVP_aes_128_ctr(), NULL, s->secret, (const unsigned char *)counter))
        g_clear_pointer(&cipher, EVP_CIPHER_CTX_free);
    return cipher;
}

static bool write_entry(const spill *s, const entry *e, const unsigned char *bytes) {
    EVP_CIPHER_CTX *cipher = start_cipher(s, e);
    g_autofree unsigned char *piece = g_malloc(MIN(e->size_bytes, PIECE_BYTES));
    bool ok = cipher;
    for (uint64_t done = 0; ok && done < e->size_bytes; done += PIECE_BYTES) {
        int n = MIN(e->size_bytes - done, PIECE_BYTES);
        ok = EVP_EncryptUpdate(cipher, piece, &n, bytes + done, n) && pwrite(s->fd, piece, n, e->offset + done) == n;
    }
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

static bool read_entry(const spill *s, const entry *e, unsigned char *bytes) {
    EVP_CIPHER_CTX *cipher = start_cipher(s, e);
    bool ok = cipher;
    for (uint64_t done = 0; ok && done < e->size_bytes; done += PIECE_BYTES) {
        int n = MIN(e->size_bytes - done, PIECE_BYTES);
        ok = pread(s->fd, bytes + done, n, e->offset + done) == n &&
             EVP_EncryptUpdate(cipher, bytes + done, &n, bytes + done, n);
    }
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

void spill_put(spill *s, digest key, const void *bytes, size_t size_bytes) {
    pthread_mutex_lock(&s->lock);
    entry e = {key, s->size_bytes, size_bytes};
    if (!s->is_full && s->fd < 0 && !open_file(s))
        give_up(s, g_strerror(errno));
    if (e.offset + size_bytes > s->max_bytes)
        give_up(s, "half of its free space is used");
    if (!s->is_full && !write_entry(s, &e, bytes))
        give_up(s, "a write failed");
    if (!s->is_full) {
        s->size_bytes += size_bytes;
        g_hash_table_add(s->entries, g_memdup2(&e, sizeof e));
    }
    pthread_mutex_unlock(&s->lock);
}

bool spill_get(spill *s, digest key, void *bytes, size_t size_bytes) {
    pthread_mutex_lock(&s->lock);
    const entry *found = g_hash_table_lookup(s->entries, &(entry){.key = key});
    entry e = found ? *found : (entry){0};
    pthread_mutex_unlock(&s->lock);
    return found && e.size_bytes == size_bytes && read_entry(s, &e, bytes);
}
