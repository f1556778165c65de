/* A model's files, a Hugging Face folder or a GGUF, as named tensors and settings. */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "formats/tensor.h"

typedef struct checkpoint checkpoint;

/* Maps every shard or split and checks that each tensor lies inside its file. Release with checkpoint_close(). */
checkpoint *checkpoint_open(const char *path, errbuf *err);
/* Likewise for the PEFT adapter in a folder. Its config is adapter_config.json. */
checkpoint *checkpoint_open_adapter(const char *folder, errbuf *err);
void checkpoint_close(checkpoint *c); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(checkpoint, checkpoint_close)

bool checkpoint_is_gguf(const checkpoint *c);
/* config.json, or the GGUF metadata by its full keys, less the vocabulary's arrays. Every number is a JSON real. */
const json_t *checkpoint_config(const checkpoint *c);

/* A quantized weight and its scales are one tensor, under the name that the unquantized weight has. */
size_t checkpoint_n_tensors(const checkpoint *c);
const tensor *checkpoint_tensor_at(const checkpoint *c, size_t index);
const tensor *checkpoint_find(const checkpoint *c, const char *name); /* NULL if absent. */

uint64_t checkpoint_n_parameters(const checkpoint *c); /* The values of all its tensors, decodable or not. */
uint64_t checkpoint_size_bytes(const checkpoint *c);   /* Of the weight files. */
/* Of the content of the weights and the config. Reads every byte, in flat memory. */
digest checkpoint_digest(const checkpoint *c);
