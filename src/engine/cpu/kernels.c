/* Chooses a kernel set. This file is built for the baseline CPU, so it runs anywhere. */
#include "engine/cpu/kernels.h"

#include <string.h>

#include "base/text.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx_vnni(void) {
    unsigned eax, ebx, ecx, edx;
    return has_avx2() && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
}

static bool has_avx512_vnni(void) {
    return has_avx2() && __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

static bool is_amd(void) {
    return __builtin_cpu_is("amd");
}

/* A hypervisor may show the instructions and yet keep their registers from the system. */
static bool has_tile_registers(void) {
    enum { CPUID_TILE_AND_INT8 = 3 << 24, XCR0_TILE_SHAPES_AND_DATA = 3 << 17 };
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || (edx & CPUID_TILE_AND_INT8) != CPUID_TILE_AND_INT8)
        return false;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    return (eax & XCR0_TILE_SHAPES_AND_DATA) == XCR0_TILE_SHAPES_AND_DATA;
}

/* Linux lends them only to a process that asks, and then to all its threads. */
static bool is_lent_tile_registers(void) {
#ifdef SYS_arch_prctl
    const long request_permission = 0x1023, tile_data = 18; /* Documentation/arch/x86/xstate.rst */
    return syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
    return false;
#endif
}

static bool has_amx(void) {
    return has_avx512_vnni() && has_tile_registers() && is_lent_tile_registers() &&
           kernels_multiply_alike(&kernels_amx, &kernels_avx512_vnni);
}

static bool never(void) {
    return false;
}
#elif defined __aarch64__ && defined __linux__
#include <sys/auxv.h>

static bool has_dot_product(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}

static bool has_i8mm(void) {
    return getauxval(AT_HWCAP2) & HWCAP2_I8MM;
}
#endif

static bool always(void) {
    return true;
}

static const struct {
    const kernel_set *set;
    bool (*is_usable)(void);
    bool (*is_suited)(void); /* If not, it runs only when named. */
} candidates[] = {
#if defined __x86_64__
    {&kernels_amx, has_amx, always},
    {&kernels_avx512_zen, has_avx512_vnni, is_amd},
    {&kernels_avx512_vnni, has_avx512_vnni, always},
    {&kernels_avx_vnni, has_avx_vnni, always},
    {&kernels_avx2, has_avx2, always},
    {&kernels_amx_model, has_avx512_vnni, never},
#elif defined __aarch64__
#ifdef __linux__
    {&kernels_neon_i8mm, has_i8mm, always},
    {&kernels_neon_dot, has_dot_product, always},
#endif
    {&kernels_neon, always, always},
#endif
    {&kernels_portable, always, always},
};

const char **kernels_usable_names(void) {
    const char **names = g_new0(const char *, G_N_ELEMENTS(candidates) + 1), **next = names;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i].is_usable())
            *next++ = candidates[i].set->name;
    return names;
}

const kernel_set *kernels_select(const char *name, errbuf *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if ((name ? !strcmp(name, candidates[i].set->name) : candidates[i].is_suited()) && candidates[i].is_usable())
            return candidates[i].set;
    g_assert(name);
    g_autofree const char **usable = kernels_usable_names();
    g_autofree char *list = g_strjoinv(", ", (char **)usable);
    error_usage(err, "no kernel set \"%s\" runs on this CPU; choose from %s", name, list);
    return NULL;
}
