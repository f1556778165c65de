/* Places labels beside their points, so that none meets another, a solid obstacle or the edge.
 * After Christensen, Marks and Shieber (1995): fixed candidates, a greedy start, then local improvement. */
#pragma once

#include "chart/obstacles.h"

typedef enum {
    LABEL_REQUIRED, /* Goes as far from its point as it must, whatever the count. */
    LABEL_WANTED,   /* May take a short leader. */
    LABEL_OPTIONAL, /* Appears only where there is room beside its point. */
} label_need;

typedef struct {
    point anchor;
    double radius; /* Of the mark at anchor. */
    point size;
    label_need need;

    bool is_placed, has_leader;
    box place;
    point leader_end;
} label;

/* Required labels choose first, then the others in order, until max_labels are placed. map must be finished.
 * The same input always gives the same result. */
void labels_place(label *labels, size_t n, size_t max_labels, const obstacles *map);
