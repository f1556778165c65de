# shellcheck shell=bash
# Real weights against transformers in float32, token by token. tests/reference/real_models.py made the values.
# shellcheck source=tests/support/real_nats.sh
. "$ROOT/tests/support/real_nats.sh"

test_gpt2() { expect_nats_of_transformers openai-community/gpt2; }
test_distilgpt2() { expect_nats_of_transformers distilbert/distilgpt2; }
test_smollm2() { expect_nats_of_transformers HuggingFaceTB/SmolLM2-135M; }
# Float32 is not enough for this model: transformers' own two kinds of attention differ by 4e-3 on it.
test_pythia() { expect_nats_of_transformers EleutherAI/pythia-70m 1e-2; }
