# shellcheck shell=bash
# Scoring on a card: on this machine's if it has one, and else on the stand-in in $SHARED/gpu, which runs CUDA source on
# the CPU. Cards that are small, several or faulty are always the stand-in's. CUDA_TESTS=all adds the slow tests.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"
# shellcheck source=tests/support/real_nats.sh
. "$ROOT/tests/support/real_nats.sh"
TEXT=$ROOT/tests/data/model_text.txt
STAND_IN=$BUILD/stand-in

# Only the device is compiled anew.
build_stand_in() {
    mkdir -p "$STAND_IN"
    tar -C "$BUILD" --exclude=cuda --exclude='*.d' -c src tests/support tests/unit | tar -C "$STAND_IN" -x --wildcards '*.o'
    make -s -C "$ROOT" NVCC="$SHARED/gpu/cpu-nvcc" BUILD="$STAND_IN" BIN="$STAND_IN" "$STAND_IN/compress_eval" \
        "$STAND_IN"/tests/unit/{cuda,model_adapters,model_families,model_pitfalls}
}

use_stand_in() {
    need_full_speed
    [ -x "$SHARED/gpu/cpu-nvcc" ] || skip "no stand-in for nvcc in $SHARED/gpu"
    command -v nvcc >/dev/null || [ -d "${CUDA_HOME:-/usr/local/cuda}/include" ] || skip "the CUDA toolkit is not installed"
    [ "$(cat "$STAND_IN/built-for" 2>/dev/null)" = $$ ] || { build_stand_in && echo $$ >"$STAND_IN/built-for"; }
    PATH=$STAND_IN:$PATH UNITS=$STAND_IN/tests/unit
}

has_real_card() { [[ $("$BIN/compress_eval" -m "$TINY" - --device cuda <<<A 2>&1) != *'--device cuda:'* ]]; }
use_card() { if has_real_card; then UNITS=$BUILD/tests/unit; else use_stand_in; fi; }
wants_all() { [ "${CUDA_TESTS:-}" = all ] || has_real_card; }
need_all() { wants_all || skip "it needs a card, or CUDA_TESTS=all"; }

# The unit tests of models leave the device to `auto`, which must never have turned to the CPU.
unit() {
    succeeds env -C "$ROOT" "$UNITS/$1"
    expect_in stderr 'scoring on cuda:0'
    expect_not_in stderr 'scoring on the CPU'
}

piped() { head -c 100 "$TEXT" | compress_eval --threads 1 --format jsonl - --input text "$@"; }

# Scores a sliver of a text that is large enough for `auto` to take a card, and prints the kernels that did it.
on_much_text() {
    [ -e much.jsonl ] || seq -f "{\"text\": \"%g $(repeat 'a cat ' 300)\"}" 90000 >much.jsonl
    rm -rf sliver
    compress_eval --threads 1 -m "$TINY" much.jsonl --shard 1/90000 --results sliver "$@" >/dev/null &&
        cat sliver/records/*/*.jsonl | jq -r '.kernels // empty'
}

test_kernels_match_the_cpu() {
    use_card
    unit cuda
}

test_adapters_match_peft() {
    use_card
    unit model_adapters
}

test_a_benchmark_is_answered_as_on_the_cpu() {
    use_card
    local device n
    for n in 1 2 3; do
        echo "{\"question\": \"What is $n and $n?\", \"choices\": [\"a two\", \"a four\", \"six\"], \"answer\": $((n - 1))}"
    done >sums.jsonl
    for device in cpu cuda; do
        succeeds compress_eval benchmark -m "$MODELS/llama" sums.jsonl --style cloze --shots 0 --precision exact \
            --device $device --per-question $device.csv
    done
    paste <(column log_likelihood cuda.csv) <(column log_likelihood cpu.csv) >pairs
    awk '!($1 < 0 && ($1 - $2) ^ 2 < 1e-6) { print; failed = 1 } END { exit failed || NR != 9 }' pairs
}

test_every_tiny_model_matches_the_cpu() {
    use_card
    local models=() model
    for model in "$MODELS"/*/; do models+=(-m "$model"); done
    head -c 30 "$TEXT" >short.txt
    rows "${models[@]}" short.txt --device cpu --precision exact
    mv stdout cpu.jsonl
    rows "${models[@]}" short.txt --device cuda
    expect_equal "$(field kernels | sort -u)" cuda
    paste <(field model) <(field nats) <(jq .nats cpu.jsonl) >pairs
    awk '!(($2 / $3 - 1) ^ 2 < 4e-3 ^ 2) { print; failed = 1 } END { exit failed }' pairs
}

test_every_tiny_model_matches_transformers() {
    use_card
    need_all
    unit model_families
    # One of these has billions of logits, which is too many for the stand-in.
    ! has_real_card || unit model_pitfalls
}

# real_model_matches MODEL EXACT_BOUND
real_model_matches() {
    use_card
    need_all
    expect_nats_of_transformers "$1" "$2" --device cuda
    expect_nats_of_transformers "$1" 0.06 --device cuda --precision high
    expect_near "$(awk '{ got += $1; want += $2 } END { print got / want }' pairs)" 1 3e-4
}
test_gpt2_matches_transformers() { real_model_matches openai-community/gpt2 1e-3; }
test_smollm2_matches_transformers() { real_model_matches HuggingFaceTB/SmolLM2-135M 1e-3; }
test_pythia_matches_transformers() { real_model_matches EleutherAI/pythia-70m 1e-2; }

test_a_reference_is_compared_as_on_the_cpu() {
    use_card
    local options=(-m "$MODELS/llama.gguf" --reference "$MODELS/llama" "$TEXT" --chunk 64 --precision exact) want
    rows "${options[@]}" --device cpu
    want=$(field kl_divergence '.reference != null')
    rows "${options[@]}" --device cuda
    expect_near "$(field kl_divergence '.reference != null')" "$want" 1e-6 1e-3
}

test_a_reference_that_fills_the_card_makes_room_for_the_model() {
    use_stand_in
    local options=(-m "$MODELS/llama.gguf" --reference "$MODELS/llama" "$TEXT" --chunk 8 --device cuda) want size
    rows "${options[@]}"
    want=$(field nats; field kl_divergence)
    for size in 0.3 0.6; do
        CPU_CUDA_MEMORY_MB=$size rows "${options[@]}"
        expect_equal "$(field nats; field kl_divergence)" "$want"
    done
}

test_small_cards_and_two_cards_give_the_same_digits() {
    use_stand_in
    local options=(-m "$MODELS/llama" -m "$MODELS/gpt_oss_mxfp4" "$TEXT" --chunk 32) want
    rows "${options[@]}" --device cuda
    want=$(digits)
    CPU_CUDA_MEMORY_MB=0.25 rows "${options[@]}" --device cuda
    expect_equal "$(digits)" "$want"
    CPU_CUDA_MEMORY_MB=1 CPU_CUDA_DEVICES=3 rows "${options[@]}" --device cuda:2,0
    expect_equal "$(digits)" "$want"
    expect_in stderr 'scoring on cuda:2,0'
    CPU_CUDA_MEMORY_MB=0.02 expect_status 1 compress_eval "${options[@]}" --device cuda
    expect_in stderr 'cuda:0: out of memory'
}

# The next checkpoint loads while this one is scored.
test_a_sweep_gives_each_checkpoint_its_own_digits() {
    use_card
    local step want=''
    mkdir run
    cp -r "$MODELS/llama" run/checkpoint-1
    cp -r "$MODELS/llama" run/checkpoint-2
    edit_json run/checkpoint-2/config.json '.rms_norm_eps = 0.05'
    for step in 1 2; do
        rows -m "run/checkpoint-$step" "$TEXTS" --chunk 32 --device cuda
        want+=$(field nats),
    done
    CPU_CUDA_MEMORY_MB=0.8 succeeds compress_eval -m run/checkpoint-1 -m run/checkpoint-2 "$TEXTS" --chunk 32 --device cuda \
        --threads 8 --format jsonl
    expect_equal "$(field nats | tr '\n' ,)" "$want"
}

test_auto_takes_a_card_for_much_text_only() {
    use_stand_in
    succeeds on_much_text
    expect_equal "$(cat stdout)" cuda
    expect_in stderr 'scoring on cuda:0 (CUDA on CPU)'
    succeeds piped -m "$TINY" -v
    expect_in stderr 'scoring on the CPU: there is too little work'
}

test_without_a_card_auto_is_quiet_and_cuda_fails() {
    export CUDA_VISIBLE_DEVICES='' CPU_CUDA_DEVICES=0
    succeeds on_much_text
    expect_not_in stdout cuda
    expect_not_in stderr 'scoring on'
    expect_status 1 piped -m "$TINY" --device cuda
    expect_in stderr CUDA
}

test_wrong_names_of_cards_are_refused() {
    local name
    for name in cuda: cuda:x cuda:0,,1 cuda:-1 cuda:1,1 gpu; do
        expect_status 2 piped -m "$TINY" --device "$name"
        expect_in stderr "\"$name\""
    done
    expect_status 2 piped -m "$TINY" --device cuda --kernels portable
    use_stand_in
    expect_status 1 piped -m "$TINY" --device cuda:0,1
    expect_in stderr 'there is no cuda:1'
    CPU_CUDA_DEVICES=0 expect_status 1 piped -m "$TINY" --device cuda
    expect_in stderr 'no CUDA card was found'
}

test_a_faulty_card_is_refused_and_auto_says_why() {
    use_stand_in
    local fault
    for fault in 'memory=out of memory' 'pinned=pinned memory' 'lost:9=launch failure' 'busy=busy' 'old=too old' \
        'library=cannot load libcublasLt' 'handle=cuBLASLt failed' 'algorithm:2=no algorithm' 'wrong=disagrees with the CPU'; do
        export CPU_CUDA_FAIL=${fault%=*}
        expect_status 1 piped -m "$TINY" --device cuda
        expect_in stderr "${fault#*=}"
        expect_equal "$(field nats '.nats != null')" ''
        wants_all || [[ $fault = @(old|busy|wrong)=* ]] || continue
        succeeds on_much_text
        expect_not_in stdout cuda
        expect_in stderr 'scoring on the CPU: cuda:0'
        expect_in stderr "${fault#*=}"
    done
}

test_one_refused_allocation_changes_no_digit() {
    use_stand_in
    local want n
    succeeds piped -m "$MODELS/mixtral" --device cuda
    want=$(digits)
    for n in $(if wants_all; then seq 2 90; else seq 2 11 90; fi); do
        CPU_CUDA_FAIL=memory:$n succeeds piped -m "$MODELS/mixtral" --device cuda
        expect_equal "$(digits)" "$want"
    done
}

test_a_lost_card_leaves_stored_results_whole() {
    use_stand_in
    export CPU_CUDA_MEMORY_MB=0.4
    local options=(-m "$TINY" "$TEXT" --chunk 16 --device cuda) want n=0
    rows "${options[@]}"
    want=$(digits)
    while [ "$(stored_windows kept)" = 0 ]; do
        CPU_CUDA_FAIL=lost:$((n += 170)) expect_status 1 compress_eval "${options[@]}" --results kept
        expect_in stderr 'cuda:0: unspecified launch failure'
    done
    rows "${options[@]}" --results kept
    expect_equal "$(digits)" "$want"
}
