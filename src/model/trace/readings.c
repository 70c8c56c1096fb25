#include "model/trace/fill.h"

static struct model_tick tick_of(const struct wire_tick *from)
{
    return (struct model_tick){
        .has_rss = from->flags & WIRE_TICK_HAS_RSS,
        .from_outside = from->flags & WIRE_TICK_FROM_OUTSIDE,
        .rss_bytes = wire_tick_rss_bytes(from),
        SAME(time_ns),
        SAME(threads),
        SAME(rss_anon_bytes),
        SAME(rss_file_bytes),
        SAME(rss_shared_bytes),
        SAME(rss_peak_bytes),
        SAME(vsz_bytes),
        SAME(main_stack_bytes),
        SAME(live_bytes),
        SAME(live_blocks),
        SAME(allocations),
        SAME(allocated_bytes),
        SAME(user_ns),
        SAME(system_ns),
        SAME(minor_faults),
        SAME(kernel_calls),
        SAME(kernel_ns),
        SAME(madvise_calls),
        SAME(madvise_bytes),
        SAME(madvise_ns),
        SAME(readvised_bytes),
        SAME(refaulted_bytes),
        SAME(stall_ns),
        SAME(long_stalls),
    };
}

static model_shares shares_of(const struct wire_site_share *from, size_t room)
{
    model_shares shares = {g_new(struct model_share, room), 0};
    for (; shares.count < room && from->kib; from++)
        shares.items[shares.count++] = (struct model_share){from->site, 1024.0 * from->kib};
    return shares;
}

static struct model_census census_of(const struct wire_census_counts *from)
{
    return (struct model_census){SAME(live_bytes), SAME(untouched_bytes), SAME(retained_bytes),
                                 SAME(lazy_bytes), SAME(fragmented_bytes)};
}

static void read_mappings(struct model_survey *survey, const struct wire_mapping_sum *from)
{
    survey->mappings.items = g_new(struct model_mapping_sum, WIRE_SURVEY_MAPPINGS);
    for (; survey->mappings.count < WIRE_SURVEY_MAPPINGS && from->kind; from++)
        survey->mappings.items[survey->mappings.count++] =
            (struct model_mapping_sum){from->site, from->kind, from->ranges,
                                       (double)from->mapped_bytes, (double)from->resident_bytes};
}

// It did not ask about the first thread's stack. It multiplied parts of a vast range by a stride,
// which can be off by any amount, and did not say whose range that was.
static void doubt_version_1(struct model_survey *survey, const struct wire_survey *from)
{
    if (!(from->flags & WIRE_SURVEY_HAS_MAIN_STACK))
        survey->skipped_bytes[WIRE_OWNER_STACK] += from->tick.main_stack_bytes;
    if (!(from->flags & WIRE_SURVEY_STRIDED))
        return;
    survey->is_blind = true;
    survey->resident_bytes[WIRE_OWNER_ALLOCATOR] = survey->resident_bytes[WIRE_OWNER_PROGRAM] = 0;
    survey->skipped_bytes[WIRE_OWNER_ALLOCATOR] = survey->skipped_bytes[WIRE_OWNER_PROGRAM] =
        from->tick.rss_anon_bytes;
}

static struct model_cached_top cached_top_of(const struct wire_cached_top *from)
{
    return (struct model_cached_top){SAME(pinned_bytes), SAME(blocks), SAME(fast_blocks)};
}

static struct model_survey survey_of(const struct wire_survey *from, size_t arenas)
{
    struct model_survey survey = {
        .tick = tick_of(&from->tick),
        .has_census = from->flags & WIRE_SURVEY_HAS_CENSUS,
        .has_thread_caches = from->flags & WIRE_SURVEY_HAS_THREAD_CACHES,
        .has_smaps = from->flags & WIRE_SURVEY_HAS_SMAPS,
        .has_mappings = from->flags & WIRE_SURVEY_HAS_MAPPINGS,
        .has_exact_tops = from->flags & WIRE_SURVEY_HAS_EXACT_TOPS,
        .is_blind = from->flags & WIRE_SURVEY_BLIND,
        .has_more_sites = from->live_sites[WIRE_SURVEY_SITES - 1].kib && from->live_sites[0].kib,
        .census = census_of(&from->census),
        .cached_top = cached_top_of(&from->cached_top),
        .live_sites = shares_of(from->live_sites, G_N_ELEMENTS(from->live_sites)),
        .pinning_sites = shares_of(from->pinning_sites, G_N_ELEMENTS(from->pinning_sites)),
        SAME(arena_count),
        SAME(arena_top_bytes),
        SAME(sampled_requested_bytes),
        SAME(sampled_usable_bytes),
        SAME(thread_cache_bytes),
        SAME(smaps_lazy_free_bytes),
        SAME(smaps_huge_bytes),
        SAME(smaps_swap_bytes),
    };
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++) {
        survey.resident_bytes[owner] = from->resident_bytes[owner];
        survey.skipped_bytes[owner] = from->skipped_bytes[owner];
        survey.probed_pages[owner] = from->probed_pages[owner];
        survey.blank_pages[owner] = from->blank_pages[owner];
    }
    read_mappings(&survey, from->mappings);
    doubt_version_1(&survey, from);
    MODEL_TABLE_FILL(survey.arenas, arenas);
    for (size_t i = 0; i < arenas; i++)
        survey.arenas.items[i] = (struct model_arena_reading){1024.0 * from->arenas[i].resident_kib,
                                                              1024.0 * from->arenas[i].live_kib};
    return survey;
}

static struct model_mark mark_of(const struct wire_mark *from)
{
    return (struct model_mark){SAME(time_ns), SAME(tid), .label = g_strdup(from->label)};
}

void fill_readings(struct model *model, const struct trace *trace)
{
    FILL_EACH(ticks, tick_of);
    FILL_EACH(marks, mark_of);
    MODEL_TABLE_FILL(model->surveys, trace->surveys.count);
    for (size_t i = 0; i < trace->surveys.count; i++)
        model->surveys.items[i] = survey_of(&trace->surveys.items[i], trace->arenas.count);
}
