/* The environment, read as Hugging Face's own client reads it. */
#pragma once

#include <stdbool.h>

const char *settings_text(const char *variable); /* NULL if it is unset or empty. */
long settings_timeout_s(const char *variable);
const char *settings_offline_variable(void); /* The name of the one that forbids connections, or NULL. */

/* Release each with g_free(). */
char *settings_path(const char *variable); /* With a leading ~ expanded; NULL if it is unset or empty. */
char *settings_cache_root(void);
char *settings_endpoint(void);
char *settings_token(void); /* NULL if there is none. */
