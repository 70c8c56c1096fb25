#include "replay/plan.h"

#include "model/trace/exact.h"
#include "model/trace/live_blocks.h"
#include "replay/batches.h"
#include "replay/sampled/lives.h"
#include "wire/less.h"

// A live block's tag is its number plus 1 while it is large and has not been seen, and then 0.
struct walk {
    struct plan *plan;
    struct live_blocks blocks;
    uint64_t allocations, live_bytes;
    uint64_t dropped_events;
};

static void take_allocation(struct walk *walk, const struct full_event *event)
{
    struct plan *plan = walk->plan;
    walk->allocations++;
    live_blocks_add(&walk->blocks, event,
                    event->bytes >= WIRE_TOUCH_MIN_BYTES ? walk->allocations : 0);
    walk->live_bytes += event->bytes + event->rounding_bytes;
    plan->peak_live_bytes = MAX(plan->peak_live_bytes, walk->live_bytes);
    plan->peak_live_blocks = MAX(plan->peak_live_blocks, walk->blocks.count);
}

static void take_sighting(struct walk *walk, const struct full_event *event)
{
    struct live_block *block = live_blocks_find(&walk->blocks, event);
    if (block && block->tag && event->bytes < block->usable_bytes) {
        struct plan_sparse_block sparse = {block->tag - 1, event->bytes};
        g_array_append_val(walk->plan->sparse_blocks, sparse);
    }
    if (block)
        block->tag = 0;
    if (event->type == FULL_TOUCHED)
        return;
    uint64_t usable_bytes = block ? block->usable_bytes : event->bytes + event->rounding_bytes;
    walk->live_bytes = wire_less(walk->live_bytes, usable_bytes);
    if (block)
        live_blocks_remove(&walk->blocks, block);
}

// False at a loss.
static bool take_chunk(struct walk *walk, const struct full_event *events, size_t count)
{
    struct plan *plan = walk->plan;
    for (size_t i = 0; i < count; i++, plan->events++) {
        const struct full_event *event = &events[i];
        live_blocks_prefetch(&walk->blocks, events, i, count);
        if (event->type == FULL_LOSS) {
            walk->dropped_events = event->bytes;
            return false;
        }
        if (full_is_allocation(event->type))
            take_allocation(walk, event);
        else if (full_is_free(event->type) || event->type == FULL_TOUCHED)
            take_sighting(walk, event);
        plan->calls += full_is_allocation(event->type) || full_is_free(event->type);
        plan->threads += event->type == FULL_THREAD_START;
        plan->longest_pause_ns = MAX(plan->longest_pause_ns, event->time_ns - plan->end_ns);
        plan->end_ns = event->time_ns;
    }
    return true;
}

static int by_number(const void *left, const void *right)
{
    const struct plan_sparse_block *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void conclude(struct walk *walk, const struct trace *trace)
{
    struct plan *plan = walk->plan;
    plan->handles =
        MIN(plan->calls, plan->peak_live_blocks + BATCHES_STRETCH_CALLS + FULL_MAX_STREAMS);
    g_array_sort(plan->sparse_blocks, by_number);
    for (size_t place = 0; place < walk->blocks.capacity; place++) {
        const struct live_block *block = &walk->blocks.places[place];
        if (block->address && block->tag)
            plan->unseen_bytes += block->usable_bytes;
    }
    // A thread that is killed may have counted a call and not yet have published it.
    plan->lost_events = exact_lost_events(trace, plan->calls, walk->dropped_events);
    plan->is_whole =
        !plan->damage && !walk->dropped_events && plan->lost_events <= 2 * trace->threads.count;
    if (plan->is_whole && trace->state != TRACE_RUNNING && trace->duration_ns > plan->end_ns) {
        plan->longest_pause_ns = MAX(plan->longest_pause_ns, trace->duration_ns - plan->end_ns);
        plan->end_ns = trace->duration_ns;
    }
}

void plan_make(struct plan *plan, const struct trace *trace, const struct progress *progress)
{
    uint64_t inherited_bytes = exact_inherited_bytes(trace);
    *plan = (struct plan){
        .peak_live_bytes = inherited_bytes,
        .inherited_bytes = inherited_bytes,
        .sparse_blocks = g_array_new(FALSE, FALSE, sizeof(struct plan_sparse_block)),
    };
    struct walk walk = {.plan = plan, .live_bytes = inherited_bytes};
    live_blocks_init(&walk.blocks);

    g_autoptr(GError) damage = NULL;
    struct full_events *events = full_events_open(trace, progress);
    const struct full_event *chunk;
    size_t count;
    while ((chunk = full_events_next_chunk(events, &count, &damage)) &&
           take_chunk(&walk, chunk, count))
        continue;
    full_events_free(events);
    plan->damage = damage ? g_strdup(damage->message) : NULL;

    conclude(&walk, trace);
    live_blocks_clear(&walk.blocks);
}

void plan_clear(struct plan *plan)
{
    g_free(plan->damage);
    g_clear_pointer(&plan->sparse_blocks, g_array_unref);
    lives_free(plan->lives);
}
