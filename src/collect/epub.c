/* An EPUB book: the chapters of its spine, in their order. */
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

#include "base/text.h"
#include "collect/extract.h"
#include "collect/xml.h"

enum { MAX_UNPACKED_BYTES = 500 * 1000 * 1000 };

#define CONTAINER "/META-INF/container.xml"
#define ENCRYPTION "/META-INF/encryption.xml"

static void free_member(void *member) {
    g_string_free(member, TRUE);
}

static bool is_media(const char *name) {
    return text_matches("\\.(jpe?g|png|gif|webp|svg|mp[34]|m4a|[ot]tf|woff2?|css)$", name);
}

static bool unpack_into(struct archive *zip, GHashTable *members, errbuf *err) {
    struct archive_entry *entry;
    size_t unpacked_bytes = 0;
    int status;
    while ((status = archive_read_next_header(zip, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
        const char *name = archive_entry_pathname(entry);
        if (!name || is_media(name))
            continue;
        GString *member = g_string_new(NULL);
        g_hash_table_insert(members, g_canonicalize_filename(name, "/"), member);
        char block[64 * 1024];
        la_ssize_t n;
        while ((n = archive_read_data(zip, block, sizeof block)) > 0 && (unpacked_bytes += n) <= MAX_UNPACKED_BYTES)
            g_string_append_len(member, block, n);
        if (n > 0)
            return error_set(err, "it unpacks to more than 500 MB, which is the limit");
        if (n < 0)
            break;
    }
    const char *cause = archive_error_string(zip);
    return status == ARCHIVE_EOF || error_set(err, "a damaged EPUB: %s", cause ? cause : "it is cut short");
}

/* From "/path" to a GString. */
static GHashTable *unpack(content c, errbuf *err) {
    g_autoptr(GHashTable) members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_member);
    /* libarchive gives names in the locale's encoding, and none where that cannot hold them. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), usual = uselocale(utf8);
    struct archive *zip = archive_read_new();
    archive_read_support_format_zip(zip);
    bool ok = archive_read_open_memory(zip, c.bytes, c.size_bytes) == ARCHIVE_OK
                  ? unpack_into(zip, members, err)
                  : error_set(err, "not an EPUB, since it is no zip archive");
    archive_read_free(zip);
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    return ok ? g_steal_pointer(&members) : NULL;
}

static xmlDoc *parse_member(GHashTable *members, const char *path, errbuf *err) {
    const GString *member = g_hash_table_lookup(members, path);
    xmlDoc *doc = member ? xml_parse(member->str, member->len, err) : NULL;
    if (!member)
        error_format(err, false, "a damaged EPUB: it lacks %s", path + 1);
    else if (!doc)
        error_prepend(err, "%s", path + 1);
    return doc;
}

static char *resolve(const char *folder, const char *href) {
    g_autofree char *name = g_uri_unescape_string(href, NULL);
    return g_canonicalize_filename(name ? name : href, folder);
}

/* EPUB 2 may have several, for the first printing and for later changes. */
static dating publication_date(const xmlNode *metadata) {
    dating date = {0};
    xml_each_child (node, metadata, "date") {
        g_autofree char *text = xml_text(node);
        if (!g_str_equal(xml_attribute(node, "event"), "modification"))
            date = dating_earlier(date, dating_parse(text));
    }
    return date;
}

static bool read_chapter(GHashTable *members, const char *folder, const char *href, GString *text, errbuf *err) {
    g_autofree char *path = resolve(folder, href);
    const GString *chapter = g_hash_table_lookup(members, path), *encrypted = g_hash_table_lookup(members, ENCRYPTION);
    if (!chapter)
        return error_set(err, "a damaged EPUB: it lacks %s", path + 1);
    if (encrypted && strstr(encrypted->str, href))
        return error_set(err, "its chapters are encrypted (DRM)");
    bool ok = extract_fragment((content){.bytes = chapter->str, .size_bytes = chapter->len}, text, &(dating){0}, err);
    g_string_truncate(g_hash_table_lookup(members, path), 0); /* A spine may name it any number of times. */
    return ok || error_at(err, "%s", path + 1);
}

static bool read_spine(GHashTable *members, const xmlNode *package, const char *folder, GString *text, errbuf *err) {
    g_autoptr(GHashTable) items = g_hash_table_new(g_str_hash, g_str_equal);
    xml_each_child (item, xml_child(package, "manifest"), "item")
        g_hash_table_insert(items, (char *)xml_attribute(item, "id"), item);
    xml_each_child (reference, xml_child(package, "spine"), "itemref") {
        const xmlNode *item = g_hash_table_lookup(items, xml_attribute(reference, "idref"));
        bool is_chapter = item && !is_media(xml_attribute(item, "href")) &&
                          !strstr(xml_attribute(item, "properties"), "nav") &&
                          !g_str_equal(xml_attribute(reference, "linear"), "no");
        if (is_chapter && !read_chapter(members, folder, xml_attribute(item, "href"), text, err))
            return false;
    }
    return true;
}

bool extract_epub(content c, GString *text, dating *date, errbuf *err) {
    g_autoptr(GHashTable) members = unpack(c, err);
    g_autoptr(xmlDoc) container = members ? parse_member(members, CONTAINER, err) : NULL;
    if (!container)
        return false;
    const xmlNode *root_file = xml_child(xml_child(xmlDocGetRootElement(container), "rootfiles"), "rootfile");
    g_autofree char *path = resolve("/", xml_attribute(root_file, "full-path")), *folder = g_path_get_dirname(path);
    g_autoptr(xmlDoc) package = parse_member(members, path, err);
    if (!package)
        return false;
    *date = publication_date(xml_child(xmlDocGetRootElement(package), "metadata"));
    return read_spine(members, xmlDocGetRootElement(package), folder, text, err);
}
