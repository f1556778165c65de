# shellcheck shell=bash
# The manual's `sh` blocks run as they stand, page by page, and its links lead somewhere.

# What the README's reader is taken to have, made of tiny models.
make_readers_files() {
    local tiny=$ROOT/tests/data/models
    cp -R data/sample corpus
    mkdir -p gguf models runs/first
    cp "$tiny/qwen2.gguf" gguf/F16.gguf
    cp "$tiny/qwen3.gguf" gguf/IQ2_XS.gguf
    cp -RL "$tiny/qwen2" runs/first/checkpoint-100
    cp -RL "$tiny/qwen3" runs/first/checkpoint-200
    cp -RL "$tiny/gemma" "$tiny/mistral.gguf" models
}

run_page() {
    awk '/^```/ { inside = ($0 == "```sh"); next } inside' "$ROOT/$1" >commands.sh
    ! grep -q distilgpt2 commands.sh || need_hub_model distilbert/distilgpt2
    cp -R "$ROOT/data" "$ROOT/docs" .
    ln -s "$ROOT/tests" .
    [ "$1" != README.md ] || make_readers_files
    for program in correlate plot_density compress_eval; do ln -s "$BIN/$program" .; done
    succeeds bash -euo pipefail commands.sh
}

for page in $(cd "$ROOT" && grep -lx '```sh' README.md docs/*.md); do
    eval "test_commands_of_$(basename "$page" .md)() { run_page $page; }"
done

test_every_link_has_its_file() {
    local page link n_links=0
    for page in "$ROOT"/*.md "$ROOT"/docs/*.md; do
        while read -r link; do
            [ -e "$(dirname "$page")/$link" ] || fail "$page links to $link"
            n_links=$((n_links + 1))
        done < <(grep -oE '\]\([^)#:]+[)#]' "$page" | sed 's/^](//; s/.$//' || true)
    done
    [ "$n_links" -gt 10 ] || fail "only $n_links links were found"
}
