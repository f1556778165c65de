# shellcheck shell=bash
# Datasets as they come. jq, tar and the compressors make the files and say what is in them.
# shellcheck source=tests/support/corpus.sh
. "$ROOT/tests/support/corpus.sh"

test_a_text_file_is_one_document_with_its_line_ends_and_without_its_bom() {
    printf '\xef\xbb\xbfa\r\nb\0c\n' >a.txt
    gives '["a\r\nb\u0000c\n"]' a.txt
}

test_prose_is_never_taken_for_a_packed_format() {
    printf 'begin 644 tale\nM\n' >uu.txt
    printf '#mtree\n./a type=file\n' >mtree.txt
    printf '%255s mustard' '' | cut -c2- >mustard.txt
    printf 'BZh is a noise\n' >bz.txt
    printf 'GGUF is a format\n' >gguf.txt
    for file in *.txt; do gives "$(jq -cRs '[.]' "$file")" "$file"; done
}

test_every_json_layout_gives_the_same_documents() {
    jq -s . "$DANISH" >objects.json
    jq -acs 'map(.text)' "$DANISH" >strings.json
    jq -c '{content: .text}' "$DANISH" >content.NDJSON
    jq . "$DANISH" >pretty.jsonl
    sed 's/^/\xef\xbb\xbf/; s/$/\r\n/' "$DANISH" >notepad.jsonl
    sed 's/^{/{"score": NaN, "id64": 123456789012345678901234567890, /' "$DANISH" >python.jsonl
    gzip <"$DANISH" >c4-train.json.gz
    for file in *.*; do gives_danish "$file"; done
}

test_brackets_quotes_and_backslashes_in_text_do_not_end_a_record() {
    printf '%s' '["a\\", "]\"[", {"m": [{"x": "}"}], "text": "\\\"{"} ]' >a.json
    gives '["a\\","]\"[","\\\"{"]' a.json
}

test_a_field_is_chosen_by_name_or_path() {
    echo '{"body": "b", "page": {"text": "p"}, "words": 7, "bytes": 9}' >a.jsonl
    gives '["b"]' --field body a.jsonl
    expect_equal "$(field words) $(field bytes)" "7 9"
    gives '["p"]' --field page.text a.jsonl
    refused 1 'a.jsonl:1: no "text" field to take the text from (see --field); it has body, page' a.jsonl
    refused 1 'did you mean "body"?' --field bdy a.jsonl
    refused 1 'the "words" field is not a string' --field words a.jsonl
}

test_faulty_json_is_named_by_its_line() {
    printf '{"text": "a"}\n\n{"text": "b\n{"text": "c"}\n' >torn.jsonl
    refused 1 'torn.jsonl:3: not valid JSON' torn.jsonl
    printf '[\n"a",\n"b"' >short.json
    refused 1 'short.json:3: the JSON array is cut short' short.json
    echo '["a" "b"]' >comma.json
    refused 1 "',' or ']' expected" comma.json
    printf '["a"]\n["b"]\n' >two.jsonl
    refused 1 'two.jsonl:2: more follows the JSON array' two.jsonl
    echo '["a", 5]' >number.json
    refused 1 'must be an object or a string' number.json
    head -c 100000 /dev/zero | tr '\0' '[' >deep.json
    refused 1 'maximum parsing depth' deep.json
}

test_empty_documents_are_counted_and_an_empty_corpus_is_an_error() {
    printf '{"text": ""}\n{"text": null}\n{"text": "a"}\n' >a.jsonl
    gives '["a"]' a.jsonl
    expect_in stderr 'empty documents left out: 2'
    mkdir folder && : >empty.txt && echo '[]' >none.json && xz -k empty.txt
    for path in folder empty.txt none.json empty.txt.xz; do refused 1 "$path: no documents" "$path"; done
    refused 1 'absent: No such file' absent
}

test_compressed_files_are_read_to_the_end_of_their_last_member() {
    for pair in gzip:gz bzip2:bz2 xz:xz zstd:zst; do
        need_program "${pair%:*}"
        { head -n 3 "$DANISH" | "${pair%:*}" && tail -n +4 "$DANISH" | "${pair%:*}"; } >"a.jsonl.${pair#*:}"
        gives_danish "a.jsonl.${pair#*:}"
    done
}

test_damaged_compression_is_never_a_shorter_text() {
    for program in gzip bzip2 xz zstd; do
        need_program "$program"
        "$program" <"$DANISH" >whole
        head -c -6 whole >short.txt
        refused 1 'short.txt: ' short.txt
        cp whole flipped.txt && flip_byte flipped.txt 1500
        refused 1 'flipped.txt: ' flipped.txt
        { cat whole && echo 'more text'; } >trailing.txt
        refused 1 'trailing.txt: ' trailing.txt
    done
}

test_the_crc_of_gzip_is_checked_even_after_the_end_of_a_tar() {
    cp "$DANISH" a.jsonl && tar -b 400 -czf a.tgz a.jsonl && gzip a.jsonl
    for file in a.tgz a.jsonl.gz; do
        flip_byte "$file" $(($(wc -c <"$file") - 6))
        refused 1 'incorrect data check' "$file"
    done
}

make_folder() {
    mkdir -p news/sub news/.git
    printf 'ten' >news/10.txt
    printf 'nine' >news/9.md
    printf 'blå' >news/sub/æ.txt
    echo '{"text": "packed"}' | gzip >news/sub/more.jsonl.gz
    printf 'secret' >news/.env
    printf 'secret' >news/.git/config
    printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR' >news/logo.png
}

test_a_folder_is_read_in_natural_order_and_says_what_it_left_out() {
    make_folder
    mkfifo news/pipe && ln -s .. news/sub/loop
    gives '["nine","ten","packed","blå"]' news
    expect_in stderr 'news: files left out: 2 hidden, 1 binary, 2 linked or special'
    gives '["ten","blå"]' --include '*.txt' news
    gives '["nine","packed","blå"]' --include 'sub/*' --include 9.md news
    refused 1 'not matching --include' --include '*.rs' news
}

test_an_archive_gives_what_its_folder_gives() {
    need_program zip
    make_folder
    tar -cJf news.tar.xz ./news && zip -qr news.zip news && mkdir outer && cp news.zip outer && tar -czf nested.tgz outer
    for path in news.tar.xz news.zip outer nested.tgz -; do
        succeeds list_documents "$path" <news.zip
        expect_equal "$(jq -cs 'map(.text) | sort' stdout)" '["blå","nine","packed","ten"]'
        expect_in stdout 'news/sub/æ.txt'
        gives '["nine"]' --include '*.md' "$path" <news.zip
    done
}

test_a_damaged_archive_is_an_error() {
    need_program zip
    cp "$DANISH" a.txt && cp a.txt b.txt && tar -cf whole.tar a.txt b.txt && zip -q0 a.zip a.txt
    head -c 10000 whole.tar >short.tar
    refused 1 'short.tar' short.tar
    flip_byte a.zip 300
    refused 1 'a.zip/a.txt: cannot be unpacked' a.zip
}

test_a_tar_cut_between_members_is_an_error_and_joined_ones_are_read_whole() {
    for i in 1 2 3 4; do printf %s $i >$i.txt; done
    tar -cf a.tar 1.txt 2.txt && tar -czf b.tgz 3.txt 4.txt
    head -c 1024 a.tar >cut.tar
    refused 1 'cut.tar: the tar archive is cut short' cut.tar
    refused 1 'is cut short' - < <(cat a.tar cut.tar | gzip)
    { gzip <a.tar && cat b.tgz; } >joined.tgz
    gives '["1","2","3","4"]' joined.tgz
}

test_zstd_may_have_a_long_window() {
    need_program zstd
    zstd --long=31 < <(cat "$DANISH") >a.jsonl.zst
    gives_danish a.jsonl.zst
}

test_what_describes_a_dataset_is_named_and_not_scored() {
    mkdir -p set/data
    printf -- '---\nlicense: mit\n---\n# Ferries\n' >set/README.md
    echo '{"description": ""}' >set/dataset_infos.json
    refused 1 'no documents; files left out: 2 describing the dataset' set
    refused 1 "README.md: a dataset's card" set/README.md
    printf 'import datasets' >set/load.py && cp "$DANISH" set/data/part-0000
    gives_danish set
    expect_in stderr '3 describing the dataset (such as README.md)'
    rm set/load.py && printf 'Ferries' >set/README.md
    gives_danish set
    rm set/data/*
    gives '["Ferries"]' set
}

test_a_card_describes_text_files_too() {
    mkdir set
    printf '\xef\xbb\xbf---\r\nannotations_creators: []\r\n---\r\n' >set/README.md
    printf 'class Ferries(datasets.GeneratorBasedBuilder): pass' >set/ferries.py
    printf 'Permission' >set/LICENSE && printf 'prose' >set/a.md && printf 'code' >set/b.py
    gives '["prose","code"]' set
    expect_in stderr '3 describing the dataset'
}

test_data_that_is_not_there_or_not_readable_is_named() {
    mkdir set && printf 'text' >set/a.txt
    for name in b.txt b.parquet b.jsonl.gz b.zip; do
        printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n' >set/$name
        refused 1 "set/$name: a Git LFS pointer" set
        rm set/$name
    done
    printf '\xff\xff\xff\xff\0' >set/a.arrow
    refused 1 'save it as Parquet' set/a.arrow
    echo '<p>a</p>' >set/a.html
    succeeds list_documents --field body set
    expect_in stderr '1 of Arrow'
    expect_in stderr 'HTML files taken with their markup: 1'
    expect_in stderr 'taken whole despite --field: 2'
}

test_a_walk_over_files_gives_dates_and_outlives_a_bad_one() {
    mkdir set && printf '\x1f\x8b...' >set/1.gz && printf '%%PDF-1' >set/2.pdf && printf 'bl\xe5' >set/3.txt
    echo '{"text": "a", "url": "u", "created": "2026-10-05T08:00"}' >set/4.jsonl
    tar --sort=name -C set -cf set.tar 1.gz 2.pdf 3.txt 4.jsonl
    for path in set set.tar; do
        succeeds list_documents --files $path
        expect_equal "$(field file '.fault' | xargs)" "1.gz 3.txt"
        expect_equal "$(field binary_bytes '.file == "2.pdf"')" 6
        expect_equal "$(field date .text) $(field id .text)" "2026-10-05T08:00 u"
    done
}

test_names_in_an_archive_reach_nothing_outside_it() {
    mkdir in && printf 'outside' >secret && printf 'inside' >a.txt && ln -s "$PWD/secret" link.txt
    tar -cPf in/a.tar --transform 's|^a.txt|../escaped.txt|' a.txt link.txt
    cd in || return
    gives '["inside"]' a.tar
    [ ! -e ../escaped.txt ]
}

test_packing_within_packing_has_a_limit() {
    echo text >layer
    for _ in $(seq 12); do gzip <layer >next && mv next layer; done
    refused 1 'packed more than 8 times' layer
}

test_model_weights_are_a_usage_error_wherever_they_lie() {
    mkdir checkpoint && echo '{"model_type": "gpt2"}' >checkpoint/config.json
    printf '\x02\0\0\0\0\0\0\0{}' >checkpoint/model.safetensors
    printf 'GGUF\x03\0\0\0' >sha256-1234
    printf 'PK\x03\x04\0\0' >pytorch_model.bin
    tar -czf checkpoint.tgz checkpoint
    for path in checkpoint checkpoint/model.safetensors checkpoint.tgz sha256-1234 pytorch_model.bin; do
        refused 2 'model weights' "$path"
    done
}

test_a_pipe_serves_every_pass_and_doubtful_json_in_it_must_be_declared() {
    gives '["some text"]' - < <(printf 'some text')
    gives_danish --input jsonl - < <(gzip <"$DANISH")
    gives_danish --input jsonl <(cat "$DANISH")
    gives_danish - <"$DANISH"
    refused 2 '--input' - <<<'["a", "b"]'
    gives '["[1] A note"]' --input text - < <(printf '[1] A note')
}

test_another_encoding_is_named_with_its_offset_and_converted_on_request() {
    jq -j .text "$DANISH" >utf8.txt
    iconv -f UTF-8 -t WINDOWS-1252 utf8.txt >windows.txt
    refused 1 'windows.txt: not UTF-8 at byte offset 1; if it is ISO-8859-1' windows.txt
    gives "$(jq -cRs '[.]' utf8.txt)" --encoding windows-1252 windows.txt
    for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32; do
        mkdir "$encoding" && iconv -f UTF-8 -t "$encoding" "$DANISH" >"$encoding/a.jsonl"
        refused 1 "a.jsonl: not UTF-8 at byte offset 0; if it is $encoding" "$encoding"
        gives_danish --encoding "$encoding" "$encoding"
    done
    printf '{"text": "a"}\n{"text": "bl\xe5"}\n' >latin.jsonl
    refused 1 'latin.jsonl: not UTF-8 at byte offset 26' latin.jsonl
    printf 'ab\x81' >undefined.txt
    refused 1 'not windows-1252 at byte offset 2' --encoding windows-1252 undefined.txt
    refused 2 '"klingon" is not known' --encoding klingon utf8.txt
    printf '\x89PNG\0' >a.png
    refused 1 'a.png: a binary file' a.png
}

test_an_encoding_converts_only_the_files_that_are_not_utf8() {
    mkdir mixed
    printf 'bl\xe5' >mixed/1.txt && printf 'grød' >mixed/2.txt && printf 'plain' >mixed/3.txt
    gives '["blå","grød","plain"]' --encoding latin1 mixed
    printf 'blå' | iconv -f UTF-8 -t UTF-16LE >mixed/1.txt
    gives '["blå","grød","plain"]' --encoding UTF-16LE mixed
    for encoding in ISO-2022-JP UTF-7 EUC-JP; do
        printf '日本語です' | iconv -f UTF-8 -t $encoding >mixed/1.txt
        gives '["日本語です","grød","plain"]' --encoding $encoding mixed
    done
    for last in 'å' '\xe5'; do
        { repeated 50000 '"plain"\n' && printf '"%b"' "$last"; } >late.jsonl
        succeeds list_documents --encoding latin1 late.jsonl
        expect_equal "$(tail -n 1 stdout | jq -r .text)" å
    done
}

test_a_file_in_another_encoding_than_the_named_one_is_refused() {
    printf 'bl\xe5b\xe6r' >latin.txt
    refused 1 'latin.txt: not UTF-16' --encoding UTF-16 latin.txt
    printf 'blåbær' | iconv -f UTF-8 -t UTF-16 >wide.txt
    refused 1 'wide.txt: not latin1, but UTF-16' --encoding latin1 wide.txt
    { repeated 30 'blåbær ' && printf '\xe5 '; } >damaged.txt
    refused 1 'damaged.txt: not UTF-8 at byte offset 270' --encoding latin1 damaged.txt
}

dated() { jq -nc '$ARGS.positional[] | {text: ., date: .}' --args "$@" >dated.jsonl; }

test_dates_keep_both_ends_of_a_period() {
    dated 2024-12-31 2025-01-01T00:00:00Z 2025/2/28 '2025-03-01 12:00' 2025-04
    gives '["2025-01-01T00:00:00Z","2025/2/28"]' --since 2025 --until 2025-02 dated.jsonl
    expect_in stderr 'left out by date: 3 of 5'
    gives '["2024-12-31"]' --until 2024-12-31 dated.jsonl
    refused 1 'no documents lie within' --since 2026 dated.jsonl
    refused 2 '--since: "2025-02-30" is not a date' --since 2025-02-30 dated.jsonl
    refused 2 'is after --until' --since 2026 --until 2025 dated.jsonl
}

test_dates_are_read_as_programs_write_them() {
    # 1791158400 is 2026-10-05, by `date -ud @1791158400`.
    printf '{"text": "a", "date": %s}\n' 1791158400 1791158400.5 '"1791158400"' 1791158400000 1791158400000000 \
        1791158400000000000 20261005 '"Mon, 05 Oct 2026 08:00:00 GMT"' '"2026-10-05 8am"' >a.jsonl
    succeeds list_documents --since 2026-10-05 --until 2026-10-05 a.jsonl
    expect_equal "$(wc -l <stdout)" 9
    printf '{"text": "a", "date": %s}\n' '"1851-10-18"' '"0001-01-01T00:00:00Z"' -315619200000 >old.jsonl
    succeeds list_documents --by month --since 0001 old.jsonl
    expect_equal "$(field group | xargs)" "1851-10 0001-01 1960-01"
}

test_the_date_may_lie_in_another_field() {
    printf '{"text": "%s", "added": "2027", "created": "%s", "meta": {"seen": "%s"}}\n' a 2025 2026 b 2026 2025 >a.jsonl
    gives '["b"]' --since 2026 a.jsonl
    gives '["a"]' --since 2026 --date-field meta.seen a.jsonl
    refused 1 'it has text, published (see --date-field)' --since 2026 - <<<'{"text": "a", "published": "2026"}'
}

test_a_document_that_cannot_be_dated_is_an_error() {
    dated 2025-01-01 03/04/2025
    refused 1 'dated.jsonl:2: "03/04/2025" is ambiguous' --since 2025 dated.jsonl
    dated 2025
    refused 1 'too rough' --since 2025-06 dated.jsonl
    refused 1 'has no month' --by month dated.jsonl
    echo '{"text": "a", "date": null}' >null.jsonl
    refused 1 'null.jsonl:1: the "date" field for --since and --until is empty' --since 2025 null.jsonl
    echo text >a.txt
    refused 1 'a.txt: no "date" field' --until 2025 a.txt
}

test_groups_come_from_a_field_or_the_month() {
    succeeds list_documents --by month "$DANISH"
    expect_equal "$(field group)" "$(jq -r '.date[:7]' "$DANISH")"
    printf '{"text": "a", "meta": {"set": %s}}\n' '"web"' 7 true >a.jsonl
    succeeds list_documents --by meta.set a.jsonl
    expect_equal "$(field group | xargs)" "web 7 true"
    refused 1 'a.jsonl:1: no "source" field for --by' --by source a.jsonl
}

test_a_sample_fits_ignores_order_and_grows_by_adding() {
    seq 2000 | jq -c '{text: ("\(.) " * (1 + . % 9))}' >a.jsonl
    tac a.jsonl >reversed.jsonl
    sample() { list_documents --max-bytes "$@" | jq -r .text | sort; }
    sample 4000 a.jsonl >small && sample 4000 reversed.jsonl >same && sample 9000 a.jsonl >large
    expect_same_file small same
    expect_equal "$(comm -23 small large)" ""
    expect_near "$(tr -d '\n' <small | wc -c)" 3977 23 # Short of 4000 by less than the longest document.
    expect_near "$(awk '{ sum += $1 } END { print sum / NR }' large)" 1000 100
    gives_danish --max-bytes 1000000 "$DANISH"
}

test_a_sample_smaller_than_one_document_is_its_beginning() {
    printf 'blåbær' >a.txt
    gives '["bl"]' --max-bytes 3 a.txt
    expect_in stderr 'its first 2 bytes'
}

test_a_million_tiny_documents_take_flat_memory() {
    need_full_speed
    { echo '[' && repeated 999999 '{"text": "tiny", "padding": "......."},\n' && echo '"tiny"]'; } | gzip -1 >a.json.gz
    within_memory 20 succeeds list_documents --count a.json.gz
    expect_equal "$(cat stdout)" 4000000
}

test_a_document_of_100_mb_is_read_and_one_past_the_limit_is_refused() {
    need_full_speed
    head -c 10000000 /dev/zero | tr '\0' a | gzip -1 >ten
    for _ in $(seq 10); do cat ten; done >hundred.txt.gz
    within_memory 200 succeeds list_documents --count hundred.txt.gz
    expect_equal "$(cat stdout)" 100000000
    for _ in $(seq 30); do cat hundred.txt.gz; done >bomb.txt.gz
    within_memory 600 refused 1 'at most 500 MB' bomb.txt.gz
}
