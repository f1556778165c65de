/* Axes: where a value falls between two limits, and which values deserve a tick. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SCALE_LINEAR,
    SCALE_COUNT, /* Linear, with ticks such as 20k. */
    SCALE_LOG,
    SCALE_DATE /* GDate's Julian days. */
} scale_kind;

typedef struct {
    scale_kind kind;
    double low, high;
} scale;

enum { SCALE_MAX_TICKS = 32, SCALE_LABEL_SIZE = 32 };

typedef struct {
    double value;
    char label[SCALE_LABEL_SIZE];
} scale_tick;

/* A scale that holds nothing yet. */
scale scale_empty(scale_kind kind);
/* Widens s to hold value. Ignores NaN, infinities, and what has no logarithm on a log scale. */
void scale_include(scale *s, double value);
/* Adds room at each end, as shares of the present span; a scale of one value, or of none, gets a span first. */
void scale_pad(scale *s, double below, double above);
/* 0 at low and 1 at high. */
double scale_fraction(const scale *s, double value);
/* Fills ticks with at most n_wanted round values or calendar boundaries, ascending, and returns how many. Years, being
 * short, may be more. */
size_t scale_ticks(const scale *s, size_t n_wanted, scale_tick ticks[SCALE_MAX_TICKS]);
