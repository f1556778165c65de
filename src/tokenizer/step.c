#include "tokenizer/step.h"

#include "tokenizer/character_map.h"
#include "tokenizer/word_model.h"

bool step_init(step *s, step_rule rule, errbuf *err) {
    *s = (step){.rule = rule};
    s->rule.pattern = g_strdup(rule.pattern ? rule.pattern : "");
    s->rule.content = g_strdup(rule.content ? rule.content : "");
    if (rule.kind == STEP_UNICODE_FORM && !(s->form = unicode_form_named(rule.content)))
        return error_set(err, "normalizer \"%s\" is not supported", rule.content);
    if (rule.kind == STEP_CHARACTER_MAP) {
        s->map.bytes = (char *)g_base64_decode(rule.content, &s->map.size);
        return character_map_check(s->map, err);
    }
    return !rule.pattern || (s->pattern = pattern_compile(span_of(rule.pattern), rule.is_literal, err));
}

void step_clear(step *s) {
    g_free((char *)s->rule.pattern);
    g_free((char *)s->rule.content);
    g_free((char *)s->map.bytes);
    pattern_free(s->pattern);
}

digest step_digest(const step *s) {
    const step_rule *r = &s->rule;
    uint8_t settings[] = {r->kind, r->is_literal, r->behavior, r->is_inverted, r->only_if_absent, r->only_at_start};
    digest strings = digest_join(digest_of(r->pattern, strlen(r->pattern)), digest_of(r->content, strlen(r->content)));
    return digest_join(strings, digest_of(settings, sizeof settings));
}

bool step_marks_spaces(const step *s) {
    return s->rule.kind == STEP_REPLACE && g_str_equal(s->rule.pattern, " ") &&
           g_str_equal(s->rule.content, WORD_MARKER);
}

static void replace(const step *s, step_context *context, byte_span text, GString *out) {
    byte_span content = span_of(s->rule.content);
    bool can_be_undone = step_marks_spaces(s);
    stretches at = {.pattern = s->pattern, .matcher = context->matcher, .text = text};
    while (out->len <= context->max_piece_bytes && stretches_next(&at)) {
        byte_span old = span_between(text, at.start, at.end), put = at.is_match ? content : old;
        g_string_append_len(out, put.bytes, put.size);
        if (!put.size)
            context->losses.uncoded_bytes += old.size;
        else if (at.is_match && !can_be_undone && !span_equal(old, put))
            context->losses.normalized_bytes += old.size;
    }
}

static void prepend(const step *s, step_context *context, byte_span text, bool starts_text, GString *out) {
    byte_span prefix = span_of(s->rule.content);
    bool is_wanted = starts_text || !s->rule.only_at_start;
    if (is_wanted && s->rule.only_if_absent) {
        bool has_space = text.bytes[0] == ' ';
        /* The text would have the same ids without that space. */
        context->losses.normalized_bytes += has_space;
        is_wanted = !has_space && !span_starts_with(text, prefix);
    }
    if (is_wanted)
        g_string_append_len(out, prefix.bytes, prefix.size);
    g_string_append_len(out, text.bytes, text.size);
}

/* GPT-2's table: a printable Latin-1 byte is itself, and the 68 others take U+0100 onward in order. */
static gunichar printable_for(uint8_t byte) {
    if (byte <= ' ')
        return 0x100 + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121 + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

void step_spell_bytes(byte_span text, GString *out) {
    char *at = g_string_set_size(out, 2 * text.size)->str;
    for (size_t i = 0; i < text.size; i++) {
        gunichar c = printable_for(text.bytes[i]);
        if (c >= 0x80)
            *at++ = 0xC0 | c >> 6;
        *at++ = c < 0x80 ? c : 0x80 | (c & 0x3F);
    }
    g_string_truncate(out, at - out->str);
}

void step_rewrite(const step *s, step_context *context, byte_span text, bool starts_text, GString *out) {
    g_string_truncate(out, 0);
    switch (s->rule.kind) {
    case STEP_UNICODE_FORM: context->losses.normalized_bytes += unicode_form_apply(s->form, text, out); break;
    case STEP_REPLACE: replace(s, context, text, out); break;
    case STEP_PREPEND: prepend(s, context, text, starts_text, out); break;
    case STEP_BYTES: step_spell_bytes(text, out); break;
    case STEP_CHARACTER_MAP:
        character_map_apply(s->map, s->rule.is_by_grapheme, text, context->max_piece_bytes, out, &context->losses);
        break;
    default: g_assert_not_reached();
    }
}

splitter splitter_start(const step *s, step_context *context, byte_span text) {
    splitter started = {s, context, {.pattern = s->pattern, .matcher = context->matcher, .text = text}, false};
    started.has_stretch = stretches_next(&started.stretches);
    return started;
}

static bool is_at_match(const splitter *s) {
    return s->stretches.is_match != s->step->rule.is_inverted;
}

static bool stay_together(split_behavior behavior, bool first_is_match, bool second_is_match) {
    switch (behavior) {
    case SPLIT_WITH_PREVIOUS: return !first_is_match && second_is_match;
    case SPLIT_WITH_NEXT: return first_is_match && !second_is_match;
    case SPLIT_CONTIGUOUS: return first_is_match == second_is_match;
    default: return false;
    }
}

bool splitter_next(splitter *s, byte_span *piece) {
    if (!s->has_stretch)
        return false;
    size_t start = s->stretches.start, end;
    bool was_match;
    do {
        end = s->stretches.end;
        was_match = is_at_match(s);
        s->has_stretch = stretches_next(&s->stretches);
    } while (s->has_stretch && stay_together(s->step->rule.behavior, was_match, is_at_match(s)));
    *piece = span_between(s->stretches.text, start, end);
    if (was_match && s->step->rule.behavior == SPLIT_REMOVED) {
        bool is_restored = s->step->rule.is_space_restored && start > 0 && s->has_stretch && piece->size;
        s->context->losses.uncoded_bytes += piece->size - is_restored;
        s->context->losses.normalized_bytes += is_restored && piece->bytes[0] != ' ';
        piece->size = 0;
    }
    return true;
}
