/* Models that Ollama and LM Studio have downloaded, used where they lie.
 * Release each path with g_free(). */
#pragma once

#include "base/error.h"

/* name is [[HOST/]OWNER/]MODEL[:TAG], as `ollama list` prints it. Returns the GGUF file. */
char *stores_find_ollama(const char *name, errbuf *err);
/* name is PUBLISHER/MODEL. Returns the folder. */
char *stores_find_lm_studio(const char *name, errbuf *err);
