/* Turns [NAME=]SOURCE arguments into models and datasets, each with a name of its own. */
#pragma once

#include "score/run.h"

/* Appends a named_source for the argument, or for each path that it matches as a glob, in natural order. */
MUST_USE bool names_add(GArray *list, const char *argument, errbuf *err);
/* Likewise for [NAME=]TASK[:PATH], where any other TASK is a dataset. */
MUST_USE bool names_add_task(GArray *list, const char *argument, errbuf *err);
/* Likewise for each line of a file, but for blank lines and those that start with #. */
MUST_USE bool names_add_from_file(GArray *list, const char *path, errbuf *err);
/* Names each that has no name by the shortest end of its path that no other shares. kind is for messages: "models". */
MUST_USE bool names_complete(GArray *list, const char *kind, errbuf *err);
/* Puts the GGUF models that owner/name:GLOB stands for in its place, and says how much there is to download. */
MUST_USE bool names_expand_ggufs(GArray *list, bool discards, errbuf *err);
