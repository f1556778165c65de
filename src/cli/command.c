#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"

static gboolean run_common_option(const char *name, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED gpointer data,
                                  G_GNUC_UNUSED GError **error) {
    if (!strcmp(name, "--version")) {
        printf("%s (llm-density) %s\n", g_get_prgname(), LLM_DENSITY_VERSION);
        exit(command_finish(true, &(errbuf){0}));
    }
    log_shift_verbosity(name[strspn(name, "-")] == 'v' ? 1 : -1);
    return TRUE;
}

static const GOptionEntry common_options[] = {
    {"quiet", 'q', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, run_common_option, "Say less on stderr", NULL},
    {"verbose", 'v', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, run_common_option, "Say more on stderr", NULL},
    {"version", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, run_common_option, "Print the version", NULL},
    G_OPTION_ENTRY_NULL,
};

static void print_unconverted(const char *text) {
    fputs(text, stdout);
}

static void refuse_unknown_option(const command *cmd, const char *message, errbuf *err) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const GOptionEntry *lists[] = {cmd->options, common_options};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const GOptionEntry *entry = lists[i]; entry->long_name; entry++) {
            g_autofree char *name = g_strconcat("--", entry->long_name, NULL);
            g_strv_builder_add(builder, name);
        }
    g_strv_builder_add(builder, "--help");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *typed = strchr(message, '-');
    g_autofree char *word = g_strndup(typed, strcspn(typed, "="));
    g_autofree char *suggestion = text_suggest(word, (const char *const *)names);
    error_usage(err, "unknown option %s; %s", word, suggestion);
}

/* The next file that we opened would take a closed one's number, and get what is meant for it. Each stand-in is open
 * the wrong way, so that using it still fails. */
static void hold_standard_descriptors(void) {
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd ? O_RDONLY : O_WRONLY);
}

char **command_parse(const command *cmd, char **argv, errbuf *err) {
    hold_standard_descriptors();
    g_set_prgname(cmd->program);
    char **rest = NULL;
    const GOptionEntry remaining[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest, NULL, cmd->arguments},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, cmd->summary);
    g_option_context_set_description(context, cmd->details);
    g_option_context_add_main_entries(context, cmd->options, NULL);
    g_option_context_add_main_entries(context, common_options, NULL);
    g_option_context_add_main_entries(context, remaining, NULL);
    /* The default handler would turn the ellipsis of "[OPTION…]" into "?" in the C locale. */
    g_set_print_handler(print_unconverted);

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) arguments = g_strdupv(argv);
    if (g_option_context_parse_strv(context, &arguments, &error))
        return rest ? rest : g_new0(char *, 1);
    if (error->code == G_OPTION_ERROR_UNKNOWN_OPTION)
        refuse_unknown_option(cmd, error->message, err);
    else
        error_usage(err, "%s", error->message);
    return NULL;
}

bool command_integer(const char *option, const char *text, int64_t min, int64_t max, int64_t *value, errbuf *err) {
    if (!text)
        return true;
    gint64 parsed;
    if (!g_ascii_string_to_signed(text, 10, min, max, &parsed, NULL))
        return error_usage(err, "%s: \"%s\" is not a whole number from %lld to %lld", option, text, (long long)min,
                           (long long)max);
    *value = parsed;
    return true;
}

bool command_choice(const char *option, const char *text, const char *const *choices, int *value, errbuf *err) {
    if (!text)
        return true;
    for (int i = 0; choices[i]; i++)
        if (!g_ascii_strcasecmp(text, choices[i])) {
            *value = i;
            return true;
        }
    g_autofree char *suggestion = text_suggest(text, choices);
    return error_usage(err, "%s: unknown value \"%s\"; %s", option, text, suggestion);
}

int command_finish(bool ok, errbuf *err) {
    log_status(NULL);
    bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    if (ok && !is_written)
        ok = error_set(err, "standard output: cannot write: %s", g_strerror(errno));
    if (ok)
        return EXIT_SUCCESS;
    log_message(LOG_ERROR, "%s", err->message);
    return err->is_usage ? 2 : EXIT_FAILURE;
}
