#include "corpus/survey.h"

#include "corpus/fields.h"
#include "corpus/file_kinds.h"
#include "corpus/forms.h"

typedef struct {
    document_fields fields;
    bool takes_all, has_records;
} surveyor;

static bool look_at_file(found_file *file, void *data) {
    surveyor *s = data;
    if (!file->content) /* It is named when it is read. */
        return true;
    if (!s->has_records)
        s->has_records = form_holds_records(file, &s->fields.request);
    return s->takes_all || !file->content->has_failed;
}

/* A sample downloads only some of the Hub's files, perhaps neither the card nor any that holds records. */
static void look_at_listing(const hub_dataset *hub, const corpus_options *options, files_survey *survey) {
    const GArray *files = hub_dataset_files(hub);
    survey->has_card = true;
    for (guint i = 0; i < files->len && options->input == CORPUS_BY_EXTENSION; i++) {
        const char *path = g_array_index(files, hub_file, i).name;
        g_autofree char *name = file_plain_name(path);
        corpus_input input = file_named_input(name); /* A .json may itself only describe the dataset. */
        survey->has_records |= input != CORPUS_BY_EXTENSION && input != CORPUS_JSON && corpus_wants_file(options, path);
    }
}

bool survey_take(origin *o, const corpus_options *options, bool takes_all, files_survey *survey, errbuf *err) {
    surveyor s = {fields_choose(options, false), .takes_all = takes_all};
    g_auto(files_walk) walk = {options, .takes_all = takes_all, .visit = look_at_file, .data = &s, .err = err};
    bool ok = origin_walk(o, &walk);
    *survey = (files_survey){s.has_records, walk.survey.has_card};
    if (o->hub)
        look_at_listing(o->hub, options, survey);
    return ok;
}
