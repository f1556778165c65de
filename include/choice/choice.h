/* Multiple-choice questions as a kind of work, put as lm-evaluation-harness puts them. A run that does it has
 * question_protocol, and choice_options as its work_options. */
#pragma once

#include "score/run.h"

typedef enum { STYLE_OF_TASK = -1, STYLE_LETTERS, STYLE_CLOZE } question_style;
extern const char *const question_style_names[]; /* From letters on, then NULL. */

enum { SHOTS_OF_TASK = -1, MAX_SHOTS = 1000 };

typedef struct {
    question_style style;
    int64_t n_shots;
    int64_t limit;               /* Questions for each subject; 0 takes all. */
    const char *const *subjects; /* Globs, then NULL; NULL takes all. */
} choice_options;

extern const work_kind question_work;

/* A known task's dataset on the Hub, as hf://datasets/OWNER/NAME; NULL for any other name. */
const char *choice_task_home(const char *name);
char *choice_suggest_task(const char *name); /* As text_suggest(). */
/* As in result: what the options change of these datasets (named_source), after the selection of their files. Both are
 * interned, or NULL. */
const char *choice_describe_selection(const choice_options *options, const GArray *datasets, const char *of_files);
