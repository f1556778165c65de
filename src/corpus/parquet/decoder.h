/* The values of one page, in any of Parquet's encodings, each as the bytes that the plain encoding gives it. */
#pragma once

#include "corpus/parquet/integers.h"
#include "corpus/parquet/schema.h"

typedef struct {
    const schema_node *leaf;
    int64_t encoding;
    cursor in;
    packed_bits flags;
    run_reader runs;
    delta_reader numbers, prefixes; /* numbers are the values, or their lengths. */
    size_t n_given;
    uint64_t number;       /* Holds a value that the page does not spell out, */
    GByteArray *assembled; /* as does this. */

    cursor dictionary;
    GArray *entry_offsets; /* uint32_t, for values whose width varies. */
} decoder;

decoder decoder_new(const schema_node *leaf);
void decoder_clear(decoder *d);
/* page lives until the next call. An empty one forgets the dictionary. */
MUST_USE bool decoder_set_dictionary(decoder *d, cursor page, int64_t n_entries);
/* Fails if this type has no such encoding. */
MUST_USE bool decoder_begin_page(decoder *d, int64_t encoding, cursor values, errbuf *err);
/* Valid until the next call. It has failed if the page is damaged. */
cursor decoder_next(decoder *d);
