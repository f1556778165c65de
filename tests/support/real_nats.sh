# shellcheck shell=bash
# Holds a real model to the losses in tests/data/real_nats.

# column NAME FILE
column() { awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i; next } { print $c }' "$2"; }

# expect_nats_of_transformers MODEL [BOUND [OPTION]...]: token by token, at exact precision unless told otherwise.
expect_nats_of_transformers() {
    local model=$1 bound=${2:-1e-3} want=$ROOT/tests/data/real_nats/${1#*/}.csv
    local options=("${@:3}")
    [[ $* = *--precision* ]] || options+=(--precision exact)
    need_hub_model "$model"
    succeeds compress_eval -m "$model" --per-token got.csv "${options[@]}" "$ROOT/tests/data/model_text.txt"
    expect_same_file <(column token_id got.csv) <(column token_id "$want")
    paste <(column nats got.csv) <(column nats "$want") >pairs
    awk -v bound="$bound" '$1 !~ /^[0-9]/ || ($1 - $2) ^ 2 > bound ^ 2 { print "token " NR ": " $0; failed = 1 }
        END { exit failed }' pairs
}
