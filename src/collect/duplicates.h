/* Of documents that are the same or nearly so, only the earliest is kept; among those of one date, the first. */
#pragma once

#include "collect/pile.h"

void duplicates_drop(pile *p);
