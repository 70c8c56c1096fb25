#include "trace/parts.h"

#include "trace/chunks.h"

enum { MAX_OUTSIDE_TABLE_BYTES = 4 << 20 };

// Of each type of chunk but the events, only the latest counts.
struct chunk_index {
    struct trace_chunk latest[TRACE_CHUNK_TYPES];
    uint64_t event_chunks, cut_bytes;
};

static struct chunk_index index_chunks(const struct trace_file *file)
{
    struct chunk_index index = {0};
    struct trace_chunk chunk = {0};
    while (trace_next_chunk(file, TRACE_CHUNK_ANY, &chunk)) {
        index.event_chunks += chunk.header.type == TRACE_CHUNK_EVENTS;
        if (chunk.header.type < TRACE_CHUNK_TYPES)
            index.latest[chunk.header.type] = chunk;
    }
    index.cut_bytes = file->status.st_size - trace_chunk_end(file, &chunk);
    return index;
}

static bool load_if_there(const struct trace_file *file, const struct trace_chunk *chunk,
                          GBytes **bytes, GError **error)
{
    if (chunk->offset)
        *bytes = trace_load_chunk(file, chunk, error);
    return !chunk->offset || *bytes;
}

static void upgrade_table(GBytes **table, const struct trace_layout *layout,
                          enum wire_section_id id)
{
    if (!*table)
        return;
    g_autoptr(GBytes) stored = *table;
    size_t count =
        MIN(g_bytes_get_size(stored), MAX_OUTSIDE_TABLE_BYTES) / layout->record_bytes[id];
    void *records = g_malloc_n(count, trace_record_bytes(id));
    trace_upgrade_records(layout, id, g_bytes_get_data(stored, NULL), count, records);
    *table = g_bytes_new_take(records, count * trace_record_bytes(id));
}

static bool load_outside_tables(struct trace_parts *parts, const struct trace_file *file,
                                const struct chunk_index *index, GError **error)
{
    if (!load_if_there(file, &index->latest[TRACE_CHUNK_TICKS], &parts->ticks, error) ||
        !load_if_there(file, &index->latest[TRACE_CHUNK_SURVEYS], &parts->surveys, error))
        return false;
    upgrade_table(&parts->ticks, &parts->image->stored, WIRE_TICKS);
    upgrade_table(&parts->surveys, &parts->image->stored, WIRE_SURVEYS);
    return true;
}

static bool is_same_process(const struct wire_process *a, const struct wire_process *b)
{
    return a->pid == b->pid && a->start_monotonic_ns == b->start_monotonic_ns &&
           a->start_realtime_ns == b->start_realtime_ns;
}

// NULL if the origin is gone, which it is once a finished file holds all of it.
static struct trace_file *open_origin(const struct trace_file *file,
                                      const struct chunk_index *index)
{
    const struct trace_chunk *chunk = &index->latest[TRACE_CHUNK_ORIGIN];
    if (!chunk->offset)
        return NULL;
    g_autoptr(GBytes) name = trace_load_chunk(file, chunk, NULL);
    if (!name || g_bytes_get_size(name) == 0)
        return NULL;
    g_autofree char *path = g_strndup(g_bytes_get_data(name, NULL), g_bytes_get_size(name));
    g_autoptr(TraceFile) origin =
        g_str_has_suffix(path, WIRE_SUFFIX) ? trace_file_open(path, TRACE_READ, NULL) : NULL;
    bool fits = origin && !(origin->header.features & WIRE_FEATURE_PACKED) &&
                is_same_process(&origin->header.process, &file->header.process);
    return fits ? g_steal_pointer(&origin) : NULL;
}

static bool load_live(struct trace_parts *parts, GError **error)
{
    struct chunk_index index = index_chunks(parts->live);
    parts->state = parts->live->state;
    parts->image = trace_image_copy(parts->live, TRACE_ALL_SECTIONS, error);
    return parts->image && load_outside_tables(parts, parts->live, &index, error);
}

static bool load_packed(struct trace_parts *parts, const struct trace_file *file,
                        const struct chunk_index *index, GError **error)
{
    const struct trace_chunk *chunk = &index->latest[TRACE_CHUNK_SNAPSHOT];
    if (!chunk->offset)
        return trace_fail(error, TRACE_ERROR_CUT_SHORT, "%s is cut short: copy it again",
                          file->path);
    g_autoptr(GBytes) snapshot = trace_load_chunk(file, chunk, error);
    parts->image = snapshot ? trace_image_from_snapshot(snapshot, file->path, error) : NULL;
    if (!parts->image)
        return false;
    parts->state = trace_state_of(&parts->image->header, false);
    return load_outside_tables(parts, file, index, error);
}

struct trace_parts *trace_parts_load(const struct trace_file *file, GError **error)
{
    struct trace_parts *parts = g_new0(struct trace_parts, 1);
    struct chunk_index index = index_chunks(file);
    parts->event_chunks = index.event_chunks;
    parts->cut_bytes = index.cut_bytes;
    parts->live = file->header.features & WIRE_FEATURE_PACKED ? open_origin(file, &index)
                                                              : trace_file_copy(file);
    bool loaded =
        (parts->live ? load_live(parts, error) : load_packed(parts, file, &index, error)) &&
        load_if_there(file, &index.latest[TRACE_CHUNK_SYMBOLS], &parts->symbols, error) &&
        load_if_there(file, &index.latest[TRACE_CHUNK_LOOK], &parts->look, error);
    if (!loaded)
        trace_parts_free(g_steal_pointer(&parts));
    return parts;
}

void trace_parts_free(struct trace_parts *parts)
{
    if (!parts)
        return;
    trace_image_free(parts->image);
    g_bytes_unref(parts->ticks);
    g_bytes_unref(parts->surveys);
    g_bytes_unref(parts->symbols);
    g_bytes_unref(parts->look);
    trace_file_close(parts->live);
    g_free(parts);
}
