# shellcheck shell=bash
# The leaderboard page, in headless Chromium.
# shellcheck source=/dev/null
. "$ROOT/tests/support/browser.sh"
WIDE=$ROOT/tests/data/report/wide.csv
SCRIPT_NAME='<script>alert(1)</script>'

open_wide() {
    start_browser
    compress_eval report "$WIDE" --format html >page.html
    open_page page.html "$@"
}

# texts SELECTOR: the text of each visible match.
texts() { page "[...document.querySelectorAll('$1')].filter(e => e.checkVisibility()).map(e => e.textContent).join(' ')"; }
count() { page "document.querySelectorAll('$1').length"; }
focus() { page "document.querySelector('$1').focus()" >/dev/null; }
tab() { for _ in $(seq "$1"); do press Tab; done; }

test_it_loads_nothing_raises_nothing_and_keeps_names_as_text() {
    open_wide
    expect_equal "$(texts .name)" "large step-10 step-9 $SCRIPT_NAME unfinished"
    expect_equal "$(count script) $(count .point) $(count .point.best)" "1 4 4"
    expect_equal "$(texts '.point:first-of-type text')" "$SCRIPT_NAME"
    expect_equal "$(jq -r 'select(.method == "Network.requestWillBeSent") | .params.request.url' browser-events |
        grep -v '^data:')" "file://$PWD/page.html"
    for event in exceptionThrown entryAdded javascriptDialogOpening; do expect_not_in browser-events "$event"; done

    page 'document.querySelector(".download").href' | cut -d, -f2 | base64 -d >downloaded.csv
    succeeds compress_eval report "$WIDE" --format csv
    expect_same_file downloaded.csv stdout
}

test_the_keyboard_alone_filters_chooses_datasets_and_sorts() {
    open_wide
    tab 2 && type_text STEP
    expect_equal "$(texts .name)" "step-10 step-9"
    tab 2 && type_text 1,5
    expect_equal "$(texts .name) / $(count .point) / $(texts .status)" "step-9 / 1 / 1 of 5 models, ranked by 2 of 2 datasets"

    open_page page.html
    tab 6 && press Space # Leaves code out, and so ranks the model that has only prose.
    expect_equal "$(texts .name)" "unfinished large step-9 step-10 $SCRIPT_NAME"
    expect_equal "$(texts td.average) / $(texts td.rank)" "7.000 8.000 10.000 11.000 12.000 / 1 2 3 4 5"
    tab 3 && press Enter
    expect_equal "$(texts .name)" "$SCRIPT_NAME large step-9 step-10 unfinished"
    tab 5 && press Enter
    expect_equal "$(texts .name)" "step-10 large step-9 $SCRIPT_NAME unfinished"
    press Enter
    expect_equal "$(texts .name) / $(texts '[aria-sort=descending]')" "$SCRIPT_NAME step-9 large step-10 unfinished / code"
}

test_choosing_datasets_gives_the_ranks_ties_and_intervals_of_a_run_on_them() {
    start_browser
    local models=(-m gzip -m again=gzip -m bzip2 -m xz -m zstd) sample=$ROOT/data/sample
    local shown='td.rank, .name, td.average'
    head -n 2 "$sample/python.jsonl" >two.jsonl && tail -n 2 "$sample/python.jsonl" >other.jsonl
    compress_eval "${models[@]}" --format html two.jsonl other.jsonl copy=two.jsonl >chosen.html
    compress_eval "${models[@]}" --format html "$sample/english.jsonl" two.jsonl other.jsonl copy=two.jsonl >all.html
    open_page chosen.html && texts "$shown" >expected
    expect_in expected '= '
    open_page all.html
    [ "$(texts "$shown")" != "$(cat expected)" ]
    focus 'fieldset input' && press Space
    expect_equal "$(texts "$shown")" "$(cat expected)"
}

test_it_fits_a_phone_follows_dark_mode_and_is_a_plain_table_without_scripts() {
    open_wide 360
    expect_equal "$(page document.documentElement.scrollWidth)" 360
    expect_equal "$(page 'document.querySelector("td.average").getBoundingClientRect().right < 360')" true
    local shades='[...document.querySelectorAll("td.dataset:last-child")].map(c => c.style.getPropertyValue("--shade"))'
    expect_equal "$(page "$shades.join(' ')")" "0.678 1.000 0.193 0.000 " # ln(8 / rate) / ln(8 / 4)

    local red='getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]'
    [ "$(page "$red")" -gt 200 ]
    browser Emulation.setEmulatedMedia '{features: [{name: "prefers-color-scheme", value: "dark"}]}' >/dev/null
    [ "$(page "$red")" -lt 50 ]

    browser Emulation.setScriptExecutionDisabled '{value: true}' >/dev/null
    open_page page.html
    expect_equal "$(count 'input, button, svg') / $(texts td.average)" "0 / 6.500 7.500 8.500 10.000 –"
}

# Two runs of three checkpoints and another model, on two datasets, with names as long as real ones.
training_rows() {
    echo model,dataset,compression_rate,size_gb,run,step
    for dataset in english_news_of_january_2026:10 python_from_new_repositories:5; do
        for checkpoint in first:100:3 first:200:2 first:300:1 second:100:4 second:200:0 second:300:2; do
            IFS=: read -r run step loss <<<"$checkpoint"
            echo "a-long-name-of-the-$run-run/checkpoint-$step,${dataset%:*},$((${dataset#*:} + loss)),1,$run,$step"
        done
        echo "other,${dataset%:*},${dataset#*:}.5,1,,"
    done
}

test_training_curves_follow_the_filter_and_the_chosen_datasets() {
    start_browser
    training_rows | compress_eval report - --format html >page.html
    open_page page.html
    expect_equal "$(texts '.key li') / $(count '.panels svg') $(count '.run polyline') / $(texts '.sizes h3')" "first second / 3 6 / "
    expect_equal "$(texts '.panels > :first-child .level text')" other
    expect_equal "$(page '[...document.querySelectorAll(".panels > :first-child .lowest")].map(e => e.textContent).join()')" \
        "a-long-name-of-the-first-run/checkpoint-300: 8.500% at step 300,a-long-name-of-the-second-run/checkpoint-200: 7.500% at step 200"
    focus 'fieldset input' && press Space
    focus .name-filter && type_text second
    expect_equal "$(texts '.panels h4') / $(texts '.key li') / $(count .level)" "python_from_new_repositories / second / 0"
    expect_not_in browser-events exceptionThrown
}

test_a_curve_s_band_is_the_paired_interval_of_the_gap_to_the_best() {
    start_browser
    local tiny=$ROOT/tests/data/models ratio
    mkdir run && cp -r "$tiny/mistral" run/step-1 && cp -r "$tiny/gpt2" run/step-2
    XDG_CACHE_HOME=$PWD succeeds compress_eval -m 'run/*' --threads 1 --results results "$ROOT/tests/data/protocols/texts.jsonl"
    compress_eval report results --format html >page.html
    open_page page.html
    ratio=$(compress_eval report results --against step-2 --format jsonl |
        jq 'select(.step == 1) | (.rate_change_high - .rate_change) / .rate_change | fabs')
    expect_near "$(page '{ const [a, b, c, d] = document.querySelector(".band").points;
        (d.y - a.y + c.y - b.y) / Math.abs(a.y + d.y - b.y - c.y) }')" "$ratio" 1e-3
    expect_equal "$(texts '.paired, .unpaired' | cut -d' ' -f1-9)" "A band is the 95% interval of the gap"
}

test_divergence_is_drawn_against_size() {
    start_browser
    compress_eval report "$ROOT/tests/data/report/tidy.csv" --format html >page.html
    open_page page.html
    expect_equal "$(texts '.divergences .point text') / $(texts '.curves h3')" "q4 q8 / "
    # KL 0.05 and 0.001 lie either side of the tick at 0.01, as log(5) to log(10).
    expect_near "$(page '{ const [q4, q8] = [...document.querySelectorAll(".divergences circle")].map(c => c.cy.baseVal.value);
        const tick = [...document.querySelectorAll(".divergences text")].find(t => t.textContent === "0.01");
        const at = tick.previousSibling.y1.baseVal.value; (at - q4) / (q8 - at) }')" 0.69897 1e-3
}

test_the_change_in_rank_is_shown_for_the_whole_average_only() {
    start_browser
    echo one >a.txt && echo two >b.txt
    succeeds compress_eval -m gzip -m xz --results results a.txt b.txt
    seq 9000 >a.txt && echo three >b.txt
    succeeds compress_eval -m gzip -m xz -m zstd --results results a.txt b.txt
    compress_eval report results --format html >page.html
    open_page page.html
    expect_equal "$(texts '.name, td.moved') / $(texts .subtitle)" "zstd new gzip -1 xz -1 / Edition 2"
    focus 'fieldset input' && press Space
    expect_equal "$(texts .moved)" ""
}

test_on_a_phone_every_dataset_can_be_brought_beside_the_names() {
    start_browser
    training_rows | compress_eval report - --format html >page.html
    open_page page.html 320
    expect_equal "$(page document.documentElement.scrollWidth) $(texts .hint | cut -c1-5)" "320 Swipe"
    expect_equal "$(page '[...document.querySelectorAll("tbody tr:first-child .dataset")].map(cell => {
        cell.scrollIntoView({inline: "end", block: "center"});
        const box = cell.getBoundingClientRect();
        return [box.left + 3, box.right - 3].every(x => cell.contains(document.elementFromPoint(x, box.top + 9)));
    }).join()')" true,true
}
