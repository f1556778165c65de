#include "choice/answers.h"

#include "base/log.h"

/* A bit for each answer_reading. */
typedef unsigned reading_set;

static const char *const reading_names[N_READINGS] = {"an index", "a letter or label", "a choice's text"};

static reading_set readings_of(const bank *b, size_t index) {
    reading_set readings = 0;
    for (answer_reading reading = 0; reading < N_READINGS; reading++)
        if (bank_entry_at(b, index)->answer.choices[reading] != NO_CHOICE)
            readings |= 1U << reading;
    return readings;
}

static answer_reading first_of(reading_set readings) {
    return (answer_reading)g_bit_nth_lsf(readings, -1);
}

/* Returns the first entry that no reading of those before it fits, or else end. *common fits all up to there. */
static size_t find_misfit(const bank *b, size_t first, size_t end, reading_set *common) {
    *common = readings_of(b, first);
    size_t index = first;
    for (; index < end && (*common & readings_of(b, index)); index++)
        *common &= readings_of(b, index);
    return index;
}

static bool refuse_mixed(const bank *b, size_t index, reading_set before, errbuf *err) {
    g_auto(question) q = {0};
    return bank_get(b, index, &q, err) &&
           error_set(err, "%s: this answer is %s, and each before it is %s; give a file's answers in one way", q.place,
                     reading_names[first_of(readings_of(b, index))], reading_names[first_of(before)]);
}

static bool refuse_ambiguous(const bank *b, size_t index, answer_reading first, errbuf *err) {
    g_auto(question) q = {0};
    return bank_get(b, index, &q, err) &&
           error_set(err, "%s: the answer may be %s or the text of another choice; give each answer as %s", q.place,
                     reading_names[first], first == READ_AS_INDEX ? "a letter" : "an index");
}

/* A short quiz that counts from 1 may never name its last choice, and then nothing else shows it. */
static bool warn_of_no_zero(const bank *b, size_t first, errbuf *err) {
    g_auto(question) q = {0};
    if (!bank_get(b, first, &q, err))
        return false;
    log_message(LOG_WARNING, "%s: no answer from here on is 0, and 1 means the second choice; letters leave no doubt",
                q.place);
    return true;
}

static bool settle_range(bank *b, size_t first, size_t end, errbuf *err) {
    reading_set common;
    size_t misfit = find_misfit(b, first, end, &common);
    if (misfit < end)
        return refuse_mixed(b, misfit, common, err);
    answer_reading reading = first_of(common);
    bool has_zero = false;
    for (size_t i = first; i < end; i++) {
        bank_entry *entry = &g_array_index(b->entries, bank_entry, i);
        const question_answer *answer = &entry->answer;
        entry->right = answer->choices[reading];
        has_zero |= entry->right == 0;
        /* A number that could be either is an index. */
        if (common & 1U << READ_AS_TEXT && answer->choices[READ_AS_TEXT] != entry->right && !answer->is_number)
            return refuse_ambiguous(b, i, reading, err);
    }
    return reading != READ_AS_INDEX || has_zero || warn_of_no_zero(b, first, err);
}

/* Files may differ in their way, but one that fits them all settles what a short file leaves open. */
bool answers_settle(bank *b, const GArray *file_starts, errbuf *err) {
    size_t n = b->entries->len;
    reading_set common;
    if (find_misfit(b, 0, n, &common) == n)
        return settle_range(b, 0, n, err);
    for (size_t i = 0; i < file_starts->len; i++) {
        size_t end = i + 1 < file_starts->len ? g_array_index(file_starts, size_t, i + 1) : n;
        if (!settle_range(b, g_array_index(file_starts, size_t, i), end, err))
            return false;
    }
    return true;
}
