# shellcheck shell=bash
# Models on this machine: folders, shards, split files, and the stores of Ollama and LM Studio.
SAMPLES=$ROOT/tests/data/weights
export HF_HUB_OFFLINE=1

unreadable() {
    expect_status 1 list_tensors "$1"
    expect_in stderr "$2"
}

not_located() {
    expect_status 1 locate_model "$1"
    expect_in stderr "$2"
}

located() {
    succeeds locate_model "$1"
    expect_equal "$(cat stdout)" "$2"
}

digest() { list_tensors "$1" | grep ^digest; }

make_shards() {
    mkdir model
    echo '{}' >model/config.json
    cp "$SAMPLES/plain/model.safetensors" model/one.safetensors
    cp "$SAMPLES/nvfp4/model.safetensors" model/two.safetensors
    echo '{"weight_map": {"scalar": "one.safetensors", "a.weight": "two.safetensors"}}' >model/model.safetensors.index.json
}

test_the_size_is_that_of_the_files_in_the_index() {
    make_shards
    local size
    size=$(cat model/*.safetensors | wc -c)
    cp model/{one,consolidated}.safetensors
    succeeds list_tensors model
    expect_in stdout "bytes $size"
    expect_in stdout "a.weight FP4 3x48"
}

test_a_stray_file_yields_to_whole_shards_and_a_stray_index_to_the_file() {
    make_shards
    cp "$SAMPLES/float64/model.safetensors" model
    succeeds list_tensors model
    expect_in stdout "a.weight FP4"
    expect_in stderr "not the model.safetensors beside them"
    echo '{"transformers_weights": "model.safetensors"}' >model/config.json
    succeeds list_tensors model
    expect_in stdout "a F64"
    echo '{"transformers_weights": "one.safetensors"}' >model/config.json
    unreadable model "transformers_weights names one.safetensors"
    echo '{}' >model/config.json
    rm model/{one,two}.safetensors
    succeeds list_tensors model
    expect_in stdout "a F64"
}

test_whole_quantized_models_score_as_in_transformers() {
    local name
    jq -j .text "$SAMPLES/models/nats.json" >text.txt
    for name in gptq awq packed int8; do
        succeeds compress_eval -m "$SAMPLES/models/$name" --tokenizer "$ROOT/tests/data/models/llama" --prefix '#1' \
            --precision exact --format jsonl text.txt
        expect_near "$(field nats)" "$(jq ".nats.$name" "$SAMPLES/models/nats.json")" 0 1e-6
        expect_equal "$(field parameters)" 22112
    done
}

test_gptq_and_awq_are_not_told_apart_by_guessing() {
    cp -r "$SAMPLES/gptq" model
    echo '{}' >model/config.json
    unreadable model "no quantization_config for GPTQ or AWQ"
    cp "$SAMPLES/awq/config.json" model
    unreadable model "does not fit the quantized weight"
}

test_a_missing_cut_or_repeated_shard_is_named() {
    make_shards
    truncate -s -1 model/two.safetensors
    unreadable model "model/two.safetensors: tensor a.weight: its data ends past"
    cp model/{one,two}.safetensors
    unreadable model "stored twice"
    rm model/two.safetensors
    unreadable model "model/two.safetensors: No such file"
    not_located model "two.safetensors is missing"
    mkfifo model/two.safetensors
    unreadable model "not a plain file"
}

test_an_index_cannot_reach_outside_its_folder() {
    make_shards
    cp model/one.safetensors outside.safetensors
    for name in ../outside.safetensors "$PWD/outside.safetensors"; do
        echo "{\"weight_map\": {\"scalar\": \"$name\"}}" >model/model.safetensors.index.json
        unreadable model "not a file inside the model's folder"
    done
}

test_the_digest_follows_the_content_alone() {
    cp -r "$SAMPLES/fp8" model
    local before
    before=$(digest "$SAMPLES/fp8")
    jq -S . "$SAMPLES/fp8/config.json" | sed 's/$/\r/' >model/config.json
    expect_equal "$(digest model)" "$before"
    jq '.rope_theta = 5' "$SAMPLES/fp8/config.json" >model/config.json
    test "$(digest model)" != "$before"
    cp "$SAMPLES/fp8/config.json" model
    printf '!' | dd of=model/model.safetensors bs=1 seek=3000 conv=notrunc status=none
    test "$(digest model)" != "$before"
}

test_any_part_names_a_split_gguf_and_a_missing_one_is_named() {
    cp "$SAMPLES"/split-* .
    located split-00003-of-00003.gguf split-00001-of-00003.gguf
    located . ./split-00001-of-00003.gguf
    succeeds list_tensors split-00001-of-00003.gguf
    expect_in stdout "bytes $(cat split-* | wc -c)"
    cp split-00001-of-00003.gguf renamed.gguf
    unreadable renamed.gguf "the first of 3 parts"
    mv split-0000{3,2}-of-00003.gguf
    unreadable split-00001-of-00003.gguf "it is part 3 of a split model, where part 2 is needed"
    rm split-00002-of-00003.gguf
    unreadable split-00001-of-00003.gguf "split-00002-of-00003.gguf: No such file"
}

test_a_gguf_is_known_by_its_bytes_and_a_path_wins() {
    mkdir acme
    cp "$SAMPLES/codebooks.gguf" acme/tiny:Q8_0
    located acme/tiny:Q8_0 acme/tiny:Q8_0
    succeeds list_tensors acme/tiny:Q8_0
    expect_in stdout "IQ2_XS IQ2_XS 32x256"
    located "$SAMPLES/fp8/model.safetensors" "$SAMPLES/fp8"
}

test_files_that_are_no_model_are_named_for_what_they_are() {
    not_located "$SAMPLES/projector.gguf" "projector (mmproj)"
    not_located "$SAMPLES/adapter.gguf" llama-export-lora
    unreadable "$SAMPLES/rotated.gguf" "rotated basis"
    mkdir model
    not_located model "not a model"
    echo '{}' >model/config.json
    touch model/pytorch_model.bin
    not_located model "python3 -c"
    unreadable model "only in PyTorch's .bin files"
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' >model/model.safetensors
    unreadable model "git lfs pull"
    not_located model/pytorch_model.bin "named by its folder"
}

test_a_quantization_that_cannot_be_read_is_named() {
    cp -r "$SAMPLES/plain" model
    while IFS='|' read -r name settings; do
        echo "{\"quantization_config\": {$settings}}" >model/config.json
        unreadable model "quantized with $name"
    done <<'END'
hqq|"quant_method": "hqq"
gptq marlin|"quant_method": "gptq", "checkpoint_format": "marlin"
gptq adapter|"quant_method": "gptq", "adapter": {"name": "lora"}
awq gemv|"quant_method": "awq", "version": "GEMV"
bitsandbytes int8|"load_in_8bit": true
bitsandbytes fp4|"quant_method": "bitsandbytes", "load_in_4bit": true
compressed-tensors marlin-24|"quant_method": "compressed-tensors", "config_groups": {"a": {"format": "marlin-24"}}
compressed-tensors after a rotation|"quant_method": "compressed-tensors", "transform_config": {"config_groups": {}}
Model Optimizer's W4A8_AWQ|"quant_algo": "W4A8_AWQ"
an unnamed method|"bits": 3
END
}

test_a_block_size_that_is_no_number_is_not_guessed() {
    cp -r "$SAMPLES/fp8" model
    jq '.quantization_config.weight_block_size[0] = "4"' "$SAMPLES/fp8/config.json" >model/config.json
    unreadable model "not a list of two whole numbers"
}

test_a_header_past_the_limit_is_refused_unread() {
    mkdir model
    echo '{}' >model/config.json
    printf '\0\0\0\20\0\0\0\0{' >model/model.safetensors
    truncate -s 300M model/model.safetensors
    unreadable model "268435456 bytes of JSON"
}

# add_to_ollama MANIFEST LAYER_TYPE...
add_to_ollama() {
    local manifest=store/manifests/$1
    shift
    mkdir -p "$(dirname "$manifest")" store/blobs
    cp "$SAMPLES/metadata.gguf" "store/blobs/sha256-$(printf %064d 1)"
    jq -n --arg digest "${DIGEST:-sha256:$(printf %064d 1)}" \
        '{layers: [$ARGS.positional[] | {mediaType: "application/vnd.ollama.image.\(.)", $digest}]}' --args "$@" >"$manifest"
}

test_ollamas_models_are_used_in_place() {
    export OLLAMA_MODELS=store
    add_to_ollama registry.ollama.ai/library/tiny/latest template model projector
    add_to_ollama registry.ollama.ai/acme/tiny/1b-q4_K_M model
    add_to_ollama hf.co/acme/Tiny-GGUF/Q8_0 model
    for name in tiny tiny:latest acme/tiny:1b-q4_k_m hf.co/acme/Tiny-GGUF:Q8_0; do
        located "ollama:$name" "store/blobs/sha256-$(printf %064d 1)"
    done
    not_located ollama:tiny:7b "ollama pull tiny:7b"
    add_to_ollama registry.ollama.ai/library/tiny/tuned model adapter
    not_located ollama:tiny:tuned adapter
    add_to_ollama registry.ollama.ai/library/tiny/cloud
    not_located ollama:tiny:cloud "no weights on this machine"
    DIGEST=sha256:/../../outside add_to_ollama registry.ollama.ai/library/tiny/odd model
    not_located ollama:tiny:odd "not a SHA-256"
}

test_lm_studios_models_are_used_in_place() {
    export HOME=$PWD
    local folder=$HOME/.lmstudio/models/acme/Tiny-GGUF
    mkdir -p "$folder"
    cp "$SAMPLES/metadata.gguf" "$folder/Tiny-Q8_0.gguf"
    cp "$SAMPLES/projector.gguf" "$folder/mmproj-Tiny-Q8_0.gguf"
    located lmstudio:acme/Tiny-GGUF "$folder/Tiny-Q8_0.gguf"
    cp "$folder"/Tiny-{Q8_0,Q4_K_M}.gguf
    expect_status 2 locate_model "$folder"
    located "$folder:Q4_K_M" "$folder/Tiny-Q4_K_M.gguf"
    mv .lmstudio/models moved
    not_located lmstudio:acme/Tiny-GGUF "not found in"
    echo "{\"downloadsFolder\": \"$PWD/moved\"}" >.lmstudio/settings.json
    located lmstudio:acme/Tiny-GGUF:Q8_0 "$PWD/moved/acme/Tiny-GGUF/Tiny-Q8_0.gguf"
}
