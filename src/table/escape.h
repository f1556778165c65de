/* Text as each format must spell it, so that it stays text. Each appends to out; text is valid UTF-8. */
#pragma once

#include <glib.h>

void escape_csv(GString *out, const char *text);
void escape_json(GString *out, const char *text);
void escape_markdown(GString *out, const char *text);
void escape_latex(GString *out, const char *text);
