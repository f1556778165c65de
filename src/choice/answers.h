/* Decides whether a bank's answers are indices, letters or texts. */
#pragma once

#include "choice/bank.h"

/* Sets each entry's right choice. The entries are still in the order of their files, which start at these (size_t). */
MUST_USE bool answers_settle(bank *b, const GArray *file_starts, errbuf *err);
