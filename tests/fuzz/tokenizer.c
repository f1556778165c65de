/* Any bytes, read as any kind of vocabulary, which then tokenizes hard text and the end of those bytes. A
 * tokenizer.json also serves as its own tokenizer_config.json. */
#include "tokenizer/gguf_vocabulary.h"
#include "tokenizer/hugging_face.h"
#include "tokenizer/settings.h"
#include "tokenizer/token_lists.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static bool read_any(tokenizer *t, byte_span file, errbuf *err) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(file.bytes, file.size);
    g_autoptr(gguf) g = gguf_parse(bytes, err);
    if (g)
        return gguf_vocabulary_read(t, g, err);
    if (token_list_is_world(file))
        return token_list_read_world(t, file, err);
    if (token_list_is_tiktoken(file))
        return token_list_read_tiktoken(t, file, "TikTokenTokenizer", err);
    g_autoptr(json_t) keys = json_parse(file.bytes, file.size, "settings", err);
    return hugging_face_read_tokenizer(t, file, err) &&
           (!json_is_object(keys) || settings_apply(t, &(tokenizer_settings){.keys = keys}, err));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    errbuf err;
    g_autoptr(tokenizer) t = pipeline_new();
    byte_span file = {(const char *)bytes, size_bytes},
              end = span_between(file, size_bytes - MIN(size_bytes, 200), size_bytes);
    if (!read_any(t, file, &err) || !pipeline_finish(t, &err))
        return 0;
    tokenizer_digest(t);
    g_autofree char *tail = g_utf8_make_valid(end.bytes, end.size);
    g_autofree char *text =
        g_strconcat(" abc  ab <s> <t> a\u030A\u0323 \u2581\uFDFA\r\n\U0001F999 12345's", tail, NULL);
    for (int with_special = 0; with_special < 2; with_special++) {
        g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
        tokenizer_losses losses = {0};
        if (tokenizer_encode(t, text, strlen(text), (tokenizer_options){with_special, with_special}, ids, &losses,
                             &err))
            for (guint i = 0; !with_special && i < ids->len; i++)
                g_assert_nonnull(tokenizer_spelling(t, g_array_index(ids, int32_t, i)));
    }
    return 0;
}
