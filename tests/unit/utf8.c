/* The check of UTF-8 against GLib's. */
#include <glib.h>
#include <string.h>

#include "corpus/utf8.h"
#include "support/unit.h"

/* The bytes on both sides of each boundary in the standard's table, in every order, at the ends of the text and of a
 * block. */
static void every_sequence_is_judged_as_glib_judges_it(G_GNUC_UNUSED void **state) {
    static const char EDGES[] = "\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xEC\xED\xEE\xEF\xF0\xF1\xF4\xF5";
    static const size_t PLACES[] = {0, 1, 2, 3, 32, 33, 34, 68};
    const size_t n = strlen(EDGES);
    for (size_t code = 0; code < n * n * n * n; code++)
        for (size_t p = 0; p < G_N_ELEMENTS(PLACES); p++) {
            char text[72];
            memset(text, 'a', sizeof text);
            for (size_t i = 0, rest = code; i < 4; i++, rest /= n)
                text[PLACES[p] + i] = EDGES[rest % n];
            const char *end;
            g_utf8_validate_len(text, sizeof text, &end);
            assert_int_equal(utf8_valid_length(text, sizeof text), end - text);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_sequence_is_judged_as_glib_judges_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
