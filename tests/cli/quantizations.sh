# shellcheck shell=bash
# Choosing among the GGUF files of a repository.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"
# shellcheck source=tests/support/hub.sh
. "$ROOT/tests/support/hub.sh"

# Three files of one model, which differ in a byte of their weights.
serve_files() {
    local quantization
    mkdir -p hub/acme/gguf
    for quantization in F16 Q8_0 Q4_0; do
        cp "$MODELS/qwen2.gguf" "hub/acme/gguf/a-$quantization.gguf"
        printf %s "${quantization:1:1}" |
            dd of="hub/acme/gguf/a-$quantization.gguf" bs=1 seek=$(($(wc -c <"$MODELS/qwen2.gguf") - 62)) conv=notrunc status=none
    done
    serve_hub
}

downloads() { find home -path '*/blobs/*' -type f -size +10k | wc -l; }

test_every_file_is_scored_after_the_size_of_the_download_is_told() {
    serve_files
    rows -m 'acme/gguf:*' --reference acme/gguf:F16 "$TEXTS"
    expect_equal "$(head -n 1 stderr | cut -d' ' -f2-4)" "acme/gguf:*: 3 models,"
    expect_near "$(head -n 1 stderr | cut -d' ' -f5 | tr -cd 0-9.)" "$(cat hub/acme/gguf/* | wc -c)e-3" 0.06
    expect_equal "$(field model | sort | xargs) $(downloads)" "gguf:F16 gguf:Q4_0 gguf:Q8_0 3"
    expect_equal "$(field model '.kl_divergence < 1e-9')" gguf:F16
}

test_discarding_keeps_one_download_at_a_time_and_resumes_without_any() {
    serve_files
    rows -m acme/gguf:Q8_0 "$TEXTS"
    rows -m 'acme/gguf:*' --discard --results results "$TEXTS"
    digits >first
    expect_equal "$(downloads)" 1 # The one that was there before.
    : >requests
    rows -m 'acme/gguf:*' --discard --results results "$TEXTS"
    expect_equal "$(digits)" "$(cat first)"
    expect_not_in requests .gguf
    rows -m 'acme/gguf:*' --discard --reference acme/gguf:F16 --results results "$TEXTS"
    expect_equal "$(field kl_divergence | grep -cv null) $(downloads)" "3 1"
}

test_a_download_is_gone_before_the_next_begins() {
    need_program strace
    need_full_speed
    serve_files
    succeeds strace -f -e trace=/rename,/unlink -o calls compress_eval -m 'acme/gguf:*' --discard --threads 2 "$TEXTS"
    expect_equal "$(grep -E '/blobs/[0-9a-f]{64}".* = 0' calls | grep -oE 'rename|unlink' | xargs)" \
        "rename unlink rename unlink rename unlink"
}
