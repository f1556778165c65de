#!/bin/sh
# packages.sh GOAL...: installs the system packages that these make goals need, or lists them where it cannot.
set -eu

packages='gcc libc6-dev make pkg-config ca-certificates fonts-inter fonts-dejavu-core
    libglib2.0-dev libicu-dev libcsv-dev libgsl-dev libcairo2-dev libpango1.0-dev libwebp-dev
    libjansson-dev libyajl-dev libonig-dev libxxhash-dev libcurl4-openssl-dev libssl-dev
    libarchive-dev libxml2-dev libgumbo-dev zlib1g-dev libbz2-dev liblzma-dev libzstd-dev
    libsnappy-dev liblz4-dev libbrotli-dev'
homebrew='gcc make pkg-config glib icu4c libcsv gsl cairo pango webp jansson yajl oniguruma xxhash curl openssl
    libarchive libxml2 gumbo-parser xz zstd snappy lz4 brotli'

packages="$packages ${EXTRA_PACKAGES:-}"
for goal; do
    case $goal in
    test | check) packages="$packages libcmocka-dev jq curl python3 bzip2 xz-utils zstd zip time parallel strace git poppler-utils" ;;
    sanitize | races | fuzz) packages="$packages clang libclang-rt-dev llvm" ;;
    lint | format) packages="$packages clang-format clang-tidy shellcheck eslint" ;;
    bench) packages="$packages jq time hyperfine" ;;
    esac
done

list_and_stop() {
    printf '%s\n\nDebian or Ubuntu:\n    %s\n\nHomebrew:\n    %s\n' "$1" "$packages" "$homebrew" >&2
    exit 1
}

command -v apt-get >/dev/null || list_and_stop "Install these packages, then run make without 'setup'."
missing=
for package in $packages; do
    dpkg-query -Wf '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || list_and_stop "Have an administrator install these packages, then run make again."
    as_root=sudo
fi
$as_root apt-get update
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
