/* The one parallel loop. It ends when its items are done, not when every thread has come to it, and a thread with
 * nothing to do gives way to other processes. OpenMP's barriers do neither. */
#include "engine/cpu/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#ifdef __x86_64__
#include <pmmintrin.h>

/* Vanishing softmax weights would take a slow path through subnormal numbers. */
static unsigned flush_subnormals(void) {
    unsigned old_mode = _mm_getcsr();
    _mm_setcsr(old_mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return old_mode;
}
#define restore_float_mode _mm_setcsr
#else
#define flush_subnormals() 0U
#define restore_float_mode(mode) (void)(mode)
#endif

/* Waking a thread takes tens of microseconds, so it yields for about as long as an item lasts before it sleeps. */
enum { YIELDING_US = 300 };

typedef struct {
    _Alignas(CACHE_LINE_BYTES) _Atomic size_t value;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} counter;

struct team {
    counter turn;     /* Odd while a loop is open. */
    counter n_inside; /* The helpers that may be reading the loop. */
    void (*run)(const void *job, size_t item, worker *w);
    const void *job;
    _Atomic bool is_stopping;
    size_t n_helpers;
    pthread_t helpers[];
};

static void counter_init(counter *c) {
    pthread_mutex_init(&c->lock, NULL);
    pthread_cond_init(&c->changed, NULL);
}

static void announce(counter *c) {
    pthread_mutex_lock(&c->lock);
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
}

static bool is_later_loop(size_t turn, size_t last_turn) {
    return turn % 2 && turn != last_turn;
}

static bool is_equal(size_t value, size_t wanted) {
    return value == wanted;
}

static void await(counter *c, bool (*is_reached)(size_t value, size_t argument), size_t argument) {
    for (gint64 end_us = g_get_monotonic_time() + YIELDING_US; g_get_monotonic_time() < end_us; sched_yield())
        if (is_reached(c->value, argument))
            return;
    pthread_mutex_lock(&c->lock);
    while (!is_reached(c->value, argument))
        pthread_cond_wait(&c->changed, &c->lock);
    pthread_mutex_unlock(&c->lock);
}

static void take_items(worker *w) {
    const cpu *c = w->cpu;
    for (size_t i = 0, own = (size_t)(w - c->workers); i < c->n_threads; i++) {
        worker *owner = &c->workers[(own + i) % c->n_threads];
        /* Looking first spares the cache line of a share that is finished. */
        for (size_t item; owner->next_item < owner->end_item && (item = owner->next_item++) < owner->end_item;)
            c->team->run(c->team->job, item, w);
    }
}

static void work(worker *w) {
    unsigned old_mode = flush_subnormals();
    if (!setjmp(w->out_of_memory))
        take_items(w);
    w->cpu->kernels->release_registers();
    restore_float_mode(old_mode);
}

/* A helper counts itself in before it reads the turn, and a loop is closed before its helpers are counted. So either
 * the helper sees the loop closed, or the loop waits for the helper. */
static void *help(void *data) {
    worker *w = data;
    team *t = w->cpu->team;
    for (size_t turn = 0;;) {
        await(&t->turn, is_later_loop, turn);
        if (t->is_stopping)
            return NULL;
        t->n_inside.value++;
        turn = t->turn.value;
        if (turn % 2 && !t->is_stopping)
            work(w);
        else
            turn = 0; /* Too late: any open loop will do. */
        if (--t->n_inside.value == 0)
            announce(&t->n_inside);
    }
}

void team_start(cpu *c) {
    team *t = c->team = g_aligned_alloc0(1, sizeof *t + c->n_threads * sizeof *t->helpers, CACHE_LINE_BYTES);
    counter_init(&t->turn);
    counter_init(&t->n_inside);
    for (size_t i = 0; i < c->n_threads; i++)
        c->workers[i].cpu = c;
    while (t->n_helpers + 1 < c->n_threads &&
           pthread_create(&t->helpers[t->n_helpers], NULL, help, &c->workers[t->n_helpers + 1]) == 0)
        t->n_helpers++;
}

void team_stop(team *t) {
    t->is_stopping = true;
    t->turn.value++;
    announce(&t->turn);
    for (size_t i = 0; i < t->n_helpers; i++)
        pthread_join(t->helpers[i], NULL);
    g_aligned_free(t);
}

void cpu_for_each(cpu *c, size_t n_items, void (*run)(const void *job, size_t item, worker *w), const void *job) {
    if (c->refused_bytes)
        return;
    team *t = c->team;
    t->run = run;
    t->job = job;
    for (size_t i = 0; i < c->n_threads; i++) {
        c->workers[i].next_item = n_items * i / c->n_threads;
        c->workers[i].end_item = n_items * (i + 1) / c->n_threads;
    }
    t->turn.value++;
    if (n_items > 1)
        announce(&t->turn);
    work(c->workers);
    t->turn.value++;
    await(&t->n_inside, is_equal, 0);
}
