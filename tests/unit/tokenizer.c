/* Small vocabularies in every form. token_ids.py and vocabulary_files.py in tests/reference made them and the
 * expected digests. */
#include "support/unit.h"
#include "support/vocabularies.h"

#define TEXTS TOKENIZER_DATA "texts.jsonl"
#define MARKER "\u2581"
#define TINY_MODEL                                                                                                     \
    "'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1, 'ab': 2, '<s>': 3, '</s>': 4}, 'merges': ['a b']}"
#define TINY_FILE "'tokenizer.json': {" TINY_MODEL "}"
#define TINY_GGUF "'model': 'gpt2', 'tokens': ['a', 'b', 'ab', '<s>'], 'merges': ['a b']"
#define METASPACE(scheme)                                                                                              \
    "'normalizer': null, 'pre_tokenizer': {'type': 'Metaspace', 'replacement': '" MARKER                               \
    "', 'prepend_scheme': '" scheme "'}"

static tokenizer *open_file(json_t *file, errbuf *err) {
    g_autoptr(json_t) files = json_pack("{so}", "tokenizer.json", file);
    return vocabularies_open_folder(files, err);
}

static tokenizer *try_changed(const char *base, const char *change_text, errbuf *err) {
    g_autoptr(json_t) change = vocabularies_json(change_text);
    return open_file(vocabularies_changed(base, change), err);
}

static tokenizer *open_changed(const char *base, const char *change_text) {
    errbuf err;
    tokenizer *t = try_changed(base, change_text, &err);
    assert_ok(t, &err);
    return t;
}

/* The text describes a GGUF's metadata if it names a "model" at its top, and else a folder's files. */
static tokenizer *try_described(const char *text, errbuf *err) {
    g_autoptr(json_t) description = vocabularies_json(text);
    return json_object_get(description, "model") ? vocabularies_open_gguf(description, err)
                                                 : vocabularies_open_folder(description, err);
}

static tokenizer *open_described(const char *text) {
    errbuf err;
    tokenizer *t = try_described(text, &err);
    assert_ok(t, &err);
    return t;
}

static void assert_refused(const tokenizer *t, const errbuf *err, const char *cause) {
    if (t || !strstr(err->message, cause))
        fail_msg("wanted a refusal with \"%s\", got: %s", cause, t ? "none" : err->message);
}

static void assert_ids(const tokenizer *t, const char *text, tokenizer_options options, const char *want) {
    g_autofree char *got = vocabularies_ids(t, text, strlen(text), options, NULL);
    assert_string_equal(got, want);
}

static void assert_like_record(const tokenizer *t, const json_t *record) {
    const char *name = json_text_at(record, "name", ""), *special_ids = json_text_at(record, "special_ids", NULL);
    vocabularies_assert_digest(t, name, TEXTS, false, json_text_at(record, "ids", ""));
    if (special_ids)
        vocabularies_assert_digest(t, name, TEXTS, true, special_ids);
}

TEST(every_form_gives_the_reference_ids) {
    for (const char *const *list = (const char *[]){"forms.jsonl", "settings.jsonl", NULL}; *list; list++) {
        g_autoptr(json_t) forms = vocabularies_records(*list);
        size_t i;
        json_t *form;
        json_array_foreach (forms, i, form) {
            json_t *file = vocabularies_changed(json_text_at(form, "base", ""), json_object_get(form, "change"));
            g_autoptr(json_t) files = json_pack("{so}", "tokenizer.json", file);
            json_object_update(files, json_object_get(form, "files"));
            errbuf err;
            g_autoptr(tokenizer) t = vocabularies_open_folder(files, &err);
            assert_ok(t, &err);
            assert_like_record(t, form);
        }
    }
}

static tokenizer *open_sample(const char *name) {
    g_autofree char *path = g_strconcat(TOKENIZER_DATA "files/", name, NULL);
    errbuf err;
    tokenizer *t = tokenizer_open(path, &err);
    assert_ok(t, &err);
    return t;
}

TEST(unigram_tiktoken_and_world_files_give_their_references_ids) {
    g_autoptr(json_t) records = vocabularies_records("files.jsonl");
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        g_autoptr(tokenizer) t = open_sample(json_text_at(record, "name", ""));
        assert_like_record(t, record);
    }
}

/* Meta's own code for Llama 4 cuts "aB" at the capital, and that for Llama 3 does not. */
TEST(a_tiktoken_file_of_llama_4s_size_is_split_as_llama_4) {
#define GENERIC "', 'tokenizer_config.json': {'tokenizer_class': 'PreTrainedTokenizerFast'}}"
    g_autoptr(tokenizer) llama3 = open_described("{'tokenizer.model': 'YQ== 0\\nQg== 1\\nYUI= 127999" GENERIC);
    g_autoptr(tokenizer) llama4 = open_described("{'tokenizer.model': 'YQ== 0\\nQg== 1\\nYUI= 199999" GENERIC);
    assert_ids(llama3, "aB", (tokenizer_options){0}, "127999");
    assert_ids(llama4, "aB", (tokenizer_options){0}, "0 1");
}

TEST(unigram_counts_what_it_loses) {
    static const struct {
        const char *name, *text;
        size_t uncoded_bytes, normalized_bytes;
    } cases[] = {
        {"helium.json", "a  b\n\U0001F415 <s> <0x41>", 0, 0},
        {"t5.json", "a b c", 0, 0},
        {"t5.json", "a  b\U0001F415\uFB01\x04", 1 + 4 + 1, 3},
        {"unigram.gguf", " a   b\U0001F415 ", 1 + 2 + 1, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(tokenizer) t = open_sample(cases[i].name);
        tokenizer_losses losses = {0};
        g_free(vocabularies_ids(t, cases[i].text, strlen(cases[i].text), (tokenizer_options){0}, &losses));
        if (losses.uncoded_bytes != cases[i].uncoded_bytes || losses.normalized_bytes != cases[i].normalized_bytes)
            fail_msg("case %zu: %zu uncoded, %zu normalized", i, losses.uncoded_bytes, losses.normalized_bytes);
    }
}

TEST(two_forms_of_one_vocabulary_do_not_differ) {
    g_autoptr(tokenizer) world = open_sample("world"), world_gguf = open_sample("world.gguf");
    g_autoptr(tokenizer) kimi = open_sample("kimi"), kimi_gguf = open_sample("kimi.gguf");
    assert_int_equal(tokenizer_first_difference(world, world_gguf), -1);
    assert_int_equal(tokenizer_first_difference(kimi_gguf, kimi), -1);
    assert_int_equal(tokenizer_first_difference(kimi, world), 1);
    assert_int_equal(tokenizer_bos(world), 0);
    assert_int_equal(tokenizer_bos(world_gguf), 0);
}

TEST(a_token_list_may_end_its_lines_in_any_way) {
    g_autoptr(tokenizer) t =
        open_described("{'rwkv_vocab_v20230424.txt': '\\uFEFF1 \\'a\\' 1 \\r2 \\'b\\' 1\\r\\n \\n3 \\'ab\\' 2'}");
    assert_ids(t, "bab", (tokenizer_options){0}, "2 3");
}

TEST(mistrals_key_brings_tekkens_pattern) {
#define MISTRAL(family)                                                                                                \
    "{'tokenizer.json': {'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false}, 'model': {'vocab': "       \
    "{'a': 0, 'B': 1, 'aB': 2}, 'merges': ['a B']}}, 'tokenizer_config.json': {'fix_mistral_regex': true}, "           \
    "'config.json': {'model_type': '" family "'}}"
    g_autoptr(tokenizer) mistral = open_described(MISTRAL("mistral3")), other = open_described(MISTRAL("qwen3"));
    assert_ids(mistral, "aB", (tokenizer_options){0}, "0 1");
    assert_ids(other, "aB", (tokenizer_options){0}, "2");
}

TEST(text_that_loses_no_byte_decodes_to_itself) {
    g_autoptr(json_t) forms = vocabularies_records("forms.jsonl");
    size_t i, n_decoded = 0;
    json_t *form;
    json_array_foreach (forms, i, form) {
        const char *name = json_text_at(form, "name", "");
        /* These put a word marker after each added token, which no decoder takes out again. */
        if (g_str_equal(name, "Phi-3") || g_str_equal(name, "normalized added tokens"))
            continue;
        errbuf err;
        g_autoptr(tokenizer) t =
            open_file(vocabularies_changed(json_text_at(form, "base", ""), json_object_get(form, "change")), &err);
        n_decoded += vocabularies_assert_decodes(t, name, TEXTS);
    }
    assert_true(n_decoded > 100 * json_array_size(forms));
}

TEST(every_gguf_split_name_gives_llama_cpps_ids) {
    g_autoptr(json_t) splits = vocabularies_records("splits.jsonl"), file = vocabularies_changed("bytes.json", NULL);
    size_t i;
    json_t *split;
    json_array_foreach (splits, i, split) {
        const char *name = json_text_at(split, "name", "");
        g_autoptr(json_t) metadata = vocabularies_as_metadata(file, "gpt2", name);
        errbuf err;
        g_autoptr(tokenizer) t = vocabularies_open_gguf(metadata, &err);
        assert_ok(t, &err);
        vocabularies_assert_digest(t, name, TOKENIZER_DATA "ascii.txt", false, json_text_at(split, "ids", ""));
    }
}

TEST(lost_bytes_are_counted) {
    static const struct {
        const char *base, *change, *text;
        size_t uncoded_bytes, normalized_bytes;
    } cases[] = {
        {"bytes.json", "{}", " a\r\n\U0001F415 a\u030A" MARKER, 0, 0},
        {"marked.json", "{}", " two  words \U0001F415", 0, 0},
        {"marked.json", "{}", "a" MARKER "b", 0, 3},
        {"marked.json", "{'model': {'byte_fallback': false}}", "a\U0001F415\U0001F415 \u0BF5", 11, 0},
        {"marked.json", "{'model': {'byte_fallback': false, 'unk_token': null}}", "a\U0001F415", 4, 0},
        {"bytes.json", "{'model': {'vocab': {'a': 3, 'b': 4}, 'merges': []}}",
         "a\x04"
         "b \u00E5",
         4, 0},
        {"bytes.json", "{'normalizer': {'type': 'NFC'}}", "pa\u030A p\u00E5 q\u030A \u212B", 0, 6},
        {"bytes.json", "{'normalizer': {'type': 'NFKC'}}", "\uFB01ne", 0, 3},
        {"bytes.json", "{'normalizer': {'type': 'Strip', 'strip_left': true, 'strip_right': true}}", " a b\n\n", 3, 0},
        {"bytes.json", "{'normalizer': {'type': 'Replace', 'pattern': {'Regex': ' +'}, 'content': ' '}}", "a b   c", 0,
         3},
        {"marked.json", "{'normalizer': null, 'pre_tokenizer': {'type': 'WhitespaceSplit'}}", "a b\n\nc", 3, 0},
        {"bytes.json", "{'added_tokens': [{'id': 1000, 'content': '<t>', 'lstrip': true, 'rstrip': true}]}",
         "a <t>\n\n b", 4, 0},
        {"marked.json", "{" METASPACE("first") "}", "Hello there", 0, 0},
        {"marked.json", "{" METASPACE("first") "}", " Hello there", 0, 1},
        {"marked.json", "{" METASPACE("never") "}", " Hello there", 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(tokenizer) t = open_changed(cases[i].base, cases[i].change);
        tokenizer_losses losses = {0};
        g_free(vocabularies_ids(t, cases[i].text, strlen(cases[i].text), (tokenizer_options){0}, &losses));
        if (losses.uncoded_bytes != cases[i].uncoded_bytes || losses.normalized_bytes != cases[i].normalized_bytes)
            fail_msg("case %zu: %zu uncoded, %zu normalized", i, losses.uncoded_bytes, losses.normalized_bytes);
    }
}

TEST(merges_apply_by_rank_however_they_are_written) {
    static const char *const descriptions[] = {
        "{'tokenizer.json': {'model': {'merges': ['b c', 'a b'], 'vocab': {'a':0, 'b':1, 'c':2, 'ab':3, 'bc':4}}}}",
        "{'tokenizer.json': {'model': {'vocab': {'bc':4, 'a':0, 'b':1, 'c':2, 'ab':3}, 'merges': [['b','c'], "
        "['a','b']]}}}",
        "{'model': 'gpt2', 'pre': 'gpt-2', 'tokens': ['a', 'b', 'c', 'ab', 'bc'], 'merges': ['b c', 'a b']}",
        "{'model': 'llama', 'pre': 'gemma4', 'tokens': ['a', 'b', 'c', 'ab', 'bc'], 'merges': ['b c', 'a b']}",
        "{'model': 'llama', 'general.architecture': 'gemma3', 'tokens': ['a', 'b', 'c', 'ab', 'bc'], 'bos_token_id': "
        "9, "
        "'eos_token_id': 9, 'scores': [0, 0, 0, -2, -1]}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autoptr(tokenizer) t = open_described(descriptions[i]);
        assert_ids(t, "abc", (tokenizer_options){0}, "0 4");
        assert_ids(t, "", (tokenizer_options){0}, "");
    }
}

#define CHAT_TOKENS "'added_tokens_decoder': {'5': {'content': '<|endoftext|>'}, '6': {'content': '<|im_end|>'}}"

TEST(bos_is_the_tokenizers_else_the_configs) {
    static const struct {
        const char *description;
        int32_t bos, eos;
    } cases[] = {
        {"{" TINY_FILE "}", -1, -1},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 1, 'eos_token_id': [4, 3]}}", 1, 4},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 99, 'text_config': {'eos_token_id': 4}}}", -1, 4},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 1}, 'tokenizer_config.json': {'bos_token': '<s>'}}", 3, -1},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 1}, 'tokenizer_config.json': {'bos_token': null}}", 1, -1},
        {"{" TINY_FILE ", 'special_tokens_map.json': {'eos_token': {'content': '</s>'}}}", -1, 4},
        {"{" TINY_FILE
         ", 'tokenizer_config.json': {'bos_token': '<b>', 'added_tokens_decoder': {'5': {'content': '<b>'}}}}",
         5, -1},
        {"{" TINY_FILE ", 'tokenizer_config.json': {'eos_token': '<|im_end|>', " CHAT_TOKENS "}}", 5, 6},
        {"{" TINY_FILE ", 'tokenizer_config.json': {'eos_token': '</s>', " CHAT_TOKENS "}}", -1, 4},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 1, 'eos_token_id': 6}, 'tokenizer_config.json': {" CHAT_TOKENS
         "}}",
         1, 6},
        {"{'model': 'gpt2', 'pre': 'qwen35', 'tokens': ['a', 'b', 'ab', '<|endoftext|>', '<|im_end|>'], "
         "'merges': ['a b'], 'eos_token_id': 4}",
         3, 4},
        {"{" TINY_GGUF ", 'pre': 'gpt-2'}", -1, -1},
        {"{" TINY_GGUF ", 'pre': 'gpt-2', 'bos_token_id': 3, 'eos_token_id': 4}", 3, -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(tokenizer) t = open_described(cases[i].description);
        if (tokenizer_bos(t) != cases[i].bos || tokenizer_eos(t) != cases[i].eos)
            fail_msg("case %zu: BOS %d, EOS %d", i, tokenizer_bos(t), tokenizer_eos(t));
        assert_false(tokenizer_has_chat_template(t));
    }
    g_autoptr(tokenizer) from_template = open_changed("marked.json", "{}");
    assert_int_equal(tokenizer_bos(from_template), tokenizer_find(from_template, "<s>"));
    assert_int_equal(tokenizer_own_bos(from_template), -1);
}

TEST(the_prefix_is_bos_or_both_of_glms_tokens) {
    static const struct {
        const char *description;
        size_t n_ids;
        int32_t ids[2];
    } cases[] = {
        {"{" TINY_FILE "}", 0, {0}},
        {"{" TINY_FILE ", 'config.json': {'bos_token_id': 3}}", 1, {3}},
        {"{" TINY_FILE ", 'tokenizer_config.json': {'additional_special_tokens': ['[gMASK]', '<sop>']}}", 2, {5, 6}},
        {"{'tokenizer.json': {" TINY_MODEL ", 'post_processor': {'type': 'TemplateProcessing', 'single': "
         "[{'SpecialToken': {'id': 'x'}}, {'Sequence': {}}], 'special_tokens': {'x': {'ids': [4, 3]}}}}}",
         2,
         {4, 3}},
        {"{'model': 'gpt2', 'pre': 'glm4', 'tokens': ['a', 'aa', '[gMASK]', '<sop>'], 'merges': ['a a'], "
         "'token_type': [1, 1, 3, 3], 'bos_token_id': 2}",
         2,
         {2, 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(tokenizer) t = open_described(cases[i].description);
        assert_int_equal(tokenizer_prefix(t)->len, cases[i].n_ids);
        assert_memory_equal(tokenizer_prefix(t)->data, cases[i].ids, cases[i].n_ids * sizeof(int32_t));
    }
}

TEST(special_tokens_need_asking_for) {
    static const char *const descriptions[] = {
        "{" TINY_FILE ", 'tokenizer_config.json': {'bos_token': '<s>', 'chat_template': 'x'}}",
        "{" TINY_FILE ", 'special_tokens_map.json': {'bos_token': '<s>'}, 'chat_template.jinja': 'x'}",
        "{" TINY_GGUF ", 'pre': 'llama-bpe', 'bos_token_id': 3, 'tokenizer.chat_template': 'x'}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autoptr(tokenizer) t = open_described(descriptions[i]);
        assert_ids(t, "ab<s>", (tokenizer_options){0}, "2");
        assert_ids(t, "ab<s>", (tokenizer_options){.parse_special = true}, "2 3");
        assert_ids(t, "ab", (tokenizer_options){.add_special = true}, i == 2 ? "3 2" : "2");
        assert_true(tokenizer_has_chat_template(t));
    }
}

TEST(what_is_not_understood_is_refused_by_name) {
    static const char *const changes[][2] = {
        {"{'normalizer': {'type': 'Nmt'}}", "normalizer: type \"Nmt\" is not supported"},
        {"{'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': 'AAEAAAAA'}}", "map is cut short"},
        {"{'pre_tokenizer': {'type': 'Sequence', 'pretokenizers': [{'type': 'UnicodeScripts'}]}}",
         "\"UnicodeScripts\""},
        {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '(a'}}}", "pattern \"(a\""},
        {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'String': 'a'}, 'behavior': 'Odd'}}", "behavior \"Odd\""},
        {"{" METASPACE("twice") "}", "prepend_scheme \"twice\""},
        {"{'post_processor': {'type': 'BertProcessing'}}", "\"BertProcessing\""},
        {"{'model': {'type': 'Unigram', 'vocab': [['a', -1.5], ['b']]}}", "entry 2 of the vocabulary"},
        {"{'model': {'type': 'Unigram', 'vocab': [['a', -1.5]], 'merges': null, 'unk_id': 1}}", "unk_id"},
        {"{'model': {'type': 'WordPiece'}}", "encoders such as BERT"},
        {"{'model': {'dropout': 0.1}}", "dropout"},
        {"{'model': {'end_of_word_suffix': '</w>'}}", "end_of_word_suffix"},
        {"{'model': {'merges': ['q qq']}}", "merge 1 makes \"qqq\", which is not in the vocabulary"},
        {"{'model': {'merges': [['t', 'h'], ['t']]}}", "merge 2 is not two tokens"},
        {"{'model': {'vocab': {'a': -1}}}", "the id of token \"a\""},
        {"{'added_tokens': [{'id': 1e9, 'content': 'far'}]}", "an id below"},
    };
    errbuf err;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        assert_refused(try_changed("bytes.json", changes[i][0], &err), &err, changes[i][1]);
    static const char *const descriptions[][2] = {
        {"{'tokenizer.model': 'x'}", "this command makes one: python3"},
        {"{'config.json': {}}", "has no tokenizer.json"},
        {"{'tokenizer.json': '{\\n\\n'}", "tokenizer.json: line 3: not valid JSON"},
        {"{'tokenizer.json': []}", "not a tokenizer"},
        {"{'tokenizer.json': {'model': {'vocab': {'a': 4194304}}}}", "token id 4194304"},
        {"{" TINY_FILE ", 'tokenizer_config.json': '{'}", "tokenizer_config.json:1"},
        {"{" TINY_GGUF "}", "tokenizer.ggml.pre does not say"},
        {"{" TINY_GGUF ", 'pre': 'default'}", "tokenizer.ggml.pre does not say"},
        {"{" TINY_GGUF ", 'pre': 'gpt'}", "the pre-tokenizer \"gpt\" is not known"},
        {"{" TINY_GGUF ", 'pre': 'gpt-2', 'token_type': [1]}", "1 values for 4 tokens"},
        {"{'model': 'gpt2', 'pre': 'gpt-2', 'tokens': ['a']}", "tokenizer.ggml.merges is missing"},
        {"{'model': 'plamo2'}", "\"plamo2\" is not supported"},
        {"{'tiktoken.model': 'YQ== 0'}", "does not say how text is split"},
        {"{'tokenizer.model': 'YQ== 0\\nYg==', 'tokenizer_config.json': {'tokenizer_class': 'ChatGLM4Tokenizer'}}",
         "tokenizer.model: line 2: not a token"},
        {"{'rwkv_vocab_v20230424.txt': '1 \\'a\\' 1\\n2 \\'\\\\q\\' 1'}", "line 2: token 2 has an escape"},
        {"{" TINY_FILE ", 'tokenizer_config.json': {'fast_tokenizer_files': ['x']}}", "fast_tokenizer_files"},
        {"{'model': 'no_vocab'}", "holds no vocabulary"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++)
        assert_refused(try_described(descriptions[i][0], &err), &err, descriptions[i][1]);
}

TEST(a_tokenizer_that_would_never_end_is_stopped) {
#define TENFOLD "{'type': 'Replace', 'pattern': {'String': 'a'}, 'content': 'aaaaaaaaaa'}"
    static const char *const cases[][2] = {
        {"{'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '(a|aa)+(?<!a)'}}}", "gave up"},
        {"{'normalizer': {'type': 'Sequence', 'normalizers': [" TENFOLD "," TENFOLD "," TENFOLD "]}}", "larger than"},
    };
    g_autofree char *text = g_strnfill(100, 'a');
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(tokenizer) t = open_changed("bytes.json", cases[i][0]);
        g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
        errbuf err;
        assert_false(tokenizer_encode(t, text, 100, (tokenizer_options){0}, ids, &(tokenizer_losses){0}, &err));
        assert_refused(NULL, &err, cases[i][1]);
    }
}

static bool have_one_digest(const char *first_change, const char *second_change) {
    g_autoptr(tokenizer) first = open_changed("bytes.json", first_change),
                         second = open_changed("bytes.json", second_change);
    return tokenizer_digest(first).low == tokenizer_digest(second).low;
}

TEST(the_digest_follows_what_decides_the_ids) {
    assert_true(have_one_digest("{}", "{'decoder': {'type': 'Fuse'}, 'truncation': {'max_length': 2}}"));
    assert_false(have_one_digest("{}", "{'normalizer': {'type': 'NFC'}}"));
    assert_false(have_one_digest("{}", "{'model': {'ignore_merges': true}}"));
    assert_false(have_one_digest("{'model': {'merges': ['e r', 'e n']}}", "{'model': {'merges': ['e n', 'e r']}}"));
    assert_false(have_one_digest("{'added_tokens': [{'id': 1, 'content': '<s>'}]}",
                                 "{'added_tokens': [{'id': 1, 'content': '<s>', 'special': true}]}"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_reference_ids),
        cmocka_unit_test(unigram_tiktoken_and_world_files_give_their_references_ids),
        cmocka_unit_test(a_tiktoken_file_of_llama_4s_size_is_split_as_llama_4),
        cmocka_unit_test(unigram_counts_what_it_loses),
        cmocka_unit_test(two_forms_of_one_vocabulary_do_not_differ),
        cmocka_unit_test(a_token_list_may_end_its_lines_in_any_way),
        cmocka_unit_test(mistrals_key_brings_tekkens_pattern),
        cmocka_unit_test(the_prefix_is_bos_or_both_of_glms_tokens),
        cmocka_unit_test(text_that_loses_no_byte_decodes_to_itself),
        cmocka_unit_test(every_gguf_split_name_gives_llama_cpps_ids),
        cmocka_unit_test(lost_bytes_are_counted),
        cmocka_unit_test(merges_apply_by_rank_however_they_are_written),
        cmocka_unit_test(bos_is_the_tokenizers_else_the_configs),
        cmocka_unit_test(special_tokens_need_asking_for),
        cmocka_unit_test(what_is_not_understood_is_refused_by_name),
        cmocka_unit_test(a_tokenizer_that_would_never_end_is_stopped),
        cmocka_unit_test(the_digest_follows_what_decides_the_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
