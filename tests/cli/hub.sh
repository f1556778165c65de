# shellcheck shell=bash
# Models by Hub name, against tests/support/mock_hub.py.
# shellcheck source=tests/support/hub.sh
. "$ROOT/tests/support/hub.sh"
SAMPLES=$ROOT/tests/data/weights
CACHE=home/.cache/huggingface/hub
BLOBS=$CACHE/models--acme--tiny/blobs
WEIGHTS=$SAMPLES/nf4/model.safetensors
CHECKSUM=$(sha256sum "$WEIGHTS" | cut -d' ' -f1)

add_model() {
    mkdir -p "hub/$1"
    cp "$SAMPLES"/nf4/* "hub/$1"
    echo '{"model": {}}' >"hub/$1/tokenizer.json"
}

add_ggufs() {
    mkdir -p hub/acme/gguf
    for name in "$@"; do cp "$SAMPLES/metadata.gguf" "hub/acme/gguf/$name"; done
}

start_hub() {
    add_model acme/tiny
    serve_hub
}

faults() { printf '%s\n' "$@" >faults; }
expect_requests() { expect_equal "$(wc -l <requests)" "$1"; }
expect_weights() { expect_same_file "$(cat stdout)/model.safetensors" "$WEIGHTS"; }
refused() {
    expect_status 1 locate_model "$1"
    expect_in stderr "$2"
}

test_a_download_fills_the_cache_as_hugging_faces_client_does() {
    start_hub
    cp "$WEIGHTS" hub/acme/tiny/consolidated.safetensors
    succeeds locate_model acme/tiny
    expect_weights
    local folder=$PWD/$CACHE/models--acme--tiny commit
    commit=$(cat "$folder/refs/main")
    expect_equal "$(wc -c <"$folder/refs/main")" 40
    expect_equal "$(cat stdout)" "$folder/snapshots/$commit"
    expect_equal "$(readlink "$(cat stdout)/model.safetensors")" "../../blobs/$CHECKSUM"
    test -f "$folder/.no_exist/$commit/tokenizer_config.json"
    expect_not_in requests consolidated
    expect_equal "$(grep -c /resolve/main/ requests)" 1
}

test_a_warm_cache_costs_one_request_and_a_commit_none() {
    start_hub
    add_ggufs a-Q4_0.gguf a-Q8_0.gguf
    for name in acme/gguf:Q8_0 acme/tiny; do
        succeeds locate_model "$name"
        : >requests
        succeeds locate_model "$name"
        expect_requests 1
    done
    succeeds locate_model "acme/tiny@$(basename "$(cat stdout)")"
    expect_requests 1
}

test_a_branch_that_moved_brings_only_what_changed() {
    start_hub
    add_ggufs a-Q8_0.gguf
    succeeds locate_model acme/tiny
    succeeds locate_model acme/gguf:Q8_0
    echo '{"new": 1}' >hub/acme/tiny/tokenizer.json
    cp "$SAMPLES/types.gguf" hub/acme/gguf/a-Q8_0.gguf
    : >requests
    succeeds locate_model acme/tiny
    expect_in "$(cat stdout)/tokenizer.json" new
    expect_not_in requests /storage/
    succeeds locate_model acme/gguf:Q8_0
    expect_same_file "$(cat stdout)" "$SAMPLES/types.gguf"
}

test_a_tokenizer_needs_no_weights() {
    start_hub
    succeeds locate_model --tokenizer acme/tiny@refs/pr/1
    test -f "$(cat stdout)/tokenizer.json"
    expect_in requests /resolve/refs%2Fpr%2F1/
    expect_not_in requests safetensors
    HF_HUB_OFFLINE=1 refused acme/tiny@refs/pr/1 "the cache lacks the weights, and HF_HUB_OFFLINE is set"
}

test_a_tiktoken_file_stands_in_for_tokenizer_json() {
    start_hub
    rm hub/acme/tiny/tokenizer.json
    expect_status 1 locate_model --tokenizer acme/tiny
    expect_not_in stderr AutoModel
    echo 'IQ== 0' >hub/acme/tiny/tiktoken.model
    echo '{}' >hub/acme/tiny/added_tokens.json
    succeeds locate_model --tokenizer acme/tiny
    ls "$(cat stdout)"/{tiktoken.model,added_tokens.json}
    cp -r hub/acme/{tiny,meta}
    mv hub/acme/meta/{tiktoken,tokenizer}.model
    succeeds locate_model --tokenizer acme/meta
    ls "$(cat stdout)/tokenizer.model"
}

test_the_token_follows_a_relative_redirect_and_never_reaches_the_other_port() {
    start_hub
    add_model gated/tiny
    HF_TOKEN=hf_secret succeeds locate_model renamed/tiny
    expect_weights
    grep /storage/ requests >storage
    expect_in storage 'signature=a%2Fb'
    expect_not_in storage hf_secret
    if grep -r hf_secret home; then fail "the token is in the cache"; fi
}

test_the_token_comes_from_the_environment_or_its_file() {
    start_hub
    add_model gated/tiny
    refused gated/tiny "the model is gated: accept its terms on its page at the Hub, and set HF_TOKEN"
    mkdir -p home/.cache/huggingface
    printf 'hf_secret\r\n' >home/.cache/huggingface/token
    HF_TOKEN=hf_other refused gated/tiny "check that your token"
    HF_HUB_DISABLE_IMPLICIT_TOKEN=1 refused gated/tiny gated
    succeeds locate_model gated/tiny
    HUGGING_FACE_HUB_TOKEN=hf_secret HF_HOME=elsewhere succeeds locate_model gated/tiny
    expect_in stdout elsewhere/hub/models--gated--tiny
}

test_the_token_reaches_no_message() {
    start_hub
    faults "HEAD config 400"
    HF_TOKEN=hf_secret refused acme/tiny "status 400: no luck for Bearer [key]"
    HF_TOKEN=$'hf_secret\nX-More: 1' refused acme/tiny "holds a character"
    expect_not_in stderr hf_secret
}

test_a_corrupt_short_or_long_body_never_enters_the_cache() {
    start_hub
    for case in "corrupt does not match its checksum" "long more than the file's" "short of its 40969 bytes"; do
        rm -f "$BLOBS"/*.incomplete
        faults "GET storage ${case%% *}"
        refused acme/tiny "${case#* }"
        test ! -e "$BLOBS/$CHECKSUM"
        test -z "$(find home -name model.safetensors)"
    done
    faults "GET config corrupt"
    HF_HUB_CACHE=other refused acme/tiny "config.json: the download does not match"
    succeeds locate_model acme/tiny
    expect_weights
}

test_a_broken_connection_resumes() {
    start_hub
    faults "GET storage hang-up-halfway" "GET storage 503" "GET storage hang-up-halfway" "HEAD config 429"
    succeeds locate_model acme/tiny
    expect_weights
    expect_in requests "bytes=$(($(wc -c <"$WEIGHTS") / 2))-"
    expect_in stderr "status 429; trying again in 0 s"
}

test_what_an_earlier_run_left_is_resumed_or_replaced() {
    start_hub
    for case in "$WEIGHTS none" "$WEIGHTS ignore-range" "$SAMPLES/types.gguf none"; do
        rm -rf home
        mkdir -p "$BLOBS"
        head -c 1000 "${case% *}" >"$BLOBS/$CHECKSUM.incomplete"
        faults "GET storage ${case##* }"
        : >requests
        succeeds locate_model acme/tiny
        expect_weights
        expect_in requests bytes=1000-
    done
}

test_retries_come_to_an_end() {
    start_hub
    faults "HEAD config "{500,502,503,504,408,503,503}
    refused acme/tiny "status 503"
    expect_requests 6
}

test_runs_side_by_side_download_once() {
    start_hub
    local pids=()
    for i in 1 2 3; do
        locate_model acme/tiny >"path$i" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    expect_same_file "$(cat path3)/model.safetensors" "$WEIGHTS"
    expect_equal "$(grep -c /storage/ requests)" 1
}

test_offline_or_unreachable_the_cache_serves() {
    start_hub
    add_ggufs a-Q4_0.gguf a-Q8_0.gguf
    HF_HUB_OFFLINE=yes refused acme/tiny "not in the Hub's cache either, and HF_HUB_OFFLINE is set"
    expect_requests 0
    succeeds locate_model acme/tiny
    succeeds locate_model acme/gguf:Q8_0
    : >requests
    TRANSFORMERS_OFFLINE=True succeeds locate_model acme/tiny
    HF_HUB_OFFLINE=1 succeeds locate_model acme/gguf:Q8_0
    HF_HUB_OFFLINE=1 refused acme/gguf:Q4_0 "only the cache was searched"
    expect_requests 0
    for fault in hang-up 503 404; do
        faults "HEAD config $fault"
        succeeds locate_model acme/tiny
        expect_weights
        expect_in stderr "using the cached copy"
    done
}

test_a_failed_update_leaves_the_old_revision_usable() {
    start_hub
    succeeds locate_model acme/tiny
    echo more >>hub/acme/tiny/model.safetensors
    faults "GET storage corrupt"
    refused acme/tiny checksum
    HF_HUB_OFFLINE=1 succeeds locate_model acme/tiny
    expect_weights
}

test_what_the_hub_lacks_is_named() {
    start_hub
    refused acme/other "acme/other: no such file or folder, and the Hub shows no such model"
    refused acme/tiny@v9 'no revision "v9"'
    refused acme/tiny:Q4_K_M "no GGUF file"
    : >requests
    refused ./acme/tiny "not a Hub name"
    expect_status 2 locate_model acme/tiny@../../x
    expect_requests 0
}

test_only_the_shards_in_the_index_are_fetched_and_a_missing_one_is_named() {
    start_hub
    mv hub/acme/tiny/{model,one}.safetensors
    cp hub/acme/tiny/{one,spare}.safetensors
    echo '{"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}' >hub/acme/tiny/model.safetensors.index.json
    refused acme/tiny "two.safetensors is missing"
    cp "$WEIGHTS" hub/acme/tiny
    succeeds locate_model acme/tiny
    expect_weights
    cp "$SAMPLES/mxfp4/model.safetensors" hub/acme/tiny/two.safetensors
    succeeds locate_model acme/tiny
    expect_not_in requests spare
    succeeds list_tensors "$(cat stdout)"
    expect_in stdout "single.weight NF4 5x40"
    expect_in stdout "experts.down_proj FP4 6x64"
}

test_no_name_from_the_hub_reaches_outside_the_cache() {
    start_hub
    faults "HEAD config bad-commit"
    refused acme/tiny "lacks the file's commit or checksum"
    faults "HEAD model.safetensors$ bad-etag"
    refused acme/tiny "lacks the file's commit or checksum"
    faults "GET safetensors local-file"
    refused acme/tiny "not HTTP or HTTPS"
    faults "GET tree escape"
    refused acme/tiny:Q8_0 "no GGUF file"
    rm hub/acme/tiny/model.safetensors
    echo '{"weight_map": {"a": "../../escaped"}}' >hub/acme/tiny/model.safetensors.index.json
    refused acme/tiny "not a file inside the model's folder"
    test -z "$(find . -name 'escaped*')"
}

test_a_quantization_picks_its_file() {
    start_hub
    add_ggufs a-{BF16,F16,IQ4_XS,Q4_K,Q4_K_M,UD-Q4_K_XL,Q8_0}.gguf "b c.q8_0.gguf" mmproj-F16.gguf a-00{10..30}.txt
    for case in F16=a-F16 q4_k_m=a-Q4_K_M Q4_K=a-Q4_K Q4_K_XL=a-UD-Q4_K_XL "b c.q8_0.gguf=b c.q8_0"; do
        succeeds locate_model "hf.co/acme/gguf:${case%=*}"
        expect_equal "$(basename "$(cat stdout)")" "${case#*=}.gguf"
    done
    expect_status 2 locate_model acme/gguf:Q8_0
    expect_in stderr "after the colon: a-Q8_0.gguf, b c.q8_0.gguf"
    expect_status 2 locate_model acme/gguf
    expect_not_in stderr mmproj
    refused acme/gguf:Q4_XS 'no file fits "Q4_XS"; it has a-BF16.gguf, '
}

test_a_split_gguf_comes_whole() {
    start_hub
    mkdir -p hub/acme/gguf/Q6_K
    cp "$SAMPLES"/split-* hub/acme/gguf/Q6_K
    succeeds locate_model --tokenizer acme/gguf
    expect_not_in requests 00002-of
    succeeds locate_model acme/gguf:Q6_K
    succeeds list_tensors "$(cat stdout)"
    expect_in stdout "parameters 36"
}

test_what_cannot_be_scored_is_refused_before_its_weights_come() {
    start_hub
    for name in awq mlx bin adapter spm; do add_model "acme/$name"; done
    add_ggufs mmproj-F16.gguf
    echo '{"quantization_config": {"quant_method": "awq", "version": "gemv"}}' >hub/acme/awq/config.json
    echo '{"quantization": {"bits": 4, "group_size": 64}}' >hub/acme/mlx/config.json
    mv hub/acme/bin/{model.safetensors,pytorch_model.bin}
    mv hub/acme/adapter/{,adapter_}config.json
    mv hub/acme/adapter/{model.safetensors,adapter_model.bin}
    rm hub/acme/spm/tokenizer.json
    printf '\n\016\n\005<unk>' >hub/acme/spm/tokenizer.model
    refused acme/awq "quantized with awq"
    refused acme/mlx "MLX weights"
    refused acme/bin "only in PyTorch's .bin files. This command"
    refused acme/adapter "read only from adapter_model.safetensors"
    refused acme/spm "it has no tokenizer.json. This command"
    refused acme/gguf projectors
    expect_not_in requests /storage/
    expect_not_in requests pytorch_model
}

test_an_unknown_architecture_or_an_encoder_is_refused_before_its_weights_come() {
    start_hub
    echo 'Some text.' >text.txt
    for case in 'novel:does not know the architecture "novel"' 'bert:an encoder'; do
        add_model "acme/${case%%:*}"
        echo "{\"model_type\": \"${case%%:*}\"}" >"hub/acme/${case%%:*}/config.json"
        expect_status 1 compress_eval -m "acme/${case%%:*}" text.txt
        expect_in stderr "${case#*:}"
    done
    expect_not_in requests model.safetensors
}

test_a_stale_token_is_dropped_and_named() {
    start_hub
    add_model gated/tiny
    HF_TOKEN=hf_stale succeeds locate_model acme/tiny
    expect_weights
    expect_in stderr "refused your token (status 401: Invalid credentials"
    expect_equal "$(grep -c hf_stale requests)" 1
    HF_TOKEN=hf_stale refused gated/tiny "refused your token"
    faults "HEAD config 403"
    refused gated/tiny "denies access (status 403: no luck"
}

test_the_token_passes_no_proxy_that_could_read_it() {
    start_hub
    # A proxy is asked for a whole address.
    HF_TOKEN=hf_secret http_proxy=$HF_ENDPOINT no_proxy='' NO_PROXY='' succeeds locate_model acme/tiny
    expect_equal "$(grep ' http://' requests | cut -d' ' -f3 | sort -u)" None
}

test_the_rate_limits_time_counts_only_when_it_is_used_up() {
    start_hub
    faults "HEAD config r=2990;t=280" "HEAD config r=0;t=0"
    succeeds locate_model acme/tiny
    expect_equal "$(grep -o 'again in .*' stderr | paste -s)" $'again in 0 s\tagain in 1 s'
}

test_a_file_of_unknown_length_is_still_checked() {
    start_hub
    faults "HEAD config no-length" "GET config corrupt"
    refused acme/tiny "does not match its checksum"
    faults "HEAD config no-length"
    succeeds locate_model acme/tiny
    expect_same_file "$(cat stdout)/config.json" hub/acme/tiny/config.json
}

test_a_very_large_file_comes_in_ranges() {
    start_hub
    faults "HEAD safetensors$ huge" "GET storage first-part" "GET storage 400"
    refused acme/tiny "status 400"
    expect_equal "$(grep /storage/ requests | cut -d' ' -f4 | paste -s)" $'bytes=0-1073741823\tbytes=1000-1073741824'
}

test_a_glob_lists_every_model_and_what_is_left_to_download() {
    start_hub
    add_ggufs a-{Q4_K_M,IQ2_XS,IQ2_XS-imatrix,MTP-F16}.gguf {mmproj,mtp,eagle3}-a-Q4_K_M.gguf a.imatrix.gguf
    mkdir hub/acme/gguf/Q6_K
    cp "$SAMPLES"/split-* hub/acme/gguf/Q6_K
    cp "$SAMPLES/types.gguf" hub/acme/gguf/a-Q4_K_M.gguf
    local small large split
    small=$(wc -c <"$SAMPLES/metadata.gguf") large=$(wc -c <"$SAMPLES/types.gguf") split=$(cat "$SAMPLES"/split-* | wc -c)
    succeeds locate_model acme/gguf:Q4_K_M
    succeeds locate_model 'acme/gguf:*'
    sort -k2,2n -s >expected <<END
acme/gguf:F16 $small $small
acme/gguf:Q4_K_M $large 0
acme/gguf:Q6_K $split $split
acme/gguf:a-IQ2_XS-imatrix.gguf $small $small
acme/gguf:a-IQ2_XS.gguf $small $small
END
    expect_same_file stdout expected
    succeeds locate_model 'hub/acme/gguf:q*'
    expect_equal "$(cut -d' ' -f1,3 stdout | sort | paste -s)" $'hub/acme/gguf:Q4_K_M 0\thub/acme/gguf:Q6_K 0'
    refused 'acme/gguf:Q9*' 'no file fits "Q9*"'

    find home -name '*.gguf' -o -path '*/blobs/*' | sort >before
    succeeds locate_model --remove 'acme/gguf:*'
    expect_equal "$(grep -c /snapshots/ stdout)" 5
    find home -name '*.gguf' -o -path '*/blobs/*' | sort >after
    expect_same_file before after
}

add_dataset() {
    mkdir -p hub/acme/text/data/{da,en}
    for name in README.md data/da/{9,10}.parquet data/en/1.parquet data/top.jsonl; do echo "$name" >"hub/acme/text/$name"; done
}
expect_listed() {
    succeeds locate_model "hf://datasets/acme/text$1"
    expect_equal "$(cut -d' ' -f1 stdout | paste -sd' ')" "$2"
}

test_a_datasets_glob_picks_files_and_downloads_none() {
    start_hub
    add_dataset
    expect_listed '/data/da/*' "data/da/9.parquet data/da/10.parquet"
    expect_in stdout "data/da/9.parquet 18"
    expect_in requests "/api/datasets/acme/text/tree/"
    expect_in requests "/data%2Fda?recursive=true"
    expect_listed '@refs/convert/parquet/**/1*.parquet' "data/da/10.parquet data/en/1.parquet"
    expect_listed '@refs%2Fpr%2F1/data/*.jsonl' data/top.jsonl
    expect_listed /data/en/ data/en/1.parquet
    expect_listed "" "README.md data/da/9.parquet data/da/10.parquet data/en/1.parquet data/top.jsonl"
    refused 'hf://datasets/acme/text/*.parquet' 'no file fits "*.parquet"; it has files such as data/'
    refused 'hf://datasets/acme/text/other/*' 'no file fits "other/*"'
    refused hf://datasets/acme/other "shows no such dataset"
    for name in hf://acme/text hf://datasets/text hf://datasets/acme/text/../x; do expect_status 2 locate_model "$name"; done
    expect_not_in requests /storage/
}

test_offline_a_dataset_lists_the_same_files_and_names_one_that_is_not_there() {
    start_hub
    add_dataset
    succeeds locate_model 1 'hf://datasets/acme/text/data/*/*'
    expect_same_file "$(cat stdout)" hub/acme/text/data/da/10.parquet
    expect_in stdout "$CACHE/datasets--acme--text/snapshots/"
    expect_in requests "GET /datasets/acme/text/resolve/"
    : >requests
    succeeds locate_model 1 'hf://datasets/acme/text/data/*/*'
    expect_requests 1
    export HF_HUB_OFFLINE=1
    expect_listed '/data/da/*' "data/da/9.parquet data/da/10.parquet"
    succeeds locate_model 1 'hf://datasets/acme/text/data/*/*'
    expect_status 1 locate_model 0 'hf://datasets/acme/text/data/*/*'
    expect_in stderr "the cache lacks data/da/9.parquet, and HF_HUB_OFFLINE is set"
    expect_requests 1
}

# ollama_blob: stores standard input, and prints its digest.
ollama_blob() {
    local sum
    sum=$(tee blob | sha256sum | cut -d' ' -f1)
    mv blob "store/blobs/sha256-$sum"
    echo "sha256:$sum"
}

test_ollamas_newer_manifests_win_and_a_list_gives_its_gguf() {
    mkdir -p store/blobs store/manifests-v2/ollama.com/library/tiny store/manifests/registry.ollama.ai/library/tiny
    local weights child tags=store/manifests-v2/ollama.com/library/tiny
    weights=$(ollama_blob <"$SAMPLES/metadata.gguf")
    child=$(jq -n --arg digest "$weights" '{layers: [{mediaType: "application/vnd.ollama.image.model", $digest}]}' | ollama_blob)
    echo '{}' >store/manifests/registry.ollama.ai/library/tiny/latest
    ln -s "../../../../blobs/${child/:/-}" $tags/latest
    jq -n --arg digest "$child" '{manifests: [{runner: "mlx", layers: [{mediaType: "application/vnd.ollama.image.tensor"}]},
        {runner: "llamacpp", digest: "sha256:\("0" * 64)"}, {runner: "ggml", $digest}]}' >$tags/list
    for name in tiny tiny:list registry.ollama.ai/library/tiny:list; do
        OLLAMA_MODELS=store succeeds locate_model "ollama:$name"
        expect_equal "$(cat stdout)" "store/blobs/${weights/:/-}"
    done
}

test_lm_studios_home_is_where_its_pointer_says() {
    mkdir -p moved disk/acme/tiny
    cp "$SAMPLES/metadata.gguf" disk/acme/tiny/a-Q8_0.gguf
    echo "$PWD/moved" >.lmstudio-home-pointer
    echo '{"downloadsFolder": "disk"}' >moved/settings.json
    HOME=$PWD succeeds locate_model lmstudio:acme/tiny
    expect_equal "$(cat stdout)" disk/acme/tiny/a-Q8_0.gguf
}
