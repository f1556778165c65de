#include "net/address.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <netdb.h>
#include <string.h>

#include "net/http.h"

/* By libcurl's own parser, since another could read the same text as another host. */
static char *part_of(const char *url, CURLUPart which) {
    CURLU *parsed = curl_url();
    char *part = NULL;
    if (!curl_url_set(parsed, CURLUPART_URL, url, 0))
        curl_url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    char *copy = part ? g_ascii_strdown(part, -1) : NULL;
    curl_free(part);
    curl_url_cleanup(parsed);
    return copy;
}

char *address_origin(const char *url) {
    g_autofree char *scheme = part_of(url, CURLUPART_SCHEME), *host = part_of(url, CURLUPART_HOST);
    g_autofree char *port = part_of(url, CURLUPART_PORT);
    bool is_http = host && port && (!g_strcmp0(scheme, "http") || !g_strcmp0(scheme, "https"));
    return is_http ? g_strdup_printf("%s://%s:%s", scheme, host, port) : NULL;
}

bool http_is_url(const char *text) {
    g_autofree char *origin = address_origin(text);
    return origin;
}

/* RFC 6890: this network, private, shared, loopback and link-local blocks. */
static bool is_private_v4(const uint8_t *a) {
    return a[0] == 0 || a[0] == 10 || a[0] == 127 || (a[0] == 100 && a[1] >> 6 == 1) || (a[0] == 169 && a[1] == 254) ||
           (a[0] == 172 && a[1] >> 4 == 1) || (a[0] == 192 && a[1] == 168);
}

bool address_is_private(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return is_private_v4((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    const struct in6_addr *a = &((const struct sockaddr_in6 *)address)->sin6_addr;
    bool holds_v4 = IN6_IS_ADDR_V4MAPPED(a) || !memcmp(a->s6_addr, "\x00\x64\xff\x9b", 4); /* NAT64 */
    return holds_v4 ? is_private_v4(a->s6_addr + 12) : a->s6_addr[0] >> 5 != 1;            /* 2000::/3 is global. */
}

bool address_resolves_to_private(const char *url) {
    g_autofree char *written = part_of(url, CURLUPART_HOST);
    g_autofree char *host = g_hostname_to_ascii(g_strstrip(g_strdelimit(written, "[]", ' ')));
    if (!host || g_str_has_suffix(host, ".localhost") || g_str_has_suffix(host, ".localhost."))
        return true; /* libcurl resolves these by itself. */
    struct addrinfo *all;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &all))
        return false; /* Only a proxy can resolve it. */
    bool has_private = false;
    for (const struct addrinfo *found = all; found; found = found->ai_next)
        has_private |= address_is_private(found->ai_addr);
    freeaddrinfo(all);
    return has_private;
}
