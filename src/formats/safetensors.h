/* One safetensors file. */
#pragma once

#include "formats/tensor_set.h"

/* Adds the file's tensors, as they are stored, to set. The caller puts the file's name before a message. */
MUST_USE bool safetensors_add_tensors(GBytes *file, GTree *set, errbuf *err);
