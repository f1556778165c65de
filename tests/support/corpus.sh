# shellcheck shell=bash
# For the tests of datasets, which see documents through tests/tools/list_documents.
DANISH=$ROOT/data/sample/danish.jsonl

# gives TEXTS ARGUMENTS...: TEXTS is the JSON array of the documents that must come out.
gives() {
    succeeds list_documents "${@:2}"
    expect_equal "$(jq -cs 'map(.text)' stdout)" "$1"
}
gives_danish() { gives "$(jq -cs 'map(.text)' "$DANISH")" "$@"; }

# gives_records VALUES ARGUMENTS...: likewise for the values of the fields that --record names.
gives_records() {
    succeeds list_documents "${@:2}"
    expect_equal "$(jq -cs 'map(.values)' stdout)" "$1"
}

# refused STATUS MESSAGE ARGUMENTS...
refused() {
    expect_status "$1" list_documents "${@:3}"
    expect_in stderr "$2"
}

# within_memory MEGABYTES COMMAND...: caps the heap, which leaves out the mapped libraries.
within_memory() { (ulimit -d $(($1 * 1000)) && "${@:2}"); }

# repeated N TEXT
repeated() { awk -v n="$1" -v text="$2" 'BEGIN { while (n--) printf "%s", text }'; }

flip_byte() {
    local old
    old=$(od -An -tu1 -j"$2" -N1 "$1")
    printf '%b' "\\0$(printf %o $((old ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
