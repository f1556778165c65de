/* The command `compress_eval collect`, which has options of its own. */
#pragma once

#include "base/error.h"

/* argv starts at the word "collect". */
MUST_USE bool collect_command(char **argv, errbuf *err);
