/* The defaults are those of transformers' configuration classes, and the GGUF names are llama.cpp's. */
#include "model/families.h"

#include <glib.h>

#define STRINGIZE(...) #__VA_ARGS__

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
#define DEEPSEEK_EXPERTS STRINGIZE("n_shared_experts": 1, "norm_topk_prob": true, "scoring_func": "sigmoid", \
    "num_mtp_layers": 1, "attention_bias": false,)
#define DEEPSEEK DEEPSEEK_EXPERTS STRINGIZE("kv_lora_rank": 512, "qk_rope_head_dim": 64, "head_dim": 64, \
    "rope_interleave": true,)
#define DEEPSEEK_V3 DEEPSEEK STRINGIZE("hidden_size": 7168, "intermediate_size": 18432, "num_hidden_layers": 61, \
    "num_attention_heads": 128, "q_lora_rank": 1536, "qk_nope_head_dim": 128, "v_head_dim": 128, \
    "moe_intermediate_size": 2048, "num_local_experts": 256, "num_experts_per_tok": 8, "n_group": 8, "topk_group": 4, \
    "routed_scaling_factor": 2.5, "first_k_dense_replace": 3,)
#define GLM_LATENT DEEPSEEK STRINGIZE("qk_nope_head_dim": 192, "v_head_dim": 256, "n_group": 1, "topk_group": 1, \
    "max_position_embeddings": 202752, "rms_norm_eps": 1e-5, "mlp_layer_types": null,)
#define DEEPSEEK_GGUF STRINGIZE("q_lora_rank": null, "n_shared_experts": null, "n_group": null, "topk_group": null, \
    "routed_scaling_factor": 1, "first_k_dense_replace": 0, "norm_topk_prob": false)
#define LFM STRINGIZE("max_position_embeddings": 128000, "rms_norm_eps": 1e-5, "tie_word_embeddings": true, \
    "rope_theta": 1e6, "layer_types": null, "conv_bias": false, "use_bias": false,)

#define DEEPSEEK_KEYS STRINGIZE("num_local_experts": "n_routed_experts|num_local_experts", \
    "num_mtp_layers": "num_mtp_layers|num_nextn_predict_layers")
#define LFM_KEYS STRINGIZE("hidden_act": "", "linear_conv_kernel_dim": "conv_L_cache", "use_bias": "conv_bias",)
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
    {.name = "gpt2", .gguf_names = "gpt2", .names = gpt2_names,
     .traits = LAYER_NORM | LEARNED_POSITIONS | UNGATED | TRANSPOSED | ALL_BIASES,
     .keys = STRINGIZE("hidden_size": "n_embd|hidden_size", "num_hidden_layers": "n_layer|num_hidden_layers",
         "num_attention_heads": "n_head|num_attention_heads", "intermediate_size": "n_inner",
         "max_position_embeddings": "n_positions|max_position_embeddings", "hidden_act": "activation_function",
         "rms_norm_eps": "layer_norm_epsilon", "num_key_value_heads": "", "head_dim": ""),
     .defaults = STRINGIZE("hidden_size": 768, "intermediate_size": null, "num_hidden_layers": 12,
         "num_attention_heads": 12, "hidden_act": "gelu_new", "rms_norm_eps": 1e-5, "max_position_embeddings": 1024,
         "tie_word_embeddings": true, "scale_attn_weights": true, "scale_attn_by_inverse_layer_idx": false)},
    {.name = "gpt_neox", .gguf_names = "gptneox", .names = neox_names,
     .traits = LAYER_NORM | QKV_BY_HEAD | UNGATED | FEED_BIAS | PARTIAL_ROPE,
     .keys = STRINGIZE("rms_norm_eps": "layer_norm_eps", "rope_theta": "rotary_emb_base",
         "partial_rotary_factor": "rotary_pct", "num_key_value_heads": ""),
     .defaults = STRINGIZE("hidden_size": 6144, "intermediate_size": 24576, "num_hidden_layers": 44,
         "num_attention_heads": 64, "hidden_act": "gelu", "rms_norm_eps": 1e-5, "attention_bias": true,
         "use_parallel_residual": true, "partial_rotary_factor": 0.25)},

    {.name = "mixtral", .gguf_names = "llama", .gguf_marker = "expert_count", .names = mixtral_names,
     .traits = PAIRED_GGUF_ROPE, .keys = EXPERTS_KEY,
     .defaults = MISTRAL_SHAPE STRINGIZE("rms_norm_eps": 1e-5, "rope_theta": 1e6, "sliding_window": null,
         "num_local_experts": 8, "num_experts_per_tok": 2)},
    {.name = "llama", .gguf_names = "llama", .traits = PAIRED_GGUF_ROPE,
     .defaults = STRINGIZE("attention_bias": false, "mlp_bias": false)},
    {.name = "mistral", .other_names = "mistral3",
     .defaults = MISTRAL_SHAPE STRINGIZE("sliding_window": 4096, "layer_types": null)},
    {.name = "ministral",
     .defaults = MISTRAL_SHAPE STRINGIZE("sliding_window": 4096, "layer_types": null)},
    {.name = "ministral3", .gguf_names = "mistral3", .traits = PAIRED_GGUF_ROPE | GROWING_QUERIES,
     .defaults = STRINGIZE("intermediate_size": 14336, "num_hidden_layers": 34, "num_key_value_heads": 8,
         "head_dim": 128, "max_position_embeddings": 262144, "rms_norm_eps": 1e-5, "sliding_window": null,
         "rope_parameters": {"rope_type": "yarn", "rope_theta": 1e6, "factor": 16, "mscale": 1, "mscale_all_dim": 1,
                             "original_max_position_embeddings": 16384, "llama_4_scaling_beta": 0.1})},
    {.name = "smollm3", .gguf_names = "smollm3", .traits = PAIRED_GGUF_ROPE,
     .defaults = STRINGIZE("hidden_size": 2048, "num_hidden_layers": 36, "num_attention_heads": 16,
         "num_key_value_heads": 4, "max_position_embeddings": 32768, "rope_theta": 2e6, "tie_word_embeddings": true,
         "attention_bias": false, "mlp_bias": false, "use_sliding_window": false, "sliding_window": null,
         "layer_types": null, "no_rope_layers": null, "no_rope_layer_interval": 4)},
    {.name = "granite", .gguf_names = "granite", .traits = PAIRED_GGUF_ROPE,
     .defaults = GRANITE STRINGIZE("mlp_bias": false)},
    {.name = "granitemoe", .gguf_names = "granitemoe", .names = granite_names, .traits = PAIRED_GGUF_ROPE,
     .defaults = GRANITE STRINGIZE("num_local_experts": 8, "num_experts_per_tok": 2)},
    {.name = "helium", .traits = PAIRED_ROPE | NO_OUTPUT_BIAS,
     .defaults = STRINGIZE("hidden_size": 2560, "intermediate_size": 7040, "num_hidden_layers": 24,
         "num_attention_heads": 20, "num_key_value_heads": 20, "head_dim": 128, "max_position_embeddings": 4096,
         "rms_norm_eps": 1e-8, "rope_theta": 1e5, "attention_bias": false, "mlp_bias": false)},

    {.name = "qwen2", .gguf_names = "qwen2", .traits = QKV_BIAS, .defaults = QWEN},
    {.name = "qwen3", .gguf_names = "qwen3", .traits = HEAD_NORMS,
     .defaults = STRINGIZE("head_dim": 128, "attention_bias": false,) QWEN},
    {.name = "qwen3_moe", .gguf_names = "qwen3moe", .traits = HEAD_NORMS, .keys = EXPERTS_KEY,
     .defaults = STRINGIZE("hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 24,
         "num_key_value_heads": 4, "max_position_embeddings": 32768, "attention_bias": false,
         "use_sliding_window": false, "sliding_window": 4096, "num_local_experts": 128, "num_experts_per_tok": 8,
         "moe_intermediate_size": 768, "norm_topk_prob": false, "decoder_sparse_step": 1, "mlp_only_layers": null),
     .gguf_defaults = STRINGIZE("norm_topk_prob": true)},
    {.name = "qwen3_5_text", .other_names = "qwen3_5", .gguf_names = "qwen35", .names = qwen3_5_names,
     .traits = QWEN3_5_TRAITS, .recurrence = MIXER_DELTA_NET,
     .defaults = QWEN3_5 STRINGIZE("intermediate_size": 12288, "num_key_value_heads": 4)},
    {.name = "qwen3_5_moe_text", .other_names = "qwen3_5_moe", .gguf_names = "qwen35moe", .names = qwen3_5_names,
     .traits = QWEN3_5_TRAITS, .recurrence = MIXER_DELTA_NET, .keys = EXPERTS_KEY,
     .defaults = QWEN3_5 STRINGIZE("hidden_size": 2048, "num_hidden_layers": 40, "num_key_value_heads": 2,
         "num_local_experts": 256, "num_experts_per_tok": 8, "moe_intermediate_size": 512,
         "shared_expert_intermediate_size": 512)},

    {.name = "gemma", .gguf_names = "gemma", .traits = SCALED_EMBEDDING | GELU_IS_TANH | GAINS_FROM_ZERO,
     .defaults = GEMMA STRINGIZE("hidden_size": 3072, "intermediate_size": 24576, "num_hidden_layers": 28,
         "num_attention_heads": 16, "num_key_value_heads": 16, "max_position_embeddings": 8192)},
    {.name = "gemma2", .gguf_names = "gemma2", .names = gemma_names, .n_layers_of_27b = 46,
     .traits = SCALED_EMBEDDING | GAINS_FROM_ZERO | OUTPUT_NORMS, .keys = GEMMA_KEYS FIXED_PATTERN,
     .defaults = GEMMA2_SHAPE STRINGIZE("num_hidden_layers": 26, "max_position_embeddings": 8192,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 2,
         "final_logit_softcapping": 30, "attn_logit_softcapping": 50),
     .gguf_defaults = STRINGIZE("query_pre_attn_scalar": null)},
    {.name = "gemma3_text", .other_names = "gemma3", .gguf_names = "gemma3", .names = gemma_names, .n_layers_of_27b = 62,
     .traits = SCALED_EMBEDDING | GAINS_FROM_ZERO | OUTPUT_NORMS | HEAD_NORMS | LOCAL_ROPE, .mend = quirks_gemma3,
     .keys = GEMMA_KEYS STRINGIZE("original_max_position_embeddings": ""),
     .defaults = GEMMA2_SHAPE STRINGIZE("num_hidden_layers": 26, "max_position_embeddings": 131072,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 6,
         "final_logit_softcapping": null, "rope_theta": 1e6, "rope_local_base_freq": 1e4),
     .gguf_defaults = STRINGIZE("query_pre_attn_scalar": null, "sliding_window": null)},
    {.name = "gemma4_text", .other_names = "gemma4", .gguf_names = "gemma4", .names = gemma_names, .traits = GEMMA4_TRAITS,
     .keys = GEMMA4_KEYS,
     .defaults = GEMMA4 STRINGIZE("max_position_embeddings": 131072, "sliding_window": 512,
         "hidden_size_per_layer_input": 256, "enable_moe_block": false, "num_local_experts": null,
         "num_experts_per_tok": null, "moe_intermediate_size": null),
     .gguf_defaults = STRINGIZE("enable_moe_block": true, "hidden_size_per_layer_input": 0)},
    {.name = "gemma4_unified_text", .other_names = "gemma4_unified", .names = gemma_names, .traits = GEMMA4_TRAITS,
     .keys = GEMMA4_KEYS,
     .defaults = GEMMA4 STRINGIZE("max_position_embeddings": 262144, "sliding_window": 1024)},

    {.name = "phi", .gguf_names = "phi2", .names = phi_names,
     .traits = LAYER_NORM | ONE_INPUT_NORM | UNGATED | ALL_BIASES | HEAD_BIAS | PARTIAL_ROPE,
     .keys = STRINGIZE("rms_norm_eps": "layer_norm_eps", "use_qk_norm": "qk_layernorm"),
     .defaults = STRINGIZE("hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 24,
         "hidden_act": "gelu_new", "rms_norm_eps": 1e-5, "partial_rotary_factor": 0.5, "use_qk_norm": false)},
    {.name = "phi3", .gguf_names = "phi3", .names = phi3_names, .traits = YARN_IS_LONGROPE | PARTIAL_ROPE,
     .defaults = STRINGIZE("hidden_size": 3072, "intermediate_size": 8192, "max_position_embeddings": 4096,
         "original_max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "sliding_window": null,
         "partial_rotary_factor": 1)},

    {.name = "olmo3", .gguf_names = "olmo2|olmo3", .gguf_marker = "attention.sliding_window",
     .traits = OLMO_TRAITS | LOCAL_ROPE,
     .keys = STRINGIZE("rope_local_base_freq": "", "original_max_position_embeddings": "",) FIXED_PATTERN,
     .defaults = STRINGIZE("rms_norm_eps": 1e-5, "attention_bias": false, "rope_theta": 5e5, "sliding_window": 4096,
         "sliding_window_pattern": 4, "layer_types": null, "rope_local_base_freq": null)},
    {.name = "olmo2", .gguf_names = "olmo2", .traits = OLMO_TRAITS,
     .defaults = STRINGIZE("rms_norm_eps": 1e-5, "attention_bias": false)},

    {.name = "gpt_oss", .gguf_names = "gpt-oss|gptoss", .names = gpt_oss_names,
     .traits = SINKS | CLAMPED_EXPERTS | FEED_BIAS, .keys = EXPERTS_KEY "," FIXED_PATTERN,
     .defaults = STRINGIZE("hidden_size": 2880, "intermediate_size": 2880, "num_hidden_layers": 36,
         "num_attention_heads": 64, "num_key_value_heads": 8, "head_dim": 64, "max_position_embeddings": 131072,
         "rms_norm_eps": 1e-5, "attention_bias": true, "sliding_window": 128, "sliding_window_pattern": 2,
         "layer_types": null, "num_local_experts": 128, "num_experts_per_tok": 4, "swiglu_alpha": 1.702,
         "swiglu_limit": 7, "rope_theta": 15e4,
         "rope_parameters": {"rope_type": "yarn", "factor": 32, "original_max_position_embeddings": 4096,
                             "truncate": false}),
     .gguf_defaults = STRINGIZE("rope_parameters": {"rope_type": "yarn", "truncate": false})},

    {.name = "muse_glimmer_text", .other_names = "muse_glimmer", .names = gemma_names,
     .traits = GAINS_FROM_ZERO | OUTPUT_NORMS | GLIMMER_LAYERS | PERIODS_FROM_END,
     .keys = GEMMA_KEYS STRINGIZE("no_rope_layers": "layer_rope_theta", "no_rope_layer_interval": "",) FIXED_PATTERN,
     .defaults = STRINGIZE("hidden_size": 6656, "intermediate_size": 19968, "num_hidden_layers": 52,
         "num_key_value_heads": 2, "head_dim": 128, "max_position_embeddings": 131072, "rms_norm_eps": 1e-5,
         "post_norm_eps": 1e-8, "attention_bias": false, "sliding_window": 2048, "sliding_window_pattern": 4,
         "layer_types": null, "no_rope_layers": null, "no_rope_layer_interval": 4, "final_logit_softcapping": 20,
         "qk_scale_factor": 3.87, "output_multiplier": 0.19611613513818404)},

    {.name = "glm", .gguf_names = "chatglm", .names = glm_names, .traits = GLM_TRAITS, .defaults = GLM},
    {.name = "glm4", .gguf_names = "glm4", .names = glm_names, .traits = GLM_TRAITS | OUTPUT_NORMS, .defaults = GLM},
    {.name = "glm4_moe", .gguf_names = "glm4moe", .names = deepseek_names, .router = ROUTER_BIASED_SIGMOID,
     .traits = PARTIAL_ROPE | NO_OUTPUT_BIAS, .keys = DEEPSEEK_KEYS, .gguf_defaults = DEEPSEEK_GGUF,
     .defaults = DEEPSEEK_EXPERTS STRINGIZE("intermediate_size": 10944, "num_hidden_layers": 46,
         "num_attention_heads": 96, "num_key_value_heads": 8, "max_position_embeddings": 131072, "rms_norm_eps": 1e-5,
         "partial_rotary_factor": 0.5, "use_qk_norm": false, "moe_intermediate_size": 1408, "num_local_experts": 128,
         "num_experts_per_tok": 8, "n_group": 1, "topk_group": 1, "routed_scaling_factor": 1,
         "first_k_dense_replace": 1)},

    {.name = "deepseek_v3", .other_names = "kimi_k2|kimi_k25", .gguf_names = "deepseek2", .mend = quirks_deepseek,
     .names = deepseek_names, .router = ROUTER_BIASED_SIGMOID, .keys = DEEPSEEK_KEYS, .gguf_defaults = DEEPSEEK_GGUF,
     .defaults = DEEPSEEK_V3 STRINGIZE("max_position_embeddings": 4096)},
    {.name = "deepseek_v32", .gguf_names = "deepseek32", .mend = quirks_deepseek, .router = ROUTER_BIASED_SIGMOID,
     .names = deepseek_names,
     .keys = STRINGIZE("rope_interleave": "",) DEEPSEEK_KEYS, .gguf_defaults = DEEPSEEK_GGUF,
     .defaults = DEEPSEEK_V3 STRINGIZE("max_position_embeddings": 163840, "mlp_layer_types": null, "index_topk": 2048,
         "index_head_dim": 128, "index_n_heads": 64)},
    {.name = "glm4_moe_lite", .names = deepseek_names, .router = ROUTER_BIASED_SIGMOID,
     .keys = STRINGIZE("first_k_dense_replace": "",) DEEPSEEK_KEYS,
     .defaults = GLM_LATENT STRINGIZE("hidden_size": 2048, "intermediate_size": 10240, "num_hidden_layers": 47,
         "num_attention_heads": 20, "q_lora_rank": 768, "moe_intermediate_size": 1536, "num_local_experts": 64,
         "num_experts_per_tok": 4, "routed_scaling_factor": 1.8, "first_k_dense_replace": 1)},
    {.name = "glm_moe_dsa", .gguf_names = "glm-dsa", .mend = quirks_deepseek, .router = ROUTER_BIASED_SIGMOID,
     .names = deepseek_names,
     .keys = STRINGIZE("rope_interleave": "", "index_interleave": "",) DEEPSEEK_KEYS, .gguf_defaults = DEEPSEEK_GGUF,
     .defaults = GLM_LATENT STRINGIZE("hidden_size": 6144, "intermediate_size": 12288, "num_hidden_layers": 78,
         "num_attention_heads": 64, "q_lora_rank": 2048, "moe_intermediate_size": 2048, "num_local_experts": 256,
         "num_experts_per_tok": 8, "routed_scaling_factor": 2.5, "first_k_dense_replace": 3, "index_topk": 2048,
         "index_head_dim": 128, "index_n_heads": 32, "index_interleave": true, "indexer_types": null,
         "index_topk_pattern": null, "index_topk_freq": 1, "index_skip_topk_offset": 2)},

    {.name = "llama4_text", .other_names = "llama4", .gguf_names = "llama4", .names = llama4_names,
     .traits = PAIRED_ROPE, .router = ROUTER_LLAMA4, .mend = quirks_llama4,
     .keys = STRINGIZE("intermediate_size": "intermediate_size_mlp", "moe_intermediate_size": "intermediate_size",
         "use_bare_qk_norm": "use_qk_norm", "decoder_sparse_step": "interleave_moe_layer_step", "n_shared_experts": "",
         "norm_topk_prob": ""),
     .defaults = STRINGIZE("hidden_size": 5120, "intermediate_size": 16384, "num_hidden_layers": 48,
         "num_attention_heads": 40, "num_key_value_heads": 8, "head_dim": 128, "max_position_embeddings": 131072,
         "rms_norm_eps": 1e-5, "rope_theta": 5e5, "attention_bias": false, "use_bare_qk_norm": true,
         "no_rope_layers": null, "no_rope_layer_interval": 4, "layer_types": null, "attention_chunk_size": 8192,
         "attn_temperature_tuning": true, "floor_scale": 8192, "attn_scale": 0.1, "moe_intermediate_size": 8192,
         "num_local_experts": 16, "num_experts_per_tok": 1, "n_shared_experts": 1, "norm_topk_prob": false,
         "moe_layers": null, "decoder_sparse_step": 1)},

    {.name = "apertus", .gguf_names = "apertus", .names = apertus_names, .traits = HEAD_NORMS | UNGATED,
     .defaults = STRINGIZE("intermediate_size": 14336, "hidden_act": "xielu", "max_position_embeddings": 65536,
         "rms_norm_eps": 1e-5, "attention_bias": false, "rope_theta": 12e6,
         "rope_parameters": {"rope_type": "llama3", "rope_theta": 12e6, "factor": 8, "low_freq_factor": 1,
                             "high_freq_factor": 4, "original_max_position_embeddings": 8192})},

    {.name = "nemotron_h", .gguf_names = "nemotron_h|nemotron_h_moe", .names = nemotron_names, .mend = quirks_nemotron,
     .traits = UNGATED | ONE_PART_LAYERS, .router = ROUTER_BIASED_SIGMOID, .recurrence = MIXER_MAMBA,
     .keys = STRINGIZE("layer_types": "layers_block_type|layer_types", "hidden_act": "mlp_hidden_act",
         "rms_norm_eps": "layer_norm_epsilon", "num_hidden_layers": "", "no_rope_layer_interval": "",
         "linear_key_head_dim": "ssm_state_size", "linear_num_key_heads": "n_groups|mamba_n_groups",
         "linear_value_head_dim": "mamba_head_dim", "linear_num_value_heads": "mamba_num_heads",
         "linear_conv_kernel_dim": "conv_kernel|mamba_d_conv", "conv_bias": "use_conv_bias|mamba_conv_bias",
         "time_step_limit": "time_step_limit|mamba_dt_limit", "num_local_experts": "n_routed_experts|num_local_experts",
         "shared_expert_intermediate_size": "moe_shared_expert_intermediate_size"),
     .defaults = STRINGIZE("intermediate_size": 21504, "num_key_value_heads": 8, "head_dim": 128, "hidden_act": "relu2",
         "max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "mlp_bias": false, "no_rope_layer_interval": 1,
         "layer_types": null, "hybrid_override_pattern": "ME*-", "linear_key_head_dim": 128, "linear_num_key_heads": 8,
         "linear_value_head_dim": 64, "linear_num_value_heads": 128, "linear_conv_kernel_dim": 4, "conv_bias": true,
         "use_bias": false, "mamba_hidden_act": "silu", "time_step_limit": null, "num_local_experts": 8,
         "num_experts_per_tok": 2, "moe_intermediate_size": 7688, "shared_expert_intermediate_size": 7688,
         "moe_latent_size": null, "n_group": 1, "topk_group": 1, "routed_scaling_factor": 1, "norm_topk_prob": true),
     .gguf_defaults = STRINGIZE("num_local_experts": null, "topk_group": null, "norm_topk_prob": false)},

    {.name = "lfm2", .gguf_names = "lfm2", .names = lfm_names, .traits = HEAD_NORMS,
     .recurrence = MIXER_SHORT_CONV, .mend = quirks_lfm,
     .keys = LFM_KEYS STRINGIZE("rms_norm_eps": "norm_eps", "intermediate_size": "intermediate_size|block_ff_dim",
         "tie_word_embeddings": "tie_word_embeddings|tie_embedding"),
     .defaults = LFM STRINGIZE("hidden_size": 2560, "intermediate_size": 12288, "num_key_value_heads": 8,
         "linear_conv_kernel_dim": 3, "full_attn_idxs": null, "block_auto_adjust_ff_dim": true,
         "block_ffn_dim_multiplier": 1, "block_multiple_of": 256)},
    {.name = "lfm3", .names = lfm_names, .traits = HEAD_NORMS, .recurrence = MIXER_SHORT_CONV, .mend = quirks_lfm,
     .keys = LFM_KEYS STRINGIZE("rms_norm_eps": "norm_eps|rms_norm_eps"),
     .defaults = LFM STRINGIZE("hidden_size": 2048, "intermediate_size": 7680, "num_hidden_layers": 24,
         "num_attention_heads": 16, "num_key_value_heads": 4, "head_dim": 128, "linear_conv_kernel_dim": 7,
         "sliding_window": 256, "use_sandwich_norm": true, "use_attention_gate": true, "attention_bias": false,
         "rope_parameters": {"sliding_attention": {"rope_theta": 1e4},
             "full_attention": {"rope_type": "proportional", "rope_theta": 1e6, "partial_rotary_factor": 0.5}})},

    {.name = "zaya", .names = zaya_names, .traits = PARTIAL_ROPE, .router = ROUTER_ZAYA, .mend = quirks_zaya,
     .keys = STRINGIZE("num_local_experts": "num_experts", "norm_topk_prob": "", "rope_scaling": "", "rope_theta": "",
         "partial_rotary_factor": ""),
     .defaults = STRINGIZE("hidden_size": 2048, "num_hidden_layers": 40, "num_attention_heads": 8,
         "num_key_value_heads": 2, "head_dim": 128, "max_position_embeddings": 131072, "rms_norm_eps": 1e-5,
         "tie_word_embeddings": true, "attention_bias": false, "lm_head_bias": false, "sliding_window": null,
         "layer_types": null, "cca_time0": 2, "cca_time1": 2, "moe_intermediate_size": 2048, "num_local_experts": 16,
         "num_experts_per_tok": 1, "norm_topk_prob": false, "router_hidden_size": 256,
         "rope_parameters": {"hybrid": {"rope_theta": 5e6, "partial_rotary_factor": 0.5},
                             "hybrid_sliding": {"rope_theta": 1e4, "partial_rotary_factor": 0.5}})},

    {.name = "rwkv7", .gguf_names = "rwkv7", .names = rwkv_names, .traits = LAYER_NORM | UNGATED,
     .recurrence = MIXER_RWKV, .mend = quirks_rwkv,
     .keys = STRINGIZE("rms_norm_eps": "norm_eps", "num_attention_heads": "num_heads"),
     .defaults = STRINGIZE("hidden_size": 2048, "intermediate_size": null, "hidden_ratio": 4, "num_hidden_layers": 24,
         "num_attention_heads": null, "head_dim": 64, "hidden_act": "sqrelu", "rms_norm_eps": 1e-5, "norm_first": true,
         "attn": null)},
};
/* clang-format on */

const size_t n_families = G_N_ELEMENTS(families);
