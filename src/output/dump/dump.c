#include "output/dump/dump.h"

#include "output/dump/line.h"
#include "trace/chunks.h"
#include "trace/full/events.h"

static void dump_chunks(const struct dump *dump)
{
    for (struct trace_chunk chunk = {0};
         trace_next_chunk(dump->trace->file, TRACE_CHUNK_ANY, &chunk);) {
        json_object *line = dump_begin("chunk");
        json_put_text(line, "type", trace_chunk_name(chunk.header.type));
        DUMP_COUNT(line, &chunk, offset);
        DUMP_COUNT(line, &chunk.header, stored_bytes);
        DUMP_COUNT(line, &chunk.header, bytes);
        dump_end(dump, line);
    }
}

static void dump_full_event(const struct dump *dump, const struct full_event *event)
{
    json_object *line = dump_begin("full_event");
    DUMP_COUNT(line, event, time_ns);
    DUMP_COUNT(line, event, tid);
    DUMP_COUNT(line, event, stream);
    json_put_text(line, "type", full_event_name(event->type));
    DUMP_COUNT(line, event, address);
    DUMP_COUNT(line, event, bytes);
    if (full_is_allocation(event->type))
        DUMP_COUNT(line, event, rounding_bytes);
    if (event->alignment_log2)
        DUMP_COUNT(line, event, alignment_log2);
    dump_end(dump, line);
}

static bool dump_full_events(const struct dump *dump, GError **error)
{
    GError *damage = NULL;
    struct full_events *events = full_events_open(dump->trace, NULL);
    for (const struct full_event *event;
         !ferror(dump->out) && (event = full_events_next(events, &damage));)
        dump_full_event(dump, event);
    full_events_free(events);
    if (damage)
        g_propagate_error(error, damage);
    return !damage;
}

bool dump_write(FILE *out, const struct trace *trace, bool as_json, GError **error)
{
    const struct dump dump = {out, trace, as_json};
    dump_header(&dump);
    dump_threads(&dump);
    dump_timeline(&dump);
    dump_samples(&dump);
    dump_chunks(&dump);
    return dump_full_events(&dump, error);
}
