/* libxml2 before 2.14 knows only the 253 named characters of HTML 4, of HTML5's 2,231. Gumbo knows them all. */
#pragma once

#include <glib.h>

/* Returns the HTML with the newer names, such as &check;, written as numbers. Release with g_bytes_unref(). */
GBytes *entities_to_numbers(GBytes *html);
