/* The check that text is UTF-8. GLib's refuses NUL, and ICU's alone would take a fifth of the time of reading. */
#pragma once

#include <stddef.h>

/* The number of bytes before the first that is not UTF-8. */
size_t utf8_valid_length(const char *text, size_t n_bytes);
