# shellcheck shell=bash
# compress_eval collect, on feeds and Wikipedia, against tests/support/mock_web.py.
# shellcheck source=tests/support/collect.sh
. "$ROOT/tests/support/collect.sh"

# feed_of LINK...
feed_of() { printf '<rss version="2.0"><channel>%s</channel></rss>' "$(printf '<item><link>%s</link></item>' "$@")"; }
wikipedia() { collect wikipedia:da --since 2026-10 --until 2026-10 --contact me@example.org "$@"; }

test_a_feed_leads_to_its_articles_and_its_older_pages() {
    serve_web
    succeeds collect "$SITE/rss.xml" --since 2026-10
    expect_ids "$SITE/broen.html tag:avisen,2026:1"
    expect_page '.date == "2026-10-21"'
    expect_equal "$(field text '.date == "2026-10-05"')" $'Er 1 < 2?\n\nJa, så længe det varer.\n\nNej.'
    expect_equal "$(jq -r .path requests | paste -sd' ')" "/rss.xml /broen.html /atom.xml"
    expect_in stderr "dropped 1 outside the period"
    succeeds collect "$SITE/rss.xml" --max-pages 1
    expect_in stderr "dropped 1 past --max-pages"
}

test_a_feed_with_whole_articles_costs_one_request() {
    serve_web
    cat >site/whole <<END
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
  xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel/>
<item><link>/a</link><dc:date>2026-10-07</dc:date><content:encoded><![CDATA[<p>$(words a 1 200)]]></content:encoded></item>
</rdf:RDF>
END
    succeeds collect "$SITE/whole"
    expect_equal "$(field date) $(field text)" "2026-10-07 $(words a 1 200 | xargs)"
    expect_equal "$(wc -l <requests)" 1
}

test_an_article_that_fails_loses_no_other() {
    serve_web
    sed /charset/d "$PAGES/page.html" | iconv -f UTF-8 -t LATIN1 >site/blå
    echo 'text/html; charset=iso-8859-1' >site/blå.type
    echo /bl%C3%A5 >site/moved.location
    echo sound >site/episode.mp3
    feed_of /gone /moved /episode.mp3 /blå >site/feed
    succeeds collect "$SITE/feed"
    expect_page
    expect_in stderr "$SITE/gone: status 404"
    expect_in stderr "dropped 1 not text, 1 unreadable, 1 duplicate"
    feed_of /gone >site/dead
    head -c 300 site/rss.xml >site/cut
    expect_status 1 collect "$SITE"/{dead,cut,absent,broen.html}
    expect_page
    for said in "dead: none of its articles" "cut: not valid XML at line" "absent: status 404"; do expect_in stderr "$said"; done
}

test_a_feed_reaches_no_other_private_address_and_shows_no_password() {
    serve_web
    echo OTHER_PORT/broen.html >site/away.location
    feed_of OTHER_PORT/broen.html /away "file://$PWD/site/broen.html" /broen.html '#a?b' >site/feed
    for proxy in "$SITE" ''; do # Unused, since no_proxy is set; but with one, names are judged and not connections.
        http_proxy=$proxy succeeds collect -v "${SITE/\/\//\/\/user:s3cr3t@}/feed?key=s3cr3t"
        expect_ids "$SITE/broen.html"
        expect_equal "$(grep -c 'is on a private network' stderr)" 2
    done
    expect_in stderr "not HTTP or HTTPS"
    expect_equal "$(jq 'select(.is_other)' requests)" ""
    expect_not_in stdout s3cr3t
    expect_not_in stderr s3cr3t
}

test_wikipedia_gives_the_articles_created_in_the_period() {
    serve_web
    echo lag 429 >faults
    succeeds wikipedia
    expect_ids "$SITE/?curid=2 $SITE/?curid=7"
    expect_equal "$(field text '.date == "2026-10-01"')" $'Ørø er en ø.\n\nFærgen\n\nDen sejler.'
    expect_in stderr "dropped 4 deleted or no article"
    expect_in stderr "is busy; trying again"
    expect_equal "$(jq -r .agent requests | uniq | sed 's/[0-9.]* (/ (/')" "llm-density/ (me@example.org)"
    # Two faults, two pages of the log, one batch and two articles, at no more than 200 a minute.
    expect_equal "$(jq -sc '[length, last.time - first.time > 5 * 0.3]' requests)" "[7,true]"
}

test_wikipedia_keeps_what_came_before_a_failure() {
    serve_web
    echo none none none none error >faults
    expect_status 1 wikipedia
    expect_ids "$SITE/?curid=2"
    expect_in stderr "wikipedia:da: the API answered: Waiting"
    succeeds wikipedia --max-pages 1
    expect_equal "$(wc -l <stdout)" 1
    expect_status 2 collect wikipedia:da
    expect_status 1 collect wikipedia:da/x --since 2026-10
    expect_in stderr "name a language by its code"
}

test_the_manuals_four_part_corpus_is_built_and_scored() {
    serve_web
    start_repository
    words code 1 50 >project/new.py
    commit_on 2026-10-05
    mkdir books
    make_book books/book.epub
    words stub 1 30 | jq -cRs '{text: .}' >september.jsonl
    sed -n '/^## A corpus in four parts/,/^## [^A]/s/^\$ //p' "$ROOT/docs/collect.md" |
        sed "s|https://news.example|$SITE|; s|-m HuggingFaceTB/[^ ]*|-m $ROOT/tests/data/models/llama --chunk 32|" >commands.sh
    expect_not_in commands.sh https:
    succeeds bash -euo pipefail commands.sh
    expect_equal "$(cat corpus/*.jsonl | wc -l)" 5
    for part in news wikipedia code books llama xz; do expect_in stdout $part; done
}
