#include "trace/check.h"

#include "wire/seal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Far above any real count of bytes or nanoseconds, and low enough that sums of them do not wrap.
#define MAX_QUANTITY (INT64_C(1) << 58)
#define MAX_WEIGHT 0x1p40F

#define EACH(item, table)                           \
    __typeof__((table).items) item = (table).items; \
    item != END(table);                             \
    item++
#define END(table) ((table).count ? (table).items + (table).count : (table).items)

#define KEEP_SEALED(table) keep_sealed((table).items, &(table).count, sizeof *(table).items)
#define SORT(table, compare) sort((table).items, &(table).count, sizeof *(table).items, compare)
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static void keep_sealed(void *items, size_t *count, size_t bytes)
{
    char *records = items;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (wire_is_sealed(records + i * bytes, bytes))
            memmove(records + kept++ * bytes, records + i * bytes, bytes);
    *count = kept;
}

// Also drops each record that compares equal to the one before it.
static void sort(void *items, size_t *count, size_t bytes, GCompareFunc compare)
{
    if (*count == 0)
        return;
    qsort(items, *count, bytes, compare);
    char *records = items;
    size_t kept = 1;
    for (size_t i = 1; i < *count; i++)
        if (compare(records + (kept - 1) * bytes, records + i * bytes) != 0)
            memmove(records + kept++ * bytes, records + i * bytes, bytes);
    *count = kept;
}

#define DEFINE_ORDER(name, type, first, second)                                                \
    static int name(const void *left, const void *right)                                       \
    {                                                                                          \
        const type *a = left, *b = right;                                                      \
        return a->first != b->first ? ORDER(a->first, b->first) : ORDER(a->second, b->second); \
    }

DEFINE_ORDER(tick_order, struct wire_tick, time_ns, flags)
DEFINE_ORDER(survey_order, struct wire_survey, tick.time_ns, tick.flags)
DEFINE_ORDER(limit_order, struct wire_memory_limit, time_ns, seal)
DEFINE_ORDER(mark_order, struct wire_mark, time_ns, seal)
DEFINE_ORDER(release_order, struct wire_release_point, time_ns, number)
DEFINE_ORDER(event_order, struct wire_event, time_ns, number)
DEFINE_ORDER(sample_order, struct wire_sample, address, time_ns)
DEFINE_ORDER(life_order, struct wire_life, born_ns, seal)
DEFINE_ORDER(range_order, struct wire_range, start, end)

static int leaf_order(const void *left, const void *right)
{
    const struct wire_census_leaf *a = left, *b = right;
    return ORDER(a->key, b->key);
}

static void cap(uint64_t *quantity)
{
    *quantity = MIN(*quantity, MAX_QUANTITY);
}

static void cap_signed(int64_t *quantity)
{
    *quantity = CLAMP(*quantity, -MAX_QUANTITY, MAX_QUANTITY);
}

// Sums that go up and down can end a rounding error below 0.
static void check_sum(double *sum, double most)
{
    *sum = isfinite(*sum) ? CLAMP(*sum, 0, most) : 0;
}

static void check_sums(double *sums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_sum(&sums[i], (double)MAX_QUANTITY);
}

static void check_estimate(struct wire_estimate *estimate)
{
    check_sums(&estimate->sum, 1);
    check_sum(&estimate->variance, (double)MAX_QUANTITY * (double)MAX_QUANTITY);
}

static float checked_weight(float weight)
{
    return isfinite(weight) ? CLAMP(weight, 1, MAX_WEIGHT) : 1;
}

static uint32_t checked_site(const struct trace *trace, uint64_t site)
{
    return site < trace->sites.count ? site : WIRE_UNKNOWN_SITE;
}

static uint16_t checked_arena(const struct trace *trace, uint16_t arena)
{
    return arena < trace->arenas.count ? arena : WIRE_NO_ARENA;
}

static void check_header(struct trace *trace)
{
    struct wire_header *header = &trace->header;
    struct wire_process *process = &header->process;
    if (process->huge_pages > WIRE_THP_ALWAYS)
        process->huge_pages = WIRE_THP_UNKNOWN;
    if (process->page_bytes < 4096 || process->page_bytes & (process->page_bytes - 1))
        process->page_bytes = 4096;
    cap(&process->end_ns);
    cap(&header->peak_live_time_ns);
    cap(&header->oom.later_kills);
    cap_signed(&header->live_bytes);
    cap_signed(&header->peak_live_bytes);
    cap_signed(&header->drift.heap_live_bytes);
    cap_signed(&header->drift.heap_peak_bytes);
    header->drift.site = checked_site(trace, header->drift.site);
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++) {
        struct wire_stall *longest = &header->kernel.stalls_in[place].longest;
        if (!wire_is_sealed(longest, sizeof *longest))
            *longest = (struct wire_stall){0};
    }
}

static void check_tick(struct wire_tick *tick)
{
    cap(&tick->time_ns);
    cap(&tick->rss_anon_bytes);
    cap(&tick->rss_file_bytes);
    cap(&tick->rss_shared_bytes);
    cap(&tick->rss_peak_bytes);
    cap(&tick->main_stack_bytes);
    cap_signed(&tick->live_bytes);
    cap_signed(&tick->live_blocks);
}

static void check_survey(const struct trace *trace, struct wire_survey *survey)
{
    check_tick(&survey->tick);
    survey->arena_count = MIN(survey->arena_count, trace->arenas.count);
    for (size_t i = 0; i < WIRE_OWNERS; i++) {
        cap(&survey->resident_bytes[i]);
        cap(&survey->skipped_bytes[i]);
        survey->blank_pages[i] = MIN(survey->blank_pages[i], survey->probed_pages[i]);
    }
    for (size_t i = 0; i < WIRE_SURVEY_SITES; i++)
        survey->live_sites[i].site = checked_site(trace, survey->live_sites[i].site);
    cap(&survey->cached_top.pinned_bytes);
    for (size_t i = 0; i < WIRE_SURVEY_PINNING_SITES; i++)
        survey->pinning_sites[i].site = checked_site(trace, survey->pinning_sites[i].site);
    for (size_t i = 0; i < WIRE_SURVEY_MAPPINGS; i++) {
        struct wire_mapping_sum *sum = &survey->mappings[i];
        cap(&sum->mapped_bytes);
        cap(&sum->resident_bytes);
        sum->site = checked_site(trace, sum->site);
        sum->kind = sum->kind < WIRE_MAPPING_KINDS ? sum->kind : WIRE_MAPPING_NONE;
    }
}

void trace_check_timeline(struct trace *trace)
{
    for (EACH(tick, trace->ticks))
        check_tick(tick);
    for (EACH(survey, trace->surveys))
        check_survey(trace, survey);
    SORT(trace->ticks, tick_order);
    SORT(trace->surveys, survey_order);
}

static void check_series(struct trace *trace)
{
    KEEP_SEALED(trace->ticks);
    KEEP_SEALED(trace->surveys);
    KEEP_SEALED(trace->marks);
    KEEP_SEALED(trace->releases);
    KEEP_SEALED(trace->memory_limits);
    trace_check_timeline(trace);
    for (EACH(mark, trace->marks)) {
        cap(&mark->time_ns);
        mark->label[sizeof mark->label - 1] = '\0';
    }
    for (EACH(release, trace->releases))
        cap(&release->time_ns);
    for (EACH(limit, trace->memory_limits))
        cap(&limit->time_ns);
    SORT(trace->memory_limits, limit_order);
    SORT(trace->marks, mark_order);
    SORT(trace->releases, release_order);
}

static void check_event(const struct trace *trace, struct wire_event *event)
{
    cap(&event->time_ns);
    event->call = MIN(event->call, WIRE_KERNEL_CALLS - 1);
    event->origin = MIN(event->origin, WIRE_ORIGINS - 1);
    event->inside = MIN(event->inside, WIRE_INSIDES - 1);
    if (event->type == WIRE_EVENT_ALLOCATION || event->type == WIRE_EVENT_FREE) {
        event->block.site = checked_site(trace, event->block.site);
        event->block.weight = checked_weight(event->block.weight);
    }
}

static void check_threads(struct trace *trace)
{
    for (EACH(thread, trace->threads)) {
        thread->arena = checked_arena(trace, thread->arena);
        for (EACH(event, thread->events))
            check_event(trace, event);
        SORT(thread->events, event_order);
    }
}

static void check_site(const struct trace *trace, struct wire_site *site)
{
    if (site == trace->sites.items || site->frame_count > WIRE_MAX_FRAMES ||
        (uint64_t)site->first_frame + site->frame_count > trace->frames.count)
        site->first_frame = site->frame_count = 0;
    check_estimate(&site->allocated_bytes);
    check_estimate(&site->live_bytes);
    check_estimate(&site->peak_live_bytes);
    check_sums(&site->allocated_blocks, 1);
    check_sums(&site->requested_bytes, 1);
    check_sums(&site->freed_bytes, 1);
    check_sums(&site->inherited_blocks, 1);
    check_sums(&site->inherited_bytes, 1);
    check_sums(&site->inherited_requested_bytes, 1);
    check_sums(&site->freed_elsewhere_bytes, 1);
    check_sums(site->freed_blocks, WIRE_LIFETIME_DECADES);
}

// A torn module keeps its place, as all zeros, since frames name modules by index.
static void check_stacks(struct trace *trace)
{
    for (EACH(module, trace->modules)) {
        if (!wire_is_sealed(module, sizeof *module))
            *module = (struct wire_module){0};
        module->build_id_bytes = MIN(module->build_id_bytes, sizeof module->build_id);
        module->path[sizeof module->path - 1] = '\0';
    }
    for (EACH(frame, trace->frames))
        if (wire_frame_module(*frame) >= trace->modules.count)
            *frame = wire_frame_make(WIRE_NO_MODULE, wire_frame_address(*frame));
    for (EACH(site, trace->sites))
        check_site(trace, site);
}

static uint8_t checked_allocation(uint8_t call)
{
    bool is_one =
        call == WIRE_STREAM_CALLOC || call == WIRE_STREAM_ALIGNED || call == WIRE_STREAM_REALLOC_TO;
    return is_one ? call : WIRE_STREAM_MALLOC;
}

// What a life began with decides what may end it.
static void check_calls(struct wire_life *life)
{
    if (life->born_by == WIRE_STREAM_THREAD_START) {
        life->ended_by = life->ended_by ? WIRE_STREAM_THREAD_EXIT : 0;
    } else if (life->born_by == WIRE_STREAM_TRIM) {
        life->ended_by = WIRE_STREAM_TRIM;
    } else {
        life->born_by = checked_allocation(life->born_by);
        if (life->ended_by != WIRE_STREAM_REALLOC_FROM)
            life->ended_by = WIRE_STREAM_FREE;
    }
}

static void check_history(struct trace *trace)
{
    KEEP_SEALED(trace->history);
    cap(&trace->header.history_horizon_ns);
    for (EACH(life, trace->history)) {
        check_calls(life);
        cap(&life->ended_ns);
        cap(&life->requested_bytes);
        life->born_ns = MIN(life->born_ns, life->ended_ns);
        life->weight = wire_life_is_block(life) ? checked_weight(life->weight) : 1;
        life->slot %= WIRE_MAX_SLOTS;
        life->ending_slot %= WIRE_MAX_SLOTS;
        life->alignment_log2 %= 64;
    }
    SORT(trace->history, life_order);
}

static void check_samples(struct trace *trace)
{
    KEEP_SEALED(trace->samples);
    for (EACH(sample, trace->samples)) {
        cap(&sample->time_ns);
        cap(&sample->requested_bytes);
        sample->weight = checked_weight(sample->weight);
        sample->site = checked_site(trace, sample->site);
        sample->arena = checked_arena(trace, sample->arena);
        sample->slot %= WIRE_MAX_SLOTS;
        sample->call = checked_allocation(sample->call);
        sample->alignment_log2 %= 64;
    }
    SORT(trace->samples, sample_order);
    for (EACH(arena, trace->arenas)) {
        check_estimate(&arena->live_bytes);
        check_estimate(&arena->peak_live_bytes);
        check_estimate(&arena->small_live_bytes);
        check_estimate(&arena->small_peak_bytes);
    }
    struct wire_lifetimes *lifetimes = &trace->lifetimes;
    for (size_t i = 0; i < WIRE_LIFETIME_BUCKETS; i++)
        check_estimate(&lifetimes->blocks[i]);
    check_sums(lifetimes->bytes, WIRE_LIFETIME_BUCKETS);
    for (size_t i = 0; i < WIRE_SIZE_GROUPS; i++)
        check_sums(lifetimes->blocks_by_size[i], WIRE_LIFETIME_BUCKETS);
}

// A process that was killed while it moved its ranges leaves one of them twice, or overlapping.
static void check_ranges(struct trace *trace)
{
    SORT(trace->ranges, range_order);
    size_t kept = 0;
    uint64_t end = 0;
    for (EACH(range, trace->ranges)) {
        range->start = MAX(range->start, end);
        range->arena = checked_arena(trace, range->arena);
        range->site = (uint16_t)checked_site(trace, range->site);
        if (range->start < range->end && range->end <= MAX_QUANTITY && range->owner < WIRE_OWNERS) {
            end = range->end;
            trace->ranges.items[kept++] = *range;
        }
    }
    trace->ranges.count = kept;
}

static void check_census(struct trace *trace)
{
    size_t kept = 0;
    for (EACH(leaf, trace->census))
        if (leaf->key != 0)
            memmove(&trace->census.items[kept++], leaf, sizeof *leaf);
    trace->census.count = kept;
    SORT(trace->census, leaf_order);
}

void trace_check(struct trace *trace)
{
    check_header(trace);
    check_series(trace);
    check_threads(trace);
    check_stacks(trace);
    check_samples(trace);
    check_history(trace);
    check_ranges(trace);
    check_census(trace);
}
