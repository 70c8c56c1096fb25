#include "replay/batches.h"

#include <glib.h>

// Batches are numbered through the whole replay, from 1, in the order in which they will run.
struct batch {
    unsigned thread;
    struct script_step *steps;
    size_t count, room;
};

struct batches {
    uint64_t first_number; // of the batches that are open
    GArray *open;          // of struct batch; those beyond `count` only keep their memory
    size_t count;
    uint64_t by_thread[SCRIPT_THREADS]; // the number of the thread's latest batch; 0: not started
    GArray *by_handle;                  // that of the latest batch with a step on the block
    GArray *vacant, *released;          // handles
    unsigned running;                   // the thread that has the worker's turn
    uint64_t stretch_calls, stretch_bytes;
};

struct batches *batches_new(void)
{
    struct batches *batches = g_new0(struct batches, 1);
    batches->first_number = 1;
    batches->open = g_array_new(FALSE, TRUE, sizeof(struct batch));
    batches->by_handle = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    batches->vacant = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    batches->released = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return batches;
}

void batches_free(struct batches *batches)
{
    for (unsigned i = 0; i < batches->open->len; i++)
        g_free(g_array_index(batches->open, struct batch, i).steps);
    g_array_unref(batches->open);
    g_array_unref(batches->by_handle);
    g_array_unref(batches->vacant);
    g_array_unref(batches->released);
    g_free(batches);
}

uint32_t batches_take_handle(struct batches *batches)
{
    if (batches->vacant->len)
        return g_array_index(batches->vacant, uint32_t, --batches->vacant->len);
    return g_array_set_size(batches->by_handle, batches->by_handle->len + 1)->len - 1;
}

void batches_release_handle(struct batches *batches, uint32_t handle)
{
    g_array_append_val(batches->released, handle);
}

static uint64_t open_batch(struct batches *batches, unsigned thread)
{
    if (batches->count == batches->open->len)
        g_array_set_size(batches->open, batches->count + 1);
    struct batch *batch = &g_array_index(batches->open, struct batch, batches->count);
    batch->thread = thread;
    batch->count = 0;
    return batches->by_thread[thread] = batches->first_number + batches->count++;
}

void batches_add(struct batches *batches, unsigned thread, struct script_step step)
{
    // A trim comes after all that was freed before it.
    uint64_t newest = batches->first_number + batches->count - 1;
    uint64_t *after = step.code == SCRIPT_TRIM
                          ? &newest
                          : &g_array_index(batches->by_handle, uint64_t, step.handle);
    uint64_t number = batches->by_thread[thread];
    if (number < batches->first_number || number < *after)
        number = open_batch(batches, thread);
    *after = number;

    struct batch *batch =
        &g_array_index(batches->open, struct batch, number - batches->first_number);
    if (batch->count == batch->room) {
        batch->room = 2 * batch->room + 4;
        batch->steps = g_renew(struct script_step, batch->steps, batch->room);
    }
    batch->steps[batch->count++] = step;
}

void batches_add_anywhere(struct batches *batches, struct script_step step)
{
    const struct batch *open = (void *)batches->open->data;
    batches_add(batches, batches->count ? open[batches->count - 1].thread : batches->running, step);
}

static void switch_to(struct batches *batches, unsigned thread, FILE *script)
{
    struct script_step step = {.code = SCRIPT_SWITCH, .handle = thread};
    if (batches->running != thread)
        fwrite(&step, sizeof step, 1, script);
    batches->running = thread;
}

void batches_flush(struct batches *batches, FILE *script)
{
    for (size_t i = 0; i < batches->count; i++) {
        const struct batch *batch = &g_array_index(batches->open, struct batch, i);
        switch_to(batches, batch->thread, script);
        fwrite(batch->steps, sizeof *batch->steps, batch->count, script);
    }
    batches->first_number += batches->count;
    batches->count = 0;
    g_array_append_vals(batches->vacant, batches->released->data, batches->released->len);
    g_array_set_size(batches->released, 0);
    batches->stretch_calls = batches->stretch_bytes = 0;
}

void batches_count_call(struct batches *batches, uint64_t bytes, FILE *script)
{
    batches->stretch_bytes += bytes;
    if (++batches->stretch_calls == BATCHES_STRETCH_CALLS ||
        batches->stretch_bytes >= BATCHES_STRETCH_BYTES)
        batches_flush(batches, script);
}

void batches_set_clock(struct batches *batches, uint64_t time_ns, bool hurries, FILE *script)
{
    batches_flush(batches, script);
    struct script_step step = {.code = SCRIPT_CLOCK, .bytes = time_ns, .hurries = hurries};
    fwrite(&step, sizeof step, 1, script);
}

bool batches_is_started(const struct batches *batches, unsigned thread)
{
    return thread == 0 || batches->by_thread[thread];
}

void batches_end_thread(struct batches *batches, unsigned thread, FILE *script)
{
    batches_flush(batches, script);
    if (thread == 0 || !batches->by_thread[thread])
        return;
    switch_to(batches, thread, script);
    fwrite(&(struct script_step){.code = SCRIPT_EXIT}, sizeof(struct script_step), 1, script);
    batches->by_thread[thread] = batches->running = 0;
}
