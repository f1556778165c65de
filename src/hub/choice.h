/* Which GGUF file, of those in a folder or a repository, a name such as Q4_K_M means. */
#pragma once

#include "base/error.h"

bool choice_has_gguf(const GPtrArray *names);
/* wanted is a quantization, a file's name, or NULL for the only model there. Returns one of names: of a split model,
 * its first part. A message lists the candidates. */
const char *choice_pick_gguf(const GPtrArray *names, const char *wanted, errbuf *err);
