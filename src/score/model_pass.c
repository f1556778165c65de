#include <string.h>

#include "base/work_queue.h"
#include "score/text_work.h"
#include "score/token_stream.h"
#include "score/window_batch.h"
#include "score/windowing.h"

/* A document above this part of a shard's bytes is shared out by the window; a smaller one goes whole, so that only
 * its own shard tokenizes it. */
enum { PARTS_PER_SHARD = 32 };

typedef struct {
    job *job;
    windowing windowing;
    shard_dealer *documents, *windows;
    token_stream *tokens;
    work_queue *queue;
    window_batch *filling;
    GArray *window; /* The tokens of the window at hand. */
    GArray *joined_ids;
    tokenizer_losses joined_losses;
} model_pass;

static bool score_batch(void *b, void *data, errbuf *err) {
    return window_batch_score(b, ((model_pass *)data)->job, err);
}

static bool keep_batch(void *b, void *data, errbuf *err) {
    return window_batch_keep(b, ((model_pass *)data)->job, err);
}

static bool send_batch(model_pass *pass, errbuf *err) {
    return !pass->filling || work_queue_push(pass->queue, g_steal_pointer(&pass->filling), err);
}

/* About how many bytes a token stands for: enough to line up the blocks of different tokenizers. */
static size_t token_width(const char *spelling, bool spells_bytes) {
    if (!spelling || (spelling[0] == '<' && g_str_has_prefix(spelling, "<0x")))
        return 1;
    size_t width = 0;
    for (const char *at = spelling; *at; at++)
        width += spells_bytes ? (*at & 0xC0) != 0x80 : 1;
    for (const char *at = spelling; !spells_bytes && (at = strstr(at, "\u2581")); at++)
        width -= strlen("\u2581") - 1;
    return MAX(width, 1);
}

/* The block in which each token starts. Release with g_free(). */
static uint8_t *find_blocks(const tokenizer *t, const coded_text *text) {
    bool spells_bytes = tokenizer_find(t, "\u0120") >= 0 && tokenizer_find(t, "\u2581") < 0;
    uint8_t *blocks = g_malloc(text->n_ids + 1); /* Holds the widths at first. */
    uint64_t total = 0, before = 0;
    g_autoptr(GArray) widths = g_array_new(FALSE, TRUE, sizeof(uint8_t)); /* By id; 0 until it is needed. */
    for (size_t i = 0; i < text->n_ids; i++) {
        uint32_t id = text->ids[i];
        if (id >= widths->len)
            g_array_set_size(widths, id + 1);
        uint8_t *width = &g_array_index(widths, uint8_t, id);
        if (!*width)
            *width = MIN(token_width(tokenizer_spelling(t, id), spells_bytes), UINT8_MAX);
        total += blocks[i] = *width;
    }
    for (size_t i = 0, block = 0; i < text->n_ids; i++) {
        while (before * N_BLOCKS >= (block + 1) * total)
            block++;
        before += blocks[i];
        blocks[i] = block;
    }
    return blocks;
}

/* Leaves the window's tokens in pass->window. */
static cut_window cut_out_window(model_pass *pass, const coded_text *text, size_t index, size_t n_windows,
                                 window_extent e) {
    const protocol *p = pass->windowing.protocol;
    const GArray *prefix = pass->job->scored->prefix;
    g_array_set_size(pass->window, 0);
    if (p->prefix == PREFIX_EACH_WINDOW)
        g_array_append_vals(pass->window, prefix->data, prefix->len);
    if (e.end > e.start)
        g_array_append_vals(pass->window, text->ids + e.start, e.end - e.start);
    if (p->prefix == PREFIX_OVERWRITES && prefix->len)
        g_array_index(pass->window, int32_t, 0) = g_array_index(prefix, int32_t, 0);

    cut_window cut = {
        .record = {.text = text->digest, .index = index, .n_windows = n_windows},
        .text_index = text->index,
        .place = text->place,
        .position = e.first_target - (p->prefix == PREFIX_EACH_DOCUMENT),
        .n_bytes = (double)text->n_bytes / n_windows,
        .counts_one_less = p->weighs_overlap_less && index && pass->windowing.stride < pass->windowing.chunk,
        .n_tokens = pass->window->len,
        .first_target = pass->window->len - (e.end - e.first_target),
    };
    if (index == 0) {
        cut.record.counts[COUNT_UNCODED_BYTES] = text->losses.uncoded_bytes;
        cut.record.counts[COUNT_NORMALIZED_BYTES] = text->losses.normalized_bytes;
        cut.record.counts[COUNT_STORED_BYTES] = p->charges_uncoded_bytes ? text->losses.uncoded_bytes : 0;
    }
    return cut;
}

static bool is_shared_out(const model_pass *pass, size_t n_bytes) {
    const job *j = pass->job;
    size_t n_shards = j->task->shard.count;
    return n_shards > 1 && n_bytes > document_list_whole(j->documents)->n_bytes / n_shards / PARTS_PER_SHARD;
}

static bool add_windows(const coded_text *text, void *data, errbuf *err) {
    model_pass *pass = data;
    const scored_model *scored = pass->job->scored;
    const windowing *w = &pass->windowing;
    size_t n_windows = windowing_count(w, text->n_ids);
    if (!n_windows)
        return error_set(err,
                         "%s: its %zu tokens do not fill one window, and the %s protocol drops the rest; try a "
                         "smaller --chunk than %zu",
                         text->place, text->n_ids, w->protocol->name, w->chunk);
    dataset_progress *progress = pass->job->progress;
    g_autofree uint8_t *blocks = dataset_progress_wants_blocks(progress) ? find_blocks(scored->tokenizer, text) : NULL;
    for (size_t i = 0; i < n_windows; i++) {
        window_extent e = windowing_extent(w, text->n_ids, i);
        size_t length = e.end - e.start;
        if ((is_shared_out(pass, text->n_bytes) && !shard_dealer_is_own(pass->windows, length)) ||
            dataset_progress_has_window(progress, text->index, i))
            continue;
        cut_window cut = cut_out_window(pass, text, i, n_windows, e);
        if (pass->filling && window_batch_n_inputs(pass->filling) + cut.n_tokens > scored->scorer->batch_tokens + 1 &&
            !send_batch(pass, err))
            return false;
        if (!pass->filling)
            pass->filling = window_batch_new();
        window_batch_add(pass->filling, &cut, (int32_t *)pass->window->data, blocks ? blocks + e.first_target : NULL);
    }
    return true;
}

/* Whatever is done already, every shard must deal the same items. */
static bool take_document(const document *doc, size_t index, void *data, errbuf *err) {
    model_pass *pass = data;
    bool is_wanted = pass->joined_ids || is_shared_out(pass, doc->size_bytes) ||
                     (shard_dealer_is_own(pass->documents, doc->size_bytes) &&
                      !dataset_progress_has_text(pass->job->progress, index));
    return !is_wanted || token_stream_add(pass->tokens, doc, index, err);
}

static bool join_text(const coded_text *text, void *data, G_GNUC_UNUSED errbuf *err) {
    model_pass *pass = data;
    g_array_append_vals(pass->joined_ids, text->ids, text->n_ids);
    pass->joined_losses.uncoded_bytes += text->losses.uncoded_bytes;
    pass->joined_losses.normalized_bytes += text->losses.normalized_bytes;
    return true;
}

static bool add_all_windows(model_pass *pass, errbuf *err) {
    const job *j = pass->job;
    if (!(pass->tokens = token_stream_new(j, pass->joined_ids ? join_text : add_windows, pass, err)) ||
        !job_visit(j, take_document, pass, err) || !token_stream_finish(pass->tokens, err))
        return false;
    if (!pass->joined_ids)
        return true;
    const document_group *whole = document_list_whole(j->documents);
    coded_text joined = {.digest = whole->text_digest,
                         .place = j->task->dataset,
                         .n_bytes = whole->n_bytes,
                         .ids = (const int32_t *)pass->joined_ids->data,
                         .n_ids = pass->joined_ids->len,
                         .losses = pass->joined_losses};
    return add_windows(&joined, pass, err);
}

bool model_pass_run(job *j, errbuf *err) {
    const planned_task *t = j->task;
    const protocol *p = protocol_named(t->made_by.protocol);
    g_autoptr(shard_dealer) documents = shard_dealer_new(t->shard, t->text_digest.low);
    g_autoptr(shard_dealer) windows = shard_dealer_new(t->shard, t->text_digest.high);
    g_autoptr(GArray) joined_ids = p->joins_documents ? g_array_new(FALSE, FALSE, sizeof(int32_t)) : NULL;
    g_autoptr(GArray) window_ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    model_pass pass = {
        .job = j,
        .windowing = {p, t->made_by.chunk, t->made_by.stride},
        .documents = documents,
        .windows = windows,
        .window = window_ids,
        .joined_ids = joined_ids,
    };
    pass.queue =
        work_queue_new(1, (work_queue_stages){score_batch, keep_batch, (GDestroyNotify)window_batch_free}, &pass, err);
    bool ok = pass.queue && add_all_windows(&pass, err) && send_batch(&pass, err) && work_queue_drain(pass.queue, err);
    token_stream_free(pass.tokens);
    work_queue_free(pass.queue);
    g_clear_pointer(&pass.filling, window_batch_free);
    return ok;
}
