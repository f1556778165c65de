/* Where a checkpoint stands in its training, by its name and by what the trainer wrote beside it. */
#pragma once

#include "score/run.h"

training_point training_from_name(const named_source *id);
/* The step and the tokens seen of the folder's trainer_state.json, if it has one. */
training_point training_from_state(const char *path);
/* Changes whenever that file does. */
digest training_state_stamp(const char *path);
/* The trainer's word wins. */
training_point training_complete(training_point by_name, training_point by_state);

/* Whether the file, the folder or any file in it was written so lately. */
bool training_was_written_within(const char *path, int seconds);
