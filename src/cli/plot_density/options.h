/* plot_density's command line. */
#pragma once

#include "chart/chart.h"
#include "density/study.h"
#include "table/sheet.h"

typedef struct {
    study_options study;
    gboolean is_list;
    sheet_format list_format;
    char **fields;
    chart_options chart;
} plot_options;

/* Returns options that last as long as the process, or NULL. */
const plot_options *plot_options_parse(char **argv, errbuf *err);
