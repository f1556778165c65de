# shellcheck shell=bash
# What the tests of compress_eval collect share. The text in tests/data/collect is model-written.
PAGES=$ROOT/tests/data/collect

collect() { compress_eval collect "$@"; }
expect_ids() { expect_equal "$(field id | paste -sd' ')" "$1"; }
# shellcheck disable=SC2120 # The condition is optional.
expect_page() { expect_equal "$(field text "${1:-true}")" "$(cat "$PAGES/page.txt")"; }

# words STEM FIRST LAST: so many different words.
words() { seq -f "$1%g" "$2" "$3" | xargs -n 10; }

make_book() (
    need_program zip
    cd "${2:-$PAGES/book}" || exit
    zip -qrX0 "$OLDPWD/$1" mimetype META-INF OEBPS
)

start_repository() {
    need_program git
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
    git init -q project
}

# commit_on DATE: commits all of ./project. The committer's date is today's, as after a rebase.
commit_on() {
    git -C project add -A
    GIT_COMMITTER_DATE=2099-01-01T12:00:00Z git -C project commit -qm change --date "$1T12:00:00Z"
}

# Serves ./site and ./wiki.json through tests/support/mock_web.py at $SITE, until the test ends.
serve_web() {
    need_program python3
    mkdir site
    cp "$PAGES"/*.xml site
    cp "$PAGES/page.html" site/broen.html
    jq -n --arg stub "$(words stub 1 30)" '[
        {pageid: 1, created: "2026-09-30T23:59:59Z", extract: "<p>For gammel.</p>"},
        {pageid: 2, created: "2026-10-01T00:00:00Z",
         extract: "<p><b>Ørø</b> er en ø.\n</p><h2>Færgen</h2><p>Den sejler.</p><h2>Kilder</h2><h2>Se også</h2>"},
        {pageid: 3, created: "2026-10-02T08:00:00Z", redirect: true, extract: "<p>Omdirigering.</p>"},
        {pageid: 4, created: "2026-10-03T08:00:00Z", missing: true},
        {pageid: 5, created: "2026-10-04T08:00:00Z", pageprops: {disambiguation: ""}, extract: "<p>Flere ting.</p>"},
        {pageid: 6, created: "2026-10-05T08:00:00Z", ns: 2, extract: "<p>En kladde.</p>"},
        {pageid: 7, created: "2026-10-31T23:59:59Z", extract: "<p>\($stub)</p>"},
        {pageid: 8, created: "2026-11-01T00:00:00Z", extract: "<p>For ny.</p>"}]' >wiki.json
    coproc MOCK { exec python3 "$ROOT/tests/support/mock_web.py"; }
    # shellcheck disable=SC2064
    trap "kill $MOCK_PID" EXIT
    read -r SITE <&"${MOCK[0]}"
    export LLM_DENSITY_WIKIPEDIA=$SITE no_proxy='*'
}
