/* Tells what form a file has, and hands it to that form's reader. */
#pragma once

#include "corpus/files.h"
#include "corpus/records.h"

/* By its name, or else by its first bytes, which it does not use up. */
bool form_holds_records(const found_file *file, const record_request *request);

/* Converts the file as the options say, and reads its records. A text file goes to take_text with the request's data,
 * whole and as UTF-8. take_text may be NULL, to pass over such files. */
typedef bool (*text_visitor)(const stream *content, void *data);
MUST_USE bool form_read(const found_file *file, const record_request *request, text_visitor take_text);
/* Brings the whole file to hand. */
MUST_USE bool form_load(stream *content);
