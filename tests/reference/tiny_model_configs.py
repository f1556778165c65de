"""The configs of the models that tiny_models.py makes.

Each is spelled as its maker's published config is, and leaves out what it can, so that defaults are tested too.
A variant is the same weights under changed settings, each of which must move the result.
"""

from dataclasses import dataclass, field

N_TOKENS = 264


@dataclass
class Tiny:
    config: dict
    variants: dict = field(default_factory=dict)
    gguf: str | None = ""  # The variant that its GGUF amounts to; None where llama.cpp cannot convert it.
    new_names: bool = False  # Tensor names as transformers 5 has them in memory, not as makers publish them.
    fused_gguf_experts: bool = False
    mxfp4: bool = False


def text(model_type, architecture=None, **settings):
    config = {"architectures": [architecture]} if architecture else {}
    config |= {
        "model_type": model_type,
        "vocab_size": N_TOKENS,
        "hidden_size": 24,
        "intermediate_size": 36,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 2048,
        "bos_token_id": N_TOKENS - 2,
        "eos_token_id": N_TOKENS - 1,
        "pad_token_id": None,
    }
    return {key: value for key, value in (config | settings).items() if value is not ...}


def wrapped(model_type, architecture, text_config, vision_config, **settings):
    return {
        "architectures": [architecture],
        "model_type": model_type,
        "text_config": text_config,
        "vision_config": vision_config,
    } | settings


def yarn(**settings):
    return {"rope_type": "yarn", "factor": 32.0, "original_max_position_embeddings": 64} | settings


def layer_types(letters):
    names = {"F": "full_attention", "S": "sliding_attention", "L": "linear_attention"}
    return [names[letter] for letter in letters]


EPSILON = {"rms_norm_eps": 1e-5}
TOWER = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 2}
LLAMA3_ROPE = {"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LONGROPE = {"short_factor": [1.0, 1.2, 1.5], "long_factor": [1.5, 6.0, 20.0]}
GRANITE = EPSILON | {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.6,
    "attention_multiplier": 0.25,
    "logits_scaling": 1.5,
}
QWEN3_5 = {
    "rms_norm_eps": 1e-6,
    "head_dim": 20,
    "linear_conv_kernel_dim": 4,
    "linear_key_head_dim": 6,
    "linear_value_head_dim": 6,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
    "mtp_num_hidden_layers": 1,
    "rope_parameters": {
        "rope_type": "default",
        "rope_theta": 1e5,
        "partial_rotary_factor": 0.5,
        "mrope_interleaved": True,
        "mrope_section": [2, 2, 1],
    },
}
QWEN_TOWER = {"depth": 1, "hidden_size": 8, "intermediate_size": 8, "num_heads": 1, "patch_size": 2}
QWEN_TOWER |= {"out_hidden_size": 24, "num_position_embeddings": 4}
GEMMA = {"head_dim": 12, "rms_norm_eps": 1e-6}
GEMMA2 = GEMMA | {"sliding_window": 24, "attn_logit_softcapping": 3.0, "final_logit_softcapping": 6.0}
GEMMA4 = GEMMA | {
    "head_dim": 8,
    "global_head_dim": 20,
    "sliding_window": 24,
    "final_logit_softcapping": 6.0,
    "num_kv_shared_layers": 0,
    "rope_parameters": {
        "full_attention": {"rope_type": "proportional", "partial_rotary_factor": 0.25, "rope_theta": 1e6},
        "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
    },
}
GEMMA4_KEYS_AS_VALUES = {"layer_types": layer_types("SF"), "attention_k_eq_v": True, "num_global_key_value_heads": 1}
GPT_OSS = EPSILON | {
    "head_dim": 12,
    "sliding_window": 24,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "rope_theta": 150000,
    "rope_scaling": yarn(beta_fast=32.0, beta_slow=1.0, truncate=False),
}
SIGMOID_EXPERTS = EPSILON | {
    "moe_intermediate_size": 6,
    "n_routed_experts": 8,
    "n_shared_experts": 2,
    "num_experts_per_tok": 3,
    "n_group": 1,
    "topk_group": 1,
    "norm_topk_prob": True,
    "routed_scaling_factor": 2.5,
    "first_k_dense_replace": 1,
}
LATENTS = SIGMOID_EXPERTS | {
    "num_key_value_heads": 4,
    "q_lora_rank": 14,
    "kv_lora_rank": 10,
    "qk_rope_head_dim": 4,
    "qk_nope_head_dim": 7,
    "v_head_dim": 5,
    "scoring_func": "sigmoid",
}
INDEXER = LATENTS | {"index_n_heads": 16, "index_head_dim": 6, "index_topk": 420, "n_routed_experts": 4}
LLAMA4 = EPSILON | {
    "head_dim": 8,
    "num_hidden_layers": 4,
    "intermediate_size": 10,
    "intermediate_size_mlp": 14,
    "num_local_experts": 3,
    "num_experts_per_tok": 1,
    "interleave_moe_layer_step": 2,
    "no_rope_layers": [],
    "rope_scaling": LLAMA3_ROPE | {"original_max_position_embeddings": 128},
}
NEMOTRON = {
    "head_dim": 8,
    "hidden_size": 16,
    "ssm_state_size": 5,
    "n_groups": 2,
    "conv_kernel": 4,
    "layer_norm_epsilon": 1e-5,
    "norm_eps": 1e-5,
}

MODELS = {
    "llama": Tiny(
        text(
            "llama",
            "LlamaForCausalLM",
            **EPSILON,
            vocab_size=N_TOKENS + 5,
            hidden_size=64,
            intermediate_size=96,
            max_position_embeddings=4096,
            tie_word_embeddings=True,
            rope_theta=500000.0,
            rope_scaling=LLAMA3_ROPE | {"original_max_position_embeddings": 128},
        ),
        {
            "plain": {"rope_scaling": None},
            "linear": {"rope_scaling": {"type": "linear", "factor": 4.0}},
            "dynamic": {"rope_scaling": {"type": "dynamic", "factor": 8.0}, "max_position_embeddings": 100},
            "proportional": {"rope_scaling": {"rope_type": "proportional"}, "partial_rotary_factor": 0.5},
            "relu": {"hidden_act": "relu", "hidden_activation": "gelu"},
            "yarn": {"rope_scaling": yarn(factor=4.0)},
            "yarn_stated": {"rope_scaling": yarn(factor=4.0, attention_factor=0.9)},
            "yarn_tuned": {"rope_scaling": yarn(beta_fast=4.0, beta_slow=0.5, mscale=1.0, mscale_all_dim=0.5)},
            "epsilon": {"rms_norm_eps": 0.1},
        },
    ),
    "llama_biased": Tiny(
        text(
            "llama",
            "LlamaForCausalLM",
            **EPSILON,
            head_dim=10,
            num_key_value_heads=...,
            attention_bias=True,
            mlp_bias=True,
            rope_scaling={"type": "linear", "factor": 2.0},
        )
    ),
    "gpt2": Tiny(
        {
            "architectures": ["GPT2LMHeadModel"],
            "model_type": "gpt2",
            "vocab_size": N_TOKENS,
            "n_embd": 36,
            "n_layer": 2,
            "n_head": 3,
            "n_ctx": 1024,
            "layer_norm_epsilon": 1e-5,
            "bos_token_id": N_TOKENS - 2,
            "eos_token_id": N_TOKENS - 1,
        },
        {
            "unscaled": {"scale_attn_weights": False},
            "by_layer": {"scale_attn_by_inverse_layer_idx": True},
            "relu2": {"activation_function": "relu2", "hidden_act": "silu", "rms_norm_eps": 0.1},
        },
    ),
    "gpt_neox": Tiny(
        text(
            "gpt_neox",
            "GPTNeoXForCausalLM",
            num_attention_heads=2,
            num_key_value_heads=...,
            layer_norm_eps=1e-5,
            rotary_pct=0.5,
        ),
        {"serial": {"use_parallel_residual": False}, "base": {"rotary_emb_base": 500, "rope_theta": 7.0}},
    ),
    "mistral": Tiny(
        text("mistral", "MistralForCausalLM", **EPSILON, sliding_window=24),
        {
            "no_window": {"sliding_window": None},
            "ministral": {"model_type": "ministral", "head_dim": 6, "layer_types": layer_types("FS")},
        },
        gguf="no_window",
    ),
    "mistral3": Tiny(
        wrapped(
            "mistral3",
            "Mistral3ForConditionalGeneration",
            text("mistral", **EPSILON, head_dim=10, sliding_window=None, rope_theta=1e9),
            TOWER | {"model_type": "pixtral", "image_size": 4, "head_dim": 8},
            tie_word_embeddings=False,
        )
    ),
    "ministral3": Tiny(
        text(
            "ministral3",
            "Ministral3ForCausalLM",
            **EPSILON,
            head_dim=10,
            max_position_embeddings=16384,
            tie_word_embeddings=True,
            rope_parameters=yarn(
                factor=16.0,
                original_max_position_embeddings=1024,
                rope_theta=1e6,
                mscale=1.0,
                mscale_all_dim=1.0,
                llama_4_scaling_beta=0.1,
            ),
        ),
        {"growing": {"rope_parameters": yarn(rope_theta=1e6, llama_4_scaling_beta=0.3)}},
    ),
    "mixtral": Tiny(
        text(
            "mixtral", "MixtralForCausalLM", **EPSILON, intermediate_size=14, num_local_experts=4, num_experts_per_tok=2
        )
    ),
    "smollm3": Tiny(
        text("smollm3", "SmolLM3ForCausalLM", **EPSILON, num_hidden_layers=4, rope_theta=5e6),
        {
            "listed": {"no_rope_layers": [0, 1, 1, 1]},
            "sliding": {"use_sliding_window": True, "sliding_window": 24},
            "typed": {"layer_types": layer_types("FSFF"), "sliding_window": 24},
        },
    ),
    "granite": Tiny(text("granite", "GraniteForCausalLM", **GRANITE)),
    "granitemoe": Tiny(
        text(
            "granitemoe",
            "GraniteMoeForCausalLM",
            **GRANITE,
            intermediate_size=14,
            num_local_experts=5,
            num_experts_per_tok=2,
        )
    ),
    "helium": Tiny(text("helium", "HeliumForCausalLM", head_dim=6), gguf=None),
    "qwen2": Tiny(
        text("qwen2", "Qwen2ForCausalLM", **EPSILON, rope_theta=1e6, sliding_window=24, max_window_layers=1),
        {"sliding": {"use_sliding_window": True}},
    ),
    "qwen3": Tiny(
        text("qwen3", "Qwen3ForCausalLM", **EPSILON, head_dim=20, tie_word_embeddings=True, rope_scaling=yarn())
    ),
    "qwen3_moe": Tiny(
        text(
            "qwen3_moe",
            "Qwen3MoeForCausalLM",
            **EPSILON,
            head_dim=10,
            num_experts=6,
            num_experts_per_tok=3,
            moe_intermediate_size=10,
            norm_topk_prob=True,
        ),
        {"unnormalized": {"norm_topk_prob": False}, "sliding": {"use_sliding_window": True, "sliding_window": 24}},
    ),
    "qwen3_moe_partly": Tiny(
        text(
            "qwen3_moe",
            "Qwen3MoeForCausalLM",
            num_hidden_layers=4,
            num_experts=3,
            num_experts_per_tok=2,
            moe_intermediate_size=10,
            decoder_sparse_step=2,
            mlp_only_layers=[3],
        ),
        gguf=None,
        new_names=True,
    ),
    "qwen3_5": Tiny(
        wrapped(
            "qwen3_5",
            "Qwen3_5ForConditionalGeneration",
            text("qwen3_5_text", **QWEN3_5, num_hidden_layers=3, full_attention_interval=2, tie_word_embeddings=True),
            QWEN_TOWER,
            tie_word_embeddings=True,
        )
    ),
    "qwen3_5_moe": Tiny(
        text(
            "qwen3_5_moe_text",
            "Qwen3_5MoeForCausalLM",
            **QWEN3_5,
            intermediate_size=...,
            layer_types=layer_types("LF"),
            full_attention_interval=2,
            num_experts=5,
            num_experts_per_tok=2,
            moe_intermediate_size=10,
            shared_expert_intermediate_size=14,
        ),
        new_names=True,
    ),
    "gemma": Tiny(text("gemma", "GemmaForCausalLM", **GEMMA, hidden_act="gelu", num_key_value_heads=1)),
    "gemma2": Tiny(
        text("gemma2", "Gemma2ForCausalLM", **GEMMA2, query_pre_attn_scalar=12),
        {
            "scalar": {"query_pre_attn_scalar": 20},
            "no_attention_cap": {"attn_logit_softcapping": None},
            "no_final_cap": {"final_logit_softcapping": None},
            "wider": {"sliding_window": 25},
            "swapped": {"layer_types": layer_types("FS")},
            "silu": {"hidden_activation": "silu", "hidden_act": "gelu_pytorch_tanh", "sliding_window_pattern": 1},
        },
    ),
    "gemma2_deep": Tiny(
        text(
            "gemma2",
            "Gemma2ForCausalLM",
            **GEMMA2 | {"head_dim": 2},
            hidden_size=8,
            intermediate_size=2,
            num_hidden_layers=46,
            num_attention_heads=1,
            num_key_value_heads=1,
            query_pre_attn_scalar=8,
        )
    ),
    "gemma3": Tiny(
        wrapped(
            "gemma3",
            "Gemma3ForConditionalGeneration",
            text(
                "gemma3_text",
                head_dim=8,
                query_pre_attn_scalar=8,
                intermediate_size=20,
                num_hidden_layers=7,
                sliding_window=24,
                rope_scaling={"rope_type": "linear", "factor": 8.0},
            ),
            TOWER | {"model_type": "siglip_vision_model", "image_size": 4, "vision_use_head": False},
            mm_tokens_per_image=1,
        )
    ),
    "rnj1": Tiny(
        text(
            "gemma3_text",
            "Gemma3ForCausalLM",
            **GEMMA,
            query_pre_attn_scalar=12,
            sliding_window=24,
            sliding_window_pattern=1,
            final_logit_softcapping=6.0,
            rope_theta=10000,
            rope_scaling=yarn(attn_factor=1.0, beta_fast=4.0),
        ),
        {"sliding": {"sliding_window_pattern": 2, "rope_local_base_freq": 300.0}},
    ),
    "gemma4": Tiny(
        wrapped(
            "gemma4",
            "Gemma4ForConditionalGeneration",
            text(
                "gemma4_text",
                **GEMMA4 | {"num_kv_shared_layers": 2},
                intermediate_size=14,
                num_hidden_layers=5,
                layer_types=layer_types("SFSSF"),
                use_double_wide_mlp=True,
                hidden_size_per_layer_input=6,
                vocab_size_per_layer_input=N_TOKENS,
                moe_intermediate_size=None,
                pad_token_id=N_TOKENS - 1,
            ),
            TOWER | {"num_key_value_heads": 1, "head_dim": 8, "position_embedding_size": 4},
        )
    ),
    "gemma4_moe": Tiny(
        text(
            "gemma4_text",
            "Gemma4ForCausalLM",
            **GEMMA4 | GEMMA4_KEYS_AS_VALUES,
            hidden_size_per_layer_input=0,
            enable_moe_block=True,
            num_experts=5,
            top_k_experts=2,
            moe_intermediate_size=10,
        ),
        fused_gguf_experts=True,
    ),
    "gemma4_unified": Tiny(
        wrapped(
            "gemma4_unified",
            "Gemma4UnifiedForConditionalGeneration",
            text(
                "gemma4_unified_text",
                **GEMMA4 | GEMMA4_KEYS_AS_VALUES,
                moe_intermediate_size=None,
                pad_token_id=N_TOKENS - 1,
            ),
            {"patch_size": 2, "pooling_kernel_size": 1, "mm_embed_dim": 8, "mm_posemb_size": 4, "output_proj_dims": 8},
            audio_config={"audio_embed_dim": 8},
        )
    ),
    "phi": Tiny(
        text(
            "phi",
            "PhiForCausalLM",
            hidden_size=20,
            intermediate_size=80,
            num_attention_heads=2,
            num_key_value_heads=None,
            layer_norm_eps=1e-5,
            partial_rotary_factor=0.4,
        )
    ),
    "phi_normed": Tiny(
        text("phi", "PhiForCausalLM", hidden_size=16, num_attention_heads=2, num_hidden_layers=1, qk_layernorm=True),
        gguf=None,
    ),
    "phi3": Tiny(
        text(
            "phi3",
            "Phi3ForCausalLM",
            **EPSILON,
            hidden_size=32,
            partial_rotary_factor=0.75,
            sliding_window=40,
            original_max_position_embeddings=64,
            rope_theta=10000.0,
            rope_scaling=LONGROPE | {"type": "longrope"},
        ),
        {"plain": {"rope_scaling": None}, "su": {"rope_scaling": LONGROPE | {"type": "su", "attention_factor": 1.1}}},
    ),
    "olmo2": Tiny(text("olmo2", "Olmo2ForCausalLM", **EPSILON, rope_theta=500000)),
    "olmo3": Tiny(
        text(
            "olmo3",
            "Olmo3ForCausalLM",
            **EPSILON,
            num_hidden_layers=4,
            sliding_window=24,
            rope_theta=500000,
            rope_scaling=yarn(factor=8.0, attention_factor=1.2079441541679836),
        )
    ),
    "gpt_oss": Tiny(
        text("gpt_oss", "GptOssForCausalLM", **GPT_OSS, intermediate_size=18), {"limit": {"swiglu_limit": 0.5}}
    ),
    "gpt_oss_mxfp4": Tiny(
        text("gpt_oss", "GptOssForCausalLM", **GPT_OSS, hidden_size=32, intermediate_size=32), mxfp4=True
    ),
    "muse_glimmer": Tiny(
        wrapped(
            "muse_glimmer",
            "MuseGlimmerForConditionalGeneration",
            text(
                "muse_glimmer_text",
                head_dim=8,
                num_hidden_layers=3,
                sliding_window=24,
                qk_scale_factor=1.7,
                output_multiplier=0.8,
                post_norm_eps=0.05,
            ),
            TOWER | {"pos_emb_height": 2, "pos_emb_width": 2},
            out_hidden_size=32,
            projector_hidden_size=8,
        ),
        gguf=None,
    ),
    "glm": Tiny(text("glm", "GlmForCausalLM", **EPSILON, hidden_size=32, head_dim=8, seq_length=2048)),
    "glm4": Tiny(text("glm4", "Glm4ForCausalLM", **EPSILON, head_dim=12, attention_bias=False)),
    "glm4_moe": Tiny(
        text(
            "glm4_moe",
            "Glm4MoeForCausalLM",
            **SIGMOID_EXPERTS,
            head_dim=12,
            attention_bias=True,
            use_qk_norm=True,
            num_nextn_predict_layers=1,
        ),
        {"unnormalized": {"norm_topk_prob": False}},
    ),
    "deepseek_v3": Tiny(
        text(
            "deepseek_v3",
            "DeepseekV3ForCausalLM",
            **LATENTS | {"n_group": 4, "topk_group": 2},
            num_nextn_predict_layers=1,
            rope_scaling=yarn(mscale=0.7, mscale_all_dim=0.7),
        ),
        {
            "ungrouped": {"n_group": 1, "topk_group": 1},
            "halves": {"rope_interleave": False},
            "plain": {"rope_scaling": None},
        },
    ),
    "kimi_k25": Tiny(
        wrapped(
            "kimi_k25",
            "Kimi_K25ForConditionalGeneration",
            text("kimi_k2", **LATENTS | {"n_routed_experts": 4}, attention_bias=True),
            TOWER | {"pos_emb_height": 2, "pos_emb_width": 2},
            projection_hidden_size=8,
            tie_word_embeddings=False,
        ),
        gguf=None,
        new_names=True,
    ),
    "deepseek_v32": Tiny(text("deepseek_v32", "DeepseekV32ForCausalLM", **INDEXER), {"few": {"index_topk": 40}}),
    "glm4_moe_lite": Tiny(
        text("glm4_moe_lite", "Glm4MoeLiteForCausalLM", **LATENTS | {"q_lora_rank": None, "n_routed_experts": 4})
    ),
    "glm_moe_dsa": Tiny(
        text(
            "glm_moe_dsa",
            "GlmMoeDsaForCausalLM",
            **INDEXER | {"v_head_dim": 11, "first_k_dense_replace": 2},
            num_hidden_layers=3,
            index_topk_freq=2,
        ),
    ),
    "llama4": Tiny(
        text("llama4_text", "Llama4ForCausalLM", **LLAMA4),
        {
            "chunked": {"attention_chunk_size": 37},
            "growing": {"floor_scale": 50, "attn_scale": 0.3},
            "unnormed": {"use_qk_norm": False},
            "two": {"num_experts_per_tok": 2},
            "yarn": {"rope_scaling": yarn(factor=4.0)},
        },
    ),
    "apertus": Tiny(
        text(
            "apertus",
            "ApertusForCausalLM",
            **EPSILON,
            rope_theta=12e6,
            rope_scaling=LLAMA3_ROPE | {"original_max_position_embeddings": 128},
        )
    ),
    "nemotron_h": Tiny(
        text(
            "nemotron_h",
            "NemotronHForCausalLM",
            **NEMOTRON,
            mamba_num_heads=2,
            mamba_head_dim=96,
            num_hidden_layers=4,
            hybrid_override_pattern="M-*-",
        ),
        {"limited": {"time_step_limit": [0.3, 0.9]}},
    ),
    "nemotron_h_moe": Tiny(
        text(
            "nemotron_h",
            "NemotronHForCausalLM",
            **NEMOTRON,
            mamba_num_heads=4,
            mamba_head_dim=16,
            num_hidden_layers=3,
            hybrid_override_pattern="ME*",
            n_routed_experts=5,
            n_shared_experts=1,
            num_experts_per_tok=2,
            moe_intermediate_size=6,
            moe_latent_size=10,
            moe_shared_expert_intermediate_size=14,
            routed_scaling_factor=2.5,
            norm_topk_prob=True,
            n_group=1,
        ),
    ),
    "lfm2": Tiny(
        text(
            "lfm2",
            "Lfm2ForCausalLM",
            intermediate_size=...,
            block_ff_dim=50,
            block_multiple_of=4,
            num_hidden_layers=3,
            full_attn_idxs=[1],
            norm_eps=1e-5,
        )
    ),
    "lfm3": Tiny(
        text(
            "lfm3",
            "Lfm3ForCausalLM",
            head_dim=8,
            intermediate_size=14,
            num_hidden_layers=5,
            sliding_window=24,
            conv_bias=True,
        ),
        gguf=None,
    ),
    "zaya": Tiny(
        text(
            "zaya",
            "ZayaForCausalLM",
            intermediate_size=...,
            head_dim=8,
            moe_intermediate_size=10,
            num_experts=3,
            router_hidden_size=6,
            cca_time1=3,
            attention_bias=True,
            lm_head_bias=True,
        ),
        {"sliding": {"layer_types": ["hybrid_sliding", "hybrid"], "sliding_window": 24}},
        gguf=None,
    ),
    "rwkv7": Tiny(
        # RWKV's own code has the epsilon of heads of 64, which this one gives heads of 16.
        text(
            "rwkv7",
            "RWKV7ForCausalLM",
            hidden_size=32,
            head_dim=16,
            norm_eps=4e-5,
            num_attention_heads=...,
            num_key_value_heads=...,
            decay_low_rank_dim=5,
            a_low_rank_dim=6,
            v_low_rank_dim=3,
            gate_low_rank_dim=7,
        )
    ),
}
