# shellcheck shell=bash
# compress_eval --server, against tests/support/mock_server.py.
VOCABULARY=$ROOT/tests/data/tokenizer/bytes.json
ENGLISH=$ROOT/data/sample/english.jsonl
SECRET='sk-s3cr3t"x'

start_server() {
    need_program python3
    mkdir words
    cp "$VOCABULARY" words/tokenizer.json
    echo '{"bos_token": "<s>"}' >words/tokenizer_config.json
    echo "A short text to score." >short.txt
    coproc MOCK { exec python3 "$ROOT/tests/support/mock_server.py" "$VOCABULARY"; }
    # shellcheck disable=SC2064
    trap "kill $MOCK_PID 2>/dev/null || true" EXIT
    read -r URL <&"${MOCK[0]}"
    unset LLM_DENSITY_API_KEY
    export HF_HUB_OFFLINE=1
}

served() { compress_eval --server "$URL" -m acme/served --tokenizer words --format jsonl "$@"; }
faults() { printf '%s\n' "$@" >faults; }
scoring_requests() { jq -c 'select(.is_scoring)' requests; }
expect_scoring_requests() { expect_equal "$(scoring_requests | wc -l)" "$1"; }

# The mock's total for a dataset, when each chunk of $2 tokens follows BOS, which is 1.
mock_nats() {
    compress_eval tokenize -m words "$1" | awk -v chunk="$2" '
        { for (i = 1; i <= NF; i++) sum += 1 + (7 * ((i - 1) % chunk ? $(i - 1) : 1) + $i) % 13 / 4 }
        END { printf "%.2f", sum }'
}

test_every_token_is_scored_once_whatever_the_chunk() {
    start_server
    for chunk in 1 7 1024; do
        succeeds served --chunk "$chunk" "$ENGLISH"
        expect_near "$(field nats)" "$(mock_nats "$ENGLISH" "$chunk")" 0
    done
    expect_equal "$(field scorer)" server
    expect_equal "$(field size_gb)" null
}

test_other_weights_under_the_same_name_are_not_answered_from_old_results() {
    start_server
    succeeds served --results kept short.txt
    local nats tokens
    nats=$(field nats) tokens=$(field tokens)
    succeeds served --results kept short.txt
    expect_scoring_requests 1
    touch retrained
    succeeds served --results kept short.txt
    expect_near "$(field nats)" "$(jq -n "$nats + $tokens")" 0
}

test_a_request_holds_ids_and_no_sampling_settings() {
    start_server
    succeeds served short.txt
    expect_equal "$(scoring_requests | jq -c '.body | del(.prompt)')" \
        '{"model":"acme/served","echo":true,"logprobs":1,"max_tokens":1,"temperature":0}'
    expect_equal "$(scoring_requests | jq -r '.body.prompt | join(" ")')" "1 $(compress_eval tokenize -m words short.txt)"
    expect_equal "$(jq -s 'map(.authorization) | unique' -c requests)" '[null]'
}

test_overlapping_windows_score_each_token_once() {
    start_server
    succeeds served --chunk 16 --stride 5 "$ENGLISH"
    expect_near "$(field nats)" "$(mock_nats "$ENGLISH" 1000000)" 0
}

test_the_address_may_end_in_several_ways() {
    start_server
    local base=$URL
    for end in / /v1 /v1/ /v1/completions; do URL=$base$end succeeds served short.txt; done
    URL=$base/elsewhere expect_status 1 served short.txt
    expect_in stderr "/elsewhere/v1/models: status 404"
    URL=${base#http://} expect_status 2 served short.txt
    expect_in stderr "such as http://"
}

test_concurrency_is_used_and_bounded() {
    start_server
    faults "always slow"
    succeeds served --chunk 4 --concurrency 3 "$ENGLISH"
    expect_equal "$(jq -s 'map(.in_flight) | max' requests)" 3
}

test_passing_faults_are_tried_again() {
    start_server
    faults 429 503 hang-up hang-up 500
    succeeds served short.txt
    expect_near "$(field nats)" "$(mock_nats short.txt 1024)" 0
    expect_in stderr "status 503"
}

test_retries_end() {
    start_server
    faults "always 503"
    expect_status 1 served short.txt
    expect_in stderr "/v1/completions: status 503: trouble serving"
    expect_scoring_requests 6
}

test_an_unsound_reply_is_an_error() {
    start_server
    while IFS=: read -r fault cause; do
        faults "always $fault"
        expect_status 1 served short.txt
        expect_in stderr "$cause"
        expect_not_in stdout nats
        expect_not_in stderr "trying again"
    done <<'END'
cut:cuts prompts
no-echo:the reply has 1 log-probabilities
llama-server:as llama-server does
shifted:do not line up
null:is not a number
nan:is not a number
text:is not a number
minus-infinity:is -9999
positive:is 0.5
added-bos:prompt tokens, not
index:no choice with index 0
no-choices:0 choices for 1 prompts
html:not JSON: <html>Please sign in
error-as-success:no quota
flat-error:status 400: out of vocabulary \x1b
flood:the reply is larger than
END
}

test_the_servers_context_limits_the_chunk() {
    start_server
    succeeds served --chunk 2046 --input text "$ENGLISH"
    expect_equal "$(jq -s 'map(.body.prompt | length) | max' requests)" 2047
    expect_status 2 served --chunk 2047 short.txt
    expect_in stderr 2046
    echo '[{"id": "acme/served", "owned_by": "sglang", "max_model_len": 1024}]' >models
    expect_status 2 served short.txt
    expect_in stderr 1016
}

test_the_model_and_the_tokenizer_must_be_the_servers() {
    start_server
    expect_status 1 compress_eval --server "$URL" -m acme/serve --tokenizer words short.txt
    expect_in stderr 'no model "acme/serve"; did you mean "acme/served"?'
    cp "$ROOT/tests/data/tokenizer/marked.json" words/tokenizer.json
    expect_status 1 served short.txt
    expect_in stderr "name its tokenizer with --tokenizer"
}

test_stored_results_are_not_taken_for_another_checkpoints() {
    start_server
    succeeds served --results store short.txt
    succeeds served --results store short.txt
    expect_scoring_requests 1
    echo '[{"id": "acme/served", "root": "/models/b"}]' >models
    succeeds served --results store short.txt
    expect_scoring_requests 2
}

test_the_key_reaches_the_server_and_no_output() {
    start_server
    echo "$SECRET" >key
    expect_status 1 served short.txt
    expect_in stderr "put the server's key in LLM_DENSITY_API_KEY"
    LLM_DENSITY_API_KEY=${SECRET}2 expect_status 1 served -v short.txt
    expect_in stderr "Bearer [key]; check the key"
    export LLM_DENSITY_API_KEY=$SECRET
    faults 503
    succeeds served -v --results store short.txt
    cat stdout stderr >all
    faults "always error-as-success"
    expect_status 1 served -v short.txt
    URL=${URL/\/\//\/\/user:s3cr3t@} served short.txt 2>>all && fail "a password in the address was taken"
    ! grep -r s3cr3t all stdout stderr store || fail "the key was shown"
}

test_the_key_follows_no_redirect_and_passes_no_proxy() {
    start_server
    export LLM_DENSITY_API_KEY=$SECRET
    # As a proxy, the mock would be asked for a whole address, and answer 404.
    http_proxy=$URL no_proxy='' NO_PROXY='' succeeds served short.txt
    faults "always redirect"
    expect_status 1 served short.txt
    expect_in stderr "redirects are not followed"
    expect_not_in requests elsewhere
}

test_a_server_that_is_not_there_fails_at_once() {
    start_server
    local pid=$MOCK_PID
    kill "$pid"
    wait "$pid" || true
    expect_status 1 served short.txt
    expect_in stderr "$URL/v1/models: "
    expect_not_in stderr "trying again"
}

test_a_model_that_is_swapped_during_the_run_fails_and_nothing_of_it_is_kept() {
    start_server
    for fault in retrain reload; do
        faults none "$fault"
        expect_status 1 served --chunk 64 --concurrency 1 --results "$fault" "$ENGLISH"
        expect_in stderr 'the server swapped the weights of "acme/served"'
        rm -f retrained models
        succeeds served --chunk 64 --results "$fault" "$ENGLISH"
        expect_near "$(field nats)" "$(mock_nats "$ENGLISH" 64)" 0
    done
}

test_values_that_waver_with_the_load_are_no_swap() {
    start_server
    touch noisy
    succeeds served "$ENGLISH"
    faults retrain
    expect_status 1 served "$ENGLISH"
    expect_in stderr swapped
}

test_a_nul_in_the_text_is_scored() {
    start_server
    printf '%s\n' '{"text": "one\u0000two \\u0000"}' >nul.jsonl
    succeeds served nul.jsonl
    expect_near "$(field nats)" "$(mock_nats nul.jsonl 1024)" 0
}
