/* Builds the outline from the events of libxml2's HTML parser, which mends what is not well formed. */
#include "collect/outline.h"

#include <libxml/HTMLparser.h>
#include <string.h>

#include "collect/entities.h"
#include "collect/page_date.h"
#include "collect/page_encoding.h"
#include "collect/xml.h"

/* The parser seeks each end tag among all that are open. */
enum { MAX_DEPTH = 4096, MAX_HTML_BYTES = 100 * 1000 * 1000 };

typedef struct {
    unsigned flags, inherited; /* The second adds those of its ancestors. */
    uint32_t element;          /* Its own, or the nearest above. */
} open_tag;

typedef struct {
    outline *o;
    htmlParserCtxt *parser;
    open_tag *open;
    size_t depth;
    outline_paragraph paragraph; /* The one being written. */
    char gap;                    /* What separates the next text from the last: NUL, a space, a tab or a newline. */
    bool is_page, is_in_linked_data, follows_return;
} builder;

static outline_element *element_at(const builder *b, uint32_t index) {
    return &g_array_index(b->o->elements, outline_element, index);
}

static void end_paragraph(builder *b) {
    GString *text = b->o->text;
    while (text->len > b->paragraph.offset && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    b->paragraph.size_bytes = text->len - b->paragraph.offset;
    b->paragraph.element = b->open[b->depth].element;
    if (b->paragraph.size_bytes)
        g_array_append_val(b->o->paragraphs, b->paragraph);
    b->paragraph = (outline_paragraph){.offset = text->len};
    b->gap = '\0';
}

/* Of the text itself: the no-break space is a space, and the soft hyphen only a hint. */
static size_t count_blank_bytes(const char *at, const char *end, bool *is_space) {
    bool is_latin1 = *at == '\xC2' && at + 1 < end;
    *is_space = (unsigned char)*at <= ' ' || (is_latin1 && at[1] == '\xA0');
    return *is_space || (is_latin1 && at[1] == '\xAD') ? 1 + is_latin1 : 0;
}

static void append_flowing(builder *b, const char *at, const char *end) {
    GString *text = b->o->text;
    size_t n = text->len;
    char *out = g_string_set_size(text, n + (end - at) + 1)->str;
    while (at < end) {
        bool is_space;
        size_t n_blank = count_blank_bytes(at, end, &is_space);
        if (is_space && !b->gap)
            b->gap = ' ';
        at += n_blank;
        if (n_blank)
            continue;
        if (b->gap && n > b->paragraph.offset)
            out[n++] = b->gap;
        b->gap = '\0';
        out[n++] = *at++;
    }
    g_string_truncate(text, n);
}

static void append_preformatted(builder *b, const char *at, const char *end) {
    for (; at < end; at++) {
        bool ends_line = *at == '\r' || *at == '\n', is_second_half = *at == '\n' && b->follows_return;
        b->follows_return = *at == '\r';
        if (!ends_line || (!is_second_half && b->o->text->len > b->paragraph.offset))
            g_string_append_c(b->o->text, ends_line ? '\n' : *at);
    }
}

static void on_text(void *data, const xmlChar *bytes, int size_bytes) {
    builder *b = data;
    const char *at = (const char *)bytes;
    unsigned flags = b->open[b->depth].inherited;
    if (b->is_in_linked_data)
        b->o->published = dating_earlier(b->o->published, page_date_in_linked_data(at, size_bytes));
    if (flags & MARKUP_UNSEEN)
        return;
    /* Browsers read &#128; to &#159; as Windows-1252 does. A reference comes as a piece of its own. */
    bool is_control = size_bytes == 2 && bytes[0] == 0xC2 && bytes[1] < 0xA0;
    g_autofree char *meant = is_control ? g_convert(at + 1, 1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL) : NULL;
    const char *end = meant ? strchr(at = meant, '\0') : at + size_bytes;
    size_t old_size = b->o->text->len;
    (flags & MARKUP_PREFORMATTED ? append_preformatted : append_flowing)(b, at, end);
    if (flags & MARKUP_LINK)
        b->paragraph.link_bytes += b->o->text->len - old_size;
}

static void note_dates(builder *b, const char *tag, const char *const *attributes) {
    b->is_in_linked_data =
        g_str_equal(tag, "script") && !g_strcmp0(markup_attribute(attributes, "type"), "application/ld+json");
    outline_element *holder = element_at(b, b->open[b->depth].element);
    if (g_str_equal(tag, "meta"))
        b->o->published = dating_earlier(b->o->published, page_date_in_meta(attributes));
    else if (g_str_equal(tag, "time") && !dating_is_known(holder->time))
        holder->time = dating_parse(markup_attribute(attributes, "datetime"));
}

static void break_line(builder *b, unsigned inherited) {
    if (inherited & MARKUP_PREFORMATTED)
        g_string_append_c(b->o->text, '\n');
    else if (b->gap == '\n')
        end_paragraph(b);
    else
        b->gap = '\n';
}

static void on_start(void *data, const xmlChar *name, const xmlChar **attributes) {
    builder *b = data;
    if (b->depth == MAX_DEPTH) {
        xmlStopParser(b->parser);
        return;
    }
    const char *tag = (const char *)name;
    note_dates(b, tag, (const char *const *)attributes);
    open_tag parent = b->open[b->depth], own = parent;
    own.flags = parent.inherited & MARKUP_UNSEEN ? 0 : markup_of(tag, (const char *const *)attributes);
    /* In code, "comment" and "meta" are colours. Elsewhere, furniture that opens a paragraph counts as a link does. */
    if (parent.inherited & MARKUP_PREFORMATTED)
        own.flags &= MARKUP_BREAK | MARKUP_UNSEEN;
    else if (!(own.flags & MARKUP_BLOCK) && own.flags & MARKUP_HIDDEN)
        own.flags |= MARKUP_UNSEEN;
    else if (b->is_page && own.flags == MARKUP_FURNITURE && b->o->text->len == b->paragraph.offset)
        own.flags |= MARKUP_LINK;
    own.inherited |= own.flags;
    if (own.flags & MARKUP_BREAK)
        break_line(b, own.inherited);
    if (own.flags & MARKUP_CELL)
        b->gap = '\t';
    if (own.flags & MARKUP_BLOCK) {
        end_paragraph(b);
        int level = own.flags & MARKUP_HEADING ? tag[1] - '0' : element_at(b, parent.element)->heading_level;
        outline_element element = {parent.element, b->o->paragraphs->len, .flags = own.flags, .heading_level = level};
        own.element = b->o->elements->len;
        g_array_append_val(b->o->elements, element);
    }
    b->open[++b->depth] = own;
}

static void close_tag(builder *b) {
    if (b->open[b->depth].flags & MARKUP_BLOCK) {
        end_paragraph(b);
        element_at(b, b->open[b->depth].element)->end_paragraph = b->o->paragraphs->len;
    }
    b->is_in_linked_data = false;
    b->depth -= b->depth > 0;
}

static void on_end(void *data, G_GNUC_UNUSED const xmlChar *name) {
    if (((builder *)data)->depth)
        close_tag(data);
}

static bool parse(builder *b, const char *html, size_t size_bytes, errbuf *err) {
    if (!(b->parser = htmlNewParserCtxt()))
        return error_set(err, "libxml2 could not start");
    *b->parser->sax = (htmlSAXHandler){.startElement = on_start,
                                       .endElement = on_end,
                                       .characters = on_text,
                                       .ignorableWhitespace = on_text,
                                       .cdataBlock = on_text};
    b->parser->userData = b;
    xml_input input = {b->parser, html, size_bytes, false};
    htmlCtxtReadIO(b->parser, xml_input_read, NULL, &input, NULL, "UTF-8",
                   HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                       HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    bool is_too_deep = b->parser->errNo == XML_ERR_USER_STOP;
    htmlFreeParserCtxt(b->parser);
    while (b->depth)
        close_tag(b);
    close_tag(b);
    if (input.has_too_many_attributes)
        return error_set(err, XML_TOO_MANY_ATTRIBUTES);
    return !is_too_deep || error_set(err, "its tags nest more than %d deep, which is the limit", MAX_DEPTH);
}

bool outline_read(outline *o, content c, bool is_page, errbuf *err) {
    *o = (outline){.elements = g_array_new(FALSE, TRUE, sizeof(outline_element)),
                   .paragraphs = g_array_new(FALSE, FALSE, sizeof(outline_paragraph)),
                   .text = g_string_new(NULL)};
    g_array_set_size(o->elements, 1);
    if (c.size_bytes > MAX_HTML_BYTES)
        return error_set(err, "more than 100 MB of HTML, which is the limit");
    g_autoptr(GBytes) utf8 = page_as_utf8(c, &o->is_repaired, err);
    if (!utf8 || !g_bytes_get_size(utf8))
        return utf8;
    g_autoptr(GBytes) html = entities_to_numbers(utf8, ENTITIES_OF_HTML4);
    g_autofree open_tag *open = g_new(open_tag, MAX_DEPTH + 1);
    open[0] = (open_tag){.flags = MARKUP_BLOCK};
    return parse(&(builder){.o = o, .open = open, .is_page = is_page}, g_bytes_get_data(html, NULL),
                 g_bytes_get_size(html), err);
}

void outline_clear(outline *o) {
    g_array_unref(o->elements);
    g_array_unref(o->paragraphs);
    g_string_free(o->text, TRUE);
}
