#include "tokenizer/gguf_splits.h"

/* The patterns are those of the models' own tokenizer.json, where llama.cpp has to approximate some. The names are
 * those of its src/llama-vocab.cpp. */
#define SUFFIXES "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define SIGNS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define SPACES_BY_LINE "\\s*[\\r\\n]|\\s+(?!\\S)|\\s+"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define DIGIT "\\p{N}"
#define THREE_DIGITS "\\p{N}{1,3}"

#define CL100K(digits) SUFFIXES "|" LEAD "\\p{L}+|" digits "|" SIGNS "[\\r\\n]*|" SPACES
#define O200K(suffix, digits)                                                                                          \
    LEAD UPPER "*" LOWER "+" suffix "|" LEAD UPPER "+" LOWER "*" suffix "|" digits "|" SIGNS "[\\r\\n/]*|" SPACES
#define BLOOM " ?[^(\\s|.,!?\u2026\u3002\uFF0C\u3001\u0964\u06D4\u060C)]+"
#define DEEPSEEK_SCRIPTS "[\u4E00-\u9FA5\u0800-\u4E00\uAC00-\uD7FF]+"
#define DEEPSEEK_V3                                                                                                    \
    "[!-/:-@\\[-`{-~][A-Za-z]+|[^\\r\\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\\r\\n]*|" SPACES
/* DeepSeek LLM's list of letters: those that have a case, less some of the rarer blocks. */
#define DEEPSEEK_LETTERS                                                                                               \
    "[\\p{LC}&&[^\\x{560}-\\x{588}\\x{10C7}-\\x{10FF}\\x{1C80}-\\x{1C88}\\x{2D00}-\\x{2D2D}\\x{A790}-\\x{AB6F}"        \
    "\\x{10570}-\\x{105BC}\\x{16E40}-\\x{1DFFF}]]"

const char gguf_splits_tekken[] = O200K("", DIGIT);

/* Stands in a list of patterns where the bytes become characters, if that is not at the end. */
static const char bytes_here[] = "";

typedef struct {
    const char *names; /* Each between spaces. */
    const char *patterns[7];
    bool is_nfc, takes_whole_words;
} splitting;

static const splitting splittings[] = {
    {" gpt-2 phi-2 jais gigachat a.x-4.0 mellum exaone4 trillion granite-docling roberta-bpe ",
     .patterns = {GPT2_PATTERN}},
    {" mpt olmo ", .patterns = {GPT2_PATTERN}, .is_nfc = true},
    {" smollm starcoder refact codeshell exaone minerva-7b mellum2 ", .patterns = {DIGIT, GPT2_PATTERN}},
    {" command-r ", .patterns = {DIGIT, GPT2_PATTERN}, .is_nfc = true},
    {" llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2 smaug-bpe glm4 chatglm-bpe ",
     .patterns = {CL100K(THREE_DIGITS)}, .takes_whole_words = true},
    {" dbrx ", .patterns = {CL100K(THREE_DIGITS)}},
    {" qwen2 deepseek-r1-qwen ", .patterns = {CL100K(DIGIT)}, .is_nfc = true},
    {" stablelm2 hunyuan solar-open grok-2 kormo megrez ", .patterns = {CL100K(DIGIT)}},
    {" qwen35 ",
     .patterns = {SUFFIXES "|" LEAD "[\\p{L}\\p{M}]+|" DIGIT "| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|" SPACES},
     .is_nfc = true},
    {" minicpm5 ", .patterns = {THREE_DIGITS, CL100K(DIGIT "+")}, .takes_whole_words = true},
    {" laguna ", .patterns = {"\\n+", CL100K(DIGIT)}},
    /* The converter calls Tekken's vocabulary "pixtral" when it adds no BOS, whatever its pattern. */
    {" tekken pixtral ", .patterns = {gguf_splits_tekken}, .takes_whole_words = true},
    {" gpt-4o llama4 ", .patterns = {O200K(SUFFIXES "?", THREE_DIGITS)}, .takes_whole_words = true},
    {" minimax-m2 kanana2 talkie ", .patterns = {O200K(SUFFIXES "?", THREE_DIGITS)}},
    {" tiny_aya cohere2moe ", .patterns = {"\\d{1,3}(?=(?:\\d{3})*\\b)", O200K(SUFFIXES "?", THREE_DIGITS)}},
    {" kimi-k2 ",
     .patterns = {"\\p{Han}+|" LEAD "[" UPPER "&&\\P{Han}]*[" LOWER "&&\\P{Han}]+" SUFFIXES "?|" LEAD "[" UPPER
                  "&&\\P{Han}]+[" LOWER "&&\\P{Han}]*" SUFFIXES "?|" THREE_DIGITS "|" SIGNS "[\\r\\n]*|" SPACES},
     .takes_whole_words = true},
    {" bailingmoe bailingmoe2 llada-moe ",
     .patterns = {SUFFIXES "|" LEAD "\\p{L}+|" DIGIT "|" SIGNS "[\\r\\n]*|" SPACES_BY_LINE}},
    {" seed-coder ", .patterns = {SUFFIXES "|" LEAD "\\p{L}+|" DIGIT "|" SIGNS "|" SPACES}},
    {" exaone-moe ", .patterns = {SUFFIXES "|" LEAD "(?:\\p{L}\\p{M}*(?: \\p{L}\\p{M}*)*)+|" DIGIT "|" SIGNS
                                           "[\\r\\n/]?|" SPACES_BY_LINE}},
    {" bloom poro-chat gpt3-finnish ", .patterns = {BLOOM}},
    {" viking ", .patterns = {BLOOM, DIGIT}},
    {" falcon ", .patterns = {PUNCTUATION_PATTERN "+", GPT2_PATTERN, bytes_here, DIGIT "+", "[0-9]{3}"}},
    {" deepseek-v3 hunyuan-dense joyai-llm ", .patterns = {THREE_DIGITS, "[\u4E00-\u9FA5\u3040-\u30FF]+", DEEPSEEK_V3}},
    {" deepseek-coder ", .patterns = {"[\\r\\n]", "\\s?\\p{L}+", "\\s?\\p{P}+", DEEPSEEK_SCRIPTS, DIGIT}},
    {" deepseek-llm ", .patterns = {"[\\r\\n]", "\\s?" DEEPSEEK_LETTERS "+",
                                    "\\s?[!-/:-~\uFF01-\uFF0F\uFF1A-\uFF5E\u2018-\u201F\u3000-\u3002]+",
                                    "(?<!\\s)\\s++$", DEEPSEEK_SCRIPTS, DIGIT "+"}},
};

static bool add_splitting(tokenizer *t, const splitting *s, errbuf *err) {
    const step_rule bytes = {.kind = STEP_BYTES};
    t->model.takes_whole_words = s->takes_whole_words;
    if (s->is_nfc && !pipeline_add_step(t, (step_rule){.kind = STEP_UNICODE_FORM, .content = "NFC"}, err))
        return false;
    if (!pipeline_add_step(t, (step_rule){.kind = STEP_ADDED_TOKENS}, err))
        return false;
    for (const char *const *next = s->patterns; *next; next++)
        if (!pipeline_add_step(t, *next == bytes_here ? bytes : (step_rule){.kind = STEP_SPLIT, .pattern = *next}, err))
            return false;
    return t->model.is_byte_level || pipeline_add_step(t, bytes, err);
}

bool gguf_splits_add_marked(tokenizer *t, bool has_space_prefix, errbuf *err) {
    step_rule spaces = {.kind = STEP_REPLACE, .pattern = " ", .is_literal = true, .content = WORD_MARKER};
    t->model.falls_back = t->model.fuses_unknowns = true;
    return (!has_space_prefix ||
            pipeline_add_step(t, (step_rule){.kind = STEP_PREPEND, .content = WORD_MARKER}, err)) &&
           pipeline_add_step(t, spaces, err) && pipeline_add_step(t, (step_rule){.kind = STEP_ADDED_TOKENS}, err);
}

bool gguf_splits_add(tokenizer *t, const char *name, errbuf *err) {
    if (g_str_equal(name, "gemma4") || g_str_equal(name, "sarvam-moe"))
        return gguf_splits_add_marked(t, false, err);
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(splittings); i++)
        if (strstr(splittings[i].names, spaced))
            return add_splitting(t, &splittings[i], err);
    if (!*name)
        return error_set(err, "tokenizer.ggml.pre does not say how text is split into words; name the original model "
                              "with --tokenizer, or convert it again with a current llama.cpp");
    return error_set(err, "the pre-tokenizer \"%s\" is not known; name the original model with --tokenizer", name);
}
