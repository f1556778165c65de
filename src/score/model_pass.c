#include "score/model_pass.h"

#include <string.h>

#include "base/work_queue.h"
#include "score/window_batch.h"
#include "score/windowing.h"

/* A document above this part of a shard's bytes is shared out by the window; a smaller one goes whole, so that only
 * its own shard tokenizes it. */
enum { PARTS_PER_SHARD = 32 };

/* A document as tokens, or all of them under a protocol that joins them. */
typedef struct {
    size_t index;
    digest digest;
    const char *place;
    double n_bytes;
    bool is_shared_out;
    GArray *ids;
    tokenizer_losses losses;
} coded_text;

typedef struct {
    job *job;
    scored_model *scored, *reference;
    windowing windowing;
    shard_dealer *documents, *windows;
    work_queue *queue;
    window_batch *filling;
    coded_text text;
    GArray *window; /* The tokens of the window at hand. */
} model_pass;

static bool score_batch(void *b, void *data, errbuf *err) {
    model_pass *pass = data;
    return window_batch_score(b, pass->scored, pass->reference, pass->job->meter, err);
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
static uint8_t *find_blocks(const tokenizer *t, const GArray *ids) {
    bool spells_bytes = tokenizer_find(t, "\u0120") >= 0 && tokenizer_find(t, "\u2581") < 0;
    uint8_t *blocks = g_malloc(ids->len + 1); /* Holds the widths at first. */
    uint64_t total = 0, before = 0;
    g_autoptr(GArray) widths = g_array_new(FALSE, TRUE, sizeof(uint8_t)); /* By id; 0 until it is needed. */
    for (size_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, int32_t, i);
        if (id >= widths->len)
            g_array_set_size(widths, id + 1);
        uint8_t *width = &g_array_index(widths, uint8_t, id);
        if (!*width)
            *width = MIN(token_width(tokenizer_spelling(t, id), spells_bytes), UINT8_MAX);
        total += blocks[i] = *width;
    }
    for (size_t i = 0, block = 0; i < ids->len; i++) {
        while (before * N_BLOCKS >= (block + 1) * total)
            block++;
        before += blocks[i];
        blocks[i] = block;
    }
    return blocks;
}

/* Leaves the window's tokens in pass->window. */
static cut_window cut_piece(model_pass *pass, size_t index, size_t n_windows, window_extent e) {
    const coded_text *text = &pass->text;
    const protocol *p = pass->windowing.protocol;
    int32_t prefix = pass->scored->prefix;
    g_array_set_size(pass->window, 0);
    if (p->prefix == PREFIX_EACH_WINDOW)
        g_array_append_val(pass->window, prefix);
    if (e.end > e.start)
        g_array_append_vals(pass->window, &g_array_index(text->ids, int32_t, e.start), e.end - e.start);
    if (p->prefix == PREFIX_OVERWRITES && prefix >= 0)
        g_array_index(pass->window, int32_t, 0) = prefix;

    cut_window cut = {
        .record = {.text = text->digest, .index = index, .n_windows = n_windows},
        .text_index = text->index,
        .place = text->place,
        .position = e.first_target - (p->prefix == PREFIX_EACH_DOCUMENT),
        .n_bytes = text->n_bytes / n_windows,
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

static bool add_windows(model_pass *pass, errbuf *err) {
    const coded_text *text = &pass->text;
    const windowing *w = &pass->windowing;
    size_t n_windows = windowing_count(w, text->ids->len);
    if (!n_windows)
        return error_set(err,
                         "%s: its %u tokens do not fill one window, and the %s protocol drops the rest; try a "
                         "smaller --chunk than %zu",
                         text->place, text->ids->len, w->protocol->name, w->chunk);
    dataset_progress *progress = pass->job->progress;
    g_autofree uint8_t *blocks =
        dataset_progress_wants_blocks(progress) ? find_blocks(pass->scored->tokenizer, text->ids) : NULL;
    for (size_t i = 0; i < n_windows; i++) {
        window_extent e = windowing_extent(w, text->ids->len, i);
        size_t length = e.end - e.start;
        if ((text->is_shared_out && !shard_dealer_is_own(pass->windows, length)) ||
            dataset_progress_has_window(progress, text->index, i))
            continue;
        cut_window cut = cut_piece(pass, i, n_windows, e);
        if (pass->filling &&
            window_batch_n_inputs(pass->filling) + cut.n_tokens > pass->scored->scorer->batch_tokens + 1 &&
            !send_batch(pass, err))
            return false;
        if (!pass->filling)
            pass->filling = window_batch_new();
        window_batch_add(pass->filling, &cut, (int32_t *)pass->window->data, blocks ? blocks + e.first_target : NULL);
    }
    return true;
}

/* Two files of one model may hold their tokenizer in different forms, so the ids themselves are compared. */
static bool check_reference_ids(const model_pass *pass, const document *doc, size_t first, errbuf *err) {
    const GArray *own = pass->text.ids;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (!scored_model_encode(pass->reference->tokenizer, pass->windowing.protocol, pass->scored->prefix, doc->text,
                             doc->size_bytes, ids, &(tokenizer_losses){0}, err))
        return false;
    if (ids->len == own->len - first &&
        (!ids->len || !memcmp(ids->data, &g_array_index(own, int32_t, first), ids->len * sizeof(int32_t))))
        return true;
    return error_set(err, "the reference model splits this text into other tokens, so the two cannot be compared");
}

static bool append_tokens(model_pass *pass, const document *doc, errbuf *err) {
    coded_text *text = &pass->text;
    size_t first = text->ids->len;
    return (scored_model_encode(pass->scored->tokenizer, pass->windowing.protocol, pass->scored->prefix, doc->text,
                                doc->size_bytes, text->ids, &text->losses, err) &&
            (!pass->reference || check_reference_ids(pass, doc, first, err))) ||
           error_at(err, "%s", doc->place);
}

/* Whatever is done already, every shard must deal the same items. */
static bool take_document(const document *doc, size_t index, void *data, errbuf *err) {
    model_pass *pass = data;
    const job *j = pass->job;
    size_t n_shards = j->task->shard.count;
    bool is_shared_out =
        n_shards > 1 && doc->size_bytes > document_list_whole(j->documents)->n_bytes / n_shards / PARTS_PER_SHARD;
    if (!is_shared_out &&
        (!shard_dealer_is_own(pass->documents, doc->size_bytes) || dataset_progress_has_text(j->progress, index)))
        return true;
    GArray *ids = g_array_set_size(pass->text.ids, 0);
    pass->text = (coded_text){index, doc->digest, doc->place, doc->size_bytes, is_shared_out, ids, {0}};
    return append_tokens(pass, doc, err) && add_windows(pass, err);
}

static bool join_document(const document *doc, G_GNUC_UNUSED size_t index, void *data, errbuf *err) {
    return append_tokens(data, doc, err);
}

static bool add_all_windows(model_pass *pass, errbuf *err) {
    const job *j = pass->job;
    if (!pass->windowing.protocol->joins_documents)
        return job_visit(j, take_document, pass, err);
    const document_group *whole = document_list_whole(j->documents);
    pass->text = (coded_text){0, whole->text_digest, j->task->dataset, whole->n_bytes, true, pass->text.ids, {0}};
    return job_visit(j, join_document, pass, err) && add_windows(pass, err);
}

bool model_pass_run(job *j, scored_model *s, scored_model *reference, errbuf *err) {
    const planned_task *t = j->task;
    g_autoptr(shard_dealer) documents = shard_dealer_new(t->shard, t->text_digest.low);
    g_autoptr(shard_dealer) windows = shard_dealer_new(t->shard, t->text_digest.high);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GArray) window_ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    model_pass pass = {
        .job = j,
        .scored = s,
        .reference = reference,
        .windowing = {protocol_named(t->made_by.protocol), t->made_by.chunk, t->made_by.stride},
        .documents = documents,
        .windows = windows,
        .text.ids = ids,
        .window = window_ids,
    };
    pass.queue =
        work_queue_new(1, (work_queue_stages){score_batch, keep_batch, (GDestroyNotify)window_batch_free}, &pass, err);
    bool ok = pass.queue && add_all_windows(&pass, err) && send_batch(&pass, err) && work_queue_drain(pass.queue, err);
    work_queue_free(pass.queue);
    g_clear_pointer(&pass.filling, window_batch_free);
    return ok;
}
