/* Finds a page's article: the element that holds the most running text and the least else, less its furniture. */
#include <string.h>

#include "collect/outline.h"
#include "collect/page_encoding.h"

enum {
    LABEL_BYTES = 25,    /* A paragraph counts as running text by what it has beyond this. */
    SENTENCE_BYTES = 40, /* With this much outside its links, a paragraph is no menu. */
    LEAD_BYTES = 80,     /* Of running text, in a paragraph between the title and the article that belongs to it. */
    MAX_PARAGRAPHS_TO_TITLE = 20,
    MIN_BODY_BYTES = 200,
};

static const double MENU_LINK_SHARE = 0.7, MENU_COST = 0.5;
/* Shares of the page's running text, above which furniture is taken for a wrapper. The second is for one that holds the
 * title or the body. */
static const double WRAPPER_SHARE = 0.5, TITLED_WRAPPER_SHARE = 0.2;
/* Shares of the best merit that suffice for the article. The second is for an element that calls itself so. */
static const double ARTICLE_SHARE = 0.9, NAMED_ARTICLE_SHARE = 0.6;

/* What is known of an element, with all that it holds. */
typedef struct {
    double prose; /* Bytes of running text. */
    double merit; /* The same outside furniture, less a cost for links. */
    bool holds_body, holds_title, is_furniture;
} weight;

typedef struct {
    const outline *outline;
    const outline_element *elements;
    const outline_paragraph *paragraphs;
    size_t n_elements;
    weight *weights;
} page;

static double prose_in(const outline_paragraph *p) {
    return MAX((double)p->size_bytes - 2.0 * p->link_bytes - LABEL_BYTES, 0);
}

static bool is_links(const outline_paragraph *p) {
    return p->link_bytes > MENU_LINK_SHARE * p->size_bytes && p->size_bytes - p->link_bytes < SENTENCE_BYTES;
}

static void weigh_prose(page *g) {
    for (size_t i = 0; i < g->outline->paragraphs->len; i++)
        g->weights[g->paragraphs[i].element].prose += prose_in(&g->paragraphs[i]);
    for (size_t i = g->n_elements; --i;) {
        const outline_element *e = &g->elements[i];
        weight *own = &g->weights[i], *parent = &g->weights[e->parent];
        own->holds_title |= e->heading_level == 1;
        own->holds_body |= e->flags & MARKUP_BODY && own->prose > MIN_BODY_BYTES;
        parent->holds_body |= own->holds_body && !(e->flags & MARKUP_COMMENTS);
        parent->holds_title |= own->holds_title;
        if (!(e->flags & MARKUP_COMMENTS) || own->holds_title)
            parent->prose += own->prose;
    }
}

/* Wrappers of the whole page are often named for what else they hold, so a name is believed only of a lesser part. */
static void find_furniture(page *g) {
    for (size_t i = 1; i < g->n_elements; i++) {
        const outline_element *e = &g->elements[i];
        weight *own = &g->weights[i];
        double share = own->prose / MAX(g->weights[0].prose, 1);
        bool is_wrapper = e->flags & MARKUP_COMMENTS
                              ? own->holds_title && share > WRAPPER_SHARE
                              : share > (own->holds_title || own->holds_body ? TITLED_WRAPPER_SHARE : WRAPPER_SHARE);
        own->is_furniture = g->weights[e->parent].is_furniture || (e->flags & MARKUP_FURNITURE && !is_wrapper);
    }
}

static void weigh_merit(page *g) {
    for (size_t i = 0; i < g->outline->paragraphs->len; i++) {
        const outline_paragraph *p = &g->paragraphs[i];
        weight *w = &g->weights[p->element];
        if (!w->is_furniture)
            w->merit += is_links(p) ? -MENU_COST * p->size_bytes : prose_in(p);
    }
    for (size_t i = g->n_elements; --i;)
        g->weights[g->elements[i].parent].merit += g->weights[i].merit;
}

/* The smallest element that has most of the best merit. */
static size_t find_article(const page *g) {
    size_t best = 0;
    for (size_t i = 1; i < g->n_elements; i++)
        if (g->weights[i].merit > g->weights[best].merit && !(g->elements[i].flags & MARKUP_LEAF))
            best = i;
    double most = g->weights[best].merit;
    size_t article = most > 0 ? best : 0;
    for (size_t i = best + 1; most > 0 && i < g->n_elements; i++) {
        const outline_element *e = &g->elements[i], *outer = &g->elements[article];
        bool is_within = e->first_paragraph >= outer->first_paragraph && e->end_paragraph <= outer->end_paragraph;
        double least = (e->flags & MARKUP_ARTICLE ? NAMED_ARTICLE_SHARE : ARTICLE_SHARE) * most;
        if (is_within && !(e->flags & MARKUP_LEAF) && g->weights[i].merit >= least)
            article = i;
    }
    return article;
}

static bool is_line(const page *g, const outline_paragraph *p) {
    return g->elements[p->element].flags & MARKUP_LINE;
}

/* chosen holds indices of paragraphs. A heading with nothing under it is left out, unless that is all there is. */
static void write_paragraphs(const page *g, GArray *chosen, GString *text) {
    enum { BODY_LEVEL = 7, NOTHING = 0 };
    g_autofree bool *is_bare = g_new0(bool, chosen->len + 1);
    for (int next_level = NOTHING, i = (int)chosen->len; i--;) {
        int level = g->elements[g->paragraphs[g_array_index(chosen, uint32_t, i)].element].heading_level;
        if (!(is_bare[i] = level && next_level <= level && (level > 1 || next_level == NOTHING)))
            next_level = level ? level : BODY_LEVEL;
    }
    const outline_paragraph *previous = NULL;
    for (size_t i = 0; i < chosen->len; i++) {
        const outline_paragraph *p = &g->paragraphs[g_array_index(chosen, uint32_t, i)];
        if (is_bare[i])
            continue;
        if (text->len)
            g_string_append(text, previous && is_line(g, previous) && is_line(g, p) ? "\n" : "\n\n");
        g_string_append_len(text, g->outline->text->str + p->offset, p->size_bytes);
        previous = p;
    }
}

/* The title often stands apart from the body, with a lead between them. */
static void choose_title(const page *g, const outline_element *article, GArray *chosen) {
    for (uint32_t i = article->first_paragraph; i < article->end_paragraph; i++)
        if (g->elements[g->paragraphs[i].element].heading_level == 1)
            return;
    for (uint32_t i = article->first_paragraph; i--;) {
        const outline_paragraph *p = &g->paragraphs[i];
        if (g->elements[p->element].heading_level != 1)
            continue;
        if (is_links(p) || g->weights[p->element].is_furniture)
            return;
        g_array_append_val(chosen, i);
        for (uint32_t j = i + 1; article->first_paragraph - i < MAX_PARAGRAPHS_TO_TITLE && j < article->first_paragraph;
             j++)
            if (prose_in(&g->paragraphs[j]) > LEAD_BYTES && !g->weights[g->paragraphs[j].element].is_furniture)
                g_array_append_val(chosen, j);
        return;
    }
}

static size_t choose_article(page *g, GArray *chosen) {
    weigh_prose(g);
    find_furniture(g);
    weigh_merit(g);
    size_t article = find_article(g);
    choose_title(g, &g->elements[article], chosen);
    for (uint32_t i = g->elements[article].first_paragraph; i < g->elements[article].end_paragraph; i++)
        if (!g->weights[g->paragraphs[i].element].is_furniture && !is_links(&g->paragraphs[i]))
            g_array_append_val(chosen, i);
    return article;
}

/* A <time> elsewhere is as likely to be today's, or another article's. */
static dating time_of_article(const page *g, size_t article) {
    for (size_t above = article; above; above = g->elements[above].parent)
        if (g->elements[above].flags & MARKUP_ARTICLE)
            article = above;
    for (size_t i = article; i < g->n_elements && (i == article || g->elements[i].parent >= article); i++)
        if (dating_is_known(g->elements[i].time))
            return g->elements[i].time;
    return (dating){0};
}

static bool extract_html(content c, bool is_page, GString *text, dating *date, errbuf *err) {
    g_auto(outline) o;
    if (!outline_read(&o, c, is_page, err))
        return false;
    g_autofree weight *weights = g_new0(weight, o.elements->len);
    page g = {&o, (outline_element *)(void *)o.elements->data, (outline_paragraph *)(void *)o.paragraphs->data,
              o.elements->len, weights};
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (is_page) {
        size_t article = choose_article(&g, chosen);
        *date = dating_is_known(o.published) ? o.published : time_of_article(&g, article);
    }
    for (uint32_t i = 0; !is_page && i < o.paragraphs->len; i++)
        if (g.paragraphs[i].link_bytes < g.paragraphs[i].size_bytes ||
            g.elements[g.paragraphs[i].element].heading_level)
            g_array_append_val(chosen, i);
    size_t old_size = text->len;
    write_paragraphs(&g, chosen, text);
    if (!g_utf8_validate_len(text->str + old_size, text->len - old_size, NULL) ||
        (o.is_repaired && strstr(text->str + old_size, "\uFFFD")))
        return error_set(err, PAGE_NOT_UTF8);
    return true;
}

bool extract_page(content c, GString *text, dating *date, errbuf *err) {
    return extract_html(c, true, text, date, err);
}

bool extract_fragment(content c, GString *text, dating *date, errbuf *err) {
    return extract_html(c, false, text, date, err);
}
