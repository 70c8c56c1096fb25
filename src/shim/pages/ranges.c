#include "shim/pages/ranges.h"

#include "shim/base/invariant.h"
#include "shim/base/sections.h"
#include "shim/base/try_lock.h"

enum change_type { CHANGE_MAP, CHANGE_UNMAP, CHANGE_PROTECT, CHANGE_LABEL };

struct change {
    struct wire_range range;
    uint32_t type;
    uint32_t ticket; // its number + 1, stored last
};

// Many writers, and the holder of the lock reads.
static struct change queue[8192];
static uint32_t queued, applied;
static struct try_lock lock;

// The index of the first range that ends above an address.
static uint32_t first_above(uint64_t address)
{
    uint32_t low = 0, high = section_count(WIRE_RANGES);
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (trace.ranges[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct pieces {
    struct wire_range ranges[3];
    uint32_t count;
};

static void add_piece(struct pieces *pieces, struct wire_range range, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct wire_range *last = pieces->count ? &pieces->ranges[pieces->count - 1] : NULL;
    if (last && last->end == start && last->owner == range.owner && last->arena == range.arena &&
        last->accessible == range.accessible)
        last->end = end;
    else
        pieces->ranges[pieces->count++] =
            (struct wire_range){start, end, range.arena, range.owner, range.accessible, 0};
}

// Of the ranges from `first` up to `end`, and their two neighbours.
static bool are_in_order(uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i <= end && i < section_count(WIRE_RANGES); i++)
        if (trace.ranges[i].start >= trace.ranges[i].end ||
            (i && trace.ranges[i - 1].end > trace.ranges[i].start))
            return false;
    return true;
}

// Puts this range, or nothing, in place of whatever lies between its ends. Its neighbours are
// rewritten too, so that they merge with it.
static void overwrite(struct wire_range range, bool keep)
{
    uint32_t count = section_count(WIRE_RANGES);
    uint32_t first = first_above(range.start ? range.start - 1 : 0), last = first;
    while (last < count && trace.ranges[last].start <= range.end)
        last++;

    struct pieces pieces = {.count = 0};
    if (first < last)
        add_piece(&pieces, trace.ranges[first], trace.ranges[first].start, range.start);
    if (keep)
        add_piece(&pieces, range, range.start, range.end);
    if (first < last)
        add_piece(&pieces, trace.ranges[last - 1], range.end, trace.ranges[last - 1].end);

    uint32_t new_count = count - (last - first) + pieces.count;
    if (!section_extend(WIRE_RANGES, new_count)) {
        note_limit(WIRE_LIMIT_RANGES_LOST, 0);
        return;
    }
    if (new_count != count)
        memmove(&trace.ranges[first + pieces.count], &trace.ranges[last],
                (count - last) * sizeof range);
    memcpy(&trace.ranges[first], pieces.ranges, pieces.count * sizeof range);
    store_release(&trace.header->sections[WIRE_RANGES].count, new_count);
    invariant(are_in_order(first, first + pieces.count));
}

bool ranges_next(uint64_t address, struct wire_range *range)
{
    uint32_t index = first_above(address);
    if (index == section_count(WIRE_RANGES))
        return false;
    *range = trace.ranges[index];
    return true;
}

static void amend(const struct change *change)
{
    struct wire_range part;
    for (uint64_t at = change->range.start;
         at < change->range.end && ranges_next(at, &part) && part.start < change->range.end;
         at = part.end) {
        part.start = part.start > at ? part.start : at;
        part.end = part.end < change->range.end ? part.end : change->range.end;
        if (change->type == CHANGE_PROTECT)
            part.accessible = change->range.accessible;
        else
            part.arena = change->range.arena;
        overwrite(part, true);
    }
}

static void apply(const struct change *change)
{
    invariant(lock.taken && trace.header->ranges_version % 2 == 0);
    __atomic_add_fetch(&trace.header->ranges_version, 1, __ATOMIC_ACQ_REL);
    if (change->type == CHANGE_MAP || change->type == CHANGE_UNMAP)
        overwrite(change->range, change->type == CHANGE_MAP);
    else
        amend(change);
    store_release(&trace.header->ranges_version, trace.header->ranges_version + 1);
}

// Each caller does a bounded share, so that none of them pauses for long.
static void work_off_queue(void)
{
    enum { MAX_CHANGES = 256 };
    for (int i = 0; i < MAX_CHANGES; i++) {
        const struct change *change = &queue[applied % LENGTH_OF(queue)];
        if (load_acquire(&change->ticket) != applied + 1)
            return;
        apply(change);
        store_release(&applied, applied + 1);
    }
}

bool ranges_hold(unsigned yields)
{
    if (!try_lock_insist(&lock, yields))
        return false;
    work_off_queue();
    return true;
}

void ranges_release(void)
{
    work_off_queue();
    try_lock_release(&lock);
}

static void enqueue(const struct change *change)
{
    uint32_t number = load_relaxed(&queued);
    do {
        if (number - load_acquire(&applied) >= LENGTH_OF(queue)) {
            note_limit(WIRE_LIMIT_RANGES_LOST, 0);
            return;
        }
    } while (!compare_and_swap(&queued, &number, number + 1));
    struct change *place = &queue[number % LENGTH_OF(queue)];
    place->range = change->range;
    place->type = change->type;
    store_release(&place->ticket, number + 1);
}

// A long queue means that the holder is preempted, so it is offered the processor.
static void submit(enum change_type type, struct wire_range range)
{
    struct change change = {range, type, 0};
    if (range.start >= range.end)
        return;
    bool held = ranges_hold(load_relaxed(&queued) - load_relaxed(&applied) > LENGTH_OF(queue) / 4);
    if (held && load_acquire(&queued) == applied)
        apply(&change);
    else
        enqueue(&change);
    if (held)
        ranges_release();
}

void ranges_map(uint64_t start, uint64_t end, enum wire_owner owner, bool accessible,
                unsigned arena)
{
    submit(CHANGE_MAP, (struct wire_range){start, end, arena, owner, accessible, 0});
}

void ranges_unmap(uint64_t start, uint64_t end)
{
    submit(CHANGE_UNMAP, (struct wire_range){.start = start, .end = end});
}

void ranges_protect(uint64_t start, uint64_t end, bool accessible)
{
    submit(CHANGE_PROTECT,
           (struct wire_range){.start = start, .end = end, .accessible = accessible});
}

void ranges_label(uint64_t start, uint64_t end, unsigned arena)
{
    submit(CHANGE_LABEL, (struct wire_range){.start = start, .end = end, .arena = arena});
}

void ranges_after_fork(void)
{
    work_off_queue();
    while (applied != queued) {
        applied++;
        work_off_queue();
    }
    try_lock_release(&lock);
}
