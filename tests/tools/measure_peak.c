/* measure_peak [THREADS]: prints this CPU's peak in Gop/s for float32, int16 and int8 products, a line for each:
 * the type, the rate and the instructions. Operands stay in registers, and a multiply-add counts as two operations.
 * Nothing is shared with the engine's kernels, which are judged against these figures. */
#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { N_STEPS = 1 << 24, N_TRIALS = 8 };

typedef struct {
    const char *type, *instructions;
    int is_usable;
    int n_products; /* In one step of one sum. */
    void (*loop)(void);
} probe;

/* Twelve independent sums hide the latency of two or three pipes, and fit the 16 registers of AVX2. */
enum { N_SUMS = 12 };
#define TWELVE(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)

/* The loops are in assembly, since a compiler would hoist or drop products whose results nobody reads. */
#define DEFINE_LOOP(name, clear, step, finish)                                                                         \
    static void name(void) {                                                                                           \
        long n_left = N_STEPS;                                                                                         \
        __asm__ volatile(TWELVE(clear) clear(12) clear(13) clear(14) "1:" TWELVE(step) REPEAT finish                   \
                         : "+r"(n_left)                                                                                \
                         :                                                                                             \
                         : TWELVE(REGISTER) REGISTER(12) REGISTER(13) REGISTER(14) "cc");                              \
    }

#if defined(__x86_64__)
#include <cpuid.h>

#define REGISTER(i) "xmm" #i,
#define REPEAT "dec %0; jnz 1b;"
#define CLEAR(i) "vpxor %%xmm" #i ", %%xmm" #i ", %%xmm" #i ";"
#define FUSED(name, width, i) name " %%" width "12, %%" width "13, %%" width #i ";"
#define ADD(width, i) "vpaddd %%" width "14, %%" width #i ", %%" width #i ";"
#define FMA_512(i) FUSED("vfmadd231ps", "zmm", i)
#define FMA_256(i) FUSED("vfmadd231ps", "ymm", i)
#define WORDS_512(i) FUSED("vpdpwssd", "zmm", i)
#define WORDS_256(i) FUSED("%{vex%} vpdpwssd", "ymm", i)
#define WORDS_ADDED_512(i) FUSED("vpmaddwd", "zmm", 14) ADD("zmm", i)
#define WORDS_ADDED_256(i) FUSED("vpmaddwd", "ymm", 14) ADD("ymm", i)
#define BYTES_512(i) FUSED("vpdpbusd", "zmm", i)
#define BYTES_256(i) FUSED("%{vex%} vpdpbusd", "ymm", i)
#define BYTES_ADDED_256(i) FUSED("vpmaddubsw", "ymm", 14) "vpmaddwd %%ymm12, %%ymm14, %%ymm14;" ADD("ymm", i)
#define LOOP(name, step) DEFINE_LOOP(name, CLEAR, step, "vzeroupper")

LOOP(fma_512, FMA_512)
LOOP(fma_256, FMA_256)
LOOP(words_512, WORDS_512)
LOOP(words_256, WORDS_256)
LOOP(words_added_512, WORDS_ADDED_512)
LOOP(words_added_256, WORDS_ADDED_256)
LOOP(bytes_512, BYTES_512)
LOOP(bytes_256, BYTES_256)
LOOP(bytes_added_256, BYTES_ADDED_256)

static int has_avx_vnni(void) {
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
}

#define PROBES                                                                                                         \
    {"float32", "vfmadd231ps, 512 bits", __builtin_cpu_supports("avx512f"), 16, fma_512},                              \
        {"float32", "vfmadd231ps, 256 bits", __builtin_cpu_supports("fma"), 8, fma_256},                               \
        {"int16", "vpdpwssd, 512 bits", __builtin_cpu_supports("avx512vnni"), 32, words_512},                          \
        {"int16", "vpmaddwd + vpaddd, 512 bits", __builtin_cpu_supports("avx512bw"), 32, words_added_512},             \
        {"int16", "vpdpwssd, 256 bits", has_avx_vnni(), 16, words_256},                                                \
        {"int16", "vpmaddwd + vpaddd, 256 bits", __builtin_cpu_supports("avx2"), 16, words_added_256},                 \
        {"int8", "vpdpbusd, 512 bits", __builtin_cpu_supports("avx512vnni"), 64, bytes_512},                           \
        {"int8", "vpdpbusd, 256 bits", has_avx_vnni(), 32, bytes_256},                                                 \
        {"int8", "vpmaddubsw + vpmaddwd + vpaddd, 256 bits", __builtin_cpu_supports("avx2"), 32, bytes_added_256},

#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

#define REGISTER(i) "v" #i,
#define REPEAT "subs %0, %0, 1; b.ne 1b\n"
#define CLEAR(i) "movi v" #i ".16b, 0\n"
#define FMA(i) "fmla v" #i ".4s, v12.4s, v13.4s\n"
#define WORDS(i) "smlal v" #i ".4s, v12.4h, v13.4h\n"
#define BYTES(i) ".arch armv8.2-a+dotprod\n sdot v" #i ".4s, v12.16b, v13.16b\n"

DEFINE_LOOP(fma_128, CLEAR, FMA, "")
DEFINE_LOOP(words_128, CLEAR, WORDS, "")
DEFINE_LOOP(bytes_128, CLEAR, BYTES, "")

#define PROBES                                                                                                         \
    {"float32", "fmla, 128 bits", TRUE, 4, fma_128}, {"int16", "smlal, 128 bits", TRUE, 4, words_128},                 \
        {"int8", "sdot, 128 bits", (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0, 16, bytes_128},

#else
#define PROBES
#endif

static void *run_loop(void *p) {
    ((const probe *)p)->loop();
    return NULL;
}

static double best_gops(const probe *p, int n_threads) {
    g_autofree GThread **threads = g_new(GThread *, n_threads);
    double least_seconds = G_MAXDOUBLE;
    for (int trial = 0; trial < N_TRIALS; trial++) {
        gint64 started_us = g_get_monotonic_time();
        for (int i = 0; i < n_threads; i++)
            threads[i] = g_thread_new("peak", run_loop, (void *)p);
        for (int i = 0; i < n_threads; i++)
            g_thread_join(threads[i]);
        double seconds = (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
        least_seconds = MIN(least_seconds, seconds);
    }
    return 2e-9 * p->n_products * N_SUMS * N_STEPS * n_threads / least_seconds;
}

/* Prints the fastest way to multiply one type, or nothing if none is known for this CPU. */
static void print_peak(const char *type, int n_threads) {
    const probe probes[] = {PROBES{0}}, *best = NULL;
    double peak_gops = 0;
    for (const probe *p = probes; p->type; p++) {
        double gops = p->is_usable && strcmp(p->type, type) == 0 ? best_gops(p, n_threads) : 0;
        if (gops > peak_gops) {
            peak_gops = gops;
            best = p;
        }
    }
    if (best)
        printf("%s %.0f %s\n", type, peak_gops, best->instructions);
}

int main(int argc, char **argv) {
    guint64 n_threads = g_get_num_processors();
    if (argc > 2 || (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 1, 4096, &n_threads, NULL))) {
        fputs("usage: measure_peak [THREADS]\n", stderr);
        return 2;
    }
    print_peak("float32", (int)n_threads);
    print_peak("int16", (int)n_threads);
    print_peak("int8", (int)n_threads);
    return 0;
}
