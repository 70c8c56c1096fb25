#include "output/dump/line.h"

#include "wire/names.h"

// `thread` is NULL for what a fork child inherited.
static void dump_classes(const struct dump *dump, const struct trace_thread *thread,
                         const struct wire_class_counts *classes)
{
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        const struct wire_class_counts *counts = &classes[i];
        if (!counts->allocations && !counts->frees)
            continue;
        json_object *line = dump_begin(thread ? "size_class" : "inherited");
        if (thread) {
            DUMP_COUNT(line, thread, slot);
            DUMP_COUNT(line, thread, tid);
        }
        dump_put_bound(line, "max_bytes", wire_size_class_max_bytes(i));
        DUMP_COUNT(line, counts, allocations);
        DUMP_COUNT(line, counts, requested_bytes);
        DUMP_COUNT(line, counts, usable_bytes);
        DUMP_COUNT(line, counts, frees);
        DUMP_COUNT(line, counts, freed_bytes);
        dump_end(dump, line);
    }
}

static void dump_thread(const struct dump *dump, const struct trace_thread *thread)
{
    json_object *line = dump_begin("thread");
    DUMP_COUNT(line, thread, slot);
    DUMP_COUNT(line, thread, tid);
    DUMP_TEXT(line, thread, name);
    json_put_bool(line, "in_use", thread->in_use);
    DUMP_COUNT(line, thread, threads_served);
    dump_put_arena(line, thread->arena);
    DUMP_COUNT(line, thread, events_written);
    DUMP_COUNT(line, thread, events_lost);
    if (dump->trace->header.features & WIRE_FEATURE_FULL) {
        DUMP_COUNT(line, thread, stream_written);
        DUMP_COUNT(line, thread, stream_lost);
    }
    dump_end(dump, line);
    dump_classes(dump, thread, thread->classes);
}

static void put_block(json_object *line, const struct wire_event *event)
{
    DUMP_COUNT(line, event, address);
    DUMP_COUNT(line, &event->block, requested_bytes);
    if (event->type == WIRE_EVENT_FREE)
        DUMP_COUNT(line, &event->block, lifetime_ns);
    DUMP_COUNT(line, &event->block, site);
    DUMP_REAL(line, &event->block, weight);
}

static void put_kernel_call(json_object *line, const struct wire_event *event)
{
    json_put_text(line, "call", wire_kernel_call_name(event->call));
    DUMP_COUNT(line, event, address);
    if (event->call == WIRE_BRK)
        dump_put_signed(line, "bytes", (int64_t)event->kernel.bytes);
    else
        DUMP_COUNT(line, &event->kernel, bytes);
    if (event->call == WIRE_MADVISE)
        json_put_text(line, "advice", wire_advice_name(event->kernel.argument));
    DUMP_SIGNED(line, &event->kernel, argument);
    DUMP_COUNT(line, &event->kernel, duration_ns);
    DUMP_SIGNED(line, &event->kernel, error);
    json_put_text(line, "origin", wire_origin_name(event->origin));
    json_put_text(line, "inside", wire_inside_name(event->inside));
}

struct ring_event {
    const struct wire_event *event;
    uint32_t slot;
};

static void dump_event(const struct dump *dump, const struct ring_event *entry)
{
    static const char *const TYPES[] = {"unknown",     "allocation",   "free",
                                        "kernel_call", "thread_start", "thread_exit"};
    const struct wire_event *event = entry->event;
    json_object *line = dump_begin("event");
    DUMP_COUNT(line, event, time_ns);
    DUMP_COUNT(line, event, tid);
    DUMP_COUNT(line, entry, slot);
    DUMP_COUNT(line, event, number);
    json_put_text(line, "type", TYPES[event->type < G_N_ELEMENTS(TYPES) ? event->type : 0]);
    if (event->type == WIRE_EVENT_ALLOCATION || event->type == WIRE_EVENT_FREE)
        put_block(line, event);
    else if (event->type == WIRE_EVENT_KERNEL_CALL)
        put_kernel_call(line, event);
    dump_end(dump, line);
}

static int by_time(const void *left, const void *right)
{
    uint64_t a = ((const struct ring_event *)left)->event->time_ns;
    uint64_t b = ((const struct ring_event *)right)->event->time_ns;
    return (a > b) - (a < b);
}

void dump_threads(const struct dump *dump)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct ring_event));
    dump_classes(dump, NULL, dump->trace->inherited);
    for (size_t i = 0; i < dump->trace->threads.count; i++) {
        const struct trace_thread *thread = &dump->trace->threads.items[i];
        dump_thread(dump, thread);
        for (size_t j = 0; j < thread->events.count; j++)
            g_array_append_vals(events,
                                &(struct ring_event){&thread->events.items[j], thread->slot}, 1);
    }
    g_array_sort(events, by_time);
    for (size_t i = 0; i < events->len; i++)
        dump_event(dump, &g_array_index(events, struct ring_event, i));
}
