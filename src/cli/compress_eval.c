/* compress_eval: how well language models compress text. */
#include "base/log.h"
#include "cli/command.h"
#include "cli/compress_eval/collect.h"
#include "cli/compress_eval/request.h"
#include "report/report.h"

static bool has_complete_result(const GPtrArray *results) {
    for (size_t i = 0; i < results->len; i++)
        if (!((const result *)results->pdata[i])->missing)
            return true;
    return false;
}

static bool score(run_request *request, const report_options *report, errbuf *err) {
    request->scoring.needs_digest = request->results_folder || report_shows_hashes(report->format);
    g_autoptr(GPtrArray) results = result_list_new();
    bool ok = run_score(request, results, err);
    if (request->shard.count > 1) {
        if (ok)
            log_message(LOG_NOTE, "shard %zu/%zu is done; when all are, run: compress_eval report %s",
                        request->shard.index, request->shard.count, request->results_folder);
        return ok;
    }
    if (!g_strcmp0(request->log_path, "-") || !(ok || has_complete_result(results)))
        return ok;
    /* After a failure the report says what is missing, and err says why. */
    return report_results(stdout, report, results, ok ? err : &(errbuf){0}) && ok;
}

static bool act(const options *o, errbuf *err) {
    int format = REPORT_TABLE;
    if (!command_choice("--format", o->format, report_format_names, &format, err))
        return false;
    report_options report = {.format = format,
                             .query = {.models = (const char *const *)o->models,
                                       .datasets = (const char *const *)o->datasets,
                                       .selections = (const char *const *)o->selections,
                                       .edition = o->edition,
                                       .wants_positions = o->positions},
                             .against = o->against,
                             .title = o->title,
                             .date = o->date,
                             .about_path = o->about};
    if (o->action == ACTION_REPORT)
        return o->operands[0] ? report_paths(stdout, &report, (const char *const *)o->operands, err)
                              : error_usage(err, "name a results folder or a CSV file to report on");
    g_auto(run_request) request = {0};
    return request_from_options(&request, o, err) &&
           (o->action == ACTION_TOKENIZE ? token_lines_print(stdout, &request, err) : score(&request, &report, err));
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    errbuf err = {0};
    if (!g_strcmp0(argv[1], "collect"))
        return command_finish(collect_command(argv + 1, &err), &err);
    g_auto(options) o = {0};
    return command_finish(options_parse(&o, argv, &err) && act(&o, &err), &err);
}
