#include "chart/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <webp/encode.h>

#include "base/log.h"
#include "base/output.h"
#include "density/names.h"

const char *const chart_format_names[] = {"webp", "png", "svg", "pdf", NULL};

enum { PAGE_WIDTH = 1080, PAGE_HEIGHT = 630, USUAL_WIDTH_PX = 2160, USUAL_HEIGHT_PX = 1260, SPECKLING_MARKS = 10000 };
enum { PRINTED_DPI = 600, MAX_PRINTED_WIDTH_PX = 4800 };
static const double POINTS_PER_PIXEL = 72.0 / 300;

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length) {
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

/* Sets *zoom to the surface's own units in a page unit. */
static cairo_surface_t *open_surface(const canvas *cv, double *zoom) {
    bool is_in_points = cv->format == CHART_PDF || (cv->format == CHART_SVG && cv->is_printed);
    *zoom = is_in_points ? cv->points_per_unit : cv->pixels_per_unit;
    double width = cv->width * *zoom, height = cv->height * *zoom;
    if (canvas_is_raster(cv))
        return cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(width), (int)lround(height));
    cairo_surface_t *surface;
    if (cv->format == CHART_SVG) {
        surface = cairo_svg_surface_create_for_stream(append_bytes, cv->bytes, width, height);
        cairo_svg_surface_set_document_unit(surface, is_in_points ? CAIRO_SVG_UNIT_PT : CAIRO_SVG_UNIT_PX);
    } else {
        surface = cairo_pdf_surface_create_for_stream(append_bytes, cv->bytes, width, height);
        /* Today's date would make every run's bytes differ. */
        cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "2000-01-01T00:00:00Z");
    }
    return surface;
}

/* On a screen, text scales with the figure. */
static void size_for_screen(canvas *cv, const chart_options *o) {
    double width_px = o->width_px ? o->width_px : USUAL_WIDTH_PX,
           height_px = o->width_px ? o->height_px : USUAL_HEIGHT_PX;
    cv->pixels_per_unit = fmin(width_px / PAGE_WIDTH, height_px / PAGE_HEIGHT);
    cv->points_per_unit = cv->pixels_per_unit * POINTS_PER_PIXEL;
    cv->width = width_px / cv->pixels_per_unit;
    cv->height = height_px / cv->pixels_per_unit;
    cv->may_grow = !o->width_px;
    cv->most_text = INFINITY;
}

/* In print, text keeps its size and the panels give way. */
static void size_for_print(canvas *cv, const chart_options *o) {
    cv->is_printed = true;
    cv->points_per_unit = o->font_pt / BODY_TEXT;
    cv->pixels_per_unit = cv->points_per_unit * fmin(PRINTED_DPI / 72.0, MAX_PRINTED_WIDTH_PX / o->width_pt);
    cv->width = o->width_pt / cv->points_per_unit;
    cv->height = o->height_pt / cv->points_per_unit;
    cv->may_grow = o->height_pt == 0;
    cv->least_text = 1.001 * CHART_MIN_FONT_PT / cv->points_per_unit;
    cv->most_text = 1.2 * BODY_TEXT;
}

canvas *canvas_open(const chart_options *options) {
    canvas *cv = g_new(canvas, 1);
    *cv = (canvas){.format = options->format,
                   .bytes = g_byte_array_new(),
                   .unlabelled = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)}};
    (options->width_pt > 0 ? size_for_print : size_for_screen)(cv, options);
    return cv;
}

void canvas_start(canvas *cv, double wanted_height) {
    if (cv->may_grow)
        cv->height = fmin(fmax(cv->height, ceil(wanted_height)), CHART_MAX_SIDE_PX / cv->pixels_per_unit);
    double zoom;
    cairo_surface_t *surface = open_surface(cv, &zoom);
    cv->cr = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(cv->cr, zoom, zoom);
    cairo_set_line_join(cv->cr, CAIRO_LINE_JOIN_ROUND);
    canvas_set_colour(cv->cr, PAPER, 1);
    cairo_paint(cv->cr);
}

static int append_webp(const uint8_t *data, size_t length, const WebPPicture *picture) {
    return append_bytes(picture->custom_ptr, data, length) == CAIRO_STATUS_SUCCESS;
}

/* Once its unused byte is set, cairo's pixel is libwebp's, so the encoder reads the surface in place. */
static bool encode_webp(cairo_surface_t *surface, bool is_speckled, GByteArray *bytes) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPConfigLosslessPreset(&config, 1) || !WebPPictureInit(&picture))
        return false;
    /* Predicting the pixels of a crowd of marks takes five times as long, and saves only a sixth of the bytes. */
    config.method = is_speckled ? 0 : config.method;
    config.exact = 1;
    picture.use_argb = 1;
    picture.width = cairo_image_surface_get_width(surface);
    picture.height = cairo_image_surface_get_height(surface);
    picture.argb = (uint32_t *)cairo_image_surface_get_data(surface);
    picture.argb_stride = cairo_image_surface_get_stride(surface) / (int)sizeof(uint32_t);
    for (size_t i = 0, n = (size_t)picture.argb_stride * picture.height; i < n; i++)
        picture.argb[i] |= 0xFF000000;
    picture.writer = append_webp;
    picture.custom_ptr = bytes;
    return WebPEncode(&config, &picture);
}

static cairo_status_t encode(canvas *cv) {
    cairo_surface_t *surface = cairo_get_target(cv->cr);
    if (cairo_status(cv->cr))
        return cairo_status(cv->cr);
    cairo_surface_flush(surface);
    if (cv->format == CHART_WEBP)
        return encode_webp(surface, cv->n_marks >= SPECKLING_MARKS, cv->bytes) ? CAIRO_STATUS_SUCCESS
                                                                               : CAIRO_STATUS_NO_MEMORY;
    if (cv->format == CHART_PNG)
        return cairo_surface_write_to_png_stream(surface, append_bytes, cv->bytes);
    cairo_surface_finish(surface);
    return cairo_surface_status(surface);
}

static void report_labels(const canvas *cv) {
    const GPtrArray *optional = cv->unlabelled[false];
    names_report(cv->unlabelled[true], "no room to label");
    if (log_is_shown(LOG_DETAIL))
        names_report(optional, "other labels that found no room");
    else if (optional->len > 0)
        log_message(LOG_NOTE, "%u other labels found no room; -v names them, and --highlight makes room",
                    optional->len);
}

bool canvas_save(canvas *cv, const char *path, errbuf *err) {
    if (cv->is_cramped)
        return error_usage(err, "the figure leaves its panels no room; make it larger, or show less");
    report_labels(cv);
    if (cv->lacks_glyphs)
        log_message(LOG_WARNING,
                    "no installed font has some characters in the figure; the Noto fonts cover most scripts");
    cairo_status_t status = encode(cv);
    if (status)
        return error_set(err, "%s: cannot draw: %s", path, cairo_status_to_string(status));
    return output_write(path, cv->bytes->data, cv->bytes->len, err);
}

void canvas_free(canvas *cv) {
    g_clear_object(&cv->layout);
    cairo_destroy(cv->cr);
    g_byte_array_unref(cv->bytes);
    g_ptr_array_unref(cv->unlabelled[false]);
    g_ptr_array_unref(cv->unlabelled[true]);
    g_free(cv);
}

bool canvas_is_raster(const canvas *cv) {
    return cv->format == CHART_WEBP || cv->format == CHART_PNG;
}

void canvas_set_colour(cairo_t *cr, uint32_t colour, double opacity) {
    cairo_set_source_rgba(cr, (colour >> 16) / 255.0, (colour >> 8 & 0xFF) / 255.0, (colour & 0xFF) / 255.0, opacity);
}

/* cairo's coordinates wrap around at 2^23 pixels, and a wide interval can reach further. */
static void trace(cairo_t *cr, const point *points, size_t n) {
    cairo_new_path(cr);
    for (size_t i = 0; i < n; i++)
        cairo_line_to(cr, CLAMP(points[i].x, -1e4, 1e5), CLAMP(points[i].y, -1e4, 1e5));
}

void canvas_line(canvas *cv, const point *points, size_t n, stroke s) {
    static const double patterns[N_DASHES][4] = {
        [DASHED] = {4, 3, 4, 3}, {1.3, 2.2, 1.3, 2.2}, {6, 2.2, 1.3, 2.2}, {9, 3, 9, 3}};
    trace(cv->cr, points, n);
    canvas_set_colour(cv->cr, s.colour, s.opacity);
    cairo_set_line_width(cv->cr, s.width);
    cairo_set_dash(cv->cr, patterns[s.dashes], s.dashes == SOLID ? 0 : 4, 0);
    cairo_stroke(cv->cr);
    cairo_set_dash(cv->cr, NULL, 0, 0);
}

void canvas_fill(canvas *cv, const point *points, size_t n, uint32_t colour, double opacity) {
    trace(cv->cr, points, n);
    canvas_set_colour(cv->cr, colour, opacity);
    cairo_fill(cv->cr);
}
