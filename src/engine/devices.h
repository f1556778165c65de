/* Which devices score a model: the CPU, or one or more cards that have passed their trial. */
#pragma once

#include "engine/device.h"

enum { MOST_DEVICES = 64 };

typedef struct {
    device *all[MOST_DEVICES];
    size_t n;
    bool are_cards;
} device_list;

/* It starts no card. */
MUST_USE bool devices_check(const engine_options *options, errbuf *err);
/* Fills a zeroed list with devices that have loaded m. Release with devices_close(), also after a failure. */
MUST_USE bool devices_open(device_list *list, const model *m, const engine_options *options, errbuf *err);
void devices_close(device_list *list);
