# shellcheck shell=bash
# A table as people save it gives the clean file's result, or a message with the place and the cause.

clean_table() {
    cat <<-END
		Model Name,Model Release Date,Quantized Model Size,MMLU,MMLU-Pro
		Søren-7B,2023-02-24,4.08,35.1,
		Æble-1B,2024-03-04,0.808,49.3,22.6
		Blåbær-2T,2025-11-05,1342,88.5,75.9
	END
}

expect_clean_result() {
    clean_table | plot_density -qq - --list --format csv >expected
    succeeds plot_density - --list --format csv
    expect_same_file stdout expected
}

expect_refusal() {
    cat >t.csv
    expect_status 1 plot_density t.csv --list
    expect_in stderr "$1"
    expect_status 1 correlate t.csv
}

test_delimiters_and_line_ends() {
    clean_table | tr ',.' ';,' | expect_clean_result
    clean_table | tr , '\t' | expect_clean_result
    clean_table | tr '\n' '\r' | expect_clean_result
    clean_table | sed 's/[^,]*/"&"/g; s/$/\r/' | expect_clean_result
    clean_table | sed 's/,/ , /g' | expect_clean_result
}

test_encodings() {
    { printf '\xef\xbb\xbf' && clean_table; } | expect_clean_result
    clean_table | iconv -f UTF-8 -t WINDOWS-1252 | expect_clean_result
    clean_table | tr , '\t' | iconv -f UTF-8 -t UTF-16 | expect_clean_result
}

test_titles_blank_rows_and_other_headers() {
    { echo "Open models, by size,,," && echo && clean_table | sed 'a ,,,,' && echo "From model cards"; } | expect_clean_result
    clean_table | sed '1c model_name, MODEL RELEASE DATE ,Quantized model size (GB),mmlu (%),MMLU Pro' | expect_clean_result
    clean_table | awk -F, -v OFS=, '{ print $5, $3, $1, $4, $2 }' | expect_clean_result
}

test_values_as_typed() {
    expect_clean_result <<-END
		Model Name,Model Release Date,Quantized Model Size,MMLU,MMLU-Pro
		Søren-7B,24 Feb 2023,4.08 GB,35.1%,N/A
		Æble-1B,"March 4th, 2024",808 MB,49.3 %,22.6
		Blåbær-2T,2025-11-05T09:30:00Z,"1,342",88.50,75.9
	END
    clean_table | sed -E 's|([0-9]{4})-(..)-(..)|\3/\2/\1|; s/,$/,-/' | expect_clean_result
    clean_table | sed -E 's|([0-9]{4})-(..)-(..)|\2/\3/\1|' | expect_clean_result
    clean_table | sed '1s/Size/Size (MB)/; s/4.08/4080/; s/0.808/808/; s/1342/1342000/' | expect_clean_result
}

test_tables_as_they_are_published() {
    clean_table | sed 's/35.1/0.351/; s/49.3/0.493/; s/88.5/0.885/; s/22.6/0.226/; s/75.9/0.759/' | expect_clean_result
    clean_table | sed '1s/Model Name/fullname/; 1s/Model Release/Upload To Hub/; 1s/$/,Notes/; 2s/$/,a 14" laptop/' | expect_clean_result
    clean_table | sed '1s/$/,#Params (B)/; 2s/$/,0/; 3s/$/,-1/' | expect_clean_result
    # The second Open LLM Leaderboard: MMLU-PRO has chance taken off, and the accuracy may stand beside it.
    clean_table | sed '1s/MMLU-Pro/MMLU-PRO Raw,MMLU-PRO/; s/22.6/0.226,14/; s/75.9/0.759,73.2/' | expect_clean_result
    clean_table | sed '1s/$/,MUSR/; s/22.6/14,3/; s/75.9/73.22222222222222,19/' | expect_clean_result
    clean_table | sed '1s/$/,MMLU-Redux+,LiveCodeBench (B)/; 2s/$/,50,50/' | expect_clean_result
    clean_table | sed '1s/$/,id/; $p' >runs.csv
    succeeds correlate runs.csv
    expect_in stderr "1 rows are further runs"
}

test_a_size_is_needed_only_where_it_is_used() {
    clean_table | sed 's/Quantized //' >t.csv
    succeeds correlate t.csv
    succeeds plot_density t.csv --view fits --list
    expect_status 1 plot_density t.csv
    expect_in stderr "--column size=HEADER"
    sed -i '1s/Size/Size (B)/' t.csv
    expect_status 1 plot_density t.csv --column "size=Model Size (B)"
    expect_in stderr "seems to count parameters"
}

test_what_is_ambiguous_is_refused() {
    clean_table | sed 's|2024-03-04|03/04/2024|' | expect_refusal 't.csv:3: column "Model Release Date": "03/04/2024" is ambiguous'
    clean_table | sed '$p' | expect_refusal 't.csv:5: column "Model Name": Blåbær-2T is on line 4 too'
    clean_table | sed 's/49.3/0.493/' | expect_refusal 't.csv:3: column "MMLU": the score lies between 0 and 1'
    clean_table | sed '1s/-Pro//' | expect_refusal 't.csv:1: columns 4 and 5 are both called "MMLU"'
    clean_table | sed 's/22.6/2.6/; s/75.9/4/' | expect_refusal 't.csv: column "MMLU-Pro": 2 scores lie far below chance'
    clean_table | sed 's/MMLU-Pro/LiveCodeBench/; s/22.6/0.2/; s/75.9/0.7/' | expect_refusal 'end the header in (fraction) or (%)'
    printf 'PK\003\004\024\000' | expect_refusal "t.csv: this is a workbook"
}

test_what_is_wrong_is_refused() {
    clean_table | sed 's/49.3/493/' | expect_refusal 't.csv:3: column "MMLU": 493 is not a score from 0 to 100'
    clean_table | sed 's/4.08/-4/' | expect_refusal 't.csv:2: column "Quantized Model Size"'
    clean_table | sed 's/2023-02-24/2023-02-30/' | expect_refusal '"2023-02-30" is not a date'
    clean_table | sed 's/0.808/0,808/' | expect_refusal "t.csv:3: 6 cells, but the header has 5"
    clean_table | sed 's/^Æ/"&/' | expect_refusal "t.csv:3: a quotation mark is unpaired"
    clean_table | sed 1q | expect_refusal "no rows follow the header"
}

test_a_table_past_the_limit_is_refused_within_a_gigabyte() {
    need_full_speed
    ulimit -v 1000000
    expect_status 1 correlate /dev/zero
    expect_in stderr "at most 128 MiB"
    expect_status 1 correlate - < <(yes a,,,,,,,,,,,,,,, | head -c 40000000)
    expect_in stderr "at most 4096 columns and 33554432 cells"
}
