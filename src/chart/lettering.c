#include "chart/lettering.h"

#include "base/text.h"

#define FONT_FAMILIES "Inter,Liberation Sans,Helvetica,sans-serif"
enum { MAX_TEXT_BYTES = 2000, MOST_LUMA = 125 };

/* With no hinting or rounding, text measures the same in every format and at every size. */
static PangoLayout *new_layout(void) {
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);
    pango_context_set_language(context, pango_language_from_string("en"));
    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    pango_layout_set_auto_dir(layout, FALSE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_spacing(layout, 2 * PANGO_SCALE);
    /* Some fonts would draw the x of "8x7B" as a multiplication sign. */
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_font_features_new("calt=0"));
    pango_layout_set_attributes(layout, attributes);
    pango_attr_list_unref(attributes);
    return layout;
}

static PangoLayout *lay_out(canvas *cv, const char *text, lettering style) {
    if (!cv->layout)
        cv->layout = new_layout();
    g_autoptr(PangoFontDescription) font = pango_font_description_new();
    pango_font_description_set_family_static(font, FONT_FAMILIES);
    pango_font_description_set_weight(font, style.is_bold ? PANGO_WEIGHT_SEMIBOLD : PANGO_WEIGHT_NORMAL);
    pango_font_description_set_absolute_size(font, CLAMP(style.size, cv->least_text, cv->most_text) * PANGO_SCALE);
    pango_layout_set_font_description(cv->layout, font);
    pango_layout_set_width(cv->layout, style.max_width > 0 ? (int)(style.max_width * PANGO_SCALE) : -1);
    pango_layout_set_height(cv->layout, -MAX(style.max_lines, 1));
    g_autofree char *start = g_strndup(text, MAX_TEXT_BYTES), *printable = text_printable(start);
    pango_layout_set_text(cv->layout, printable, -1);
    return cv->layout;
}

point lettering_measure(canvas *cv, const char *text, lettering style) {
    int width, height;
    pango_layout_get_size(lay_out(cv, text, style), &width, &height);
    return (point){(double)width / PANGO_SCALE, (double)height / PANGO_SCALE};
}

/* A colour that is fine for a mark may be too pale for letters, above all in grey. */
static uint32_t legible(uint32_t colour) {
    double red = colour >> 16, green = colour >> 8 & 0xFF, blue = colour & 0xFF;
    double kept = MIN(MOST_LUMA / (0.3 * red + 0.59 * green + 0.11 * blue + 1), 1);
    return (uint32_t)(kept * red) << 16 | (uint32_t)(kept * green) << 8 | (uint32_t)(kept * blue);
}

box lettering_draw(canvas *cv, const char *text, lettering style, point at, point alignment) {
    point size = lettering_measure(cv, text, style);
    point corner = {at.x - alignment.x * size.x, at.y - alignment.y * size.y};
    cv->lacks_glyphs |= pango_layout_get_unknown_glyphs_count(cv->layout) > 0;
    canvas_set_colour(cv->cr, legible(style.colour), 1);
    cairo_move_to(cv->cr, corner.x, corner.y);
    /* cairo 1.16 snaps a cached glyph to whole pixels, which spaces small letters unevenly. */
    if (canvas_is_raster(cv)) {
        pango_cairo_layout_path(cv->cr, cv->layout);
        cairo_fill(cv->cr);
    } else {
        pango_cairo_show_layout(cv->cr, cv->layout);
    }
    return (box){corner.x, corner.y, corner.x + size.x, corner.y + size.y};
}

void lettering_halo(canvas *cv, const char *text, lettering style, point top_left) {
    cairo_new_path(cv->cr);
    cairo_move_to(cv->cr, top_left.x, top_left.y);
    pango_cairo_layout_path(cv->cr, lay_out(cv, text, style));
    canvas_set_colour(cv->cr, PAPER, 0.85);
    cairo_set_line_width(cv->cr, 3);
    cairo_stroke(cv->cr);
}
