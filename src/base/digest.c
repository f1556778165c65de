#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>
/* Where the library has it, this makes XXH3 use the CPU's widest vectors. The hashes are the same. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "base/cpus.h"
#include "base/mapping.h"

/* The size of a piece is part of every digest's definition. A few threads take all that memory can give. */
enum { PIECE_BYTES = 4 << 20, MAX_THREADS = 8 };

digest digest_of(const void *bytes, size_t size_bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size_bytes);
    return (digest){hash.high64, hash.low64};
}

digest digest_join(digest first, digest second) {
    const uint64_t words[] = {GUINT64_TO_LE(first.high), GUINT64_TO_LE(first.low), GUINT64_TO_LE(second.high),
                              GUINT64_TO_LE(second.low)};
    return digest_of(words, sizeof words);
}

typedef struct {
    GBytes *file;
    const char *bytes;
    size_t size_bytes;
    digest digest;
} piece;

typedef struct {
    GArray *pieces;
    _Atomic size_t next;
} piece_queue;

static void *hash_pieces(void *data) {
    piece_queue *queue = data;
    for (size_t i; (i = queue->next++) < queue->pieces->len;) {
        piece *p = &g_array_index(queue->pieces, piece, i);
        p->digest = digest_of(p->bytes, p->size_bytes);
        mapping_release(p->file, p->bytes, p->size_bytes);
    }
    return NULL;
}

static GArray *cut_into_pieces(GBytes *const *files, size_t n_files) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    for (size_t i = 0; i < n_files; i++) {
        size_t size_bytes;
        const char *bytes = g_bytes_get_data(files[i], &size_bytes);
        for (size_t at = 0; at < size_bytes; at += PIECE_BYTES) {
            piece p = {.file = files[i], .bytes = bytes + at, .size_bytes = MIN(PIECE_BYTES, size_bytes - at)};
            g_array_append_val(pieces, p);
        }
    }
    return pieces;
}

digest digest_of_files(GBytes *const *files, size_t n_files) {
    g_autoptr(GArray) pieces = cut_into_pieces(files, n_files);
    piece_queue queue = {.pieces = pieces};
    GThread *threads[MAX_THREADS] = {0};
    size_t n_threads = MIN(MIN((size_t)cpus_available(), MAX_THREADS), pieces->len);
    for (size_t i = 1; i < n_threads; i++)
        threads[i] = g_thread_try_new("digest", hash_pieces, &queue, NULL);
    hash_pieces(&queue);
    for (size_t i = 1; i < n_threads; i++)
        if (threads[i])
            g_thread_join(threads[i]);
    digest whole = {0};
    for (size_t i = 0; i < pieces->len; i++)
        whole = digest_join(whole, g_array_index(pieces, piece, i).digest);
    return whole;
}

char *digest_to_hex(char out[DIGEST_HEX_SIZE], digest d) {
    snprintf(out, DIGEST_HEX_SIZE, "%016" PRIx64 "%016" PRIx64, d.high, d.low);
    return out;
}

bool digest_from_hex(const char *text, digest *d) {
    *d = (digest){0};
    for (size_t i = 0; i < DIGEST_HEX_SIZE - 1; i++) {
        int digit = g_ascii_xdigit_value(text[i]);
        if (digit < 0)
            return false;
        *d = (digest){d->high << 4 | d->low >> 60, d->low << 4 | digit};
    }
    return true;
}

int digest_compare(digest a, digest b) {
    return a.high != b.high ? (a.high > b.high) - (a.high < b.high) : (a.low > b.low) - (a.low < b.low);
}
