/* The defaults are those of transformers' configuration classes, and the GGUF names are llama.cpp's. */
#include "model/families.h"

#include <glib.h>

#define STRINGIZE(...) #__VA_ARGS__

static const tensor_name gpt2_names[N_ROLES] = {
    [ROLE_EMBEDDING] = {"wte", NULL},
    [ROLE_FINAL_NORM] = {"ln_f", NULL},
    [ROLE_LAYER] = {"h", NULL},
    [ROLE_MIXER_NORM] = {"ln_1", NULL},
    [ROLE_FEED_NORM] = {"ln_2", NULL},
    [ROLE_QKV] = {"attn.c_attn", NULL},
    [ROLE_ATTENTION_OUTPUT] = {"attn.c_proj", NULL},
    [ROLE_UP] = {"mlp.c_fc", NULL},
    [ROLE_DOWN] = {"mlp.c_proj", NULL},
};

static const tensor_name neox_names[N_ROLES] = {
    [ROLE_HEAD] = {"embed_out|lm_head", NULL},           [ROLE_EMBEDDING] = {"embed_in", NULL},
    [ROLE_FINAL_NORM] = {"final_layer_norm", NULL},      [ROLE_QKV] = {"attention.query_key_value", NULL},
    [ROLE_ATTENTION_OUTPUT] = {"attention.dense", NULL}, [ROLE_UP] = {"mlp.dense_h_to_4h", NULL},
    [ROLE_DOWN] = {"mlp.dense_4h_to_h", NULL},
};

static const tensor_name phi_names[N_ROLES] = {
    [ROLE_FINAL_NORM] = {"final_layernorm", NULL},
    [ROLE_ATTENTION_OUTPUT] = {"self_attn.dense", NULL},
    [ROLE_QUERY_NORM] = {"self_attn.q_layernorm", NULL},
    [ROLE_KEY_NORM] = {"self_attn.k_layernorm", NULL},
    [ROLE_UP] = {"mlp.fc1", NULL},
    [ROLE_DOWN] = {"mlp.fc2", NULL},
};

static const tensor_name phi3_names[N_ROLES] = {
    [ROLE_QKV] = {"self_attn.qkv_proj", NULL},
    [ROLE_GATE_UP] = {"mlp.gate_up_proj", "ffn_up"},
};

static const tensor_name glm_names[N_ROLES] = {
    [ROLE_MIXER_OUTPUT_NORM] = {"post_self_attn_layernorm", NULL},
    [ROLE_FEED_OUTPUT_NORM] = {"post_mlp_layernorm", NULL},
    [ROLE_GATE_UP] = {"mlp.gate_up_proj", "ffn_up"},
};

static const tensor_name mixtral_names[N_ROLES] = {
    [ROLE_ROUTER] = {"block_sparse_moe.gate|mlp.gate", NULL},
    [ROLE_EXPERT_GATE] = {"block_sparse_moe.experts.#.w1", NULL},
    [ROLE_EXPERT_UP] = {"block_sparse_moe.experts.#.w3", NULL},
    [ROLE_EXPERT_DOWN] = {"block_sparse_moe.experts.#.w2", NULL},
};

static const tensor_name granite_names[N_ROLES] = {
    [ROLE_ROUTER] = {"block_sparse_moe.router.layer|block_sparse_moe.router", NULL},
    [ROLE_STACKED_GATE_UP] = {"block_sparse_moe.input_linear|block_sparse_moe.experts.gate_up_proj", NULL},
    [ROLE_STACKED_DOWN] = {"block_sparse_moe.output_linear|block_sparse_moe.experts.down_proj", NULL},
};

static const tensor_name gemma_names[N_ROLES] = {
    [ROLE_FEED_NORM] = {"pre_feedforward_layernorm", NULL}, [ROLE_ROUTER] = {"router.proj", NULL},
    [ROLE_EXPERT_GATE] = {"experts.#.gate_proj", NULL},     [ROLE_EXPERT_UP] = {"experts.#.up_proj", NULL},
    [ROLE_EXPERT_DOWN] = {"experts.#.down_proj", NULL},     [ROLE_STACKED_GATE_UP] = {"experts.gate_up_proj", NULL},
    [ROLE_STACKED_DOWN] = {"experts.down_proj", NULL},
};

static const tensor_name qwen3_5_names[N_ROLES] = {
    [ROLE_FEED_NORM] = {NULL, "post_attention_norm"},
};

static const tensor_name gpt_oss_names[N_ROLES] = {
    [ROLE_FEED_NORM] = {NULL, "post_attention_norm|ffn_norm"},
    [ROLE_ATTENTION_OUTPUT] = {NULL, "attn_output|attn_out"},
    [ROLE_ROUTER] = {"mlp.router", NULL},
};

/* clang-format off */
const char usual_defaults[] = STRINGIZE(
    "hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32,
    "num_key_value_heads": null, "head_dim": null, "vocab_size": null, "hidden_act": "silu", "rms_norm_eps": 1e-6,
    "max_position_embeddings": 2048, "original_max_position_embeddings": null, "tie_word_embeddings": false,
    "rope_theta": 1e4, "rope_parameters": null, "rope_scaling": null, "per_layer_config": null,
    "partial_rotary_factor": null);

#define MISTRAL_SHAPE STRINGIZE("intermediate_size": 14336, "num_key_value_heads": 8, \
    "max_position_embeddings": 131072,)
#define GRANITE STRINGIZE("attention_bias": false, "embedding_multiplier": 1, "logits_scaling": 1, \
    "residual_multiplier": 1, "attention_multiplier": 1,)
#define QWEN STRINGIZE("intermediate_size": 22016, "num_key_value_heads": 32, "max_position_embeddings": 32768, \
    "use_sliding_window": false, "sliding_window": 4096, "max_window_layers": 28, "layer_types": null)
#define QWEN3_5 STRINGIZE("num_attention_heads": 16, "head_dim": 256, "max_position_embeddings": 32768, \
    "attention_bias": false, "partial_rotary_factor": 0.25, "layer_types": null, "full_attention_interval": 4, \
    "linear_conv_kernel_dim": 4, "linear_key_head_dim": 128, "linear_value_head_dim": 128, \
    "linear_num_key_heads": 16, "linear_num_value_heads": 32,)
#define GEMMA STRINGIZE("head_dim": 256, "hidden_act": "gelu_pytorch_tanh", "tie_word_embeddings": true, \
    "attention_bias": false,)
#define GEMMA2_SHAPE GEMMA STRINGIZE("hidden_size": 2304, "intermediate_size": 9216, "num_attention_heads": 8, \
    "num_key_value_heads": 4, "layer_types": null,)
#define GEMMA4 GEMMA2_SHAPE STRINGIZE("num_hidden_layers": 30, "sliding_window_pattern": 6, \
    "final_logit_softcapping": null, "global_head_dim": 512, "num_global_key_value_heads": null, \
    "attention_k_eq_v": false, "num_kv_shared_layers": 0, "use_double_wide_mlp": false, "rope_theta": 1e6, \
    "rope_local_base_freq": 1e4, \
    "rope_parameters": {"full_attention": {"rope_type": "proportional", "partial_rotary_factor": 0.25}},)
#define GLM STRINGIZE("intermediate_size": 13696, "num_hidden_layers": 40, "num_key_value_heads": 2, "head_dim": 128, \
    "max_position_embeddings": 131072, "rms_norm_eps": 1.5625e-7, "attention_bias": true, "partial_rotary_factor": 0.5)

#define FIXED_PATTERN STRINGIZE("sliding_window_pattern": "")
#define EXPERTS_KEY STRINGIZE("num_local_experts": "num_local_experts|num_experts")
#define GEMMA_KEYS STRINGIZE("hidden_act": "hidden_activation",)
#define GEMMA4_KEYS GEMMA_KEYS STRINGIZE("num_local_experts": "num_experts", "num_experts_per_tok": "top_k_experts", \
    "moe_intermediate_size": "expert_intermediate_size|moe_intermediate_size", "rope_theta": "", \
    "rope_local_base_freq": "", "original_max_position_embeddings": "",) FIXED_PATTERN

enum {
    GEMMA4_TRAITS = SCALED_EMBEDDING | OUTPUT_NORMS | HEAD_NORMS | LOCAL_ROPE | GEMMA4_LAYERS,
    QWEN3_5_TRAITS = GAINS_FROM_ZERO | HEAD_NORMS | GATED_ATTENTION | PARTIAL_ROPE,
    GLM_TRAITS = PAIRED_ROPE | PARTIAL_ROPE | NO_OUTPUT_BIAS,
    OLMO_TRAITS = NO_INPUT_NORMS | OUTPUT_NORMS | ROW_NORMS,
    ALL_BIASES = QKV_BIAS | OUTPUT_BIAS | FEED_BIAS,
};

const family families[] = {
    {.name = "gpt2", .gguf_name = "gpt2", .names = gpt2_names,
     .traits = LAYER_NORM | LEARNED_POSITIONS | UNGATED | TRANSPOSED | ALL_BIASES,
     .keys = STRINGIZE("hidden_size": "n_embd|hidden_size", "num_hidden_layers": "n_layer|num_hidden_layers",
         "num_attention_heads": "n_head|num_attention_heads", "intermediate_size": "n_inner",
         "max_position_embeddings": "n_positions|max_position_embeddings", "hidden_act": "activation_function",
         "rms_norm_eps": "layer_norm_epsilon", "num_key_value_heads": "", "head_dim": ""),
     .defaults = STRINGIZE("hidden_size": 768, "intermediate_size": null, "num_hidden_layers": 12,
         "num_attention_heads": 12, "hidden_act": "gelu_new", "rms_norm_eps": 1e-5, "max_position_embeddings": 1024,
         "tie_word_embeddings": true, "scale_attn_weights": true, "scale_attn_by_inverse_layer_idx": false)},
    {.name = "gpt_neox", .gguf_name = "gptneox", .names = neox_names,
     .traits = LAYER_NORM | QKV_BY_HEAD | UNGATED | FEED_BIAS | PARTIAL_ROPE,
     .keys = STRINGIZE("rms_norm_eps": "layer_norm_eps", "rope_theta": "rotary_emb_base",
         "partial_rotary_factor": "rotary_pct", "num_key_value_heads": ""),
     .defaults = STRINGIZE("hidden_size": 6144, "intermediate_size": 24576, "num_hidden_layers": 44,
         "num_attention_heads": 64, "hidden_act": "gelu", "rms_norm_eps": 1e-5, "attention_bias": true,
         "use_parallel_residual": true, "partial_rotary_factor": 0.25)},

    {.name = "mixtral", .gguf_name = "llama", .gguf_marker = "expert_count", .names = mixtral_names,
     .traits = PAIRED_GGUF_ROPE, .keys = EXPERTS_KEY,
     .defaults = MISTRAL_SHAPE STRINGIZE("rms_norm_eps": 1e-5, "rope_theta": 1e6, "sliding_window": null,
         "num_local_experts": 8, "num_experts_per_tok": 2)},
    {.name = "llama", .gguf_name = "llama", .traits = PAIRED_GGUF_ROPE,
     .defaults = STRINGIZE("attention_bias": false, "mlp_bias": false)},
    {.name = "mistral", .wrapper = "mistral3",
     .defaults = MISTRAL_SHAPE STRINGIZE("sliding_window": 4096, "layer_types": null)},
    {.name = "ministral",
     .defaults = MISTRAL_SHAPE STRINGIZE("sliding_window": 4096, "layer_types": null)},
    {.name = "ministral3", .gguf_name = "mistral3", .traits = PAIRED_GGUF_ROPE | GROWING_QUERIES,
     .defaults = STRINGIZE("intermediate_size": 14336, "num_hidden_layers": 34, "num_key_value_heads": 8,
         "head_dim": 128, "max_position_embeddings": 262144, "rms_norm_eps": 1e-5, "sliding_window": null,
         "rope_parameters": {"rope_type": "yarn", "rope_theta": 1e6, "factor": 16, "mscale": 1, "mscale_all_dim": 1,
                             "original_max_position_embeddings": 16384, "llama_4_scaling_beta": 0.1})},
    {.name = "smollm3", .gguf_name = "smollm3", .traits = PAIRED_GGUF_ROPE,
     .defaults = STRINGIZE("hidden_size": 2048, "num_hidden_layers": 36, "num_attention_heads": 16,
         "num_key_value_heads": 4, "max_position_embeddings": 32768, "rope_theta": 2e6, "tie_word_embeddings": true,
         "attention_bias": false, "mlp_bias": false, "use_sliding_window": false, "sliding_window": null,
         "layer_types": null, "no_rope_layers": null, "no_rope_layer_interval": 4)},
    {.name = "granite", .gguf_name = "granite", .traits = PAIRED_GGUF_ROPE,
     .defaults = GRANITE STRINGIZE("mlp_bias": false)},
    {.name = "granitemoe", .gguf_name = "granitemoe", .names = granite_names, .traits = PAIRED_GGUF_ROPE,
     .defaults = GRANITE STRINGIZE("num_local_experts": 8, "num_experts_per_tok": 2)},
    {.name = "helium", .traits = PAIRED_ROPE | NO_OUTPUT_BIAS,
     .defaults = STRINGIZE("hidden_size": 2560, "intermediate_size": 7040, "num_hidden_layers": 24,
         "num_attention_heads": 20, "num_key_value_heads": 20, "head_dim": 128, "max_position_embeddings": 4096,
         "rms_norm_eps": 1e-8, "rope_theta": 1e5, "attention_bias": false, "mlp_bias": false)},

    {.name = "qwen2", .gguf_name = "qwen2", .traits = QKV_BIAS, .defaults = QWEN},
    {.name = "qwen3", .gguf_name = "qwen3", .traits = HEAD_NORMS,
     .defaults = STRINGIZE("head_dim": 128, "attention_bias": false,) QWEN},
    {.name = "qwen3_moe", .gguf_name = "qwen3moe", .traits = HEAD_NORMS, .keys = EXPERTS_KEY,
     .defaults = STRINGIZE("hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 24,
         "num_key_value_heads": 4, "max_position_embeddings": 32768, "attention_bias": false,
         "use_sliding_window": false, "sliding_window": 4096, "num_local_experts": 128, "num_experts_per_tok": 8,
         "moe_intermediate_size": 768, "norm_topk_prob": false, "decoder_sparse_step": 1, "mlp_only_layers": null),
     .gguf_defaults = STRINGIZE("norm_topk_prob": true)},
    {.name = "qwen3_5_text", .wrapper = "qwen3_5", .gguf_name = "qwen35", .names = qwen3_5_names,
     .traits = QWEN3_5_TRAITS,
     .defaults = QWEN3_5 STRINGIZE("intermediate_size": 12288, "num_key_value_heads": 4)},
    {.name = "qwen3_5_moe_text", .wrapper = "qwen3_5_moe", .gguf_name = "qwen35moe", .names = qwen3_5_names,
     .traits = QWEN3_5_TRAITS, .keys = EXPERTS_KEY,
     .defaults = QWEN3_5 STRINGIZE("hidden_size": 2048, "num_hidden_layers": 40, "num_key_value_heads": 2,
         "num_local_experts": 256, "num_experts_per_tok": 8, "moe_intermediate_size": 512,
         "shared_expert_intermediate_size": 512)},

    {.name = "gemma", .gguf_name = "gemma", .traits = SCALED_EMBEDDING | GELU_IS_TANH | GAINS_FROM_ZERO,
     .defaults = GEMMA STRINGIZE("hidden_size": 3072, "intermediate_size": 24576, "num_hidden_layers": 28,
         "num_attention_heads": 16, "num_key_value_heads": 16, "max_position_embeddings": 8192)},
    {.name = "gemma2", .gguf_name = "gemma2", .names = gemma_names, .n_layers_of_27b = 46,
     .traits = SCALED_EMBEDDING | GAINS_FROM_ZERO | OUTPUT_NORMS, .keys = GEMMA_KEYS FIXED_PATTERN,
     .defaults = GEMMA2_SHAPE STRINGIZE("num_hidden_layers": 26, "max_position_embeddings": 8192,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 2,
         "final_logit_softcapping": 30, "attn_logit_softcapping": 50),
     .gguf_defaults = STRINGIZE("query_pre_attn_scalar": null)},
    {.name = "gemma3_text", .wrapper = "gemma3", .gguf_name = "gemma3", .names = gemma_names, .n_layers_of_27b = 62,
     .traits = SCALED_EMBEDDING | GAINS_FROM_ZERO | OUTPUT_NORMS | HEAD_NORMS | LOCAL_ROPE | UNCAPPED_IF_WRAPPED,
     .keys = GEMMA_KEYS STRINGIZE("original_max_position_embeddings": ""),
     .defaults = GEMMA2_SHAPE STRINGIZE("num_hidden_layers": 26, "max_position_embeddings": 131072,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 6,
         "final_logit_softcapping": null, "rope_theta": 1e6, "rope_local_base_freq": 1e4),
     .gguf_defaults = STRINGIZE("query_pre_attn_scalar": null, "sliding_window": null)},
    {.name = "gemma4_text", .wrapper = "gemma4", .gguf_name = "gemma4", .names = gemma_names, .traits = GEMMA4_TRAITS,
     .keys = GEMMA4_KEYS,
     .defaults = GEMMA4 STRINGIZE("max_position_embeddings": 131072, "sliding_window": 512,
         "hidden_size_per_layer_input": 256, "enable_moe_block": false, "num_local_experts": null,
         "num_experts_per_tok": null, "moe_intermediate_size": null),
     .gguf_defaults = STRINGIZE("enable_moe_block": true, "hidden_size_per_layer_input": 0)},
    {.name = "gemma4_unified_text", .wrapper = "gemma4_unified", .names = gemma_names, .traits = GEMMA4_TRAITS,
     .keys = GEMMA4_KEYS,
     .defaults = GEMMA4 STRINGIZE("max_position_embeddings": 262144, "sliding_window": 1024)},

    {.name = "phi", .gguf_name = "phi2", .names = phi_names,
     .traits = LAYER_NORM | ONE_INPUT_NORM | UNGATED | ALL_BIASES | HEAD_BIAS | PARTIAL_ROPE,
     .keys = STRINGIZE("rms_norm_eps": "layer_norm_eps", "use_qk_norm": "qk_layernorm"),
     .defaults = STRINGIZE("hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 24,
         "hidden_act": "gelu_new", "rms_norm_eps": 1e-5, "partial_rotary_factor": 0.5, "use_qk_norm": false)},
    {.name = "phi3", .gguf_name = "phi3", .names = phi3_names, .traits = YARN_IS_LONGROPE | PARTIAL_ROPE,
     .defaults = STRINGIZE("hidden_size": 3072, "intermediate_size": 8192, "max_position_embeddings": 4096,
         "original_max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "sliding_window": null,
         "partial_rotary_factor": 1)},

    {.name = "olmo3", .gguf_name = "olmo2", .ollama_name = "olmo3", .gguf_marker = "attention.sliding_window",
     .traits = OLMO_TRAITS | LOCAL_ROPE,
     .keys = STRINGIZE("rope_local_base_freq": "", "original_max_position_embeddings": "",) FIXED_PATTERN,
     .defaults = STRINGIZE("rms_norm_eps": 1e-5, "attention_bias": false, "rope_theta": 5e5, "sliding_window": 4096,
         "sliding_window_pattern": 4, "layer_types": null, "rope_local_base_freq": null)},
    {.name = "olmo2", .gguf_name = "olmo2", .traits = OLMO_TRAITS,
     .defaults = STRINGIZE("rms_norm_eps": 1e-5, "attention_bias": false)},

    {.name = "gpt_oss", .gguf_name = "gpt-oss", .ollama_name = "gptoss", .names = gpt_oss_names,
     .traits = SINKS | CLAMPED_EXPERTS | FEED_BIAS, .keys = EXPERTS_KEY "," FIXED_PATTERN,
     .defaults = STRINGIZE("hidden_size": 2880, "intermediate_size": 2880, "num_hidden_layers": 36,
         "num_attention_heads": 64, "num_key_value_heads": 8, "head_dim": 64, "max_position_embeddings": 131072,
         "rms_norm_eps": 1e-5, "attention_bias": true, "sliding_window": 128, "sliding_window_pattern": 2,
         "layer_types": null, "num_local_experts": 128, "num_experts_per_tok": 4, "swiglu_alpha": 1.702,
         "swiglu_limit": 7, "rope_theta": 15e4,
         "rope_parameters": {"rope_type": "yarn", "factor": 32, "original_max_position_embeddings": 4096,
                             "truncate": false}),
     .gguf_defaults = STRINGIZE("rope_parameters": {"rope_type": "yarn", "truncate": false})},

    {.name = "muse_glimmer_text", .wrapper = "muse_glimmer", .names = gemma_names,
     .traits = GAINS_FROM_ZERO | OUTPUT_NORMS | GLIMMER_LAYERS | PERIODS_FROM_END,
     .keys = GEMMA_KEYS STRINGIZE("no_rope_layers": "layer_rope_theta", "no_rope_layer_interval": "",) FIXED_PATTERN,
     .defaults = STRINGIZE("hidden_size": 6656, "intermediate_size": 19968, "num_hidden_layers": 52,
         "num_key_value_heads": 2, "head_dim": 128, "max_position_embeddings": 131072, "rms_norm_eps": 1e-5,
         "post_norm_eps": 1e-8, "attention_bias": false, "sliding_window": 2048, "sliding_window_pattern": 4,
         "layer_types": null, "no_rope_layers": null, "no_rope_layer_interval": 4, "final_logit_softcapping": 20,
         "qk_scale_factor": 3.87, "output_multiplier": 0.19611613513818404)},

    {.name = "glm", .gguf_name = "chatglm", .names = glm_names, .traits = GLM_TRAITS, .defaults = GLM},
    {.name = "glm4", .gguf_name = "glm4", .names = glm_names, .traits = GLM_TRAITS | OUTPUT_NORMS, .defaults = GLM},
};
/* clang-format on */

const size_t n_families = G_N_ELEMENTS(families);
