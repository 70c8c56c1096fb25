#include "shim/pages/releases.h"

#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/pages/census_windows.h"
#include "shim/pages/own_pages.h"
#include "wire/survey.h"

enum {
    PAGE_BYTES = WIRE_CENSUS_PAGE_BYTES,
    PATCH_BYTES = 64 * PAGE_BYTES,
    PROBE_BYTES = 16 * PATCH_BYTES, // what one call asks the kernel about
    MAX_PROBES = 16,
    MAX_JUDGED_BYTES = 1 << 30,
    STRAIGHT_BACK_MS = 1000,
};

// One bit for each of 64 pages. lazy is a subset of advised, and advised of released.
struct patch {
    uint64_t number; // address / PATCH_BYTES
    uint64_t released, advised, lazy;
    uint64_t used; // since it was advised; known only in census windows
    uint64_t released_ms;
};

// Direct-mapped, and a prime, so that aligned heaps do not collide. Covers 8 GiB.
static struct patch patches[32749];
static bool any_lazy;

static struct patch *place_of(uint64_t number)
{
    return &patches[number % LENGTH_OF(patches)];
}

static struct patch *find_patch(uint64_t address)
{
    struct patch *patch = place_of(address / PATCH_BYTES);
    return load_relaxed(&patch->number) == address / PATCH_BYTES ? patch : NULL;
}

// The pages of the patch at `base` that lie in [start, end).
static uint64_t pages_between(uint64_t base, uint64_t start, uint64_t end)
{
    if (start >= base + PATCH_BYTES || end <= base)
        return 0;
    uint64_t from = start > base ? UINT64_MAX << (start - base) / PAGE_BYTES : UINT64_MAX;
    return end < base + PATCH_BYTES ? from & ~(UINT64_MAX << (end - base) / PAGE_BYTES) : from;
}

static uint64_t window_pages(uint64_t base)
{
    uint64_t window =
        (base + PATCH_BYTES - 1) / WIRE_CENSUS_PERIOD_BYTES * WIRE_CENSUS_PERIOD_BYTES;
    return census_is_on() ? pages_between(base, window, window + WIRE_WINDOW_BYTES) : 0;
}

static uint64_t bytes_in(uint64_t pages)
{
    return pages == UINT64_MAX ? PATCH_BYTES
           : pages             ? (uint64_t)__builtin_popcountll(pages) * PAGE_BYTES
                               : 0;
}

// Asks the kernel about PROBE_BYTES at a time, and only once a page in them needs it.
struct probe {
    uint64_t start, end;
    enum { NOT_ASKED, ANSWERED, NO_ANSWER } state;
    size_t resident_count;
    unsigned char resident[PROBE_BYTES / PAGE_BYTES];
};

static bool find_resident(struct probe *probe, uint64_t base, uint64_t pages, uint64_t *resident)
{
    size_t count = (probe->end - probe->start) / page_bytes;
    if (probe->state == NOT_ASKED) {
        probe->state =
            own_pages_residency(probe->start, count, probe->resident) ? ANSWERED : NO_ANSWER;
        probe->resident_count =
            probe->state == ANSWERED ? wire_count_resident(probe->resident, count) : 0;
    }
    *resident = probe->resident_count == count ? pages : 0;
    for (; pages && probe->resident_count && probe->resident_count < count; pages &= pages - 1) {
        unsigned page = __builtin_ctzll(pages);
        size_t index =
            (base + (uint64_t)page * PAGE_BYTES - probe->start) >> __builtin_ctzll(page_bytes);
        *resident |= (uint64_t)(probe->resident[index] & 1) << page;
    }
    return probe->state == ANSWERED;
}

// Bytes advised before fall into those that were seen to be used or unused, and the unseen rest.
struct tally {
    struct wire_release_totals totals;
    uint64_t unseen_bytes;
};

static void judge_patch(struct tally *tally, struct probe *probe, uint64_t base, uint64_t now_ms)
{
    const struct patch *found = find_patch(base);
    struct patch patch = found ? *found : (struct patch){0};
    uint64_t pages = pages_between(base, probe->start, probe->end);
    uint64_t again = pages & patch.advised, seen = again & patch.lazy & window_pages(base);
    uint64_t used = seen & patch.used, emptied = pages & patch.released & ~patch.lazy, resident;

    if (emptied && find_resident(probe, base, emptied, &resident)) {
        seen |= emptied & again;
        used |= resident & again;
        if (now_ms - patch.released_ms <= STRAIGHT_BACK_MS)
            tally->totals.refaulted_bytes += bytes_in(resident);
    }
    tally->totals.first_bytes += bytes_in(pages & ~again);
    tally->totals.reused_bytes += bytes_in(used);
    tally->totals.readvised_bytes += bytes_in(seen & ~used);
    tally->unseen_bytes += bytes_in(again & ~seen);
}

// The unseen bytes are taken to divide as the seen ones do.
static struct wire_release_totals extrapolate(struct tally tally)
{
    struct wire_release_totals totals = tally.totals;
    uint64_t seen_bytes = totals.reused_bytes + totals.readvised_bytes;
    if (!seen_bytes) {
        totals.unjudged_bytes += tally.unseen_bytes;
        return totals;
    }
    uint64_t unused_bytes = tally.unseen_bytes * totals.readvised_bytes / seen_bytes;
    totals.readvised_bytes += unused_bytes;
    totals.reused_bytes += tally.unseen_bytes - unused_bytes;
    totals.estimated_bytes = tally.unseen_bytes;
    return totals;
}

static uint64_t judged_end(uint64_t start, uint64_t end)
{
    return end - start > MAX_JUDGED_BYTES ? start + MAX_JUDGED_BYTES : end;
}

static void judge_range(struct tally *tally, uint64_t start, uint64_t end, uint64_t now_ns)
{
    uint64_t stop = judged_end(start, end);
    uint64_t stride = (stop - start - 1) / PROBE_BYTES / MAX_PROBES + 1;
    tally->totals.unjudged_bytes += end - stop;
    struct probe probe;
    for (uint64_t turn = 0, at = start; at < stop; turn++, at = probe.end) {
        probe.start = at;
        probe.end = stop - at > PROBE_BYTES ? at + PROBE_BYTES : stop;
        probe.state = turn % stride ? NO_ANSWER : NOT_ASKED;
        probe.resident_count = 0;
        for (uint64_t base = at / PATCH_BYTES * PATCH_BYTES; base < probe.end; base += PATCH_BYTES)
            judge_patch(tally, &probe, base, now_ns / MS_NS);
    }
}

struct wire_release_totals releases_judge(struct extent pages, struct extent idle, uint64_t now_ns)
{
    struct tally tally = {.totals.advised_bytes = extent_bytes(pages)};
    judge_range(&tally, pages.start, idle.end ? idle.start : pages.end, now_ns);
    if (idle.end)
        judge_range(&tally, idle.end, pages.end, now_ns);
    struct wire_release_totals totals = extrapolate(tally);
    totals.readvised_bytes += extent_bytes(idle);
    totals.estimated_bytes += extent_bytes(idle);
    return totals;
}

static void set_bits(uint64_t *bits, uint64_t pages, bool value)
{
    if (value && ~load_relaxed(bits) & pages)
        __atomic_fetch_or(bits, pages, __ATOMIC_RELAXED);
    else if (!value && load_relaxed(bits) & pages)
        __atomic_fetch_and(bits, ~pages, __ATOMIC_RELAXED);
}

static void mark(struct patch *patch, uint64_t pages, enum release_type type)
{
    set_bits(&patch->released, pages, type != RELEASE_NONE);
    set_bits(&patch->advised, pages, type == RELEASE_DISCARD || type == RELEASE_LAZY);
    set_bits(&patch->lazy, pages, type == RELEASE_LAZY);
    set_bits(&patch->used, pages, false);
}

static void note_range(enum release_type type, uint64_t start, uint64_t end, uint64_t now_ns)
{
    end = judged_end(start, end);
    for (uint64_t base = start / PATCH_BYTES * PATCH_BYTES; base < end; base += PATCH_BYTES) {
        struct patch *patch = place_of(base / PATCH_BYTES);
        if (!find_patch(base)) {
            if (patch->advised)
                add_shared(&trace.header->kernel.forgotten_bytes, bytes_in(patch->advised));
            *patch = (struct patch){.number = base / PATCH_BYTES};
        }
        mark(patch, pages_between(base, start, end), type);
        store_relaxed(&patch->released_ms, now_ns / MS_NS);
    }
}

void releases_note(enum release_type type, struct extent pages, struct extent idle, uint64_t now_ns)
{
    if (type == RELEASE_LAZY && !load_relaxed(&any_lazy))
        store_relaxed(&any_lazy, true);
    note_range(type, pages.start, idle.end ? idle.start : pages.end, now_ns);
    if (idle.end)
        note_range(type, idle.end, pages.end, now_ns);
}

void releases_forget(uint64_t start, uint64_t end)
{
    end = judged_end(start, end);
    for (uint64_t base = start / PATCH_BYTES * PATCH_BYTES; base < end; base += PATCH_BYTES) {
        struct patch *patch = find_patch(base);
        if (patch)
            mark(patch, pages_between(base, start, end), RELEASE_NONE);
    }
}

static uint64_t page_bit(uint64_t address)
{
    return (uint64_t)1 << address % PATCH_BYTES / PAGE_BYTES;
}

// A window is aligned to its size, so it lies within one patch.
void releases_note_use(uint64_t window_start, uint64_t share)
{
    struct patch *patch = load_relaxed(&any_lazy) ? find_patch(window_start) : NULL;
    for (unsigned page = 0; patch && page < WIRE_WINDOW_PAGES; page++)
        if (wire_window_live_bytes(share, page))
            set_bits(&patch->used, page_bit(window_start) << page, true);
}

bool releases_is_lazy(uint64_t address)
{
    const struct patch *patch = load_relaxed(&any_lazy) ? find_patch(address) : NULL;
    return patch && patch->lazy & ~patch->used & page_bit(address);
}

void releases_reset(void)
{
    system_discard(patches, sizeof patches);
    any_lazy = false;
}
