#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    FILE *stream;
    char *path;      /* As the user gave it. */
    char *target;    /* The same with links followed, so that a link stays a link. */
    char *temporary; /* NULL when the target is written directly. */
    output *volatile next_unfinished;
};

static output *volatile unfinished;

static void remove_unfinished(int signal_number) {
    for (output *out = unfinished; out; out = out->next_unfinished)
        unlink(out->temporary);
    raise(signal_number);
}

static void remove_on_signal(output *out) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGBUS};
    out->next_unfinished = unfinished;
    unfinished = out;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction old, removal = {.sa_handler = remove_unfinished, .sa_flags = SA_RESETHAND};
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &removal, NULL);
    }
}

static FILE *open_temporary(output *out, const struct stat *replaced) {
    char *resolved = realpath(out->path, NULL);
    out->target = g_strdup(resolved ? resolved : out->path);
    free(resolved);
    g_autofree char *name = g_strconcat(out->target, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    out->temporary = g_steal_pointer(&name);
    remove_on_signal(out);
    if (replaced)
        fchmod(fd, replaced->st_mode & 0777);
    return fdopen(fd, "wb");
}

output *output_open(const char *path, errbuf *err) {
    if (!output_check(path, err))
        return NULL;
    g_autoptr(output) out = g_new0(output, 1);
    bool is_stdout = !strcmp(path, "-");
    out->path = g_strdup(is_stdout ? "standard output" : path);
    struct stat status;
    if (is_stdout)
        out->stream = stdout;
    else if (stat(path, &status) != 0)
        out->stream = open_temporary(out, NULL);
    else if (!S_ISREG(status.st_mode))
        out->stream = fopen(path, "wb");
    else if (access(path, W_OK) == 0)
        out->stream = open_temporary(out, &status);
    if (!out->stream) {
        error_set(err, "%s: cannot write: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&out);
}

FILE *output_stream(output *out) {
    return out->stream;
}

bool output_commit(output *out, errbuf *err) {
    if (out->temporary && !output_check(out->path, err)) { /* It may have been read since it was opened. */
        output_discard(out);
        return false;
    }
    bool ok = fflush(out->stream) == 0 && !ferror(out->stream);
    if (ok && out->stream != stdout)
        ok = fclose(g_steal_pointer(&out->stream)) == 0;
    if (ok && out->temporary)
        ok = rename(out->temporary, out->target) == 0;
    if (!ok)
        error_set(err, "%s: cannot write: %s", out->path, g_strerror(errno));
    output_discard(out);
    return ok;
}

void output_discard(output *out) {
    if (!out)
        return;
    if (out->stream && out->stream != stdout)
        fclose(out->stream);
    if (out->temporary) {
        unlink(out->temporary);
        output *volatile *link = &unfinished;
        while (*link != out)
            link = &(*link)->next_unfinished;
        *link = out->next_unfinished;
    }
    g_free(out->path);
    g_free(out->target);
    g_free(out->temporary);
    g_free(out);
}

bool output_write(const char *path, const void *bytes, size_t size_bytes, errbuf *err) {
    output *out = output_open(path, err);
    if (!out)
        return false;
    fwrite(bytes, 1, size_bytes, out->stream);
    return output_commit(out, err);
}
