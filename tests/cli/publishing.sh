# shellcheck shell=bash
# A leaderboard that is kept from month to month: its editions, its choice of rows, and its words.
# shellcheck source=tests/support/scoring.sh
. "$ROOT/tests/support/scoring.sh"

# Short documents favour gzip's small header; long ones favour xz.
january() { printf '{"date": "2026-01-05", "text": "%s"}\n' one two three; }
february() { for n in 3000 4000 5000; do jq -nc --arg text "$(seq $n)" '{date: "2026-02-05", $text}'; done; }

moves() { awk '$1 ~ /^[0-9]/ { print $2, $NF }' stdout | xargs; }

test_last_month_s_board_stays_and_ranks_are_compared_with_it() {
    january >news.jsonl && seq 50 >code.txt
    rows -m gzip -m xz --results results news.jsonl code.txt
    compress_eval report results --format html >january.html
    february >news.jsonl
    rows -m gzip -m xz -m bzip2 --results results news.jsonl
    seq 9000 >code.txt
    rows -m gzip -m xz -m bzip2 --results results code.txt
    succeeds compress_eval report results --edition 1 --format html
    expect_same_file stdout january.html
    succeeds compress_eval report results --edition "$(date -u -d tomorrow +%F)"
    expect_in stdout "Edition 2"
    expect_in stdout "places gained since edition 1"
    expect_equal "$(moves)" "xz +1 bzip2 new gzip -2"
    succeeds compress_eval report results --model bzip2 --model xz
    expect_equal "$(moves)" "xz 0 bzip2 new"
    for wrong in 3 2001-01 soon; do expect_status 2 compress_eval report results --edition $wrong; done
}

test_each_period_is_a_board_and_is_compared_with_the_one_before() {
    { january && february; } >news.jsonl
    for month in 2026-02 2026-01; do rows -m gzip -m xz --since $month --until $month --results results news.jsonl; done
    succeeds compress_eval report results
    expect_equal "$(grep -c '^Protocol' stdout)" 2
    expect_equal "$(moves | cut -d' ' -f1-4)" "xz +1 gzip -1"
    expect_in stdout "since the board of the text since 2026-01, until 2026-01"
    succeeds compress_eval report results --selection '*2026-01' --format jsonl
    expect_equal "$(field bytes | xargs)" "11 11"
}

test_globs_pick_models_and_datasets_from_folders_and_rows() {
    january >news.jsonl && seq 50 >code.txt
    rows -m gzip -m xz -m bzip2 --results results news.jsonl code.txt
    mv stdout rows.jsonl
    for input in results rows.jsonl; do
        succeeds compress_eval report $input --model '*z*p*' --model '!b*' --dataset 'n*' --format jsonl
        expect_equal "$(jq -r '.model + " " + .dataset' stdout)" "gzip news.jsonl"
        expect_status 2 compress_eval report $input --model xz --model 'lama*'
        expect_in stderr 'no model in the results matches "lama*"'
    done
}

test_a_title_a_date_and_descriptions_stay_text_in_every_format() {
    january >news.jsonl
    rows -m gzip -m xz --results results news.jsonl
    printf 'Name;Description;URL\nnews.jsonl;<b>50%% & more</b>;https://example.org/a_b?c=1&d\nxz;;http://example.org\n' >about.csv
    local options=(results --title 'R&D #1' --date 'May 2026' --about about.csv)
    succeeds compress_eval report "${options[@]}"
    expect_equal "$(head -n 3 stdout | xargs)" "R&D #1 May 2026"
    expect_in stdout 'news.jsonl: <b>50% & more</b> https://example.org/a_b?c=1&d'
    succeeds compress_eval report "${options[@]}" --format markdown
    expect_in stdout ' <https://example.org/a_b?c=1&d>'
    expect_not_in stdout ' <b>'
    succeeds compress_eval report "${options[@]}" --format html
    expect_in stdout '<title>R&amp;D #1</title>'
    expect_in stdout 'href="https://example.org/a_b?c=1&amp;d">news.jsonl</a></dt><dd>&lt;b&gt;50% &amp; more'
    printf 'name,link\nxz,javascript:alert(1)\n' >script.csv
    expect_status 1 compress_eval report results --about script.csv
    expect_in stderr 'script.csv:2: column "link"'
}

test_latex_compiles() {
    need_program pdflatex
    need_program pdftotext
    compress_eval report "$ROOT/tests/data/report/tidy.csv" --against f16 --title 'R&D #1_a' --format latex >board.tex
    succeeds pdflatex -halt-on-error -jobname board \
        '\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs}\begin{document}\input{board}\end{document}'
    succeeds pdftotext board.pdf -
    expect_in stdout 'R&D #1'
    expect_in stdout '10.200'
}
