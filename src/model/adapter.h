/* A LoRA adapter (Hu et al. 2021) as peft saves it. Its tensors join the base's, and may take the place of some. */
#pragma once

#include "model/loader.h"

/* Fails on a setting that makes it more than a low-rank addition to the base as it is stored. */
void adapter_check(loader *l, const json_t *config);
/* Adds l->adapter's tensors to the base's. */
void adapter_join(loader *l);
/* What it adds to the role's matrix, which may be nothing. */
low_rank adapter_addition(loader *l, role r, size_t n_out, size_t n_in);
void adapter_describe_embedding(loader *l, model *m);
