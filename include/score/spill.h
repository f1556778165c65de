/* What one model's turn has worked out and a later one needs again: token ids, and the reference's final rows. Both
 * would reveal the text, so they go to a file without a name, under a cipher whose key is only ever in memory. */
#pragma once

#include "base/digest.h"

typedef struct spill spill;

/* The file is made when it is first needed. Release with spill_free(). Safe on several threads. */
spill *spill_new(void);
void spill_free(spill *s); /* Accepts NULL. */

/* Keeps nothing once the disk is short of room: the work is then done again. */
void spill_put(spill *s, digest key, const void *bytes, size_t size_bytes);
/* False unless just so many bytes were kept under the key. */
bool spill_get(spill *s, digest key, void *bytes, size_t size_bytes);
