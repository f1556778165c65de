# shellcheck shell=bash
# shellcheck disable=SC2034 # The tests use these.
MODELS=$ROOT/tests/data/models
INVENTED=$ROOT/tests/data/choice/hub

ask() { compress_eval benchmark --threads 1 --precision exact --format jsonl "$@"; }
log_likelihoods() { awk -F , 'NR > 1 { print $7 }' "$1"; }

# expect_likelihoods CSV WANTED [ABSOLUTE]: WANTED has a number a line.
expect_likelihoods() {
    expect_equal "$(log_likelihoods "$1" | wc -l)" "$(wc -l <"$2")"
    expect_near "$(log_likelihoods "$1" | paste - "$2" |
        awk '{ gap = $1 > $2 ? $1 - $2 : $2 - $1; if (gap > most) most = gap } END { print NR ? most + 0 : "none" }')" \
        0 "${3:-1e-3}"
}

# sums N: that many questions in two subjects, as JSON Lines.
sums() {
    jq -nc --argjson n "$1" 'range($n) | {question: "What is \(.) and \(. % 7)?", subject: ["sums", "more sums"][. % 2],
        choices: ["about \(. + . % 7)", "none", "é\(.)", "many more than that"][:3 + . % 2], answer: (. % 3)}'
}
