/* Which of the plans' tasks speak of one model, and what a report calls it. What came to lie in a model's place has
 * replaced it; models from different places are one only if they have the same name, weights and tokenizer. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *name; /* No other has it. */
    training_point training;
    const planned_task *latest;
    const planned_task *read; /* The latest that read it; NULL if none did, or if its files have changed since. */
    GPtrArray *tasks;         /* const planned_task *, the earliest first. */
} shown_model;

/* tasks are in the order of their time, and outlive the list of shown_model *, which is in that of first appearance. */
GPtrArray *shown_models_find(const GArray *tasks);
/* Whether the task read the model as it now is. */
bool shown_model_was_read_by(const shown_model *m, const planned_task *t);
