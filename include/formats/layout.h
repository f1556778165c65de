/* Which files make up a model, judged by their names. It serves a folder and a listing from the Hub alike. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define LAYOUT_CONFIG "config.json"
#define LAYOUT_WEIGHTS "model.safetensors"
#define LAYOUT_INDEX "model.safetensors.index.json"
#define LAYOUT_ADAPTER_CONFIG "adapter_config.json"
#define LAYOUT_ADAPTER_WEIGHTS "adapter_model.safetensors"
/* The files that hold a vocabulary which is read here, the best first. A tokenizer.model may be SentencePiece's, which
 * is not. */
#define LAYOUT_VOCABULARIES "tokenizer.json", "tiktoken.model", "rwkv_vocab_v20230424.txt", "tokenizer.model"

enum { LAYOUT_MAX_FILES = 10 * 1000 };

/* Whether name, joined to a folder, stays inside it: it is relative, with no "..", backslash or control character. */
bool layout_is_inner_name(const char *name);
bool layout_has_file(const char *folder, const char *name);
/* Beside whole weights, an adapter's files are taken to be left over from merging it. */
bool layout_is_adapter(const char *path);

/* Each list of names below is released with g_ptr_array_unref(). */

/* The files in folder and, as "sub/name", those up to `depth` folders further down. Empty if it cannot be read. */
GPtrArray *layout_list_folder(const char *folder, int depth);
/* The files that an index names, sorted, each once. */
GPtrArray *layout_shard_names(const json_t *index, errbuf *err);
/* All parts, in order, for a name such as x-00002-of-00003.gguf; for any other, the name alone. */
GPtrArray *layout_split_names(const char *name);

/* Says what a model with these files is, given that it lacks config.json or safetensors weights. Returns false. */
bool layout_explain(const char *model, const GPtrArray *names, errbuf *err);
/* Says that the model has `what`, and gives the command that rewrites it in the files read here. Returns false. */
bool layout_offer_conversion(const char *model, const char *what, errbuf *err);
