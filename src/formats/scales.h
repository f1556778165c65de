/* Joins each quantized weight with its tensors of scales, into one tensor under the unquantized weight's name.
 * Scales of activations are dropped, since activations are not quantized here. */
#pragma once

#include "base/json.h"
#include "formats/tensor_set.h"

MUST_USE bool scales_join(GTree *set, const json_t *config, errbuf *err);
MUST_USE bool scales_join_gguf(GTree *set, errbuf *err);
