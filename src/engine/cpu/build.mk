# The kernel sets that this kind of machine can run. Only their files get instruction-set flags.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
KERNEL_SETS_x86_64 := avx2 avx_vnni avx512_vnni avx512_zen amx amx_model
KERNEL_SETS_aarch64 := neon neon_dot neon_i8mm
KERNEL_SETS_arm64 := $(KERNEL_SETS_aarch64)
ISA_avx2 := -mavx2 -mfma
ISA_avx_vnni := $(ISA_avx2) -mavxvnni
ISA_avx512_vnni := $(ISA_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni
ISA_avx512_zen := $(ISA_avx512_vnni)
ISA_amx := $(ISA_avx512_vnni)
ISA_amx_model := $(ISA_avx512_vnni)
ISA_neon_dot := -march=armv8.2-a+dotprod
ISA_neon_i8mm := -march=armv8.2-a+i8mm
SOURCES_engine += $(wildcard src/engine/cpu/*.c) \
	$(patsubst %,src/engine/cpu/sets/%.c,portable $(KERNEL_SETS_$(MACHINE)))
