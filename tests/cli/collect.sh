# shellcheck shell=bash
# compress_eval collect, on files and repositories.
# shellcheck source=tests/support/collect.sh
. "$ROOT/tests/support/collect.sh"

test_a_page_gives_its_article_and_its_first_date() {
    cp "$PAGES/page.html" .
    succeeds collect page.html
    expect_page
    expect_equal "$(jq -c 'del(.text)' stdout)" '{"date":"2026-10-21","source":"page.html","id":"page.html"}'
    collect - <page.html >stdout
    expect_page
}

test_a_page_reads_the_same_however_it_was_saved() {
    sed 's/$/\r/' "$PAGES/page.html" >crlf.html
    tr '\n' '\r' <"$PAGES/page.html" >cr.html
    sed '1s/^/\xef\xbb\xbf/' "$PAGES/page.html" >bom.htm
    iconv -f UTF-8 -t UTF-16 "$PAGES/page.html" >wide.html
    sed 's/utf-8/ISO-8859-1/' "$PAGES/page.html" | iconv -f UTF-8 -t LATIN1 >latin.html
    sed 's/utf-8/ISO-8859-1/' "$PAGES/page.html" >mislabelled.html
    sed 's/nobody/\xff/' "$PAGES/page.html" >stray-byte-in-script.html
    gzip <"$PAGES/page.html" >no-extension.gz
    for file in *.htm* *.gz; do
        succeeds collect "$file"
        expect_page
    done
    sed /charset/d "$PAGES/page.html" | iconv -f UTF-8 -t LATIN1 >silent.html
    expect_status 1 collect silent.html
    expect_in stderr "silent.html: it is not UTF-8, and states no other encoding"
    succeeds collect silent.html --encoding LATIN1
    expect_page
}

test_a_date_comes_from_the_document_or_its_name_and_never_from_the_disk() {
    mkdir -p pages/2026/10/03
    page() { echo "<html>$2<article>$3<p>$(words "$1" 1 20)</p></article><aside><time datetime=2026-10-30></time></aside>"; }
    page a '<script type="application/ld+json">{"datePublished" : "2026-10-01T08:00"}</script>' '' >pages/a.html
    page b '' '<header><time datetime="2026-10-02 10:00">Friday</time></header>' >pages/b.html
    words c 1 20 >pages/2026/10/03/c.txt
    page d '' '' >pages/d.html
    printf '{"text": "%s", "date": "%s", "id": "%s"}\n' one 2026 rough two 2026-09-30 early three 2026-10 month >records.jsonl
    succeeds collect pages records.jsonl --since 2026-10
    expect_equal "$(field date | paste -sd' ')" "2026-10-03 2026-10-01 2026-10-02 2026-10"
    expect_in stderr "pages: kept 3 of 4"
    expect_in stderr "dropped 1 outside the period, 1 undated"
    succeeds collect pages --since 2026-10-03 --until 2026-10-09 --date 2026-10-09
    expect_ids "pages/2026/10/03/c.txt pages/d.html"
    succeeds collect pages/d.html
    expect_equal "$(field date)" null
    expect_status 2 collect pages --since 2026-11 --until 2026-10
    expect_status 2 collect pages --since soon
}

test_a_date_that_cannot_be_read_is_not_replaced() {
    printf '{"text": "%s", "date": %s}\n' one '"03/04/2026"' two null >records.jsonl
    succeeds collect records.jsonl --date 2026-10
    expect_equal "$(field text) $(field date)" "two 2026-10"
    expect_in stderr "dropped 1 with an unclear date"
    expect_status 1 collect records.jsonl --date-field published
    expect_in stderr 'no record has a date in "published"'
}

test_a_long_id_keeps_its_digits() {
    succeeds collect - <<<'{"text": "a", "id": 1234567890123456789, "date": 1791158400123456789}'
    expect_equal "$(field id) $(field date)" "1234567890123456789 2026-10-05"
}

test_what_lies_beside_the_text_is_not_collected() {
    mkdir -p saved/{page,my}_files set
    cp "$PAGES/page.html" saved
    words script 1 20 >saved/page_files/app.js && words note 1 20 >saved/my_files/note.txt
    succeeds collect saved
    expect_ids "saved/my_files/note.txt saved/page.html"
    expect_in stderr "dropped 1 saved with a page"
    echo About >set/README.md && echo '{"text": "a"}' >set/a.jsonl
    succeeds collect set
    expect_ids set/a.jsonl:1
    succeeds collect set --input text
    expect_ids "set/README.md set/a.jsonl"
    echo '{"name": "a"}' >package.json
    expect_status 1 collect set --not-in package.json
    expect_in stderr "--not-in-input text"
    succeeds collect set --not-in package.json --not-in-input text
}

# The characters are those of the HTML standard's table, section 13.5.
test_the_named_characters_of_html5_are_read() {
    echo '<p>&check;&Zcaron;&NewLine;&fjlig;&AMP;lt; &amp;check; &oslash; &notaname; AT&T;' >page.html
    succeeds collect page.html
    expect_equal "$(field text)" '✓Ž fj&lt; &check; ø &notaname; AT&T;'
    echo '<rss><channel><item><title>&Zcaron;&oslash; &amp;oslash;</title><description>a</description></item></channel></rss>' >feed
    succeeds collect feed
    expect_equal "$(field text)" $'Žø &oslash;\n\na'
}

test_a_page_is_read_in_the_encoding_that_browsers_take_its_name_for() {
    { echo '<meta charset=Shift_JIS><p>' && echo 日本① | iconv -f UTF-8 -t CP932; } >1.html
    { echo '<meta charset=ks_c_5601-1987><p>' && echo 똠방 | iconv -f UTF-8 -t CP949; } >2.html
    succeeds collect 1.html 2.html
    expect_equal "$(field text | xargs)" '日本① 똠방'
}

test_an_article_in_a_feed_or_a_book_has_no_furniture() {
    echo '<rss><channel><item><description>&lt;p>&lt;i class=author>Anonymous&lt;/i></description></item></channel></rss>' >feed
    succeeds collect feed
    expect_equal "$(field text)" Anonymous
}

test_a_book_is_read_in_the_order_of_its_spine() {
    make_book book.epub
    succeeds collect book.epub
    expect_equal "$(field text | grep . | paste -sd'|')" \
        "Første kapitel|Fyrpasseren talte trinene hver aften.|Andet kapitel|En aften var der ét for meget."
    expect_equal "$(field date)" 2026-10
    mv stdout whole
    cp -R "$PAGES/book" other
    mv other/OEBPS/{a,å}.xhtml
    sed -i 's/"a.xhtml/"å.xhtml/' other/OEBPS/content.opf
    rm book.epub
    python3 -c 'import shutil; shutil.move(shutil.make_archive("book", "zip", "other"), "book.epub")'
    LC_ALL=C succeeds collect book.epub
    expect_same_file stdout whole
    echo '<CipherReference URI="OEBPS/å.xhtml"/>' >other/META-INF/encryption.xml
    make_book locked.epub other
    head -c 1000 book.epub >cut.epub
    expect_status 1 collect locked.epub cut.epub
    expect_in stderr "locked.epub: its chapters are encrypted"
    expect_in stderr "cut.epub: a damaged EPUB"
}

test_a_pdf_goes_through_pdftotext() {
    PATH=$BIN expect_status 1 compress_eval collect "$PAGES/paper.pdf"
    expect_in stderr "it needs the program pdftotext"
    need_program pdftotext
    succeeds collect "$PAGES/paper.pdf"
    expect_equal "$(field text) $(field date)" "Rapport om åens vand 2026-10-12"
}

test_a_bad_source_is_named_and_loses_no_other() {
    mkdir mixed
    cp "$PAGES"/{page.html,atom.xml} mixed
    make_book mixed/book.epub
    printf 'a\0b' >mixed/picture.png
    echo '<a href="/">Home</a>' >mixed/menu.html
    echo 'not a zip' >mixed/broken.epub
    printf '<div>%.0s' {1..5000} >mixed/deep.html
    echo '<!DOCTYPE rss [<!ENTITY a "b">]><rss version="2.0">&a;</rss>' >mixed/entities.xml
    tar czf mixed.tgz mixed/{atom.xml,book.epub,broken.epub,deep.html,entities.xml,menu.html,page.html,picture.png}
    expect_status 1 collect missing mixed.tgz git:missing -o out.jsonl
    for said in "missing: No such file" "broken.epub: not an EPUB" "nest more than 4096" "defines entities" \
        "git:missing: no such folder" "kept 3 of 8" "dropped 1 not text, 1 without prose, 3 unreadable" "3 of 3 sources"; do
        expect_in stderr "$said"
    done
    expect_equal "$(wc -l <out.jsonl)" 3
    cp out.jsonl before
    expect_status 1 collect missing -o out.jsonl
    expect_status 2 collect out.jsonl -o out.jsonl
    expect_status 2 collect mixed --not-in out.jsonl -o out.jsonl
    expect_status 2 collect mixed -o mixed/out.jsonl
    expect_same_file before out.jsonl
}

test_a_tag_with_endless_attributes_is_refused() {
    echo "<p $(seq -f 'a%g=""' 200000)>text" >tag.html
    echo "<rss $(seq -f 'a%g=""' 200000)/>" >tag.xml
    expect_status 1 collect tag.html tag.xml
    expect_equal "$(grep -c 'thousands of attributes' stderr)" 2
}

test_of_duplicates_the_earliest_stays() {
    mkdir texts
    words a 1 1000 >texts/2026-10-09.txt
    cp texts/2026-10-09.txt texts/2026-10-05.txt
    words A 1 1000 | tr ' ' , >texts/other-case.txt
    { words a 1 950 && words b 1 30; } >texts/most.txt # Jaccard's index is 0.92,
    { words a 1 600 && words c 1 400; } >texts/some.txt # and here 0.43.
    words d 1 6 >texts/short.txt
    words d 2 7 >texts/shorter.txt
    succeeds collect -v texts
    expect_ids "texts/2026-10-05.txt texts/short.txt texts/shorter.txt texts/some.txt"
    expect_in stderr "dropped 1 duplicate, 2 near duplicate"
    expect_in stderr "texts/most.txt: near duplicate (texts/2026-10-05.txt)"
    mv stdout first
    touch -d 2020-01-01 texts/*
    succeeds collect texts
    expect_same_file stdout first
}

test_not_in_counts_the_words_in_shared_runs() {
    mkdir texts
    { words old 1 12 && words a 1 20; } >texts/phrase
    { words old 1 13 && words b 1 987; } >texts/sentence
    { words c 1 1020 && words OLD 2001 2060 | sed 's/ /, /g' && words c 2001 2020; } >texts/paragraph
    echo 'Tre små ord' >texts/short
    echo '春眠不觉晓，处处闻啼鸟。夜来风雨声，花落知多少。' >texts/unspaced
    { words old 1 3000 && echo 'tre SMÅ ord!' && echo '诗：处处闻啼鸟夜来风雨声花落知多少'; } >old.txt
    { head -n 300 old.txt | jq -cRs '{body: .}' && tail -n 2 old.txt | jq -cR '{body: .}'; } | gzip >old.jsonl.gz
    succeeds collect -v texts --not-in old.jsonl.gz --not-in-field body
    expect_ids "texts/phrase texts/sentence"
    expect_in stderr "texts/paragraph: in --not-in (60 of its 1100 words)"
    expect_in stderr "texts/unspaced: in --not-in (15 of its 20 words)"
    collect texts --not-in - --max-overlap 0 <old.txt >stdout
    expect_ids "texts/phrase texts/short"
    expect_status 1 collect texts --not-in old.jsonl.gz -o out.jsonl
    expect_in stderr --not-in-field
    expect_status 1 collect texts --not-in missing -o out.jsonl
    test ! -e out.jsonl
}

test_a_repository_gives_the_files_that_are_new() {
    start_repository
    mkdir -p project/{src,vendor,lib,deps}
    for name in old moved edited copied split restored; do words $name 1 200 >"project/$name.py"; done
    commit_on 2026-08-01
    rm project/restored.py
    commit_on 2026-09-01
    cd project || exit
    words old 201 900 >>old.py
    mv moved.py src
    { cat edited.py && words more 1 100; } >src/edited.py && rm edited.py
    cp copied.py src/copy.py
    words split 1 60 >src/piece.py
    words restored 1 200 >restored.py
    for name in 'src/blåbær "ø".py' vendor/x.py lib/theirs.py deps/ours.py package-lock.json later.py; do
        words "${name//[^a-z]/}" 1 50 >"$name"
    done
    { echo '# Code generated by a tool. DO NOT EDIT.' && words made 1 50; } >made.py
    printf 'lib/** linguist-vendored\ndeps/** -linguist-vendored\n' >.gitattributes
    printf 'a\0b' >picture.png
    ln -s old.py link.py
    cd .. || exit
    commit_on 2026-10-05
    mv project/later.py project/src
    words next 1 50 >project/next.py
    commit_on 2026-11-05
    words uncommitted 1 50 >project/uncommitted.py
    succeeds collect git:project --since 2026-10 --until 2026-10
    expect_ids 'project/deps/ours.py project/src/blåbær "ø".py project/src/later.py'
    expect_equal "$(field date | uniq)" 2026-10-05
    expect_in stderr "dropped 5 outside the period, 1 not text, 4 moved or copied, 2 vendored, 2 generated"
    field text >expected
    git clone -q --bare project bare
    succeeds collect git:bare --since 2026-10 --until 2026-10
    field text >got
    expect_same_file got expected
    succeeds collect git:project/src --since 2026-10 --include 'l*'
    expect_ids project/src/later.py
    git clone -q --depth 1 "file://$PWD/project" shallow
    expect_status 1 collect git:shallow
    expect_in stderr "git fetch --unshallow"
}

test_a_file_is_dated_by_the_merge_or_the_empty_start_that_brought_it() {
    start_repository
    touch project/__init__.py
    commit_on 2026-08-01
    git -C project checkout -qb side
    words side 1 50 >project/side.py
    commit_on 2026-08-02
    git -C project checkout -q -
    git -C project merge -q --no-ff --no-commit side
    words merged 1 10 >project/merged.py
    commit_on 2026-08-03
    touch project/new.py
    commit_on 2026-10-01
    words new 1 50 >project/new.py && words later 1 50 >>project/merged.py
    commit_on 2026-10-02
    succeeds collect git:project
    expect_equal "$(jq -r '.id, .date' stdout | xargs)" \
        "project/merged.py 2026-08-03 project/new.py 2026-10-01 project/side.py 2026-08-02"
    tree=$(git -C project rev-parse 'HEAD~1^{tree}')
    rm -f "project/.git/objects/${tree:0:2}/${tree:2}"
    expect_status 1 collect git:project
    expect_in stderr "git:project: git failed"
}
