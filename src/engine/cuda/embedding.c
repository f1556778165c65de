/* Rows of a table of embeddings. */
#include "engine/cuda/operations.h"
#include "engine/cuda/stored.h"

/* A table is little used for its size, so it leaves most of the room to the matrices. */
enum { MOST_SHARE_OF_ROOM = 8 };

/* For a table that stays in its file: only the rows that are needed go up. */
static void decode_on_host(card *c, matrix out, const tensor *table, const uint32_t *card_rows, size_t first_column) {
    const uint32_t *rows = c->host_indices.tokens + (card_rows - c->indices.tokens);
    g_autofree float *decoded = g_new0(float, out.n_rows *out.n_columns);
    matrix on_host = {.values = decoded, .n_rows = out.n_rows, .n_columns = out.n_columns, .stride = out.n_columns};
    c->host->add_embedding(c->host, on_host, table, rows, first_column, 1);
    errbuf err;
    if (!c->host->wait(c->host, &err))
        card_fail(c, "%s", err.message);
    card_upload_rows(&c->device, out, decoded);
}

void card_add_embedding(device *d, matrix out, const tensor *table, const uint32_t *rows, size_t first_column,
                        float scale) {
    card *c = as_card(d);
    g_auto(stored_rows) stored = {0};
    bool is_small = stored_bytes(table) <= card_room_for_weights(c) / MOST_SHARE_OF_ROOM;
    stored_rows_fetch(&stored, c, table, 0, table->n_rows, (stored_plan){.may_stay = is_small});
    matrix decoded = card_new_matrix(d, out.n_rows, out.n_columns, FOR_OTHER);
    decode_job job = {out.n_rows, 0, rows, first_column, out.n_columns, stored.storage, card_floats(c, decoded)};
    if (stored.buffer)
        CARD_LAUNCH(c, launch_decode, &job);
    else if (!c->has_failed)
        decode_on_host(c, decoded, table, rows, first_column);
    card_add_normalized(d, out, decoded, NULL, scale);
    card_free_matrix(d, decoded);
}
