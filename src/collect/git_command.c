#include "collect/git_command.h"

void git_repository_init(git_repository *r, const char *path) {
    *r = (git_repository){path, g_get_environ()};
    /* These are set while a hook runs, and would name its repository. */
    for (const char *const *name = (const char *[]){"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", NULL}; *name; name++)
        r->environment = g_environ_unsetenv(r->environment, *name);
}

void git_repository_clear(git_repository *r) {
    g_strfreev(r->environment);
}

/* A repository's own settings could otherwise run its programs. */
static GStrv command_for(const git_repository *r, const char *arguments) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(arguments, " ", -1);
    g_strv_builder_add_many(argv, "git", "-C", r->path, "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c",
                            "core.splitIndex=false", NULL);
    g_strv_builder_addv(argv, (const char **)words);
    return g_strv_builder_end(argv);
}

static program_call call_of(const git_repository *r, char **argv, const GString *input) {
    return (program_call){(const char *const *)argv, r->environment, input ? input->str : NULL, input ? input->len : 0,
                          0};
}

GString *git_run(const git_repository *r, const char *arguments, const GString *input, errbuf *err) {
    g_auto(GStrv) argv = command_for(r, arguments);
    return program_run(call_of(r, argv, input), err);
}

bool git_start(program *p, const git_repository *r, const char *arguments, const GString *input, errbuf *err) {
    g_auto(GStrv) argv = command_for(r, arguments);
    return program_start(p, call_of(r, argv, input), err);
}

/* Its size on a line, then its bytes and a newline. A large one is read in pieces, and forgotten. */
static bool read_blob(FILE *in, const char *header, size_t max_bytes, GString *buffer, size_t *size_bytes) {
    char *end;
    *size_bytes = g_ascii_strtoull(header, &end, 10);
    if (end == header || *end != '\n')
        return false;
    g_string_set_size(buffer, MIN(*size_bytes, max_bytes));
    for (size_t left = *size_bytes, n; left; left -= n)
        if (!(n = fread(buffer->str, 1, MIN(left, max_bytes), in)))
            return false;
    return fgetc(in) == '\n';
}

bool git_visit_blobs(const git_repository *r, const GString *ids, size_t max_bytes, blob_visitor visit, void *data,
                     errbuf *err) {
    program p;
    if (!git_start(&p, r, "cat-file --buffer --batch=%(objectsize)", ids, err))
        return false;
    g_autoptr(GString) buffer = g_string_new(NULL);
    char header[128] = "";
    bool is_sound = true;
    for (size_t index = 0, size_bytes; is_sound && fgets(header, sizeof header, p.output); index++)
        if ((is_sound = read_blob(p.output, header, max_bytes, buffer, &size_bytes)))
            visit(index, size_bytes > max_bytes ? NULL : buffer->str, size_bytes, data);
    bool is_finished = program_finish(&p, err);
    return is_sound ? is_finished : error_set(err, "git cannot give a file: %s", g_strchomp(header));
}
