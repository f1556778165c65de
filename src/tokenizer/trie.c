#include "tokenizer/trie.h"

struct trie {
    GHashTable *children; /* From a node and a byte to a node. The root is 0. */
    GArray *values;       /* By node; -1 where no spelling ends. */
};

static size_t add_node(trie *t) {
    return g_array_append_vals(t->values, &(int32_t){-1}, 1)->len - 1;
}

trie *trie_new(void) {
    trie *t = g_new(trie, 1);
    *t = (trie){g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(int32_t))};
    add_node(t);
    return t;
}

void trie_free(trie *t) {
    if (!t)
        return;
    g_hash_table_unref(t->children);
    g_array_unref(t->values);
    g_free(t);
}

static void *edge(size_t node, char byte) {
    return GSIZE_TO_POINTER(node << 8 | (uint8_t)byte);
}

static size_t child_of(const trie *t, size_t node, char byte) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(t->children, edge(node, byte)));
}

void trie_add(trie *t, byte_span spelling, int32_t value) {
    size_t node = 0;
    for (size_t i = 0, child; i < spelling.size; i++, node = child)
        if (!(child = child_of(t, node, spelling.bytes[i])))
            g_hash_table_insert(t->children, edge(node, spelling.bytes[i]), GSIZE_TO_POINTER(child = add_node(t)));
    g_array_index(t->values, int32_t, node) = value;
}

bool trie_next(const trie *t, byte_span text, trie_walk *walk) {
    trie_walk at = *walk;
    while (at.size < text.size && (at.node = child_of(t, at.node, text.bytes[at.size++])))
        if ((at.value = g_array_index(t->values, int32_t, at.node)) >= 0) {
            *walk = at;
            return true;
        }
    return false;
}

trie_walk trie_longest(const trie *t, byte_span text) {
    trie_walk walk = {0};
    while (trie_next(t, text, &walk))
        continue;
    return walk;
}
