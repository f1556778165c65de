#!/usr/bin/env bash
# Holds each folder to the public headers of the folders below it, which leaves no room for a circle.
set -euo pipefail
cd "$(dirname "$0")/../.."
MAX_PUBLIC_HEADERS=80

declare -A below=([base]='')
uses() { for lower in "${@:2}"; do below[$1]+=" $lower ${below[$lower]}"; done; }
uses stats base
uses table base
uses rows table stats
uses store rows
uses density store
uses chart density
uses net base
uses formats base
uses hub net formats
uses corpus hub table
uses tokenizer formats
uses model formats
uses engine model
uses backend engine tokenizer hub rows
uses collect corpus
uses score backend corpus store
uses choice score
uses report store
uses cli chart report choice collect

status=0
refuse() { echo "$*" >&2 && status=1; }
while IFS=: read -r file line header; do
    own=$(cut -d/ -f2 <<<"$file") used=${header%%/*}
    if [ "$used" != "$own" ] && [[ "${below[$own]:-} " != *" $used "* ]]; then
        refuse "$file:$line: $used is not below $own"
    elif [[ $used != "$own" || $file == include/* ]] && [ ! -f "include/$header" ]; then
        refuse "$file:$line: $header is private to src/$used"
    fi
done < <(grep -rnoP '^#include "\K[^"]+\.(h|cuh)(?=")' src include)

n_public=$(find include -name '*.h' | wc -l)
[ "$n_public" -le $MAX_PUBLIC_HEADERS ] || refuse "include has $n_public headers; the most is $MAX_PUBLIC_HEADERS"
exit $status
