/* What this process has downloaded, for locate_remove_download(). */
#pragma once

#include <glib.h>

void downloaded_note(const char *name, const GPtrArray *paths);
