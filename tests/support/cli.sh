# shellcheck shell=bash
# Runs each test_* function of the given file under `set -e` and pipefail, in an empty folder of its own, and prints TAP.
# The three programs and the tools of tests/tools are on PATH. ROOT is the checkout; SHARED holds the large test data.
set -u
PATH=$BIN:$BUILD/tests/tools:$PATH
SKIP_STATUS=77

fail() {
    echo "$*"
    tail -n 20 stdout stderr 2>/dev/null || true
    exit 1
}

skip() {
    echo "$*"
    exit "$SKIP_STATUS"
}

need_shared() { [ -d "$SHARED" ] || skip "no test data in $SHARED"; }
need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }
need_full_speed() { [ -z "${SANITIZED:-}" ] || skip "too slow or too large under sanitizers"; }
need_hub_model() {
    need_full_speed
    compress_eval -qq -m "$1" - <<<"A" >/dev/null 2>hub-error && return
    curl -sfIL --max-time 20 "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/config.json" >/dev/null ||
        skip "$1 cannot be downloaded"
    fail "$(cat hub-error)"
}

# expect_status STATUS COMMAND...: leaves the command's output in ./stdout and ./stderr.
expect_status() {
    local want=$1 got=0
    shift
    "$@" >stdout 2>stderr || got=$?
    [ "$got" = "$want" ] || fail "exit status $got, not $want: $*"
}
succeeds() { expect_status 0 "$@"; }

expect_in() { grep -qF -- "$2" "$1" || fail "$1 lacks: $2"; }
expect_not_in() { ! grep -qF -- "$2" "$1" || fail "$1 holds: $2"; }
expect_equal() { [ "$1" = "$2" ] || fail "got '$1', not '$2'"; }
expect_same_file() { cmp -s "$1" "$2" || fail "$1 and $2 differ: $(diff "$1" "$2" | head -n 10)"; }

# expect_near GOT WANT ABSOLUTE [RELATIVE]: anything but a number fails.
expect_near() {
    [[ $1 =~ ^-?[0-9.]+([eE][-+]?[0-9]+)?$ ]] &&
        awk -v got="$1" -v want="$2" -v absolute="$3" -v relative="${4:-0}" '
            function abs(x) { return x < 0 ? -x : x }
            BEGIN { exit !(abs(got - want) <= absolute + relative * abs(want)) }' && return
    fail "got '$1', not $2 within $3 (relative: ${4:-0})"
}

# field NAME [CONDITION]: that field of the JSON Lines in ./stdout, as in: field nats '.model == "xz"'
field() { jq -r "select(${2:-true}) | .[\"$1\"]" stdout; }

# shellcheck source=/dev/null
. "$ROOT/$1"
number=0
for test in $(compgen -A function test_ | grep -- "${ONLY:-}"); do
    folder=$(mktemp -d)
    (
        set -eE -o pipefail
        trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
        cd "$folder"
        "$test"
    ) >"$folder.log" 2>&1
    case $? in
    0) echo "ok $((++number)) - $test" ;;
    "$SKIP_STATUS") echo "ok $((++number)) - $test # SKIP $(tail -n 1 "$folder.log")" ;;
    *) echo "not ok $((++number)) - $test" && cut -c 1-400 "$folder.log" | sed 's/^/# /' ;;
    esac
    chmod -R u+w "$folder"
    rm -rf "$folder" "$folder.log"
done
