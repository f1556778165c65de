#include "corpus/parquet/codecs.h"

#include <brotli/decode.h>
#include <inttypes.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

static bool unpack_none(cursor packed, uint8_t *out, size_t size_bytes) {
    return packed.n_left == size_bytes && memcpy(out, packed.at, size_bytes);
}

static bool unpack_snappy(cursor packed, uint8_t *out, size_t size_bytes) {
    size_t n_written = size_bytes;
    return snappy_uncompress((const char *)packed.at, packed.n_left, (char *)out, &n_written) == SNAPPY_OK &&
           n_written == size_bytes;
}

/* A page may hold several members. */
static bool unpack_gzip(cursor packed, uint8_t *out, size_t size_bytes) {
    enum { GZIP_OR_ZLIB_WRAPPER = 32 };
    z_stream z = {.next_in = (Bytef *)packed.at, .avail_in = packed.n_left, .next_out = out, .avail_out = size_bytes};
    bool ok = inflateInit2(&z, MAX_WBITS + GZIP_OR_ZLIB_WRAPPER) == Z_OK;
    while (ok && z.avail_out)
        ok = inflate(&z, Z_FINISH) == Z_STREAM_END && inflateReset(&z) == Z_OK;
    inflateEnd(&z);
    return ok;
}

static bool unpack_brotli(cursor packed, uint8_t *out, size_t size_bytes) {
    size_t n_written = size_bytes;
    return BrotliDecoderDecompress(packed.n_left, packed.at, &n_written, out) == BROTLI_DECODER_RESULT_SUCCESS &&
           n_written == size_bytes;
}

static bool unpack_zstd(cursor packed, uint8_t *out, size_t size_bytes) {
    return ZSTD_decompress(out, size_bytes, packed.at, packed.n_left) == size_bytes;
}

static bool unpack_lz4(cursor packed, uint8_t *out, size_t size_bytes) {
    return LZ4_decompress_safe((const char *)packed.at, (char *)out, packed.n_left, size_bytes) == (int)size_bytes;
}

/* Hadoop, and so Spark, puts two big-endian sizes before each block. Older Arrow wrote one bare block. */
static bool unpack_hadoop_lz4(cursor packed, uint8_t *out, size_t size_bytes) {
    size_t n_written = 0;
    for (cursor blocks = packed; n_written < size_bytes;) {
        uint32_t n_bytes = __builtin_bswap32(cursor_number(&blocks, 4));
        cursor block = cursor_take(&blocks, __builtin_bswap32(cursor_number(&blocks, 4)));
        if (blocks.has_failed || n_bytes > size_bytes - n_written || !unpack_lz4(block, out + n_written, n_bytes))
            return unpack_lz4(packed, out, size_bytes);
        n_written += n_bytes;
    }
    return true;
}

/* By their numbers in parquet.thrift. LZO is missing. */
static bool (*const UNPACKERS[])(cursor, uint8_t *, size_t) = {
    unpack_none, unpack_snappy, unpack_gzip, NULL, unpack_brotli, unpack_hadoop_lz4, unpack_zstd, unpack_lz4,
};

bool codec_check(int64_t codec, errbuf *err) {
    return ((uint64_t)codec < G_N_ELEMENTS(UNPACKERS) && UNPACKERS[codec]) ||
           error_set(err, "its codec is number %" PRId64 ", and not Snappy, gzip, Brotli, LZ4 or zstd", codec);
}

bool codec_unpack(int64_t codec, cursor packed, uint8_t *out, size_t size_bytes) {
    return !size_bytes || UNPACKERS[codec](packed, out, size_bytes);
}
