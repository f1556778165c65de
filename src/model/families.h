/* The families of models that the engine runs, each as its differences from Llama. */
#pragma once

#include "model/model.h"
#include "model/names.h"
#include "model/quirks.h"

/* What holds for every model of a family, whatever its config says. */
typedef enum {
    LAYER_NORM = 1 << 0,        /* With a bias, in place of RMS norm. */
    GAINS_FROM_ZERO = 1 << 1,   /* A norm multiplies by 1 + w. A GGUF stores that sum. */
    NO_INPUT_NORMS = 1 << 2,    /* Nothing norms what the mixer and the feed-forward part read. */
    OUTPUT_NORMS = 1 << 3,      /* What they write is normed. */
    ONE_INPUT_NORM = 1 << 4,    /* They run side by side on the same normed input. */
    LEARNED_POSITIONS = 1 << 5, /* In place of RoPE. */
    SCALED_EMBEDDING = 1 << 6,  /* By the square root of its width. */
    HEAD_NORMS = 1 << 7,        /* Each query and key head is normed. */
    ROW_NORMS = 1 << 8,         /* All query heads are normed together, and all key heads. */
    GATED_ATTENTION = 1 << 9,   /* Each query head is followed by its output's gate. */
    SINKS = 1 << 10,            /* See attention.sinks. */
    QKV_BY_HEAD = 1 << 11,      /* Safetensors hold query, key and value of one head, then of the next. */
    PAIRED_ROPE = 1 << 12,      /* RoPE turns neighbouring elements. */
    PAIRED_GGUF_ROPE = 1 << 13, /* It does so in a GGUF only, whose rows are reordered to suit. */
    LOCAL_ROPE = 1 << 14,       /* Sliding layers have a RoPE of their own, which is not scaled. */
    YARN_IS_LONGROPE = 1 << 15, /* As Phi-3's first configs called it. */
    UNGATED = 1 << 16,          /* The feed-forward part has two matrices. */
    CLAMPED_EXPERTS = 1 << 17,  /* gpt-oss: their gate and up rows alternate, and plain floats are transposed. */
    TRANSPOSED = 1 << 18,       /* Safetensors of plain floats hold a layer's matrices as [n_in, n_out]. */
    QKV_BIAS = 1 << 19,         /* These four are there even if no setting asks for them. */
    OUTPUT_BIAS = 1 << 20,      /* Of attention's output. */
    FEED_BIAS = 1 << 21,        /* The router's too. */
    HEAD_BIAS = 1 << 22,        /* Of the logits. */
    NO_OUTPUT_BIAS = 1 << 23,   /* attention_bias leaves attention's output out. */
    GELU_IS_TANH = 1 << 24,     /* The config's "gelu" means the approximation. */
    GEMMA4_LAYERS = 1 << 25,    /* Unscaled attention, normed values, scaled outputs, experts beside a dense part. */
    GLIMMER_LAYERS = 1 << 26,   /* A normed embedding, heads normed without gains, and a matrix for their gate. */
    PERIODS_FROM_END = 1 << 27, /* A pattern of layers is counted back from the last. */
    PARTIAL_ROPE = 1 << 28,     /* partial_rotary_factor narrows the part of a head that turns. */
    ONE_PART_LAYERS = 1 << 29,  /* A layer is a mixer or a feed-forward part, and has one norm. */
    GROWING_QUERIES = 1 << 30,  /* By llama_4_scaling_beta, among its RoPE's parameters. */
} trait;

typedef enum {
    ROUTER_SOFTMAX,
    ROUTER_BIASED_SIGMOID, /* DeepSeek-V3's. */
    ROUTER_LLAMA4,         /* A sigmoid that weighs the inputs. Plain floats hold its experts transposed. */
    ROUTER_ZAYA,           /* With it come ZAYA1's attention and scalings. */
} router_style;

/* In a list of names, `|` parts them. */
typedef struct {
    const char *name;        /* config.json's model_type. */
    const char *other_names; /* Such as that of the multimodal model which holds this one as its text_config. */
    const char *gguf_names; /* general.architecture, in llama.cpp and in Ollama. The first family that fits is taken. */
    const char *gguf_marker; /* A key that must be set as well, where families share one. */
    unsigned traits;         /* A sum of the above. */
    const char *defaults;    /* JSON: each setting that it has beyond usual_defaults, or with another default. */
    /* JSON: config.json's key for each setting that it does not call by name. Of several, parted by `|`, the last that
     * is present wins. With none, the default is fixed. */
    const char *keys;
    const char *gguf_defaults; /* JSON: where a GGUF's silence means something else. */
    size_t n_layers_of_27b;    /* A GGUF shows only by its depth that Gemma 27B scales its queries differently. */
    const tensor_name *names;  /* [N_ROLES]: those that differ from usual_names. */
    router_style router;
    mixer_kind recurrence;   /* The mixer of its layers without attention. */
    void (*mend)(loader *l); /* Its settings, once they are read. */
} family;

/* JSON: the settings that every family has, with Llama's defaults. */
extern const char usual_defaults[];
extern const family families[];
extern const size_t n_families;
