/* Where things lie in a results folder, and its plans. Release each path with g_free(). */
#pragma once

#include "store/store.h"

char *folder_plans(const char *folder);
char *folder_document_list(const char *folder, digest id);
char *folder_records(const char *folder, digest key);
char *folder_totals(const char *folder, digest key);

/* Adds one line. */
void plan_format_task(GString *lines, const planned_task *t);
/* Appends every task that some process has planned in the folder, each process's in their order. */
MUST_USE bool plan_read_tasks(const char *folder, size_t folder_index, GArray *tasks, errbuf *err);
/* For a stable sort of planned_task. */
int plan_compare_times(const void *a, const void *b);
