#include "model/trace/exact.h"

#include "model/trace/live_blocks.h"
#include "wire/less.h"

static void count_lifetime(struct model_lifetimes *lifetimes, const struct live_block *block,
                           uint64_t now_ns)
{
    unsigned bucket = wire_lifetime_bucket(now_ns - block->tag);
    lifetimes->blocks[bucket].sum++;
    lifetimes->bytes[bucket] += (double)block->usable_bytes;
    lifetimes->blocks_by_size[wire_size_group(block->usable_bytes)][bucket]++;
}

static void take_allocation(struct exact_summary *summary, struct live_blocks *blocks,
                            const struct full_event *event)
{
    live_blocks_add(blocks, event, event->time_ns);
    summary->allocations++;
    summary->requested_bytes += event->bytes;
    summary->live_bytes += event->bytes + event->rounding_bytes;
    if (summary->live_bytes > summary->peak_live_bytes) {
        summary->peak_live_bytes = summary->live_bytes;
        summary->peak_live_time_ns = event->time_ns;
    }
}

static void take_free(struct exact_summary *summary, struct live_blocks *blocks,
                      const struct full_event *event)
{
    struct live_block *block = live_blocks_find(blocks, event);
    uint64_t usable_bytes = block ? block->usable_bytes : event->bytes + event->rounding_bytes;
    summary->frees++;
    summary->live_bytes = wire_less(summary->live_bytes, usable_bytes);
    if (block) {
        count_lifetime(&summary->freed, block, event->time_ns);
        live_blocks_remove(blocks, block);
    } else {
        summary->unmatched_frees++;
    }
}

static void take_chunk(struct exact_summary *summary, struct live_blocks *blocks,
                       const struct full_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        live_blocks_prefetch(blocks, events, i, count);
        if (full_is_allocation(events[i].type))
            take_allocation(summary, blocks, &events[i]);
        else if (full_is_free(events[i].type))
            take_free(summary, blocks, &events[i]);
        else if (events[i].type == FULL_LOSS)
            summary->lost_events += events[i].bytes;
    }
    summary->last_event_ns = events[count - 1].time_ns;
}

uint64_t exact_inherited_bytes(const struct trace *trace)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        bytes += trace->inherited[i].usable_bytes - trace->inherited[i].freed_bytes;
    return bytes;
}

static bool is_being_drained(const struct trace *trace)
{
    uint64_t now_ns = trace->header.process.start_monotonic_ns + trace->duration_ns;
    uint64_t patience_ns = WIRE_COLLECTOR_PATIENCE_MS * (uint64_t)1000000;
    return trace->state == TRACE_RUNNING &&
           trace->header.control.collector_beat_ns + patience_ns > now_ns;
}

uint64_t exact_lost_events(const struct trace *trace, uint64_t kept, uint64_t dropped)
{
    if (is_being_drained(trace))
        return dropped;
    uint64_t counted = 0;
    for (size_t thread = 0; thread < trace->threads.count; thread++) {
        const struct wire_class_counts *classes = trace->threads.items[thread].classes;
        for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
            counted += classes[i].allocations + classes[i].frees;
    }
    return wire_less(counted, kept);
}

bool exact_summarise(const struct trace *trace, const struct progress *progress,
                     struct exact_summary *summary, GError **error)
{
    uint64_t inherited = exact_inherited_bytes(trace);
    *summary = (struct exact_summary){.live_bytes = inherited, .peak_live_bytes = inherited};
    struct live_blocks blocks;
    live_blocks_init(&blocks);

    GError *damage = NULL;
    struct full_events *events = full_events_open(trace, progress);
    size_t count;
    for (const struct full_event *chunk; (chunk = full_events_next_chunk(events, &count, &damage));)
        take_chunk(summary, &blocks, chunk, count);
    full_events_free(events);

    uint64_t end_ns = MAX(trace->duration_ns, summary->last_event_ns);
    for (size_t place = 0; place < blocks.capacity; place++)
        if (blocks.places[place].address)
            count_lifetime(&summary->still_live, &blocks.places[place], end_ns);
    live_blocks_clear(&blocks);

    summary->lost_events =
        exact_lost_events(trace, summary->allocations + summary->frees, summary->lost_events);
    if (damage)
        g_propagate_error(error, damage);
    return !damage;
}
