#include "score/training.h"

#include <string.h>
#include <sys/stat.h>

#include "backend/model_files.h"
#include "base/json.h"
#include "base/log.h"

/* step-1431k has a step; jupiter-7b and Step-3.5 have none. */
static void read_step(const char *name, training_point *point) {
    static GRegex *form;
    if (g_once_init_enter(&form))
        g_once_init_leave(&form, g_regex_new("(?<![a-z])(?:checkpoint|steps?|iter(?:ation)?)[-_=. ]?(\\d{1,15})(k?)"
                                             "(?![a-z0-9]|\\.\\d)",
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    if (!(point->has_step = g_regex_match(form, name, 0, &match)))
        return;
    g_autofree char *digits = g_match_info_fetch(match, 1), *thousands = g_match_info_fetch(match, 2);
    point->step = g_ascii_strtoull(digits, NULL, 10) * (thousands && *thousands ? 1000 : 1);
}

/* A name that had to be made longer to tell two runs apart does the same for the runs. */
static void set_run(training_point *point, const char *place, const named_source *id) {
    g_autofree char *name =
        !id->is_named && strchr(id->name, '/') ? g_path_get_dirname(id->name) : g_path_get_basename(place);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    point->run = g_intern_string(valid);
    point->run_place = digest_of(place, strlen(place));
}

training_point training_from_name(const named_source *id) {
    training_point point = {0};
    bool is_path = g_file_test(id->source, G_FILE_TEST_EXISTS);
    g_autofree char *path = is_path ? g_canonicalize_filename(id->source, NULL) : g_strdup(id->source);
    char *revision = is_path ? NULL : strchr(path, '@');
    g_autofree char *name = revision ? g_strdup(revision) : g_path_get_basename(path);
    read_step(name, &point);
    if (!point.has_step && id->is_named)
        read_step(id->name, &point);
    g_autofree char *above = revision ? g_strndup(path, revision - path) : g_path_get_dirname(path);
    /* A home folder is named for a person, and rows get published. */
    bool is_home = g_str_equal(above, g_get_home_dir()) || g_str_equal(above, "/") || g_str_equal(above, ".");
    if ((is_path || point.has_step) && !is_home)
        set_run(&point, above, id);
    return point;
}

static char *state_path(const char *folder) {
    return g_build_filename(folder, "trainer_state.json", NULL);
}

digest training_state_stamp(const char *path) {
    g_autofree char *file = state_path(path);
    return model_files_settle(file).stamp;
}

training_point training_from_state(const char *path) {
    training_point point = {0};
    g_autofree char *file = state_path(path);
    if (!g_file_test(file, G_FILE_TEST_EXISTS))
        return point;
    errbuf err;
    g_autoptr(json_t) state = json_read_object(file, &err);
    if (!state)
        log_message(LOG_WARNING, "%s; the step is taken from the name", err.message);
    size_t number;
    if ((point.has_step = json_to_size(json_object_get(state, "global_step"), &number)))
        point.step = number;
    if (json_to_size(json_object_get(state, "num_input_tokens_seen"), &number))
        point.tokens_seen = number;
    return point;
}

training_point training_complete(training_point by_name, training_point by_state) {
    by_name.tokens_seen = by_state.tokens_seen;
    by_name.step = by_state.has_step ? by_state.step : by_name.step;
    by_name.has_step |= by_state.has_step;
    return by_name;
}

bool training_was_written_within(const char *path, int seconds) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_mtime > g_get_real_time() / G_USEC_PER_SEC - seconds)
        return true;
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR) && training_was_written_within(file, seconds))
            return true;
    }
    return false;
}
