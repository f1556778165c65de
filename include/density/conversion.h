/* The method of Mahurin 2026, Model Intelligence Density in Open Language Models: the gain of a score, and the lines
 * that turn each benchmark's score into an MMLU score. */
#pragma once

#include "density/catalog.h"
#include "stats/fit.h"

/* g(R) = -ln(1 - R/100), which density divides by size. NaN unless the score lies within (0, 100). */
double density_gain(double score);
/* 100 (R - c) / (100 - c): the share of the questions that guessing does not explain. */
double density_above_chance(double score, double chance);
bool density_is_near_chance(const benchmark *b, double score);
/* The order in which benchmarks give a model its main mark: MMLU, MMLU-Redux, MMLU-Pro, then those of coding. */
int density_preferred(int rank);

enum { CONVERSION_DECIMALS = 8 };
extern const char *const conversion_headers[]; /* Those of to_mmlu.csv, then NULL. */

typedef struct {
    line to_mmlu; /* Its slope is NaN if there is no conversion. */
    int target;   /* Of the fit: MMLU, or MMLU_PRO if the fit is composed with that one's. */
    fit fit, onward_fit;
} conversion;

/* Fits benchmark b on the given rows (size_t), weighted by whatever qualities the catalog holds if is_weighted.
 * bridge is MMLU-Pro's conversion; it is not read for MMLU and MMLU-Pro. */
conversion conversion_fit(const catalog *c, int b, const GArray *rows, const conversion *bridge, bool is_weighted);
/* Fills one conversion for each benchmark. */
void conversion_fit_all(const catalog *c, const GArray *rows, bool is_weighted, conversion *conversions);
/* Fits the whole catalog, to the decimals of to_mmlu.csv, then takes the lines of that file if path is not NULL. */
MUST_USE bool conversion_load_all(const catalog *c, const char *path, conversion *conversions, errbuf *err);

bool conversion_exists(const conversion *v);
/* The MMLU that a score predicts, with an interval for one model; NaN unless it lies within (0, 100). */
estimate conversion_apply(const conversion *v, double score);
bool conversion_is_weak(const conversion *v);
/* Whether a score lies beyond those that were fitted, on either leg. */
bool conversion_extrapolates(const conversion *v, double score);
/* Says how benchmark b was fitted, or why it was not. Release with g_free(). */
char *conversion_path(const catalog *c, int b, const conversion *v);
/* Warns that a fit is missing or weak; subject names it. */
void conversion_report_fit(const char *subject, const fit *f);
