#include "output/json/memory.h"

#include "analysis/demand.h"

static void put_totals(json_object *root, const struct analysis *analysis)
{
    const struct totals *totals = &analysis->totals;
    json_object *object = json_put_object(root, "totals");
    json_put_count_if(object, "allocations", totals->observed, totals->allocations);
    json_put_count_if(object, "frees", totals->observed, totals->frees);
    json_put_count_if(object, "requested_bytes", totals->observed, totals->requested_bytes);
    json_put_count_if(object, "usable_bytes",
                      totals->observed && figure_is_observed(totals->live_bytes),
                      totals->usable_bytes);
    json_put_count_if(object, "live_blocks", figure_is_observed(totals->live_bytes),
                      totals->live_blocks);
    json_put_whole(object, "live_bytes", totals->live_bytes.value);
    json_put_figure(object, "peak_live_bytes", totals->peak_live_bytes);
    json_put_count_if(object, "peak_live_time_ns", figure_is_observed(totals->peak_live_bytes),
                      totals->peak_live_time_ns);
    json_put_count(object, "lost_events", analysis->model->lost_events);
    json_put_count(object, "ring_events", analysis->model->ring_events);
    json_put_count(object, "overwritten_ring_events", analysis->model->overwritten_ring_events);
    json_put_count(object, "samples", analysis->model->samples_taken);
    json_put_count(object, "sample_bytes", analysis->model->sample_bytes);
}

// Adds NAME with the rows, and NAME_rss_bytes and the like beside it.
static void put_ledger(json_object *rss, const char *name, const struct ledger *ledger)
{
    g_autofree char *rss_name = g_strconcat(name, "_rss_bytes", NULL);
    g_autofree char *details_name = g_strconcat(name, "_details", NULL);
    if (!ledger) {
        json_put_null(rss, rss_name);
        json_put_null(rss, name);
        json_put_null(rss, details_name);
        return;
    }
    json_put_count(rss, rss_name, ledger->rss_bytes);
    json_object *rows = json_put_array(rss, name);
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++) {
        json_object *entry = json_put_object(rows, NULL);
        json_put_text(entry, "name", ledger_row_name(row));
        json_put_text(entry, "description", ledger_row_text(row));
        json_put_figure(entry, "bytes", ledger->rows[row]);
    }
    json_object *details = json_put_object(rss, details_name);
    json_put_count(details, "time_ns", ledger->time_ns);
    json_put_bool(details, "from_collector", ledger->survey->tick.from_outside);
    json_put_figure(details, "heap_bytes", ledger->heap_bytes);
    json_put_figure(details, "held_bytes", ledger->held_bytes);
    json_put_figure(details, "untouched_bytes", ledger->untouched_bytes);
    json_put_figure(details, "arena_top_bytes", ledger->arena_top_bytes);
    json_put_figure(details, "thread_cache_bytes", ledger->thread_cache_bytes);
    json_put_figure(details, "huge_page_bytes", ledger->huge_page_bytes);
    json_put_figure(details, "blank_bytes", ledger->blank_bytes);
    json_put_figure(details, "swap_bytes", ledger->swap_bytes);
}

static void put_rss(json_object *root, const struct analysis *analysis)
{
    const struct timeline *timeline = &analysis->timeline;
    json_object *rss = json_put_object(root, "rss");
    json_put_count_if(rss, "peak_bytes", timeline->peak_rss_bytes > 0, timeline->peak_rss_bytes);
    json_put_count_if(rss, "peak_vsz_bytes", timeline->peak_vsz_bytes > 0,
                      timeline->peak_vsz_bytes);
    put_ledger(rss, "ledger", analysis->peak);
    put_ledger(rss, "ledger_at_end", analysis->last);
    put_ledger(rss, "ledger_before_teardown", analysis->end);

    json_object *series = json_put_array(rss, "ledger_over_time");
    for (size_t i = 0; i < analysis->ledgers.count; i++) {
        const struct ledger *ledger = &analysis->ledgers.items[i];
        json_object *entry = json_put_object(series, NULL);
        json_put_count(entry, "time_ns", ledger->time_ns);
        json_put_count(entry, "rss_bytes", ledger->rss_bytes);
        for (enum ledger_row row = 0; row < LEDGER_ROWS; row++)
            json_put_figure(entry, ledger_row_name(row), ledger->rows[row]);
        json_put_figure(entry, "used_bytes", ledger->used_bytes);
        json_put_figure(entry, "in_use_bytes", ledger->in_use_bytes);
        json_put_figure(entry, "held_bytes", ledger->held_bytes);
        json_put_figure(entry, "untouched_bytes", ledger->untouched_bytes);
    }
}

static void put_arenas(json_object *root, const struct arenas *arenas)
{
    json_object *array = json_put_array(root, "arenas");
    for (size_t i = 0; i < arenas->count; i++) {
        const struct arena *arena = &arenas->items[i];
        json_object *entry = json_put_object(array, NULL);
        json_put_count(entry, "index", arena->index);
        json_put_figure(entry, "live_bytes", arena->live_bytes);
        json_put_figure(entry, "peak_live_bytes", arena->peak_live_bytes);
        json_put_whole(entry, "resident_bytes", arena->resident_bytes.value);
        json_put_figure(entry, "used_bytes", arena_used_bytes(arena));
        json_put_figure(entry, "free_bytes", arena->free_bytes);
        json_put_whole(entry, "threads", arena->threads.value);
        json_put_text(entry, "thread_names", arena->thread_names);
    }
}

static void put_size_classes(json_object *root, const struct analysis *analysis)
{
    bool has_live = figure_is_observed(analysis->totals.live_bytes);
    bool has_calls = analysis->totals.observed;
    if (!has_calls && !has_live) {
        json_put_null(root, "size_classes");
        return;
    }
    json_object *array = json_put_array(root, "size_classes");
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        const struct size_class *class = &analysis->size_classes[i];
        if (!class->allocations && !class->frees && !class->live_bytes)
            continue;
        json_object *entry = json_put_object(array, NULL);
        json_put_count(entry, "min_bytes", class->min_bytes);
        json_put_count(entry, "max_bytes", class->max_bytes);
        json_put_count_if(entry, "allocations", has_calls, class->allocations);
        json_put_count_if(entry, "frees", has_calls, class->frees);
        json_put_count_if(entry, "requested_bytes", has_calls, class->requested_bytes);
        json_put_count_if(entry, "usable_bytes", has_calls && has_live, class->usable_bytes);
        json_put_count_if(entry, "live_blocks", has_live, class->live_blocks);
        json_put_count_if(entry, "live_bytes", has_live, class->live_bytes);
    }
}

static uint64_t size_group_max_bytes(unsigned group)
{
    return group + 1 < WIRE_SIZE_GROUPS ? UINT64_C(16) << group : UINT64_MAX;
}

// The histograms leave out their empty buckets, and an axis needs them all.
static void put_bucket_limits(json_object *limits, const struct analysis *analysis)
{
    json_object *classes = json_put_array(limits, "size_classes");
    bool has_classes = analysis->totals.observed || model_is_walked(analysis->model);
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES && has_classes; i++)
        json_put_count(classes, NULL, analysis->size_classes[i].max_bytes);
    json_object *groups = json_put_array(limits, "lifetimes_by_size");
    for (unsigned group = 0; group < WIRE_SIZE_GROUPS; group++)
        json_put_count(groups, NULL, size_group_max_bytes(group));
}

static void put_lifetimes(json_object *root, const struct lifetimes *lifetimes)
{
    json_put_bool(root, "lifetimes_exact", lifetimes->exact);
    if (!lifetimes->observed) {
        json_put_null(root, "lifetimes");
        json_put_null(root, "lifetimes_by_size");
        return;
    }
    json_object *buckets = json_put_array(root, "lifetimes");
    json_object *cells = json_put_array(root, "lifetimes_by_size");
    for (unsigned i = 0; i < WIRE_LIFETIME_BUCKETS; i++) {
        const struct lifetime_bucket *bucket = &lifetimes->buckets[i];
        json_object *entry = json_put_object(buckets, NULL);
        json_put_count(entry, "max_ns", bucket->max_ns);
        json_put_figure(entry, "blocks", bucket->blocks);
        json_put_figure(entry, "still_live_blocks", bucket->still_live_blocks);
        json_put_whole(entry, "bytes", bucket->bytes);
        json_put_whole(entry, "still_live_bytes", bucket->still_live_bytes);
        for (unsigned group = 0; group < WIRE_SIZE_GROUPS; group++) {
            if (lifetimes->freed_by_size[group][i] == 0 &&
                lifetimes->still_live_by_size[group][i] == 0)
                continue;
            json_object *cell = json_put_object(cells, NULL);
            json_put_count(cell, "max_ns", bucket->max_ns);
            json_put_count(cell, "max_bytes", size_group_max_bytes(group));
            json_put_whole(cell, "blocks", lifetimes->freed_by_size[group][i]);
            json_put_whole(cell, "still_live_blocks", lifetimes->still_live_by_size[group][i]);
        }
    }
}

static void put_timeline(json_object *root, const struct analysis *analysis)
{
    bool has_live = figure_is_observed(analysis->totals.live_bytes);
    json_object *array = json_put_array(root, "timeline");
    for (size_t i = 0; i < analysis->timeline.count; i++) {
        const struct model_tick *tick = &analysis->timeline.ticks[i];
        bool has_rss = tick->has_rss;
        json_object *entry = json_put_object(array, NULL);
        json_put_count(entry, "time_ns", tick->time_ns);
        json_put_count_if(entry, "rss_bytes", has_rss, tick->rss_bytes);
        json_put_count_if(entry, "live_bytes", has_live, (uint64_t)MAX(tick->live_bytes, 0));
        json_put_whole(entry, "used_bytes", demand_at_tick(analysis, tick));
        json_put_count_if(entry, "threads", has_rss, tick->threads);
    }
}

void json_memory(json_object *root, const struct analysis *analysis)
{
    put_totals(root, analysis);
    put_rss(root, analysis);
    put_arenas(root, &analysis->arenas);
    put_size_classes(root, analysis);
    put_lifetimes(root, &analysis->lifetimes);
    put_bucket_limits(json_put_object(root, "bucket_max_bytes"), analysis);
    put_timeline(root, analysis);
}
