/* Weights that are small integers, packed into 32-bit words. Each function turns t, the words, into the matrix. */
#pragma once

#include "formats/parts.h"

MUST_USE bool packed_join_qweight(tensor *t, const weight *w, errbuf *err); /* GPTQ and AWQ. */
MUST_USE bool packed_join_compressed_tensors(tensor *t, const weight *w, errbuf *err);
