#include "replay/schedule.h"

#include "model/trace/live_blocks.h"
#include "replay/batches.h"

// Threads are reordered within a stretch only, and none is longer than this.
enum { STRETCH_NS = 1000000 };

_Static_assert((int)SCRIPT_THREADS == FULL_MAX_STREAMS, "a stream's number is its thread's");

// A live block's tag is its handle in the low half, and in the high half by how much its usable
// size exceeds the size that was asked for.
struct schedule {
    const struct trace *trace;
    const struct plan *plan;
    FILE *script;
    struct batches *batches;
    struct live_blocks blocks;
    uint64_t allocations;
    unsigned next_sparse;
    uint64_t clock_ns;
    unsigned main_stream;
    uint64_t reallocating[FULL_MAX_STREAMS]; // between a FROM and its TO: the handle plus 1
};

// The recorded main thread is the worker's, since glibc gives that one its main arena. It also
// takes the shared stream: a thread of its own would take an arena that the program never had.
static unsigned thread_of(const struct schedule *schedule, const struct full_event *event)
{
    return event->stream == schedule->main_stream ? 0 : event->stream;
}

static void add(struct schedule *schedule, const struct full_event *event, struct script_step step)
{
    batches_add(schedule->batches, thread_of(schedule, event), step);
}

static void advance_clock(struct schedule *schedule, uint64_t time_ns)
{
    batches_set_clock(schedule->batches, time_ns, false, schedule->script);
    schedule->clock_ns = time_ns;
}

static void free_handle(struct schedule *schedule, const struct full_event *event, uint32_t handle)
{
    add(schedule, event, (struct script_step){.code = SCRIPT_FREE, .handle = handle});
    batches_release_handle(schedule->batches, handle);
}

static const struct plan_sparse_block *take_sparse(struct schedule *schedule)
{
    const GArray *all = schedule->plan->sparse_blocks;
    uint64_t number = schedule->allocations++;
    if (schedule->next_sparse == all->len)
        return NULL;
    const struct plan_sparse_block *next =
        &g_array_index(all, struct plan_sparse_block, schedule->next_sparse);
    schedule->next_sparse += next->number == number;
    return next->number == number ? next : NULL;
}

static void take_allocation(struct schedule *schedule, const struct full_event *event)
{
    const struct plan_sparse_block *sparse = take_sparse(schedule);
    struct script_step step = {
        .bytes = event->bytes,
        .code = event->type == FULL_CALLOC    ? SCRIPT_CALLOC
                : event->type == FULL_ALIGNED ? SCRIPT_ALIGNED
                                              : SCRIPT_MALLOC,
        .alignment_log2 = event->alignment_log2,
        .touch = !sparse,
    };
    uint64_t *reallocating = &schedule->reallocating[event->stream];
    if (*reallocating && event->type == FULL_REALLOC_TO) {
        step.code = SCRIPT_REALLOC;
        step.handle = *reallocating - 1;
        *reallocating = 0;
    } else {
        step.handle = batches_take_handle(schedule->batches);
    }
    add(schedule, event, step);
    if (sparse)
        add(schedule, event,
            (struct script_step){.code = SCRIPT_TOUCH,
                                 .handle = step.handle,
                                 .bytes = MIN(sparse->touched_bytes, event->bytes)});

    uint64_t tag = (uint64_t)event->rounding_bytes << 32 | step.handle;
    struct live_block replaced = live_blocks_add(&schedule->blocks, event, tag);
    if (replaced.address)
        free_handle(schedule, event, (uint32_t)replaced.tag);
}

static struct script_step touch_step(const struct live_block *block, const struct full_event *event)
{
    uint64_t requested_bytes = block->usable_bytes - (block->tag >> 32);
    return (struct script_step){.code = SCRIPT_TOUCH,
                                .handle = (uint32_t)block->tag,
                                .bytes = MIN(event->bytes, requested_bytes)};
}

// A block that is not known was inherited through fork, and has no counterpart in the worker.
static void take_free(struct schedule *schedule, const struct full_event *event)
{
    struct live_block *block = live_blocks_find(&schedule->blocks, event);
    if (!block)
        return;
    uint32_t handle = (uint32_t)block->tag;
    if (block->usable_bytes >= WIRE_TOUCH_MIN_BYTES)
        add(schedule, event, touch_step(block, event));
    live_blocks_remove(&schedule->blocks, block);

    uint64_t *reallocating = &schedule->reallocating[event->stream];
    if (event->type == FULL_REALLOC_FROM && !*reallocating)
        *reallocating = handle + (uint64_t)1;
    else
        free_handle(schedule, event, handle);
}

static void take_event(struct schedule *schedule, const struct full_event *event)
{
    if (full_is_allocation(event->type)) {
        take_allocation(schedule, event);
    } else if (full_is_free(event->type)) {
        take_free(schedule, event);
    } else if (event->type == FULL_TOUCHED) {
        const struct live_block *block = live_blocks_find(&schedule->blocks, event);
        if (block)
            batches_add_anywhere(schedule->batches, touch_step(block, event));
    } else if (event->type == FULL_TRIM) {
        add(schedule, event, (struct script_step){.code = SCRIPT_TRIM, .bytes = event->bytes});
    } else if (event->type == FULL_THREAD_START) {
        if (event->tid == schedule->trace->header.process.pid)
            schedule->main_stream = event->stream;
        else if (event->stream == schedule->main_stream)
            schedule->main_stream = WIRE_SHARED_SLOT;
    } else if (event->type == FULL_THREAD_EXIT) {
        batches_end_thread(schedule->batches, thread_of(schedule, event), schedule->script);
    }
}

static void take_chunk(struct schedule *schedule, const struct full_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        live_blocks_prefetch(&schedule->blocks, events, i, count);
        if (events[i].time_ns - schedule->clock_ns >= STRETCH_NS)
            advance_clock(schedule, events[i].time_ns);
        take_event(schedule, &events[i]);
        batches_count_call(schedule->batches,
                           full_is_allocation(events[i].type) ? events[i].bytes : 0,
                           schedule->script);
    }
}

bool schedule_write(const struct trace *trace, const struct plan *plan, FILE *script,
                    const struct progress *progress, GError **error)
{
    struct schedule *schedule = g_new(struct schedule, 1);
    *schedule =
        (struct schedule){.trace = trace, .plan = plan, .script = script, .batches = batches_new()};
    live_blocks_init(&schedule->blocks);

    struct full_events *events = full_events_open(trace, progress);
    const struct full_event *chunk = NULL;
    uint64_t left = plan->events;
    for (size_t count; left && !ferror(script); left -= MIN(left, count)) {
        if (!(chunk = full_events_next_chunk(events, &count, error)))
            break;
        take_chunk(schedule, chunk, MIN(left, count));
    }
    // The first takes the last stretch's reading, and the second that of the pause after it.
    advance_clock(schedule, plan->end_ns);
    advance_clock(schedule, plan->end_ns);

    full_events_free(events);
    live_blocks_clear(&schedule->blocks);
    batches_free(schedule->batches);
    g_free(schedule);
    return chunk || !plan->events;
}
