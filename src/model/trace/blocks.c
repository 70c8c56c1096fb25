#include "model/trace/fill.h"
#include "symbols/elf_file.h"

static void read_counts(struct model_counts *to, const struct wire_class_counts *from)
{
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++, from++)
        to[i] = (struct model_counts){SAME(allocations), SAME(requested_bytes), SAME(usable_bytes),
                                      SAME(frees), SAME(freed_bytes)};
}

static struct estimate estimate_of(struct wire_estimate from)
{
    return (struct estimate){from.sum, from.variance};
}

static void read_threads(struct model *model, const struct trace *trace)
{
    MODEL_TABLE_FILL(model->threads, trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *from = &trace->threads.items[i];
        model->threads.items[i] =
            (struct model_thread){.name = g_strdup(from->name), SAME(tid), SAME(arena)};
        read_counts(model->threads.items[i].classes, from->classes);
        model->ring_events += from->events_written;
        model->overwritten_ring_events += from->events_lost;
        model->lost_events += model->is_full ? from->stream_lost : from->events_lost;
    }
}

static struct model_site site_of(const struct wire_site *from)
{
    struct model_site site = {
        .allocated_bytes = estimate_of(from->allocated_bytes),
        .live_bytes = estimate_of(from->live_bytes),
        .peak_live_bytes = estimate_of(from->peak_live_bytes),
        .owned = {from->allocated_blocks + from->inherited_blocks,
                  from->allocated_bytes.sum + from->inherited_bytes,
                  from->requested_bytes + from->inherited_requested_bytes},
        SAME(cut_short),
        SAME(samples),
        SAME(allocated_blocks),
        SAME(requested_bytes),
        SAME(freed_bytes),
        SAME(freed_elsewhere_bytes),
        SAME(min_requested_bytes),
        SAME(max_requested_bytes),
        SAME(max_alignment),
        SAME(first_time_ns),
        SAME(last_time_ns),
    };
    memcpy(site.freed_blocks, from->freed_blocks, sizeof site.freed_blocks);
    memcpy(site.cost_ns, from->cost_ns, sizeof site.cost_ns);
    return site;
}

static struct model_sample sample_of(const struct wire_sample *from)
{
    return (struct model_sample){SAME(tid), SAME(site), SAME(time_ns), SAME(weight),
                                 .usable_bytes = wire_sample_usable_bytes(from)};
}

static struct model_module module_of(const struct wire_module *from)
{
    struct build_id id = {from->build_id, MIN(from->build_id_bytes, sizeof from->build_id)};
    return (struct model_module){g_strdup(from->path), build_id_text(id), from->file_bytes};
}

static struct model_arena arena_of(const struct wire_arena *from)
{
    return (struct model_arena){
        .threads = figure_exact((double)from->threads),
        .peak_live_bytes = estimate_of(from->peak_live_bytes),
        .small_peak_bytes = fmin(fmax(from->small_peak_bytes.sum, 0), from->peak_live_bytes.sum),
        .least_free_bytes = NOT_OBSERVED,
    };
}

static struct model_drift drift_of(const struct wire_threshold_drift *from, size_t sites)
{
    return (struct model_drift){
        .site = from->site < sites ? from->site : MODEL_UNKNOWN_SITE,
        SAME(freed_bytes),
        SAME(time_ns),
        SAME(heap_blocks),
        SAME(heap_peak_bytes),
    };
}

static void read_lifetimes(struct model_lifetimes *to, const struct wire_lifetimes *from)
{
    for (unsigned i = 0; i < WIRE_LIFETIME_BUCKETS; i++)
        to->blocks[i] = estimate_of(from->blocks[i]);
    memcpy(to->bytes, from->bytes, sizeof to->bytes);
    memcpy(to->blocks_by_size, from->blocks_by_size, sizeof to->blocks_by_size);
}

void fill_blocks(struct model *model, const struct trace *trace)
{
    read_counts(model->inherited, trace->inherited);
    read_threads(model, trace);
    read_lifetimes(&model->lifetimes, &trace->lifetimes);
    model->drift = drift_of(&trace->header.drift, trace->sites.count);
    FILL_EACH(sites, site_of);
    FILL_EACH(samples, sample_of);
    FILL_EACH(modules, module_of);
    FILL_EACH(arenas, arena_of);
}
