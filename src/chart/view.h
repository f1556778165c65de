/* The figures, and what they have in common. */
#pragma once

#include "chart/axes.h"
#include "chart/page.h"
#include "density/study.h"

/* Each words the page, draws it, and fills the rest with its panels. */
MUST_USE bool view_density(page *pg, const study *s, errbuf *err);
MUST_USE bool view_pareto(page *pg, const study *s, errbuf *err);
MUST_USE bool view_trend(page *pg, const study *s, errbuf *err);
MUST_USE bool view_fits(page *pg, const study *s, errbuf *err);
MUST_USE bool view_files(page *pg, const study *s, errbuf *err);
MUST_USE bool view_curves(page *pg, const study *s, errbuf *err);

enum { VIEW_MAX_LABELS = 30, VIEW_MAX_INTERVALS = 300 /* Among more points, only the best get one. */ };
#define FRONTIER_LINE ((stroke){.colour = INK, .width = 1.7, .opacity = 1})
#define HIGHLIGHT_TEXT ((lettering){.size = BODY_TEXT, .colour = HIGHLIGHT_COLOUR, .is_bold = true})
enum { HIGHLIGHT_COLOUR = 0xC1121F };

#define MEASURED_MARK ((mark_style){.colour = INK, .radius = 4.2F, .opacity = 1, .shape = PLUS})

/* A mark in neutral grey, for the legend. */
mark_style view_key_style(mark_shape shape);
/* style as a model's score on benchmark b needs it: hollow if estimated, a cross if near chance. */
mark_style view_qualify(mark_style style, const study *s, const standing *model, int b);
/* Adds legend entries for whichever of those two the models' marks show. */
void view_key_qualifiers(page *pg, const study *s, bool is_every_score_shown);
/* Rings a point and labels it. */
void view_highlight(panel *p, point at, const char *text);
void view_label_model(panel *p, const study *s, const standing *model, point at, lettering style, label_need need);
/* A file's own MMLU, else its predicted one, as the study counts it. */
estimate view_file_score(const study *s, const measured_file *file);
/* Draws a file at the height that this score gives it, with its interval and its name. */
void view_scored_file(panel *p, const study *s, const measured_file *file, double x, estimate y);
/* Notes how files got their scores, and adds their legend entries. */
void view_note_files(page *pg, const study *s);
/* Adds the legend entry for results that are not ranked. */
void view_key_lossy(page *pg);
/* Notes the chunk size, and the selection if only part of the text was scored. */
void view_note_settings(page *pg, const measured_settings *settings);
/* Notes the filter, the models that are not shown, and the table. */
void view_note_source(page *pg, const study *s);
/* "2024-09-19" as "September 2024". Release with g_free(). */
char *view_month(double day);
