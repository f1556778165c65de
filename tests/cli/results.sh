# shellcheck shell=bash
# The results folder: resuming, versions and shards.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"

FORMAT_1=$ROOT/tests/data/results_format_1

report() { succeeds compress_eval report --format jsonl "$@"; }

# new_windows ARGUMENT...: scores into ./results, and prints how many windows that took.
new_windows() {
    local before
    before=$(stored_windows results)
    rows --results results "$@"
    echo $(($(stored_windows results) - before))
}

test_a_second_run_and_a_report_repeat_the_first_without_work() {
    expect_equal "$(new_windows -m "$TINY" -m xz --chunk 512,1024 "$TEXTS")" $((7 + 6 + 6))
    mv stdout first
    expect_equal "$(new_windows -m "$TINY" -m xz --chunk 512,1024 "$TEXTS")" 0
    expect_same_file stdout first
    report results
    expect_same_file stdout first
    ! grep -rqi -e ferry -e "$ROOT" results || fail "the folder holds text or a path"
}

test_a_new_document_or_model_costs_only_its_own_work() {
    mkdir corpus && echo "The first." >corpus/a.txt
    expect_equal "$(new_windows -m "$TINY" corpus)" 1
    echo "The second." >corpus/b.txt
    expect_equal "$(new_windows -m "$TINY" corpus)" 1
    cp -r "$TINY" moved && cp corpus/a.txt corpus/copy.txt
    expect_equal "$(new_windows -m moved -m "$MODELS/gpt_neox" corpus)" 3
    digits >resumed
    rows -m moved -m "$MODELS/gpt_neox" corpus
    expect_equal "$(digits)" "$(cat resumed)"
}

test_nothing_that_changed_is_answered_from_old_results() {
    local options
    cp -r "$TINY" model && echo "In the beginning." >text.txt
    expect_equal "$(new_windows -m model text.txt)" 1
    for options in "--chunk 512" "--stride 512" "--prefix </s>" "--precision exact" "--protocol hf" "--reference model"; do
        # shellcheck disable=SC2086
        expect_equal "$(new_windows -m model text.txt $options)" 1
    done
    printf '\1' | dd of=model/model.safetensors bs=1 seek=100000 conv=notrunc status=none
    touch -r "$TINY/model.safetensors" model/model.safetensors
    expect_equal "$(new_windows -m model text.txt)" 1
    edit_json model/config.json '.layer_norm_epsilon = 0.01'
    expect_equal "$(new_windows -m model text.txt)" 1
    edit_json model/tokenizer.json '.model.merges |= .[:2]'
    expect_equal "$(new_windows -m model text.txt)" 1
    echo "In the beginning!" >text.txt
    expect_equal "$(new_windows -m model text.txt)" 1
}

test_a_model_that_comes_to_lie_in_another_s_place_replaces_it() {
    echo one >a.txt && echo two >b.txt && cp -r "$TINY" m
    rows -m m --results results a.txt b.txt
    rm -r m && cp -r "$MODELS/llama" m
    rows -m m --results results a.txt
    mv stdout latest
    expect_status 1 compress_eval report results --format jsonl
    expect_equal "$(head -n 1 stdout)" "$(cat latest)"
    expect_in stderr "older version of the model"
    truncate -s 1000 m/model.safetensors
    expect_status 1 compress_eval -m m --results results b.txt
    expect_status 1 compress_eval report results --format jsonl
    expect_equal "$(field compression_rate | xargs)" "null null"
    rm -r m && cp -r "$TINY" m
    expect_equal "$(new_windows -m m a.txt b.txt)" 0
    report results
}

test_different_models_of_one_name_are_all_shown() {
    mkdir a b && cp -r "$TINY" a/final && cp -r "$MODELS/llama" b/final && echo one >a.txt
    rows -m a/final --results results a.txt
    rows -m b/final --results results a.txt
    report results
    expect_equal "$(field model | xargs)" "a/final b/final"
    rows -m a/final -m b/final --results results a.txt
    mv stdout together
    report results
    expect_same_file stdout together
    rows -m "m=$TINY" --results first a.txt
    rows -m "m=$MODELS/llama" --results second a.txt
    report first second
    jq -se 'length == 2 and all(.model == "m (\(.model_hash[:8]))")' stdout
}

test_the_same_weights_with_another_tokenizer_are_another_model() {
    mkdir a b && cp -r "$TINY" a/final && cp -r "$TINY" b/final && echo "In the beginning." | tee a.txt >b.txt
    edit_json b/final/tokenizer.json '.model.merges |= .[:2]'
    rows -m a/final --results results a.txt && cp stdout a.jsonl
    rows -m b/final --results results a.txt && cp stdout b.jsonl
    report results
    expect_equal "$(field model | xargs) $(field nats | xargs)" "a/final b/final $(jq .nats a.jsonl b.jsonl | xargs)"
    rows -m b/final b.txt && mv stdout b.jsonl
    expect_status 1 compress_eval report a.jsonl b.jsonl
    expect_in stderr "two different models"
    mv b/final a/other
    rows -m m=a/final --results named a.txt && rows -m m=a/other --results named a.txt
    report named
    expect_equal "$(field model | sort -u | wc -l)" 2
}

# lm-eval's chunk is the model's context, which a damaged model does not tell.
test_a_mended_model_is_no_longer_missed_at_another_s_context() {
    echo one >a.txt && cp -r "$MODELS/llama" m && truncate -s 100 m/model.safetensors
    expect_status 1 compress_eval -m "$TINY" -m m --protocol lm-eval --results results a.txt
    expect_status 1 compress_eval report results
    cp "$MODELS/llama/model.safetensors" m
    rows -m "$TINY" -m m --protocol lm-eval --results results a.txt
    report results
    expect_equal "$(field chunk | xargs)" "1024 4096"
}

test_a_name_that_failed_stands_for_the_model_that_it_is_pointed_at_later() {
    echo one >a.txt && head -c 100 "$TINY.gguf" >damaged.gguf
    expect_status 1 compress_eval -m m=damaged.gguf --results results a.txt
    rows -m "m=$TINY" --results results a.txt
    report results
    expect_equal "$(field model)" m
    expect_status 1 compress_eval -m m=damaged.gguf --results results a.txt
    expect_status 1 compress_eval report results --format jsonl
    expect_equal "$(field model | wc -l)" 2
}

test_a_reference_that_fails_is_named_once_and_no_model_is_blamed() {
    need_full_speed
    seq 20000 >long.txt && cp -r "$TINY" base
    compress_eval -m "$MODELS/mistral" -m "$MODELS/qwen2" --reference base --threads 1 --chunk 64 --results results \
        long.txt >/dev/null 2>errors &
    wait_until has_records
    touch base/model.safetensors
    ! wait $! || fail "the run did not fail"
    expect_equal "$(cat errors)" "compress_eval: --reference base: its files changed while they were being read"
    expect_status 1 compress_eval report results
    expect_not_in stderr "the model failed"
}

test_a_sample_or_a_rougher_run_displaces_nothing() {
    local notes=$FORMAT_1/texts/notes.jsonl
    rows -m "$TINY" --precision exact --by kind --results results "$notes"
    mv stdout finest
    rows -m "$TINY" --precision fast --results results "$notes"
    rows -m "$TINY" -m xz --max-bytes 60 --results results "$notes"
    report results --selection whole
    expect_same_file stdout finest
    succeeds compress_eval report results
    expect_equal "$(grep -c '^Protocol' stdout), $(grep -c 'sample of 60 bytes' stdout)" "2, 1"
    rows -m "$TINY" --reference "$MODELS/qwen2" --by kind --results results "$notes"
    field kl_divergence >divergences
    rows -m "$TINY" --results results "$notes"
    report results --selection whole
    expect_equal "$(field nats)" "$(jq .nats finest)"
    expect_equal "$(field kl_divergence)" "$(cat divergences)"
}

# A finer result of format 1 stands while today's arithmetic agrees with it.
test_mended_arithmetic_displaces_a_finer_result_that_was_wrong() {
    cp -r "$FORMAT_1/folder" results
    rows -m "$MODELS/llama" --by kind --chunk 64 --results results "$FORMAT_1/texts/notes.jsonl"
    report results --model llama
    expect_equal "$(field precision '.group == null')" exact
    sed -i -s '/check/!s/"micronats":/&1/' results/records/*/*.jsonl
    report results --model llama
    expect_equal "$(field precision '.group == null')" high
}

test_a_mistyped_or_deleted_path_renames_no_model() {
    mkdir run && cp -r "$TINY" run/final && echo one >a.txt
    HF_HUB_OFFLINE=1 expect_status 1 compress_eval -m rnu/final -m xz --results results a.txt
    rows -m run/final --results results a.txt
    rm -r run/final
    report results
    expect_equal "$(field model | xargs)" "xz final"
    HF_HUB_OFFLINE=1 expect_status 1 compress_eval -m run/final -m xz --results results a.txt
    report results
    expect_equal "$(field model | xargs)" "xz final"
}

test_a_changed_digit_is_found_and_scored_again() {
    rows -m "$TINY" --results results "$TEXTS"
    digits >first
    sed -i -E '2s/"micronats":([0-9])([0-9])/"micronats":\2\1\1/' results/records/*/*.jsonl
    expect_status 1 compress_eval report results
    expect_in stderr "passed over 1 damaged line"
    expect_equal "$(new_windows -m "$TINY" "$TEXTS")" 1
    expect_equal "$(digits)" "$(cat first)"
    printf x | dd of="$(echo results/totals/*)" bs=1 seek=150 conv=notrunc status=none
    report results
    expect_equal "$(digits)" "$(cat first)"
}

test_datasets_that_share_documents_score_them_once() {
    head -n 2 "$TEXTS" >part.jsonl
    expect_equal "$(new_windows -m "$TINY" "$TEXTS" part.jsonl)" 6
    digits >shared
    rows -m "$TINY" "$TEXTS" part.jsonl
    expect_equal "$(digits)" "$(cat shared)"
}

test_results_from_other_text_are_not_ranked_together() {
    echo one >a.txt
    rows -m gzip --results results a.txt
    echo two >a.txt
    rows -m xz --results results a.txt
    expect_status 1 compress_eval report results --format jsonl
    expect_equal "$(field model .missing)" gzip
}

test_one_long_document_resumes_after_kill_9() {
    need_full_speed
    seq 60000 >long.txt
    compress_eval -m "$TINY" --threads 1 --chunk 128 --results results long.txt &
    wait_until has_records
    kill -KILL $!
    expect_status 137 wait $!
    expect_status 1 compress_eval report results
    rows -m "$TINY" --chunk 128 --results results long.txt
    expect_in stderr "is in results already"
    expect_equal "$(stored_windows results)" $((($(field tokens) + 127) / 128))
    digits >resumed
    rows -m "$TINY" --chunk 128 long.txt
    expect_equal "$(digits)" "$(cat resumed)"
}

test_a_full_disk_stops_the_run_and_loses_nothing() {
    local arguments=(-m "$TINY" -m xz --chunk 16 "$TEXTS")
    expect_status 1 bash -c 'trap "" XFSZ; ulimit -f 8; exec compress_eval "$@"' - "${arguments[@]}" --results results
    expect_in stderr "cannot write"
    has_records
    rows "${arguments[@]}" --results results
    digits >resumed
    rows "${arguments[@]}"
    expect_equal "$(digits)" "$(cat resumed)"
}

test_damaged_lines_are_named_and_scored_again() {
    rows -m "$TINY" --results results "$TEXTS"
    digits >first
    sed -i '3s/"tokens":/"tokens":-/' results/records/*/*.jsonl
    sed -i '$d' results/documents/*.jsonl
    expect_status 1 compress_eval report results
    expect_in stderr "list of documents is damaged"
    expect_equal "$(new_windows -m "$TINY" "$TEXTS")" 1
    expect_in stderr ".jsonl:3: passed over 1 damaged line"
    report results
    expect_equal "$(digits)" "$(cat first)"
}

test_a_later_format_is_refused() {
    rows -m xz --results results "$TEXTS"
    sed -i '1s/"version":2/"version":3/' results/records/*/*.jsonl
    expect_status 1 compress_eval report results
    expect_in stderr "format version 3"
    mkdir empty
    expect_status 1 compress_eval report empty
    expect_in stderr "holds no results"
}

test_shards_run_at_once_and_merge_to_the_unsharded_digits() {
    jq -j .text "$TEXTS" >lone.txt
    local arguments=(-m "$TINY" -m zstd --reference "$MODELS/qwen2" --chunk "32,100" --threads 1 "$TEXTS" lone.txt) k
    for k in 0 1 2; do compress_eval "${arguments[@]}" --results results --shard "$k/3" >"out.$k" & done
    wait
    expect_equal "$(cat out.*)" ""
    cp -r results copy
    report results copy
    digits >merged
    rows "${arguments[@]}"
    expect_equal "$(digits)" "$(cat merged)"
}

test_missing_shards_are_named() {
    for k in 0 2 6; do succeeds compress_eval -m "$TINY" --chunk 16 --results results --shard "$k/7" "$TEXTS"; done
    expect_status 1 compress_eval report results
    expect_in stderr "shards 1,3-5 of 7 are missing"
    expect_status 1 compress_eval report results --format jsonl
    expect_equal "$(field compression_rate)" null
}

test_shards_are_even() {
    local k
    seq 4000 >huge.txt
    seq 900 | jq -c '{text: ("x" * (if . % 3 == 0 then 60 else 5 end) + "\(.)")}' >periodic.jsonl
    for dataset in huge.txt periodic.jsonl; do
        for k in 0 1 2; do
            succeeds compress_eval -m "$TINY" --threads 1 --chunk 64 --results "$dataset.$k" --shard "$k/3" "$dataset"
            jq -s 'map(.tokens) | add' "$dataset.$k"/records/*/*.jsonl
        done | jq -se 'length == 3 and max - min <= 128'
    done
}

test_gnu_parallel_runs_the_shards() {
    need_program parallel
    seq 0 3 | PARALLEL_HOME=$PWD parallel compress_eval -m "$TINY" --threads 1 --results results --shard {}/4 "$TEXTS"
    report results
    digits >merged
    rows -m "$TINY" "$TEXTS"
    expect_equal "$(digits)" "$(cat merged)"
}

test_the_slurm_script_maps_array_tasks_to_shards() {
    for task in 0 1; do
        SHARDS=2 SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_PER_TASK=1 \
            bash "$ROOT/docs/shards.sbatch" -m "$TINY" --results results "$TEXTS"
    done
    report results
    expect_equal "$(field documents)" 6
}

# The folder and its rows are as version 0.1.0 wrote them.
test_a_folder_of_format_1_opens_whole_and_can_be_added_to() {
    cp -r "$FORMAT_1/folder" results
    report results
    jq -ne --slurpfile old "$FORMAT_1/rows.jsonl" --slurpfile new stdout '($old | length) == ($new | length) and
        all([$old, $new] | transpose[]; .[1] as $row | .[0] | to_entries | all(.value as $was | $row[.key] |
            . == $was or (type == "number" and (. - $was | fabs) < 1e-12 * ($was | fabs))))'
    diff -r results "$FORMAT_1/folder"
    # The baseline's records still serve; the engine's are of older arithmetic.
    expect_equal "$(new_windows -m gzip --by kind --chunk 64 "$FORMAT_1/texts/notes.jsonl")" 0
    expect_equal "$(new_windows -m "$TINY" -m "$MODELS/qwen2" --by kind --chunk 64 "$FORMAT_1/texts/notes.jsonl")" 10
    report results
    expect_equal "$(field model '.group == null' | xargs)" "gpt2 gpt2 gzip llama qwen2"
}

# A killed run left only the first, unread, lines of the models that were yet to come.
test_a_model_of_format_1_is_the_one_that_a_later_run_finds_under_its_name() {
    cp -r "$FORMAT_1/folder" results && cp -r "$MODELS/llama" llama
    local options=(--by kind --chunk 64 --results results "$FORMAT_1/texts/notes.jsonl")
    { jq -sc '.[0]' results/plans/* &&
        jq -sc 'map(select(.model == "llama" and (.scorer | not)))[0] | .model = "qwen2"' results/plans/*; } >killed.jsonl
    mv killed.jsonl results/plans
    expect_status 1 compress_eval report results
    rows -m "$MODELS/qwen2" -m llama "${options[@]}"
    cp "$MODELS"/mistral/* llama
    rows -m llama "${options[@]}"
    report results
    expect_equal "$(field model '.group == null' | sort -u | xargs)" "gpt2 gzip llama qwen2"
}
