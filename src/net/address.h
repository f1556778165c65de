/* Where an address leads. */
#pragma once

#include <stdbool.h>

/* "scheme://host:port" in lower case, or NULL for what is not an HTTP or HTTPS address. Unlike a URL, it holds no
 * secret. Release with g_free(). */
char *address_origin(const char *url);
/* Whether its host resolves to this machine, or to a network that the internet cannot reach. */
bool address_is_private(const char *url);
