#include "wire/survey.h"

#include "wire/less.h"

#include <string.h>

enum { STEP_SAMPLES = 1024, PROBES = 256, MIN_PROBE_SPACING = 127 };

// Asking about unused address space takes 0.1 ms a GiB. Once this much of an owner's was unused,
// the scan leaps over such space, by up to a GiB or one part in LEAPS of the range.
#define MAX_EMPTY_BYTES (UINT64_C(16) << 30)
#define LEAP_BYTES (UINT64_C(1) << 30)
enum { LEAPS = 256 };

// A step counts as in use when one in this many of its pages is resident.
enum { USED_PARTS = 64 };

// Only a block this small can pin a page that is mostly free.
enum { MAX_PINNING_BYTES = 2 * WIRE_CENSUS_PAGE_BYTES };

size_t wire_count_resident(const unsigned char *resident, size_t pages)
{
    const uint64_t low_bits = 0x0101010101010101;
    size_t count = 0, i = 0;
    for (uint64_t eight; i + sizeof eight <= pages; i += sizeof eight) {
        memcpy(&eight, resident + i, sizeof eight);
        count += (eight & low_bits) * low_bits >> 56;
    }
    for (; i < pages; i++)
        count += resident[i] & 1;
    return count;
}

static uint32_t to_kib(double bytes)
{
    return bytes >= 0x1p42 ? UINT32_MAX : bytes > 0 ? (uint32_t)((bytes + 1023) / 1024) : 0;
}

static void count_page(struct wire_census_counts *census, unsigned live, bool resident, bool lazy)
{
    if (!resident) {
        census->untouched_bytes += live;
    } else if (live) {
        census->live_bytes += live;
        census->fragmented_bytes += WIRE_CENSUS_PAGE_BYTES - live;
    } else {
        *(lazy ? &census->lazy_bytes : &census->retained_bytes) += WIRE_CENSUS_PAGE_BYTES;
    }
}

// Takes the census of [start, end), whose residency the surveyor holds. Returns the end of the
// last page with something live, or 0.
static uint64_t count_windows(struct wire_surveyor *surveyor,
                              const struct wire_survey_source *source, uint64_t start, uint64_t end)
{
    uint64_t live_end = 0;
    uint64_t last = (end - 1) / WIRE_CENSUS_PERIOD_BYTES;
    for (uint64_t number = start / WIRE_CENSUS_PERIOD_BYTES; number <= last; number++) {
        uint64_t window = source->window(source->context, number);
        bool in_use = false;
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++) {
            uint64_t address =
                number * WIRE_CENSUS_PERIOD_BYTES + (uint64_t)page * WIRE_CENSUS_PAGE_BYTES;
            if (address < start || address >= end)
                continue;
            unsigned live = wire_window_live_bytes(window, page);
            bool resident = surveyor->resident[(address - start) / source->page_bytes] & 1;
            bool lazy =
                resident && !live && source->is_lazy && source->is_lazy(source->context, address);
            count_page(&surveyor->survey.census, live, resident, lazy);
            surveyor->survey.overfull_pages += wire_window_count(window, page) > (int)live;
            in_use |= resident || live;
            live_end = live ? address + WIRE_CENSUS_PAGE_BYTES : live_end;
        }
        surveyor->survey.census.windows += in_use;
    }
    return live_end;
}

static uint64_t resident_from(const struct wire_surveyor *surveyor,
                              const struct wire_survey_source *source, size_t first, size_t pages)
{
    return first < pages
               ? wire_count_resident(surveyor->resident + first, pages - first) * source->page_bytes
               : 0;
}

// Where an arena's top is not known, it is taken to start after the last window that holds
// something live. That misses lone survivors, so it is an upper bound.
static void scan_heap(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                      const struct wire_range *range, uint64_t start, size_t pages)
{
    uint64_t end = start + pages * source->page_bytes;
    uint64_t live_end = count_windows(surveyor, source, start, end);
    if (range->arena >= WIRE_MAX_ARENAS)
        return;
    uint64_t top = source->arena_top ? source->arena_top(source->context, range->arena) : 0;
    if (top) {
        surveyor->survey.flags |= source->residency ? WIRE_SURVEY_HAS_EXACT_TOPS : 0;
        if (top >= range->start && top < end)
            surveyor->survey.arena_top_bytes += resident_from(
                surveyor, source, top < start ? 0 : (top - start) / source->page_bytes + 1, pages);
        return;
    }
    if (live_end || start == range->start)
        surveyor->top_bytes = 0;
    surveyor->top_bytes += resident_from(
        surveyor, source, live_end ? (live_end - start) / source->page_bytes : 0, pages);
    if (end >= range->end)
        surveyor->survey.arena_top_bytes += surveyor->top_bytes;
}

// The spacing is odd, so that the probes fall on every part of a huge page.
static void probe_for_blanks(struct wire_surveyor *surveyor,
                             const struct wire_survey_source *source, unsigned owner,
                             uint64_t start, size_t pages)
{
    size_t spacing = source->anonymous_bytes / source->page_bytes / PROBES;
    spacing = spacing > MIN_PROBE_SPACING ? spacing | 1 : MIN_PROBE_SPACING;
    size_t page = surveyor->pages_to_probe;
    for (; page < pages; page += spacing) {
        if (!(surveyor->resident[page] & 1) || surveyor->survey.probed_pages[owner] == UINT16_MAX)
            continue;
        surveyor->survey.probed_pages[owner]++;
        surveyor->survey.blank_pages[owner] +=
            source->is_blank(source->context, start + page * source->page_bytes);
    }
    surveyor->pages_to_probe = page - pages;
}

static uint64_t smaller(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

// Each leap doubles the unused stretch behind it. None passes a part that is known to be in use,
// or the range's last step, where a stack would be.
static void leap_on(struct wire_surveyor *surveyor, const struct wire_range *range,
                    uint64_t step_bytes)
{
    struct wire_leap *leap = &surveyor->leap;
    leap->empty_bytes += step_bytes;
    surveyor->empty_bytes[range->owner] += step_bytes;
    if (surveyor->empty_bytes[range->owner] < MAX_EMPTY_BYTES)
        return;
    uint64_t part = (range->end - range->start) / LEAPS / step_bytes * step_bytes;
    uint64_t goal = leap->used_at >= surveyor->address ? leap->used_at : range->end - step_bytes;
    uint64_t bytes = smaller(smaller(leap->empty_bytes, part > LEAP_BYTES ? part : LEAP_BYTES),
                             wire_less(smaller(goal, range->end), surveyor->address));
    leap->from = bytes ? surveyor->address : 0;
    leap->empty_bytes += bytes;
    surveyor->address += bytes;
    surveyor->survey.skipped_bytes[range->owner] += bytes;
}

// A leap that lands in a part that is in use may have passed the start of it.
static void leap_back(struct wire_surveyor *surveyor, const struct wire_range *range, uint64_t from,
                      uint64_t landing)
{
    uint64_t *skipped_bytes = &surveyor->survey.skipped_bytes[range->owner];
    *skipped_bytes = wire_less(*skipped_bytes, landing - from);
    surveyor->address = from;
    surveyor->leap = (struct wire_leap){.used_at = landing};
}

static void count_step(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                       const struct wire_range *range, uint64_t start, size_t pages, uint64_t bytes)
{
    struct wire_survey *survey = &surveyor->survey;
    (source->residency ? survey->resident_bytes : survey->skipped_bytes)[range->owner] += bytes;
    if (range->arena < WIRE_MAX_ARENAS)
        surveyor->arena_resident_bytes[range->arena] += bytes;
    if (source->is_blank && bytes)
        probe_for_blanks(surveyor, source, range->owner, start, pages);
    if (range->owner == WIRE_OWNER_ALLOCATOR && source->window)
        scan_heap(surveyor, source, range, start, pages);
}

// With no way to ask, the allocator's ranges are still walked, for their census.
static bool ask(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                const struct wire_range *range, uint64_t start, size_t pages)
{
    if (source->residency)
        return (range->is_file ? source->written : source->residency)(source->context, start, pages,
                                                                      surveyor->resident);
    memset(surveyor->resident, 1, pages);
    return range->owner == WIRE_OWNER_ALLOCATOR;
}

static void scan_range(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                       const struct wire_range *range)
{
    uint64_t start = range->start > surveyor->address ? range->start : surveyor->address;
    uint64_t leapt_from = surveyor->leap.from > range->start ? surveyor->leap.from : 0;
    size_t pages = smaller((range->end - start) / source->page_bytes, WIRE_SURVEY_STEP_PAGES);
    if (start == range->start)
        surveyor->leap = (struct wire_leap){0};
    surveyor->leap.from = 0;
    surveyor->address = start + pages * source->page_bytes;
    if (!pages || !ask(surveyor, source, range, start, pages)) {
        if (!pages || !source->residency || range->is_file)
            surveyor->address = range->end;
        surveyor->survey.skipped_bytes[range->owner] += surveyor->address - start;
        return;
    }
    size_t resident_pages = wire_count_resident(surveyor->resident, pages);
    bool is_used = resident_pages * USED_PARTS >= pages;
    if (is_used && leapt_from)
        return leap_back(surveyor, range, leapt_from, start);
    count_step(surveyor, source, range, start, pages, resident_pages * source->page_bytes);
    if (is_used)
        surveyor->leap.empty_bytes = 0;
    else
        leap_on(surveyor, range, pages * source->page_bytes);
}

static void step_through_main_stack(struct wire_surveyor *surveyor,
                                    const struct wire_survey_source *source)
{
    const struct wire_range *stack = &source->main_stack;
    surveyor->stack_done = stack->start >= stack->end || surveyor->address >= stack->end;
    if (surveyor->stack_done)
        surveyor->address = 0;
    else
        scan_range(surveyor, source, stack);
}

// A leap back moves the address down, and takes back what the leap had counted.
static void scan_mapping(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                         const struct wire_range *range)
{
    struct wire_mapping_sum *sum = wire_mapping_tally_of(&surveyor->mappings, range);
    const uint64_t *resident_bytes = &surveyor->survey.resident_bytes[range->owner];
    uint64_t start = range->start > surveyor->address ? range->start : surveyor->address;
    uint64_t resident_before = *resident_bytes;
    if (range->kind == WIRE_MAPPING_SHARED)
        surveyor->address = range->end;
    else
        scan_range(surveyor, source, range);
    sum->ranges += start == range->start;
    sum->mapped_bytes += surveyor->address - start;
    sum->resident_bytes += *resident_bytes - resident_before;
}

static void step_through_ranges(struct wire_surveyor *surveyor,
                                const struct wire_survey_source *source)
{
    struct wire_range range;
    if (!source->next_range(source->context, surveyor->address, &range) ||
        range.end <= surveyor->address)
        surveyor->ranges_done = true;
    else if (!range.accessible || range.owner >= WIRE_OWNERS || range.start >= range.end)
        surveyor->address = range.end;
    else if (range.kind && range.kind < WIRE_MAPPING_KINDS)
        scan_mapping(surveyor, source, &range);
    else
        scan_range(surveyor, source, &range);
}

// Free bytes per live byte in the partly used pages of the two windows around an address.
static float free_per_live_byte(const struct wire_survey_source *source, uint64_t address)
{
    unsigned live = 0, spare = 0;
    for (unsigned side = 0; side < 2; side++) {
        uint64_t window =
            source->window(source->context, address / WIRE_CENSUS_PERIOD_BYTES + side);
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++) {
            unsigned bytes = wire_window_live_bytes(window, page);
            live += bytes;
            spare += bytes ? WIRE_CENSUS_PAGE_BYTES - bytes : 0;
        }
    }
    return live ? (float)spare / (float)live : 0;
}

static void count_sample(struct wire_surveyor *surveyor, const struct wire_survey_source *source,
                         const struct wire_sample *sample)
{
    uint64_t usable = wire_sample_usable_bytes(sample);
    float bytes = sample->weight * (float)usable;
    if (!(bytes > 0 && bytes < 0x1p50F) || sample->site >= WIRE_SURVEY_MAX_SITES)
        return;
    surveyor->survey.sampled_usable_bytes += (uint64_t)((double)sample->weight * (double)usable);
    surveyor->survey.sampled_requested_bytes +=
        (uint64_t)((double)sample->weight * (double)sample->requested_bytes);
    if (sample->arena < WIRE_MAX_ARENAS)
        surveyor->arena_live_bytes[sample->arena] += bytes;
    if (sample->site >= surveyor->site_count)
        surveyor->site_count = sample->site + 1;
    surveyor->site_live_bytes[sample->site] += bytes;
    if (source->window && usable <= MAX_PINNING_BYTES)
        surveyor->site_pinned_bytes[sample->site] +=
            bytes * free_per_live_byte(source, sample->address);
}

static void step_through_samples(struct wire_surveyor *surveyor,
                                 const struct wire_survey_source *source)
{
    for (unsigned i = 0; i < STEP_SAMPLES && surveyor->sample < source->sample_count; i++) {
        struct wire_sample sample = source->samples[surveyor->sample++];
        if (wire_is_sealed(&sample, sizeof sample))
            count_sample(surveyor, source, &sample);
    }
}

// Only below an arena that has enough free to matter, and one of those in a step.
static void step_through_tops(struct wire_surveyor *surveyor,
                              const struct wire_survey_source *source)
{
    enum { NOTABLE_BYTES = 4 << 20 };
    for (uint64_t top = 0; !top && surveyor->arena < WIRE_MAX_ARENAS; surveyor->arena++) {
        unsigned arena = surveyor->arena;
        if ((float)surveyor->arena_resident_bytes[arena] - surveyor->arena_live_bytes[arena] >=
            NOTABLE_BYTES)
            top = source->arena_top(source->context, arena);
        if (top)
            wire_cached_top_add(&surveyor->survey.cached_top, source->glibc,
                                (struct wire_memory){source->read, source->context}, top);
    }
}

static void keep_largest(struct wire_site_share *list, unsigned room, const float *bytes,
                         unsigned site_count)
{
    for (unsigned site = 0; site < site_count; site++) {
        uint32_t kib = to_kib(bytes[site]);
        if (kib <= list[room - 1].kib)
            continue;
        unsigned place = room - 1;
        for (; place > 0 && list[place - 1].kib < kib; place--)
            list[place] = list[place - 1];
        list[place] = (struct wire_site_share){site, kib};
    }
}

static void finish(struct wire_surveyor *surveyor, const struct wire_survey_source *source)
{
    struct wire_survey *survey = &surveyor->survey;
    survey->flags |= (source->window ? WIRE_SURVEY_HAS_CENSUS : 0) |
                     (source->main_stack.end ? WIRE_SURVEY_HAS_MAIN_STACK : 0) |
                     (source->residency ? 0 : WIRE_SURVEY_BLIND);
    // A trace that says where its main stack is also says whose its mappings are.
    if (source->residency && source->main_stack.end) {
        survey->flags |= WIRE_SURVEY_HAS_MAPPINGS;
        wire_mapping_tally_finish(&surveyor->mappings, survey->mappings);
    }
    keep_largest(survey->live_sites, WIRE_SURVEY_SITES, surveyor->site_live_bytes,
                 surveyor->site_count);
    keep_largest(survey->pinning_sites, WIRE_SURVEY_PINNING_SITES, surveyor->site_pinned_bytes,
                 surveyor->site_count);
    for (unsigned arena = 0; arena < WIRE_MAX_ARENAS; arena++) {
        survey->arenas[arena].resident_kib = to_kib((double)surveyor->arena_resident_bytes[arena]);
        survey->arenas[arena].live_kib = to_kib(surveyor->arena_live_bytes[arena]);
        if (survey->arenas[arena].resident_kib || survey->arenas[arena].live_kib)
            survey->arena_count = arena + 1;
    }
}

struct wire_range wire_main_stack(const struct wire_process *process, const struct wire_tick *tick)
{
    uint64_t end = process->main_stack_end;
    uint64_t bytes = wire_less(tick->main_stack_bytes, 2 * (uint64_t)process->page_bytes);
    return (struct wire_range){wire_less(end, bytes), end, WIRE_NO_ARENA, WIRE_OWNER_STACK,
                               .accessible = true};
}

// Clears no more than was used, so that the shim touches no more pages than it needs.
void wire_survey_begin(struct wire_surveyor *surveyor)
{
    memset(surveyor->site_live_bytes, 0, surveyor->site_count * sizeof(float));
    memset(surveyor->site_pinned_bytes, 0, surveyor->site_count * sizeof(float));
    memset(surveyor, 0, offsetof(struct wire_surveyor, site_live_bytes));
}

bool wire_survey_step(struct wire_surveyor *surveyor, const struct wire_survey_source *source)
{
    if (!surveyor->stack_done) {
        step_through_main_stack(surveyor, source);
        return false;
    }
    if (!surveyor->ranges_done) {
        step_through_ranges(surveyor, source);
        return false;
    }
    if (surveyor->sample < source->sample_count) {
        step_through_samples(surveyor, source);
        return false;
    }
    if (source->read && source->arena_top && surveyor->arena < WIRE_MAX_ARENAS) {
        step_through_tops(surveyor, source);
        return false;
    }
    finish(surveyor, source);
    return true;
}
