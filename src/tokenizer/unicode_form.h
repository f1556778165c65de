/* Unicode's normalization forms, with a count of what they change. */
#pragma once

#include <unicode/unorm2.h>

#include "tokenizer/vocabulary.h"

/* name is NFC, NFD, NFKC or NFKD; any other gives NULL. The result is never released. */
const UNormalizer2 *unicode_form_named(const char *name);
/* Appends text in that form, and returns the size of the characters that changed, each with its combining marks. */
size_t unicode_form_apply(const UNormalizer2 *form, byte_span text, GString *out);
