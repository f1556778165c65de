/* The documents that have been gathered, and the account of those that were not kept. Their text waits on disk. */
#pragma once

#include <stdio.h>

#include "collect/collect.h"
#include "collect/dating.h"
#include "collect/sketch.h"

typedef enum {
    FATE_KEPT,
    FATE_OUTSIDE_PERIOD,
    FATE_UNDATED,
    FATE_UNCLEAR_DATE,
    FATE_PAGE_PART,
    FATE_NOT_TEXT,
    FATE_NO_PROSE,
    FATE_UNREADABLE,
    FATE_MOVED,
    FATE_VENDORED,
    FATE_GENERATED,
    FATE_NO_ARTICLE,
    FATE_PAST_LIMIT,
    FATE_DUPLICATE,
    FATE_NEAR_DUPLICATE,
    FATE_OVERLAP,
    N_FATES,
} fate;

typedef struct {
    const char *name; /* Holds no secret. */
    size_t n_with_fate[N_FATES];
    uint64_t kept_bytes;
} source_account;

typedef struct {
    char *id;
    source_account *source;
    dating date;
    digest digest;
    uint64_t offset;
    size_t size_bytes;
    sketch sketch;
    bool is_kept;
} piled_document;

typedef struct {
    const collect_options *options;
    dating period; /* Unknown without --since and --until. */
    dating default_date;
    source_account *source; /* The one being read. */
    GPtrArray *documents;   /* Of piled_document, in the order of the sources. */
    FILE *texts;
    uint64_t size_bytes;
    GString *read_back;
} pile;

/* Release with pile_clear(), whatever it returns. */
MUST_USE bool pile_init(pile *p, const collect_options *options, errbuf *err);
void pile_clear(pile *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pile, pile_clear)

bool pile_is_before_period(const pile *p, dating date);
/* Whether a document of this date is wanted. If not, it is accounted for. */
bool pile_admits(pile *p, const char *id, dating date);
/* Adds valid UTF-8, if it is wanted and not blank. A failure to write shows in pile_text(). */
void pile_add(pile *p, const char *id, dating date, const char *text, size_t size_bytes);
/* Accounts for something that is not added. */
void pile_pass_over(pile *p, const char *id, fate why);
/* Likewise, with a warning. */
void pile_warn_unreadable(pile *p, const char *message);
/* `of` names what it repeats. */
void pile_drop(piled_document *doc, fate why, const char *of);

/* Valid until the next call. NULL on failure. */
const char *pile_text(pile *p, const piled_document *doc, errbuf *err);
/* "kept 12 of 20 (34.1 kB); dropped 8 undated". Release with g_free(). */
char *pile_describe(const source_account *source);
