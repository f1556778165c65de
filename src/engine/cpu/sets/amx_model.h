#pragma once

#include <stdbool.h>

/* Whether the calling thread holds the modelled tile registers. */
bool amx_model_is_shaped(void);
