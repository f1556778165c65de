/* A model's name on the Hub, taken apart. */
#pragma once

#include "hub/repository.h"

typedef struct {
    char *id;
    const char *wanted; /* What follows the colon, or NULL. */
} hub_name;

/* Reads [hf.co/]owner/name[@revision][:WANTED], and opens its repository. */
repository *hub_name_open(hub_name *parts, const char *name, errbuf *err);
void hub_name_clear(hub_name *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hub_name, hub_name_clear)

/* Ends text at the first separator, and returns what followed it, or NULL. */
char *name_cut_at(char *text, char separator);
/* What follows prefix, or NULL if text does not start with it. */
const char *name_after_prefix(const char *text, const char *prefix);
