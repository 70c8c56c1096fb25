#include "collect/series.h"

#include "trace/layout.h"

#include <string.h>

// The newest stretch is kept this many times more densely than the oldest.
static const double RECENT_DENSITY = 8;

struct shape {
    enum wire_section_id section; // that has records of this kind
    size_t tick_offset, capacity;
};

static const struct shape TICKS = {WIRE_TICKS, 0, 512};
static const struct shape SURVEYS = {WIRE_SURVEYS, offsetof(struct wire_survey, tick), 128};

// A place that is unused has a time of 0.
struct entry {
    uint64_t time_ns, rss_bytes;
    size_t place;
};

struct series {
    const struct trace_file *file;
    const struct shape *shape;
    struct trace_layout layout;
    uint64_t offset;
    struct entry entries[]; // one for each place, in time order
};

// Reads only fields that have the same place in every layout.
static struct entry entry_of(const struct series *series, const void *record, size_t place)
{
    const struct wire_tick *tick =
        (const void *)((const char *)record + series->shape->tick_offset);
    return (struct entry){tick->time_ns, wire_tick_rss_bytes(tick), place};
}

static int by_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? 1 : -1;
    return (a->place > b->place) - (a->place < b->place);
}

static bool find_table(struct trace_file *file, enum trace_chunk_type type, size_t bytes,
                       struct trace_chunk *table, GError **error)
{
    if (!trace_file_refresh(file, error))
        return false;
    for (struct trace_chunk chunk = {0}; trace_next_chunk(file, type, &chunk);)
        *table = chunk;
    if (table->header.encoding == TRACE_CHUNK_IN_PLACE && table->header.bytes == bytes)
        return true;
    struct trace_appender *appender = trace_appender_new(file);
    bool added = trace_append_table(appender, type, bytes, table, error);
    trace_appender_free(appender);
    return added;
}

struct series *series_open(const struct trace_file *file, enum trace_chunk_type type,
                           GError **error)
{
    const struct shape *shape = type == TRACE_CHUNK_TICKS ? &TICKS : &SURVEYS;
    struct trace_layout layout = trace_layout_of(&file->header);
    size_t bytes = layout.record_bytes[shape->section];
    struct trace_file now = *file;
    struct trace_chunk table = {0};
    if (!find_table(&now, type, shape->capacity * bytes, &table, error))
        return NULL;
    g_autoptr(GBytes) records = trace_load_chunk(file, &table, error);
    if (!records)
        return NULL;
    struct series *series = g_malloc(sizeof *series + shape->capacity * sizeof(struct entry));
    *series = (struct series){file, shape, layout, table.offset};
    const char *record = g_bytes_get_data(records, NULL);
    for (size_t place = 0; place < shape->capacity; place++, record += bytes)
        series->entries[place] = wire_is_sealed(record, bytes) ? entry_of(series, record, place)
                                                               : (struct entry){.place = place};
    qsort(series->entries, shape->capacity, sizeof(struct entry), by_time);
    return series;
}

void series_free(struct series *series)
{
    g_free(series);
}

// The lower of the two neighbours that are closest for their age. The first record always stays.
static size_t least_missed(const struct series *series, uint64_t now_ns)
{
    const struct entry *entries = series->entries;
    size_t first = 1;
    double closest = G_MAXDOUBLE;
    for (size_t i = 1; i + 1 < series->shape->capacity; i++) {
        double age_ns = (double)(now_ns - entries[i].time_ns);
        double gap = (double)(entries[i + 1].time_ns - entries[i - 1].time_ns) /
                     (age_ns + (double)now_ns / (RECENT_DENSITY - 1));
        if (gap < closest) {
            closest = gap;
            first = i;
        }
    }
    return first + (entries[first + 1].rss_bytes < entries[first].rss_bytes);
}

bool series_add(struct series *series, const void *record, GError **error)
{
    size_t bytes = series->layout.record_bytes[series->shape->section];
    size_t last = series->shape->capacity - 1;
    struct entry *entries = series->entries, entry = entry_of(series, record, 0);
    size_t leaving = entries[0].time_ns ? least_missed(series, entry.time_ns) : 0;
    entry.place = entries[leaving].place;
    g_autofree void *sealed = g_malloc(bytes);
    trace_store_record(&series->layout, series->shape->section, record, sealed);
    if (!trace_file_write(series->file, sealed, bytes, series->offset + entry.place * bytes, error))
        return false;
    memmove(&entries[leaving], &entries[leaving + 1], (last - leaving) * sizeof entry);
    entries[last] = entry;
    return true;
}
