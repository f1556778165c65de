/* A first look at the start of every file, which tells a dataset's own text from the text about it. */
#pragma once

#include "corpus/origin.h"

/* Fails at model weights and at a file that cannot be read, unless takes_all. A pipe is used up unless it is kept. */
MUST_USE bool survey_take(origin *o, const corpus_options *options, bool takes_all, files_survey *survey, errbuf *err);
