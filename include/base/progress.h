/* A progress line with the speed and the time left, redrawn a few times a second on a terminal. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *label; /* The caller keeps both strings alive. */
    const char *unit;  /* Of the speed: "tokens", "MB". */
    int64_t started_us, drawn_us;
} progress_line;

progress_line progress_start(const char *label, const char *unit);
/* n_done counts units since the start; fraction_done is their share of this run's work, or 0 if that is unknown. */
void progress_update(progress_line *p, double n_done, double fraction_done);
void progress_finish(void);
