#include "collect/program.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "collect/scratch.h"

enum { MAX_OUTPUT_BYTES = 1000 * 1000 * 1000, MAX_COMPLAINT_BYTES = 400 };

static void limit_cpu(void *seconds) {
    if (seconds)
        setrlimit(RLIMIT_CPU, &(struct rlimit){GPOINTER_TO_UINT(seconds), GPOINTER_TO_UINT(seconds)});
}

/* Input and complaints are files, so that no pipe can fill up while we read another. */
static bool spawn(program *p, const program_call *call, FILE *input, errbuf *err) {
    if (call->input)
        fwrite(call->input, 1, call->input_bytes, input);
    if (fseek(input, 0, SEEK_SET) || ferror(input))
        return scratch_fail(err);
    int output_fd;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, call->argv, (const char *const *)call->environment,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, limit_cpu,
                                          GUINT_TO_POINTER(call->max_cpu_s), fileno(input), -1, fileno(p->complaints),
                                          NULL, NULL, 0, &p->pid, NULL, &output_fd, NULL, &error))
        return error->code == G_SPAWN_ERROR_NOENT
                   ? error_set(err, "it needs the program %s, which is not installed", p->name)
                   : error_set(err, "%s", error->message);
    p->output = fdopen(output_fd, "rb");
    return true;
}

bool program_start(program *p, program_call call, errbuf *err) {
    *p = (program){.name = g_intern_string(call.argv[0])};
    FILE *input = scratch_open(err);
    bool ok = input && (p->complaints = scratch_open(err)) && spawn(p, &call, input, err);
    if (input)
        fclose(input);
    if (!ok && p->complaints)
        fclose(p->complaints);
    return ok;
}

bool program_finish(program *p, errbuf *err) {
    fclose(p->output);
    int status = -1;
    waitpid(p->pid, &status, 0);
    char complaint[MAX_COMPLAINT_BYTES + 1] = "";
    if (fseek(p->complaints, -MAX_COMPLAINT_BYTES, SEEK_END))
        fseek(p->complaints, 0, SEEK_SET);
    complaint[fread(complaint, 1, MAX_COMPLAINT_BYTES, p->complaints)] = '\0';
    fclose(p->complaints);
    if (WIFSIGNALED(status))
        return error_set(err, "%s was stopped: %s", p->name, g_strsignal(WTERMSIG(status)));
    return !status || error_set(err, "%s failed: %s", p->name, g_strstrip(g_strdelimit(complaint, "\n\t", ' ')));
}

GString *program_run(program_call call, errbuf *err) {
    program p;
    if (!program_start(&p, call, err))
        return NULL;
    g_autoptr(GString) output = g_string_new(NULL);
    char block[64 * 1024];
    for (size_t n; output->len <= MAX_OUTPUT_BYTES && (n = fread(block, 1, sizeof block, p.output));)
        g_string_append_len(output, block, (gssize)n);
    bool ok = program_finish(&p, err);
    if (output->len > MAX_OUTPUT_BYTES)
        ok = error_set(err, "%s gave more than 1 GB, which is the limit", p.name);
    return ok ? g_steal_pointer(&output) : NULL;
}
