/* What this process has downloaded, for locate_remove_download(). */
#pragma once

#include <glib.h>

void several_note_downloads(const char *name, const GPtrArray *paths);
