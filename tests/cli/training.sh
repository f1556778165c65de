# shellcheck shell=bash
# Following a training run: checkpoints that come, change and are compared.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"

# checkpoint FOLDER MODEL
checkpoint() { mkdir -p "$(dirname "$1")" && cp -r "$MODELS/$2" "$1" && chmod -R u+w "$1"; }

test_rows_carry_the_run_the_step_and_the_tokens_seen() {
    for name in checkpoint-500 last global_step20 iter_0000030 step-2k jupiter-7b Step-3.5; do checkpoint "sft/$name" gpt2; done
    echo '{"global_step": 512, "num_input_tokens_seen": 5000000000, "best_metric": NaN}' >sft/checkpoint-500/trainer_state.json
    echo '{"global_step": 900, "num_input_tokens_seen": 0}' >sft/last/trainer_state.json
    echo one >a.txt
    rows -m 'sft/*' -m xz --results results a.txt
    expect_equal "$(jq -r '"\(.model) \(.run) \(.step) \(.tokens_seen)"' stdout | sort -f)" "$(sort -f <<END
checkpoint-500 sft 512 5000000000
last sft 900 null
global_step20 sft 20 null
iter_0000030 sft 30 null
step-2k sft 2000 null
jupiter-7b sft null null
Step-3.5 sft null null
xz null null null
END
    )"
    mv stdout first
    succeeds compress_eval report results --format jsonl
    expect_same_file stdout first
}

test_two_runs_in_folders_of_one_name_stay_two() {
    checkpoint a/out/checkpoint-5 gpt2 && checkpoint b/out/checkpoint-5 llama && echo one >a.txt
    rows -m 'a/out/*' --results results a.txt
    rows -m 'b/out/*' --results results a.txt
    succeeds compress_eval report results --format jsonl
    expect_equal "$(jq -r '"\(.run): \(.model)"' stdout | paste -sd,)" "out: out/checkpoint-5,out (2): out (2)/checkpoint-5"
    rows -m '[ab]/out/*' --results results a.txt
    succeeds compress_eval report results --format jsonl
    expect_equal "$(field run | xargs)" "a/out b/out"
}

test_a_second_run_opens_only_the_new_checkpoint_and_passes_over_an_unfinished_one() {
    need_program strace
    need_full_speed
    checkpoint run/checkpoint-1 gpt2 && checkpoint run/checkpoint-2 llama
    rows -m 'run/*' --results results "$TEXTS"
    checkpoint run/checkpoint-3 qwen2 && checkpoint run/checkpoint-4 mistral
    truncate -s 5000 run/checkpoint-4/model.safetensors
    succeeds strace -f -e trace=openat -o opened compress_eval -m 'run/*' --results results --format jsonl "$TEXTS"
    expect_in stderr "still being written"
    expect_equal "$(field step | xargs)" "1 2 3"
    expect_equal "$(grep -o 'checkpoint-./model.safetensors' opened | sort -u | cut -d/ -f1 | xargs)" "checkpoint-3 checkpoint-4"
    succeeds compress_eval report results
    touch -d '1 hour ago' run/checkpoint-4 run/checkpoint-4/*
    expect_status 1 compress_eval -m 'run/*' --results results "$TEXTS"
    expect_status 1 compress_eval report results
    expect_in stderr "checkpoint-4 on texts.jsonl: the model failed"
}

test_a_file_that_is_copied_over_another_is_not_taken_for_it() {
    checkpoint run/step-1 gpt2 && copy_filled "$TINY" zeros 000
    touch -r run/step-1/model.safetensors zeros/model.safetensors
    rows -m run/step-1 --results results "$TEXTS"
    cp -p zeros/model.safetensors run/step-1/model.safetensors
    rows -m run/step-1 --results results "$TEXTS"
    field nats >after
    rows -m zeros "$TEXTS"
    expect_equal "$(field nats)" "$(cat after)"
}

test_plans_do_not_grow_with_every_repeat() {
    for step in 1 2 3; do checkpoint "run/step-$step" gpt2; done
    rows -m 'run/*' --results results "$TEXTS"
    local before
    before=$(cat results/plans/* | wc -l)
    rows -m 'run/*' --results results "$TEXTS"
    expect_equal "$(cat results/plans/* | wc -l)" $((before + 2))
}

# fails_alone_after COMMAND...: it changes step-1 while that is being scored.
fails_alone_after() {
    seq 20000 >long.txt && checkpoint step-1 gpt2
    compress_eval -m step-1 -m gzip --threads 1 --chunk 64 --results results --format jsonl long.txt >stdout 2>errors &
    wait_until has_records
    kill -STOP $! && "$@" && kill -CONT $!
    ! wait $! || fail "the run did not fail after: $*"
    expect_in errors "step-1: its files changed"
    expect_equal "$(field model .compression_rate)" gzip
    expect_status 1 compress_eval report results
}

test_weights_that_are_overwritten_while_they_are_scored_fail_alone_and_store_nothing_mixed() {
    need_full_speed
    copy_filled "$TINY" zeros 000
    fails_alone_after dd if=zeros/model.safetensors of=step-1/model.safetensors conv=notrunc status=none
    rows -m "$TINY" --chunk 64 long.txt
    field nats >right
    rows -m "$TINY" --chunk 64 --results results long.txt
    expect_equal "$(field nats)" "$(cat right)"
}

test_weights_that_are_cut_short_while_they_are_scored_fail_alone() {
    need_full_speed
    fails_alone_after truncate -s 0 step-1/model.safetensors
}

test_weights_that_are_deleted_while_they_are_scored_fail_alone() {
    need_full_speed
    fails_alone_after rm -r step-1
}

test_a_checkpoint_that_a_killed_run_found_overwritten_is_not_ranked() {
    need_full_speed
    seq 20000 >long.txt && echo one >a.txt && checkpoint second gpt2
    rows -m second --results results a.txt
    rm -r second && checkpoint second llama
    compress_eval -m "$MODELS/qwen2" -m second --threads 1 --chunk 128 --results results long.txt >/dev/null &
    wait_until grep -qr long.txt.*scorer results/plans
    wait_until grep -qr second.*long.txt results/plans
    kill -KILL $!
    expect_status 1 compress_eval report results --model second --format jsonl
    expect_equal "$(field compression_rate | xargs)" "null null"
}

test_the_change_from_a_base_is_the_paired_one_of_a_reference() {
    rows -m "$MODELS/mistral" --reference "$TINY" "$TEXTS"
    mv stdout compared
    rows -m "$TINY" -m "$MODELS/mistral" -m xz --results results "$TEXTS"
    succeeds compress_eval report results --against gpt2 --model mistral --format jsonl
    for column in rate_change rate_change_low rate_change_high; do
        expect_near "$(field $column '.model == "mistral"')" "$(jq ".$column" compared)" 1e-3
    done
    expect_equal "$(field reference | xargs)" "gpt2 gpt2"
    local cell
    cell=$(jq -r 'select(.model == "mistral") | "\(.rate_change) \(.rate_change_high - .rate_change)"' stdout |
        xargs printf 'mistral %+.3f ±%.3f')
    succeeds compress_eval report results --against gpt2
    tr -s ' ' <stdout | grep -qF -- "$cell" || fail "no line: $cell"
    mv stdout plain
    succeeds compress_eval report results --against models/gpt2
    expect_same_file stdout plain
    expect_status 2 compress_eval report results --against gpt
    expect_in stderr 'did you mean "gpt2"'
}

test_loss_by_position_is_the_sum_of_the_tokens_there() {
    rows -m "$TINY" -m xz --chunk 100 --positions --per-token tokens.csv --results results "$TEXTS"
    expect_equal "$(field group .position_first | paste -sd,)" \
        "positions 1-16,positions 17-32,positions 33-64,positions 65-100"
    local first last tokens nats
    while read -r first last tokens nats; do
        awk -F, -v first="$first" -v last="$last" 'NR > 1 && $5 % 100 + 1 >= first && $5 % 100 + 1 <= last { n++; sum += $7 }
            END { printf "%d %.6f\n", n, sum }' tokens.csv >sums
        expect_equal "$tokens" "$(cut -d' ' -f1 sums)"
        expect_near "$nats" "$(cut -d' ' -f2 sums)" 1e-3
    done < <(jq -r 'select(.position_first) | "\(.position_first) \(.position_last) \(.tokens) \(.nats)"' stdout)
    mv stdout first
    rm -r results/totals
    succeeds compress_eval report results --positions --format jsonl
    expect_same_file stdout first
    succeeds compress_eval report first
    expect_in stdout "texts.jsonl, by position in the chunk"
    succeeds compress_eval report results --format jsonl
    expect_not_in stdout "positions 1-16"
}

test_a_sweep_gives_each_model_the_digits_of_a_run_of_its_own() {
    seq 1100 | jq -Rc '{text: .}' >many.jsonl
    local models=(-m "$TINY" -m "$MODELS/llama" -m "$MODELS/qwen2") i
    mkdir spill
    TMPDIR=$PWD/spill succeeds compress_eval -v "${models[@]}" --threads 3 --chunk 64 --format jsonl many.jsonl
    expect_in stderr "loading qwen2 ahead"
    expect_equal "$(ls -A spill)" ""
    digits >together
    for i in 0 2 4; do rows "${models[@]:i:2}" --chunk 64 many.jsonl && digits; done >alone
    expect_same_file together alone
}

test_the_reference_runs_once_for_all_models() {
    local models=(-m "$TINY" -m "$MODELS/qwen2" -m "$MODELS/mistral") i
    rows -v "${models[@]}" --reference "$MODELS/qwen2" --chunk 64 "$TEXTS"
    expect_equal "$(awk '/the reference runs on/ { n += $(NF - 1) } END { print n }' stderr)" \
        "$(compress_eval tokenize -m "$TINY" "$TEXTS" | awk '{ n += int((NF + 63) / 64) } END { print n }')"
    digits >together
    for i in 0 2 4; do rows "${models[@]:i:2}" --reference "$MODELS/qwen2" --chunk 64 "$TEXTS" && digits; done >alone
    expect_same_file together alone
    TMPDIR=$PWD/absent rows "${models[@]}" --reference "$MODELS/qwen2" --chunk 64 "$TEXTS"
    expect_in stderr "is done again for each"
    expect_equal "$(digits)" "$(cat alone)"
}

# With documents of equal length, the jackknife is the t interval of the documents' own means.
test_the_divergence_has_the_interval_of_its_documents_and_paired_ties() {
    printf '{"text": "%s"}\n' 13579 24680 97531 86420 >digits.jsonl
    local i
    for i in 1 2 3 4; do
        sed -n "${i}p" digits.jsonl >one.jsonl
        rows -m "$TINY" --reference "$MODELS/qwen2" one.jsonl
        expect_equal "$(field tokens)" 5
        field kl_divergence
    done >each
    rows -m "$TINY" -m "twin=$TINY" -m "$MODELS/qwen2" --reference "$MODELS/qwen2" --results results digits.jsonl
    expect_near "$(field kl_divergence_high '.model == "gpt2"')" \
        "$(jq -s '(add / 4) as $mean | $mean + 3.182446305 * (map(pow(. - $mean; 2)) | add / 12 | sqrt)' each)" 1e-6
    succeeds compress_eval report results
    expect_equal "$(sed -n '/^Divergence/,$p' stdout | awk '$1 ~ /^[0-9]/ { print $1, $2 }' | xargs)" "1 qwen2 2 gpt2 3= twin"
}
