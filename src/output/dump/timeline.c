#include "output/dump/line.h"

#include "wire/names.h"

static void put_tick(json_object *line, const struct wire_tick *tick)
{
    DUMP_COUNT(line, tick, time_ns);
    json_put_bool(line, "from_outside", tick->flags & WIRE_TICK_FROM_OUTSIDE);
    json_put_bool(line, "at_exit", tick->flags & WIRE_TICK_AT_EXIT);
    if (tick->flags & WIRE_TICK_HAS_RSS) {
        DUMP_COUNT(line, tick, rss_anon_bytes);
        DUMP_COUNT(line, tick, rss_file_bytes);
        DUMP_COUNT(line, tick, rss_shared_bytes);
        DUMP_COUNT(line, tick, rss_peak_bytes);
        DUMP_COUNT(line, tick, vsz_bytes);
        DUMP_COUNT(line, tick, main_stack_bytes);
        DUMP_COUNT(line, tick, threads);
    }
    DUMP_COUNT(line, tick, tracer_bytes);
    DUMP_SIGNED(line, tick, live_bytes);
    DUMP_SIGNED(line, tick, live_blocks);
    DUMP_COUNT(line, tick, allocations);
    DUMP_COUNT(line, tick, allocated_bytes);
    DUMP_COUNT(line, tick, user_ns);
    DUMP_COUNT(line, tick, system_ns);
    DUMP_COUNT(line, tick, minor_faults);
    DUMP_COUNT(line, tick, kernel_calls);
    DUMP_COUNT(line, tick, kernel_ns);
    DUMP_COUNT(line, tick, madvise_calls);
    DUMP_COUNT(line, tick, madvise_bytes);
    DUMP_COUNT(line, tick, madvise_ns);
    DUMP_COUNT(line, tick, readvised_bytes);
    DUMP_COUNT(line, tick, refaulted_bytes);
    DUMP_COUNT(line, tick, stall_ns);
    DUMP_COUNT(line, tick, long_stalls);
}

static void put_census(json_object *line, const struct wire_census_counts *counts)
{
    json_object *census = json_put_object(line, "census");
    DUMP_COUNT(census, counts, windows);
    DUMP_COUNT(census, counts, live_bytes);
    DUMP_COUNT(census, counts, untouched_bytes);
    DUMP_COUNT(census, counts, retained_bytes);
    DUMP_COUNT(census, counts, lazy_bytes);
    DUMP_COUNT(census, counts, fragmented_bytes);
}

static void put_probes(json_object *line, const struct wire_survey *survey)
{
    json_object *probes = json_put_array(line, "probes");
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++) {
        if (!survey->probed_pages[owner])
            continue;
        json_object *probe = json_put_object(probes, NULL);
        json_put_text(probe, "owner", wire_owner_name(owner));
        json_put_count(probe, "probed_pages", survey->probed_pages[owner]);
        json_put_count(probe, "blank_pages", survey->blank_pages[owner]);
    }
}

static void put_shares(json_object *line, const char *name, const struct wire_site_share *shares,
                       size_t room)
{
    json_object *array = json_put_array(line, name);
    for (size_t i = 0; i < room && shares[i].kib; i++) {
        json_object *share = json_put_object(array, NULL);
        DUMP_COUNT(share, &shares[i], site);
        DUMP_COUNT(share, &shares[i], kib);
    }
}

static void put_by_owner(json_object *line, const char *name, const uint64_t *bytes)
{
    json_object *owners = json_put_object(line, name);
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++)
        json_put_count(owners, wire_owner_name(owner), bytes[owner]);
}

static void put_mappings(json_object *line, const struct wire_mapping_sum *sums)
{
    json_object *array = json_put_array(line, "mappings");
    for (size_t i = 0; i < WIRE_SURVEY_MAPPINGS && sums[i].kind; i++) {
        json_object *sum = json_put_object(array, NULL);
        DUMP_COUNT(sum, &sums[i], site);
        json_put_text(sum, "kind", wire_mapping_kind_name(sums[i].kind));
        DUMP_COUNT(sum, &sums[i], ranges);
        DUMP_COUNT(sum, &sums[i], mapped_bytes);
        DUMP_COUNT(sum, &sums[i], resident_bytes);
    }
}

static void dump_survey(const struct dump *dump, const struct wire_survey *survey)
{
    json_object *line = dump_begin("survey");
    put_tick(line, &survey->tick);
    json_put_bool(line, "strided", survey->flags & WIRE_SURVEY_STRIDED);
    put_by_owner(line, "resident_bytes", survey->resident_bytes);
    if (survey->flags & WIRE_SURVEY_HAS_MAIN_STACK) {
        json_put_bool(line, "blind", survey->flags & WIRE_SURVEY_BLIND);
        put_by_owner(line, "skipped_bytes", survey->skipped_bytes);
        DUMP_COUNT(line, survey, overfull_pages);
    }
    if (survey->flags & WIRE_SURVEY_HAS_MAPPINGS)
        put_mappings(line, survey->mappings);
    if (survey->flags & WIRE_SURVEY_HAS_CENSUS)
        put_census(line, &survey->census);
    DUMP_COUNT(line, survey, arena_top_bytes);
    json_put_count(line, "cache_pinned_bytes", survey->cached_top.pinned_bytes);
    json_put_count(line, "cached_top_blocks", survey->cached_top.blocks);
    json_put_bool(line, "exact_tops", survey->flags & WIRE_SURVEY_HAS_EXACT_TOPS);
    DUMP_COUNT(line, survey, sampled_requested_bytes);
    DUMP_COUNT(line, survey, sampled_usable_bytes);
    if (survey->flags & WIRE_SURVEY_HAS_THREAD_CACHES)
        DUMP_COUNT(line, survey, thread_cache_bytes);
    if (survey->flags & WIRE_SURVEY_HAS_SMAPS) {
        DUMP_COUNT(line, survey, smaps_lazy_free_bytes);
        DUMP_COUNT(line, survey, smaps_huge_bytes);
        DUMP_COUNT(line, survey, smaps_swap_bytes);
    }
    put_probes(line, survey);
    put_shares(line, "live_sites", survey->live_sites, WIRE_SURVEY_SITES);
    put_shares(line, "pinning_sites", survey->pinning_sites, WIRE_SURVEY_PINNING_SITES);
    json_object *arenas = json_put_array(line, "arenas");
    for (size_t i = 0; i < survey->arena_count; i++) {
        json_object *arena = json_put_object(arenas, NULL);
        DUMP_COUNT(arena, &survey->arenas[i], resident_kib);
        DUMP_COUNT(arena, &survey->arenas[i], live_kib);
    }
    dump_end(dump, line);
}

static void dump_mark(const struct dump *dump, const struct wire_mark *mark)
{
    json_object *line = dump_begin("mark");
    DUMP_COUNT(line, mark, time_ns);
    DUMP_COUNT(line, mark, tid);
    DUMP_TEXT(line, mark, label);
    dump_end(dump, line);
}

static void dump_release(const struct dump *dump, const struct wire_release_point *release)
{
    json_object *line = dump_begin("release");
    DUMP_COUNT(line, release, time_ns);
    DUMP_COUNT(line, release, number);
    DUMP_COUNT(line, release, address);
    DUMP_COUNT(line, release, bytes);
    DUMP_COUNT(line, release, readvised_bytes);
    dump_end(dump, line);
}

static void dump_memory_limit(const struct dump *dump, const struct wire_memory_limit *limit)
{
    json_object *line = dump_begin("memory_limit");
    DUMP_COUNT(line, limit, time_ns);
    DUMP_COUNT(line, limit, limit_bytes);
    DUMP_COUNT(line, limit, used_bytes);
    DUMP_COUNT(line, limit, anon_bytes);
    DUMP_COUNT(line, limit, cache_bytes);
    DUMP_COUNT(line, limit, swap_bytes);
    DUMP_COUNT(line, limit, swap_room_bytes);
    DUMP_COUNT(line, limit, oom_kills);
    DUMP_COUNT(line, limit, cgroup_length);
    DUMP_TEXT(line, &dump->trace->header.process, cgroup);
    dump_end(dump, line);
}

void dump_timeline(const struct dump *dump)
{
    const struct trace *trace = dump->trace;
    for (size_t i = 0; i < trace->ticks.count; i++) {
        json_object *line = dump_begin("tick");
        put_tick(line, &trace->ticks.items[i]);
        dump_end(dump, line);
    }
    for (size_t i = 0; i < trace->surveys.count; i++)
        dump_survey(dump, &trace->surveys.items[i]);
    for (size_t i = 0; i < trace->marks.count; i++)
        dump_mark(dump, &trace->marks.items[i]);
    for (size_t i = 0; i < trace->memory_limits.count; i++)
        dump_memory_limit(dump, &trace->memory_limits.items[i]);
    for (size_t i = 0; i < trace->releases.count; i++)
        dump_release(dump, &trace->releases.items[i]);
}
