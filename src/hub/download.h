/* One file, fetched in a way that resumes and checked against its checksum. */
#pragma once

#include "hub/session.h"

typedef struct {
    const char *label; /* For messages. */
    const char *url;
    const char *checksum;         /* SHA-256 in 64 hexadecimal digits, or git's SHA-1 of a blob in 40. */
    uint64_t size_bytes;          /* 0 if it is unknown; it is then filled in. */
    const char *path, *lock_path; /* Their folders exist. */
    bool is_fetched;              /* Set if this process fetched it. */
} download;

/* Waits for any other process that is fetching the same file. Until the bytes are whole and right, they stay in
 * PATH.incomplete. */
MUST_USE bool download_run(hub_session *s, download *d, errbuf *err);
