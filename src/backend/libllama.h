/* Scores with libllama a GGUF file that the engine does not know. */
#pragma once

#include "backend/scorer.h"

/* Uses the threads and on_progress of options. In a build without libllama it fails with a message that says how to
 * get it, for the caller to put after the engine's refusal. Release with the scorer's close(). */
scorer *libllama_open(const char *path, const engine_options *options, errbuf *err);
