/* What each weight of a model is for, and what checkpoints call it. */
#pragma once

typedef enum {
    ROLE_HEAD,
    ROLE_EMBEDDING,
    ROLE_POSITIONS,
    ROLE_FINAL_NORM,
    ROLE_ROPE_DIVISORS,
    ROLE_ROPE_SHORT_DIVISORS,
    ROLE_ROPE_LONG_DIVISORS,
    ROLE_INPUT_EMBEDDING,
    ROLE_INPUT_PROJECTION,
    ROLE_INPUT_PROJECTION_NORM,

    ROLE_LAYER, /* The names of the roles below follow this one and the layer's number. */
    ROLE_MIXER_NORM,
    ROLE_MIXER_OUTPUT_NORM,
    ROLE_FEED_NORM,
    ROLE_FEED_OUTPUT_NORM,
    ROLE_OUTPUT_SCALE,
    ROLE_INPUT_GATE,
    ROLE_INPUT_OUTPUT,
    ROLE_INPUT_OUTPUT_NORM,

    ROLE_QKV,
    ROLE_QUERY,
    ROLE_KEY,
    ROLE_VALUE,
    ROLE_ATTENTION_OUTPUT,
    ROLE_ATTENTION_GATE,
    ROLE_QUERY_NORM,
    ROLE_KEY_NORM,
    ROLE_SINKS,

    ROLE_DELTA_QKV,
    ROLE_DELTA_GATE,
    ROLE_DELTA_BETA,
    ROLE_DELTA_DECAY,
    ROLE_DELTA_DECAY_RATE,
    ROLE_DELTA_DECAY_BIAS,
    ROLE_DELTA_CONV,
    ROLE_DELTA_NORM,
    ROLE_DELTA_OUTPUT,

    ROLE_GATE,
    ROLE_UP,
    ROLE_GATE_UP,
    ROLE_DOWN,
    ROLE_SHARED_GATE,
    ROLE_SHARED_UP,
    ROLE_SHARED_DOWN,
    ROLE_SHARED_WEIGHT,
    ROLE_EXPERT_GATE,
    ROLE_EXPERT_UP,
    ROLE_EXPERT_DOWN,
    ROLE_STACKED_GATE,
    ROLE_STACKED_UP,
    ROLE_STACKED_GATE_UP,
    ROLE_STACKED_DOWN,
    ROLE_ROUTER,
    ROLE_ROUTER_GAIN,
    ROLE_EXPERT_SCALES,
    ROLE_EXPERTS_NORM,
    ROLE_EXPERTS_OUTPUT_NORM,
    ROLE_DENSE_OUTPUT_NORM,

    N_ROLES
} role;

/* Names lack their ".weight". In one, `|` parts other spellings and `#` stands for an expert's number. */
typedef struct {
    const char *safetensors, *gguf;
} tensor_name;

/* Llama's names, and for the roles that Llama lacks, those of the first family to have them. */
extern const tensor_name usual_names[N_ROLES];
