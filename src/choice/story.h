/* HellaSwag's texts, cleaned of WikiHow's markup as the harness cleans them. Release each with g_free(). */
#pragma once

enum { N_STORY_FIELDS = 3 };

/* From a record's activity_label, ctx_a and ctx_b. */
char *story_start(const char *const fields[N_STORY_FIELDS]);
char *story_clean(const char *text);
