/* No card is trusted untried: each scores one short window beside the CPU. The window is the same in every run, so
 * what a card learns from it about the ranges of a model's numbers does not depend on the text. */
#pragma once

#include "engine/device.h"

/* Fails if a card does, or differs from the CPU by more than rounding explains. */
MUST_USE bool trial_run(const model *m, const engine_options *options, device *const *cards, const int *numbers,
                        size_t n_cards, errbuf *err);
