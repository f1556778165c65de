# shellcheck shell=bash
# Each protocol against the figure of its own tool, and --reference against PyTorch.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"

# matches_tools NAME MODEL: every expected figure under that name, to 1e-4.
matches_tools() {
    local case dataset arguments n=0
    jq -j .text "$TEXTS" >joined.txt
    while read -r case; do
        dataset=$(jq -r --arg texts "$TEXTS" 'if .joined then "joined.txt" else $texts end' <<<"$case")
        mapfile -t arguments < <(jq -r '"--protocol", .protocol, "--chunk", .chunk, .options[]' <<<"$case")
        echo "$case"
        rows -m "$2" --precision exact "${arguments[@]}" "$dataset"
        expect_near "$(field "$(jq -r .column <<<"$case")")" "$(jq .value <<<"$case")" 0 1e-4
        n=$((n + 1))
    done < <(grep -F "\"model\": \"$1\"" "$ROOT/tests/data/protocols/expected.jsonl")
    expect_equal "$n" 8
}

test_protocols_match_their_tools_on_a_model_that_adds_bos() {
    copy_with_bos "$MODELS/llama" tiny
    matches_tools tiny tiny
}

test_protocols_match_their_tools_on_gpt2() {
    need_hub_model openai-community/gpt2
    HF_HUB_OFFLINE=1 matches_tools gpt2 openai-community/gpt2
}

# The harness takes max_position_embeddings, however far the RoPE reaches.
test_lm_eval_takes_the_context_that_is_stated() {
    cp -r "$MODELS/qwen2" stretched
    edit_json stretched/config.json '.rope_scaling = {type: "dynamic", factor: 4}'
    rows -m stretched --protocol lm-eval "$TEXTS"
    expect_equal "$(field chunk)" 2048
}

test_lm_eval_takes_stated_counts_and_the_model_s_context() {
    printf '%s\n' '{"text": " a b\n", "words": 7, "bytes": 50}' >stated.jsonl
    printf '%s\n' '{"text": " a b\n"}' >plain.jsonl
    rows -m "$MODELS/llama" -m xz --protocol lm-eval stated.jsonl plain.jsonl
    expect_equal "$(field chunk | sort -u)" 4096
    expect_equal "$(field bytes '.model == "llama"' | xargs)" "50 5"
    expect_equal "$(jq 'select(.model == "llama") | .nats / (.word_perplexity | log) | round' stdout | xargs)" "7 4"
    rows -m "$MODELS/llama" stated.jsonl
    expect_equal "$(field bytes)" 5
}

test_protocols_that_drop_the_tail_refuse_a_short_text() {
    echo "Too short." >short.txt
    for protocol in llama.cpp huang; do
        expect_status 1 compress_eval -m "$TINY" --protocol "$protocol" --chunk 64 short.txt
        expect_in stderr "do not fill one window"
    done
    printf a >one.txt
    expect_status 1 compress_eval -m "$TINY" --protocol hf one.txt
    expect_in stderr "scores no token"
}

test_options_that_a_protocol_lacks_are_refused() {
    expect_status 2 compress_eval -m "$TINY" --protocol lm-eval --stride 8 "$TEXTS"
    expect_status 2 compress_eval -m "$TINY" --protocol hf --prefix '<s>' "$TEXTS"
    expect_status 2 compress_eval -m "$TINY" --protocol huang --by month "$TEXTS"
    expect_status 2 compress_eval -m "$TINY" --chunk 64,16 --stride 32 "$TEXTS"
    expect_in stderr "would skip text"
    expect_status 2 compress_eval -m "$TINY" --protocol lmeval "$TEXTS"
    expect_in stderr 'did you mean "lm-eval"'
}

test_a_stride_still_scores_every_token_once() {
    rows -m "$TINY" --chunk 32 --stride 5 --per-token tokens.csv "$TEXTS"
    compress_eval tokenize -m "$TINY" "$TEXTS" | tr ' ' '\n' >ids
    tail -n +2 tokens.csv | cut -d, -f6 | tr -d '\r' >scored
    expect_same_file scored ids
}

test_divergence_matches_pytorch() {
    local expected=$ROOT/tests/data/protocols/divergence.json column
    rows -m "$MODELS/$(jq -r .model "$expected")" --reference "$MODELS/$(jq -r .reference "$expected")" \
        --chunk "$(jq .chunk "$expected")" --precision exact "$TEXTS"
    for column in kl_divergence top_token_agreement rate_change; do
        expect_near "$(field "$column")" "$(jq ".$column" "$expected")" 0 1e-4
    done
    expect_near "$(field kl_divergence_p99)" "$(jq .kl_divergence_p99 "$expected")" 0 1.4e-3
    jq -e '.rate_change_low < .rate_change and .rate_change < .rate_change_high' stdout
}

test_a_model_does_not_diverge_from_itself() {
    rows -m "$TINY" -m xz --reference "$TINY" "$TEXTS"
    expect_near "$(field kl_divergence '.model == "gpt2"')" 0 1e-6
    expect_equal "$(field top_token_agreement '.model == "gpt2"') $(field rate_change '.model == "gpt2"')" "1 0"
    expect_equal "$(field kl_divergence '.model == "xz"')" null
}

test_a_reference_with_other_tokens_is_refused() {
    cp -r "$TINY" other
    edit_json other/tokenizer.json '.model.merges |= .[:2]'
    expect_status 1 compress_eval -m "$TINY" --reference other "$TEXTS"
    expect_in stderr "other tokens"
    expect_status 2 compress_eval -m "$TINY" --reference xz "$TEXTS"
}
