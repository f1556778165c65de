# shellcheck shell=bash
# Kernel sets and precisions, as a user picks them.

test_every_usable_set_can_be_named_and_is_reported() {
    local model=$ROOT/tests/data/models/llama sample=$ROOT/data/sample/english.jsonl sets want
    expect_status 2 compress_eval -m "$model" "$sample" --kernels none
    sets=$(sed 's/.*choose from //; s/,//g' stderr)
    succeeds compress_eval -m "$model" "$sample" --chunk 64 --kernels portable --precision exact --format jsonl
    want=$(field nats)
    for set in $sets; do
        succeeds compress_eval -m "$model" "$sample" --chunk 64 --kernels "$set" --format jsonl
        expect_equal "$(field kernels)" "$set"
        expect_near "$(field nats)" "$want" 0 1e-4
    done
}

test_neon_matches_the_plain_loops_under_emulation() {
    need_full_speed
    need_program aarch64-linux-gnu-gcc
    need_program qemu-aarch64
    cat >main.c <<'END'
#include <stdio.h>
#include "support/kernel_checks.h"
int main(void) {
    const char *fault = kernel_checks_find_fault(&kernels_neon);
    printf("%s: %s\n", kernels_neon.name, fault ? fault : "no fault");
}
END
    # Only headers are borrowed from this machine's libraries.
    # shellcheck disable=SC2046 # several flags
    succeeds aarch64-linux-gnu-gcc -static -O2 -Wall -Wextra -Werror -ffp-contract=off -I"$ROOT/include" -I"$ROOT/src" -I"$ROOT/tests" \
        $(pkg-config --cflags glib-2.0) -idirafter /usr/include main.c "$ROOT/tests/support/kernel_checks.c" \
        "$ROOT/src/engine/cpu/sets/neon.c" -lm -o check
    succeeds qemu-aarch64 ./check
    expect_in stdout "neon: no fault"
}
