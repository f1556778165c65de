/* One file, fetched in a way that resumes and checked against its checksum. */
#pragma once

#include "hub/http.h"

typedef struct {
    const char *label; /* For messages. */
    const char *url;
    const char *checksum; /* SHA-256 in 64 hexadecimal digits, or git's SHA-1 of a blob in 40. */
    uint64_t size_bytes;
    const char *path, *lock_path; /* Their folders exist. */
} download;

/* Waits for any other process that is fetching the same file. Until the bytes are whole and right, they stay in
 * PATH.incomplete. */
MUST_USE bool download_run(http *h, const download *d, errbuf *err);
