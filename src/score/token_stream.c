#include "score/token_stream.h"

#include <string.h>

#include "base/work_queue.h"
#include "score/spill.h"

enum { BUNDLE_BYTES = 64 << 10, BUNDLE_DOCUMENTS = 512, MAX_BYTES_UNDER_WAY = 16 << 20 };
/* One thread gives a few million tokens a second, which only cards can use up. */
enum { MAX_THREADS_FOR_CARDS = 8 };

typedef struct {
    size_t n_ids;
    tokenizer_losses losses;
} member_sums;

/* Enough documents to be worth a thread's while. */
typedef struct {
    GArray *members; /* coded_text */
    GPtrArray *texts;
    GStringChunk *strings;
    size_t n_bytes;
    digest key; /* Of all that decides the ids. */
    GArray *ids;
    member_sums *sums;
} bundle;

struct token_stream {
    const job *job;
    const protocol *protocol;
    const tokenizer *reference; /* Only if it might give other ids. */
    digest key;
    coded_text_visitor visit;
    void *data;
    work_queue *queue;
    bundle *filling;
    size_t n_bytes_under_way;
};

static bundle *bundle_new(digest key) {
    bundle b = {.members = g_array_new(FALSE, FALSE, sizeof(coded_text)),
                .texts = g_ptr_array_new(),
                .strings = g_string_chunk_new(BUNDLE_BYTES),
                .key = key,
                .ids = g_array_new(FALSE, FALSE, sizeof(int32_t))};
    return g_memdup2(&b, sizeof b);
}

static void bundle_free(void *data) {
    bundle *b = data;
    g_array_unref(b->members);
    g_ptr_array_unref(b->texts);
    g_string_chunk_free(b->strings);
    g_array_unref(b->ids);
    g_free(b->sums);
    g_free(b);
}

/* Two files of one model may hold their tokenizer in different forms, so the ids themselves are compared. */
static bool check_reference_ids(const token_stream *stream, const char *text, size_t size_bytes, const GArray *own,
                                size_t first, errbuf *err) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (!scored_model_encode(stream->reference, stream->protocol, scored_model_first_prefix(stream->job->scored), text,
                             size_bytes, ids, &(tokenizer_losses){0}, err))
        return false;
    if (ids->len == own->len - first &&
        (!ids->len || !memcmp(ids->data, &g_array_index(own, int32_t, first), ids->len * sizeof(int32_t))))
        return true;
    return error_set(err, "the reference model splits this text into other tokens, so the two cannot be compared");
}

static bool tokenize(const token_stream *stream, bundle *b, errbuf *err) {
    const scored_model *s = stream->job->scored;
    g_array_set_size(b->ids, 0);
    for (size_t i = 0; i < b->members->len; i++) {
        const coded_text *member = &g_array_index(b->members, coded_text, i);
        size_t first = b->ids->len;
        b->sums[i] = (member_sums){0};
        if (!scored_model_encode(s->tokenizer, stream->protocol, scored_model_first_prefix(s), b->texts->pdata[i],
                                 member->n_bytes, b->ids, &b->sums[i].losses, err) ||
            (stream->reference &&
             !check_reference_ids(stream, b->texts->pdata[i], member->n_bytes, b->ids, first, err)))
            return error_at(err, "%s", member->place);
        b->sums[i].n_ids = b->ids->len - first;
    }
    return true;
}

static digest key_of_sums(const bundle *b) {
    return digest_join(b->key, b->key);
}

static bool recall(spill *kept, bundle *b) {
    if (!spill_get(kept, key_of_sums(b), b->sums, b->members->len * sizeof *b->sums))
        return false;
    size_t n_ids = 0;
    for (size_t i = 0; i < b->members->len; i++)
        n_ids += b->sums[i].n_ids;
    return spill_get(kept, b->key, g_array_set_size(b->ids, n_ids)->data, n_ids * sizeof(int32_t));
}

static bool find_ids(void *batch, void *data, errbuf *err) {
    const token_stream *stream = data;
    const job *j = stream->job;
    bundle *b = batch;
    b->sums = g_new(member_sums, b->members->len);
    if (recall(j->spill, b))
        return true;
    if (!tokenize(stream, b, err))
        return false;
    if (j->keeps_tokens) {
        spill_put(j->spill, b->key, b->ids->data, b->ids->len * sizeof(int32_t));
        spill_put(j->spill, key_of_sums(b), b->sums, b->members->len * sizeof *b->sums);
    }
    return true;
}

static bool hand_on(void *batch, void *data, errbuf *err) {
    token_stream *stream = data;
    const bundle *b = batch;
    stream->n_bytes_under_way -= b->n_bytes;
    for (size_t i = 0, first = 0; i < b->members->len; first += b->sums[i++].n_ids) {
        coded_text text = g_array_index(b->members, coded_text, i);
        text.n_ids = b->sums[i].n_ids;
        text.ids = text.n_ids ? &g_array_index(b->ids, int32_t, first) : NULL;
        text.losses = b->sums[i].losses;
        if (!stream->visit(&text, stream->data, err))
            return false;
    }
    return true;
}

token_stream *token_stream_new(const job *j, coded_text_visitor visit, void *data, errbuf *err) {
    const scored_model *s = j->scored, *reference = j->reference;
    digest own = s->made_by.tokenizer_digest;
    token_stream *stream = g_new(token_stream, 1);
    *stream = (token_stream){
        .job = j,
        .protocol = protocol_named(j->task->made_by.protocol),
        .reference =
            reference && digest_compare(own, reference->made_by.tokenizer_digest) ? reference->tokenizer : NULL,
        .key = digest_join(own, (digest){0, scored_model_first_prefix(s)}),
        .visit = visit,
        .data = data,
    };
    int n_threads =
        s->engine && engine_is_on_card(s->engine) ? MIN(j->n_threads, MAX_THREADS_FOR_CARDS) : MIN(j->n_threads, 2);
    if (!(stream->queue = work_queue_new(n_threads, (work_queue_stages){find_ids, hand_on, bundle_free}, stream, err)))
        g_clear_pointer(&stream, token_stream_free);
    return stream;
}

void token_stream_free(token_stream *stream) {
    if (!stream)
        return;
    work_queue_free(stream->queue);
    g_clear_pointer(&stream->filling, bundle_free);
    g_free(stream);
}

bool token_stream_finish(token_stream *stream, errbuf *err) {
    return (!stream->filling || work_queue_push(stream->queue, g_steal_pointer(&stream->filling), err)) &&
           work_queue_drain(stream->queue, err);
}

/* A document that passes the bound is not copied, since it is done before this returns. */
bool token_stream_add(token_stream *stream, const document *doc, size_t index, errbuf *err) {
    bundle *b = stream->filling = stream->filling ? stream->filling : bundle_new(stream->key);
    bool is_over_bound = (stream->n_bytes_under_way += doc->size_bytes) > MAX_BYTES_UNDER_WAY;
    coded_text member = {index, doc->digest, g_string_chunk_insert(b->strings, doc->place), .n_bytes = doc->size_bytes};
    g_array_append_val(b->members, member);
    g_ptr_array_add(b->texts, is_over_bound ? (char *)doc->text
                                            : g_string_chunk_insert_len(b->strings, doc->text, doc->size_bytes));
    b->key = digest_join(b->key, doc->digest);
    b->n_bytes += doc->size_bytes;
    if (is_over_bound) {
        bool ok = token_stream_finish(stream, err);
        if (!ok)
            g_clear_pointer(&stream->queue, work_queue_free);
        return ok;
    }
    return (b->n_bytes < BUNDLE_BYTES && b->members->len < BUNDLE_DOCUMENTS) ||
           work_queue_push(stream->queue, g_steal_pointer(&stream->filling), err);
}
