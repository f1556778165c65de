/* plot_density: draws intelligence density and its companion figures, or lists their numbers. */
#include <string.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/plot_density/options.h"

static bool draw(const study *s, const plot_options *o, errbuf *err) {
    if (!chart_write(s, &o->chart, err))
        return false;
    if (strcmp(o->chart.path, "-") != 0)
        log_message(LOG_NOTE, "wrote %s", o->chart.path);
    return true;
}

static bool run(char **argv, errbuf *err) {
    const plot_options *o = plot_options_parse(argv, err);
    g_autoptr(study) s = o ? study_open(&o->study, err) : NULL;
    if (!s)
        return false;
    study_report_gaps(s);
    if (!o->is_list)
        return draw(s, o, err);
    sheet_target to = {stdout, o->list_format, o->fields, err, false};
    return study_list(s, &to);
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    errbuf err = {0};
    return command_finish(run(argv, &err), &err);
}
