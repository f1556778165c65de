/* The compression of Parquet's pages. */
#pragma once

#include "base/error.h"
#include "corpus/parquet/cursor.h"

enum { CODEC_NONE };

MUST_USE bool codec_check(int64_t codec, errbuf *err);
/* False unless packed gives exactly size_bytes. The codec has passed codec_check(), and both sizes fit an int. */
MUST_USE bool codec_unpack(int64_t codec, cursor packed, uint8_t *out, size_t size_bytes);
