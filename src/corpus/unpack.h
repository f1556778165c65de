/* Compressed streams and archives. Nothing is ever extracted to disk. */
#pragma once

#include "corpus/stream.h"

/* Returns a decoder if the bytes at hand open gzip, bzip2, xz, zstd or lz4 data, and NULL if they do not. */
stream *unpack_compressed(stream *source);

/* name is the member's path in the archive. content is NULL for a link or a device. */
typedef bool (*member_visitor)(const char *name, stream *content, void *data);
/* Visits what a tar, zip or 7z archive holds, folders aside, in its own order. Tar files that were joined are
 * read to the end of the last. */
MUST_USE bool unpack_archive(stream *source, member_visitor visit, void *data);
