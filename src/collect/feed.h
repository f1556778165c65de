/* The entries of a feed in RSS 2.0, RSS 1.0 or Atom. */
#pragma once

#include "collect/dating.h"

typedef struct {
    char *id;   /* Its own; may be "". */
    char *link; /* As written, so it may be relative; or "". */
    dating date;
    GString *text; /* The title, and the content or else the summary. */
    bool is_whole; /* The text is the article, and no teaser. */
} feed_entry;

typedef struct {
    GArray *entries;
    char *older_link; /* The next page of a paged or archived feed (RFC 5005), or NULL. */
} feed;

/* By its first bytes. */
bool feed_is_recognized(const char *bytes, size_t size_bytes);
/* Release with feed_clear(), whatever it returns. */
MUST_USE bool feed_parse(feed *f, const char *bytes, size_t size_bytes, errbuf *err);
void feed_clear(feed *f);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(feed, feed_clear)
