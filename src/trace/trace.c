#include "trace/trace.h"

#include "trace/check.h"
#include "trace/invariants.h"

#include <string.h>

static void *grown(void *items, size_t bytes, const void *more, size_t more_bytes)
{
    items = g_realloc(items, bytes + more_bytes);
    if (more_bytes)
        memcpy((char *)items + bytes, more, more_bytes);
    return items;
}

#define ADD(table, more, more_count)                                                   \
    ((table).items = grown((table).items, (table).count * sizeof *(table).items, more, \
                           (more_count) * sizeof *(table).items),                      \
     (table).count += (more_count))

static void read_thread(struct trace_thread *thread, const struct wire_slot *slot,
                        const struct wire_backend *backend)
{
    thread->tid = slot->tid;
    thread->threads_served = slot->threads_served;
    thread->arena = slot->arena;
    thread->in_use = slot->owner != 0;
    memcpy(thread->name, slot->name, sizeof slot->name);
    wire_add_slot(thread->classes, slot, backend->block_overhead_bytes);
    uint64_t head = slot->ring.head, held = MIN(head, WIRE_RING_EVENTS);
    thread->events.items = g_new(struct wire_event, held);
    for (uint64_t number = head - held; number < head; number++) {
        const struct wire_event *event = wire_ring_event(&slot->ring, number);
        if (event)
            thread->events.items[thread->events.count++] = *event;
    }
    thread->events_written = head;
    thread->events_lost = head - thread->events.count;
}

static void read_threads(struct trace *trace, const struct trace_image *image)
{
    const struct wire_slot *slots = trace_image_records(image, WIRE_SLOTS);
    const struct {
        uint64_t head, lost;
    } *streams = trace_image_records(image, WIRE_STREAMS);
    trace->threads.count = image->header.sections[WIRE_SLOTS].count;
    trace->threads.items = g_new0(struct trace_thread, trace->threads.count);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        struct trace_thread *thread = &trace->threads.items[i];
        thread->slot = i;
        read_thread(thread, &slots[i], &image->header.backend);
        if (i < image->header.sections[WIRE_STREAMS].count) {
            thread->stream_written = streams[i].head;
            thread->stream_lost = streams[i].lost;
        }
    }
}

static void read_image(struct trace *trace, const struct trace_image *image)
{
    static const struct wire_site unknown_site;
    const struct wire_section *sections = image->header.sections;
    trace->header = image->header;
    memcpy(trace->inherited, trace_image_records(image, WIRE_INHERITED),
           sections[WIRE_INHERITED].count * sizeof *trace->inherited);
    memcpy(&trace->lifetimes, trace_image_records(image, WIRE_LIFETIMES),
           sections[WIRE_LIFETIMES].count * sizeof trace->lifetimes);
    read_threads(trace, image);
#define X(id, name, type) \
    ADD(trace->name, trace_image_records(image, WIRE_##id), sections[WIRE_##id].count);
    TRACE_TABLES(X)
#undef X
    if (trace->sites.count == 0)
        ADD(trace->sites, &unknown_site, 1);
}

static size_t records_in(GBytes *table, size_t record_bytes)
{
    return g_bytes_get_size(table) / record_bytes;
}

static void read_parts(struct trace *trace, const struct trace_parts *parts)
{
    read_image(trace, parts->image);
    if (parts->ticks)
        ADD(trace->ticks, g_bytes_get_data(parts->ticks, NULL),
            records_in(parts->ticks, sizeof(struct wire_tick)));
    if (parts->surveys)
        ADD(trace->surveys, g_bytes_get_data(parts->surveys, NULL),
            records_in(parts->surveys, sizeof(struct wire_survey)));
    trace->symbols = parts->symbols ? g_bytes_ref(parts->symbols) : NULL;
    trace->look = parts->look ? trace_look_read(parts->look) : NULL;
    trace->live = parts->live ? trace_file_copy(parts->live) : NULL;
    trace->state = parts->state;
    trace->event_chunks = parts->event_chunks;
    trace->cut_bytes = parts->cut_bytes;
}

static uint64_t last_sign_of_life_ns(const struct trace *trace)
{
#define LAST(table, field) ((table).count ? (table).items[(table).count - 1].field : 0)
    uint64_t ns = MAX(LAST(trace->ticks, time_ns), LAST(trace->surveys, tick.time_ns));
    ns = MAX(ns, MAX(LAST(trace->marks, time_ns), LAST(trace->releases, time_ns)));
    for (size_t i = 0; i < trace->threads.count; i++)
        ns = MAX(ns, LAST(trace->threads.items[i].events, time_ns));
    for (size_t i = 0; i < trace->samples.count; i++)
        ns = MAX(ns, trace->samples.items[i].time_ns);
    return MAX(ns, trace->header.peak_live_time_ns);
#undef LAST
}

static uint64_t duration_ns(const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    uint64_t now_ns = trace_clock_ns(), end_ns = process->end_ns;
    if (trace->state == TRACE_RUNNING && trace->live)
        end_ns = now_ns - MIN(process->start_monotonic_ns, now_ns);
    uint64_t last_ns = last_sign_of_life_ns(trace);
    return MAX(end_ns, last_ns);
}

struct trace *trace_from_parts(const struct trace_file *file, const struct trace_parts *parts)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->path = g_strdup(file->path);
    trace->file = trace_file_copy(file);
    read_parts(trace, parts);
    trace_check(trace);
    trace->duration_ns = duration_ns(trace);
    trace_assert_invariants(trace);
    return trace;
}

struct trace *trace_read(const struct trace_file *file, GError **error)
{
    g_autoptr(TraceParts) parts = trace_parts_load(file, error);
    return parts ? trace_from_parts(file, parts) : NULL;
}

struct trace *trace_read_sections(const struct trace_file *file, uint64_t sections, GError **error)
{
    g_autoptr(TraceImage) image = trace_image_copy(file, sections, error);
    struct trace_parts parts = {.image = image, .state = file->state};
    return image ? trace_from_parts(file, &parts) : NULL;
}

void trace_add_latest(struct trace *trace, const struct wire_tick *tick,
                      const struct wire_survey *survey)
{
    ADD(trace->ticks, tick, 1);
    if (survey)
        ADD(trace->surveys, survey, 1);
    trace_check_timeline(trace);
    trace->duration_ns = duration_ns(trace);
    trace_assert_invariants(trace);
}

struct trace *trace_open(const char *path, GError **error)
{
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, error);
    return file ? trace_read(file, error) : NULL;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->threads.count; i++)
        g_free(trace->threads.items[i].events.items);
#define X(id, name, type) g_free(trace->name.items);
    TRACE_TABLES(X)
#undef X
    g_free(trace->threads.items);
    g_free(trace->path);
    trace_file_close(trace->file);
    trace_file_close(trace->live);
    g_bytes_unref(trace->symbols);
    g_free(trace->look);
    g_free(trace);
}

GStrv trace_split_list(const char *list)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *list; list += strlen(list) + 1)
        g_strv_builder_add(builder, list);
    return g_strv_builder_end(builder);
}
