# The kernel sets that this kind of machine can run. Only their files get instruction-set flags.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
KERNEL_SETS_x86_64 := avx2 avx_vnni avx512_vnni avx512_zen
KERNEL_SETS_aarch64 := neon
KERNEL_SETS_arm64 := neon
ISA_avx2 := -mavx2 -mfma
ISA_avx_vnni := $(ISA_avx2) -mavxvnni
ISA_avx512_vnni := $(ISA_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni
ISA_avx512_zen := $(ISA_avx512_vnni)
SOURCES_engine += $(wildcard src/engine/cpu/*.c) \
	$(patsubst %,src/engine/cpu/sets/%.c,portable $(KERNEL_SETS_$(MACHINE)))
