/* A repository's files at one commit, as {NAME: {"size", "blob_id", "lfs_sha256"}}, the form in which Hugging Face's
 * client keeps them. */
#pragma once

#include "base/json.h"
#include "hub/session.h"

/* Adds every page from url on to files. When the Hub refuses, *refusal is its reply, and err is not yet filled. */
MUST_USE bool listing_fetch(hub_session *s, const char *url, bool is_impatient, json_t *files,
                            const http_reply **refusal, errbuf *err);

/* Keeps the listing of `under`, a folder or "" for all, in the repository's cache folder if that can be written. */
void listing_keep(const char *folder, const char *commit, const char *under, json_t *files);
/* A kept listing that covers `under`, or NULL. Release with json_decref(). */
json_t *listing_recall(const char *folder, const char *commit, const char *under);
/* The files that a snapshot has. Release with json_decref(). */
json_t *listing_of_snapshot(const char *snapshot);

const char *listing_checksum(const json_t *files, const char *name); /* "" if it is unknown. */
uint64_t listing_size_bytes(const json_t *files, const char *name);  /* 0 if it is unknown. */
