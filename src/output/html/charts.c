#include "output/html/charts.h"

#include "output/html/page.h"
#include "wire/names.h"

// A collector adds records for as long as it runs; a chart has only so many pixels.
enum { MAX_TICKS = 2000, MAX_LEDGERS = 600, MAX_POINTS = 4096 };

static size_t stride_for(size_t count, size_t most)
{
    return count / most + 1;
}

// The last bucket of a histogram has no upper end.
static void put_limit(json_object *parent, const char *name, uint64_t limit)
{
    json_put_whole(parent, name, limit == UINT64_MAX ? NAN : (double)limit);
}

// Each is [time, RSS, live bytes]. Of each stretch that is thinned, the highest RSS stays.
static void put_ticks(json_object *list, const struct analysis *analysis)
{
    const struct timeline *timeline = &analysis->timeline;
    size_t stride = stride_for(timeline->count, MAX_TICKS);
    for (size_t first = 0; first < timeline->count; first += stride) {
        const struct model_tick *tick = &timeline->ticks[first];
        for (size_t i = first; i < MIN(first + stride, timeline->count); i++) {
            if (timeline->ticks[i].rss_bytes >= tick->rss_bytes)
                tick = &timeline->ticks[i];
        }
        json_object *entry = json_put_array(list, NULL);
        json_put_count(entry, NULL, tick->time_ns);
        json_put_whole(entry, NULL, tick->has_rss ? (double)tick->rss_bytes : NAN);
        json_put_whole(entry, NULL, analysis->totals.observed ? (double)tick->live_bytes : NAN);
    }
}

static void put_ledgers(json_object *timeline, const struct analysis *analysis,
                        const struct ledger *judged)
{
    json_object *list = json_put_array(timeline, "ledgers");
    size_t stride = stride_for(analysis->ledgers.count, MAX_LEDGERS);
    for (size_t i = 0; i < analysis->ledgers.count; i++) {
        const struct ledger *ledger = &analysis->ledgers.items[i];
        if (i % stride && ledger != analysis->peak && ledger != analysis->end && ledger != judged)
            continue;
        if (ledger == judged)
            json_put_count(timeline, "judged", json_object_array_length(list));
        if (ledger == analysis->peak)
            json_put_count(timeline, "peak", json_object_array_length(list));
        if (ledger == analysis->end)
            json_put_count(timeline, "end", json_object_array_length(list));
        json_object *entry = json_put_object(list, NULL);
        json_put_count(entry, "time", ledger->time_ns);
        json_put_count(entry, "rss", ledger->rss_bytes);
        page_put_figure(entry, "untouched", ledger->untouched_bytes);
        json_object *rows = json_put_array(entry, "rows");
        for (size_t row = 0; row < LEDGER_ROWS; row++)
            page_put_figure(rows, NULL, ledger->rows[row]);
    }
}

void html_put_timeline(json_object *root, const struct analysis *analysis,
                       const struct ledger *judged)
{
    json_object *timeline = json_put_object(root, "timeline");
    put_limit(timeline, "teardown", analysis->timeline.teardown_ns);
    put_ticks(json_put_array(timeline, "ticks"), analysis);
    put_ledgers(timeline, analysis, judged);
    json_object *rows = json_put_array(timeline, "rows");
    for (size_t row = 0; row < LEDGER_ROWS; row++) {
        json_object *entry = json_put_object(rows, NULL);
        json_put_text(entry, "name", ledger_row_name(row));
        json_put_text(entry, "text", ledger_row_text(row));
    }
    json_object *marks = json_put_array(timeline, "marks");
    for (size_t i = 0; i < analysis->marks.count; i++) {
        json_object *entry = json_put_object(marks, NULL);
        json_put_count(entry, "time", analysis->marks.items[i].time_ns);
        page_put_text(entry, "label", analysis->marks.items[i].label);
    }
}

void html_put_size_classes(json_object *root, const struct analysis *analysis)
{
    json_object *list = json_put_array(root, "size_classes");
    for (size_t i = 0; i < WIRE_SIZE_CLASSES && analysis->totals.observed; i++) {
        const struct size_class *class = &analysis->size_classes[i];
        json_object *entry = json_put_object(list, NULL);
        json_put_count(entry, "min", class->min_bytes);
        put_limit(entry, "max", class->max_bytes);
        json_put_count(entry, "allocations", class->allocations);
        json_put_count(entry, "requested", class->requested_bytes);
        json_put_count(entry, "usable", class->usable_bytes);
        json_put_count(entry, "live_blocks", class->live_blocks);
        json_put_count(entry, "live", class->live_bytes);
    }
}

static void put_grid(json_object *rows, const double grid[][WIRE_LIFETIME_BUCKETS])
{
    for (size_t group = 0; group < WIRE_SIZE_GROUPS; group++) {
        json_object *row = json_put_array(rows, NULL);
        for (size_t bucket = 0; bucket < WIRE_LIFETIME_BUCKETS; bucket++)
            json_put_whole(row, NULL, grid[group][bucket]);
    }
}

void html_put_lifetimes(json_object *root, const struct lifetimes *lifetimes)
{
    if (!lifetimes->observed)
        return;
    json_object *object = json_put_object(root, "lifetimes");
    json_put_bool(object, "exact", lifetimes->exact);
    json_object *ages = json_put_array(object, "ages"), *sizes = json_put_array(object, "sizes");
    for (size_t bucket = 0; bucket < WIRE_LIFETIME_BUCKETS; bucket++)
        put_limit(ages, NULL, lifetimes->buckets[bucket].max_ns);
    for (size_t group = 0; group < WIRE_SIZE_GROUPS; group++)
        put_limit(sizes, NULL, group + 1 < WIRE_SIZE_GROUPS ? (uint64_t)16 << group : UINT64_MAX);
    put_grid(json_put_array(object, "freed"), lifetimes->freed_by_size);
    put_grid(json_put_array(object, "live"), lifetimes->still_live_by_size);
}

void html_put_arenas(json_object *root, const struct arenas *arenas)
{
    json_object *list = json_put_array(root, "arenas");
    for (size_t i = 0; i < arenas->count; i++) {
        const struct arena *arena = &arenas->items[i];
        json_object *entry = json_put_object(list, NULL);
        json_put_count(entry, "index", arena->index);
        json_put_whole(entry, "threads", arena->threads.value);
        page_put_text(entry, "thread_names", arena->thread_names);
        page_put_figure(entry, "resident", arena->resident_bytes);
        page_put_figure(entry, "live", arena->live_bytes);
        page_put_figure(entry, "free", arena->free_bytes);
        page_put_figure(entry, "peak_live", arena->peak_live_bytes);
    }
}

static json_object *put_calls(json_object *list, const char *name, struct model_calls totals)
{
    json_object *entry = json_put_object(list, NULL);
    json_put_text(entry, "name", name);
    json_put_count(entry, "calls", totals.calls);
    json_put_count(entry, "bytes", totals.bytes);
    json_put_count(entry, "ns", totals.ns);
    return entry;
}

static void put_model_kernel(json_object *list, const struct model_kernel *detail)
{
    for (size_t call = 0; call < WIRE_KERNEL_CALLS; call++) {
        if (!detail->by_call[call].calls)
            continue;
        json_object *entry = put_calls(list, wire_kernel_call_name(call), detail->by_call[call]);
        uint64_t by_allocator = 0;
        for (size_t inside = 0; inside < WIRE_INSIDES; inside++)
            by_allocator += detail->by_place[call][WIRE_BY_ALLOCATOR][inside].calls;
        json_put_count(entry, "by_allocator", by_allocator);
        for (size_t advice = 0; advice < WIRE_ADVICES && call == WIRE_MADVISE; advice++) {
            if (detail->by_advice[advice].calls)
                json_put_bool(put_calls(list, wire_advice_name(advice), detail->by_advice[advice]),
                              "is_part", true);
        }
    }
}

void html_put_kernel(json_object *root, const struct kernel_analysis *kernel)
{
    json_object *object = json_put_object(root, "kernel");
    page_put_text(object, "not_observed", kernel->not_observed);
    if (kernel->not_observed)
        return;
    page_put_text(object, "caveat", kernel->caveat);
    json_put_real(object, "cpu_share",
                  kernel->has_cpu ? (double)kernel->calls_cpu_ns / (double)kernel->cpu_ns : NAN);
    json_put_count(object, "advised", kernel->madvise.bytes);
    json_put_whole(object, "readvised",
                   kernel->readvised_known ? (double)kernel->readvised_bytes : NAN);
    json_put_bool(object, "readvised_estimated", kernel->readvised_estimated);
    json_put_count(object, "refaulted", kernel->refaulted_bytes);
    json_object *calls = json_put_array(object, "calls");
    if (kernel->has_detail)
        put_model_kernel(calls, &kernel->detail);
    else
        put_calls(calls, "madvise", kernel->madvise);

    // Each is [call number, length, bytes readvised, time]. Those kept stand apart by an odd step,
    // or calls of two kinds that take turns would show as one.
    json_object *points = json_put_array(object, "points");
    for (size_t i = 0; i < kernel->point_count;
         i += stride_for(kernel->point_count, MAX_POINTS) | 1) {
        json_object *entry = json_put_array(points, NULL);
        json_put_count(entry, NULL, kernel->points[i].number);
        json_put_count(entry, NULL, kernel->points[i].bytes);
        json_put_count(entry, NULL, kernel->points[i].readvised_bytes);
        json_put_count(entry, NULL, kernel->points[i].time_ns);
    }
}
