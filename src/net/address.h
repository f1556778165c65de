/* Where an address leads. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* "scheme://host:port" in lower case, or NULL for what is not an HTTP or HTTPS address. Unlike a URL, it holds no
 * secret. Release with g_free(). */
char *address_origin(const char *url);
/* Whether it is on this machine, or on a network that the internet cannot reach. */
bool address_is_private(const struct sockaddr *address);
/* Likewise for any address that the URL's host has here. */
bool address_resolves_to_private(const char *url);
