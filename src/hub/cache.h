/* One repository's folder in the cache that Hugging Face's own client keeps.
 *   blobs/CHECKSUM   refs/REVISION (holds a commit)   snapshots/COMMIT/NAME (a link to a blob)   .no_exist/COMMIT/NAME
 * Callers have checked every name: none reaches outside its folder. Release each string with g_free(). */
#pragma once

#include "hub/download.h"

bool cache_is_commit(const char *text);   /* Accepts NULL. */
bool cache_is_checksum(const char *text); /* Accepts NULL. */

char *cache_folder(const char *kind, const char *repository_id);
char *cache_snapshot(const char *folder, const char *commit);

char *cache_read_ref(const char *folder, const char *revision); /* NULL if there is none. */
bool cache_is_known_absent(const char *folder, const char *commit, const char *name);
/* These three only spare later runs a request, so a cache that cannot be written is no fault. */
void cache_try_to_write(const char *path, const char *text);
void cache_write_ref(const char *folder, const char *revision, const char *commit);
void cache_note_absent(const char *folder, const char *commit, const char *name);

bool cache_has_blob(const char *folder, const char *checksum);
/* Whether the snapshot has this file, and it is the blob with this checksum. */
bool cache_holds(const char *folder, const char *commit, const char *name, const char *checksum);
/* Downloads the blob, unless it is there, and links the snapshot's file to it. The paths in d are filled in here. If
 * this call downloaded it, the paths of the link and the blob are added to downloads. */
MUST_USE bool cache_add(const char *folder, const char *commit, const char *name, hub_session *s, download d,
                        GPtrArray *downloads, errbuf *err);
