#include "shim/pages/ranges.h"

#include "shim/base/invariant.h"
#include "shim/base/sections.h"
#include "shim/base/try_lock.h"
#include "shim/pages/range_tree.h"

#include <sys/mman.h>

enum change_type { CHANGE_MAP, CHANGE_UNMAP, CHANGE_PROTECT, CHANGE_MAKE_WRITABLE, CHANGE_LABEL };

struct change {
    struct wire_range range;
    uint32_t type;
    uint32_t ticket; // its number + 1, stored last
};

// Many writers, and the holder of the lock reads.
static struct change queue[8192];
static uint32_t queued, applied;
static struct try_lock lock;

struct pieces {
    struct wire_range ranges[3];
    uint32_t count;
};

static bool are_alike(const struct wire_range *one, const struct wire_range *other)
{
    const size_t first = offsetof(struct wire_range, arena);
    return !memcmp((const char *)one + first, (const char *)other + first, sizeof *one - first);
}

static void add_piece(struct pieces *pieces, struct wire_range range, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct wire_range *last = pieces->count ? &pieces->ranges[pieces->count - 1] : NULL;
    range.start = start;
    range.end = end;
    if (last && last->end == start && are_alike(last, &range))
        last->end = end;
    else
        pieces->ranges[pieces->count++] = range;
}

// Puts this range, or nothing, in place of whatever lies between its ends. Its neighbours are
// rewritten too, so that they merge with it.
static void overwrite(struct wire_range range, bool keep)
{
    struct wire_range first = range, last = range;
    for (const struct wire_range *old;
         (old = range_tree_above(range.start ? range.start - 1 : 0)) && old->start <= range.end;
         range_tree_remove(old)) {
        first = old->start < range.start ? *old : first;
        last = *old;
    }
    struct pieces pieces = {.count = 0};
    add_piece(&pieces, first, first.start, range.start);
    if (keep)
        add_piece(&pieces, range, range.start, range.end);
    add_piece(&pieces, last, range.end, last.end);
    for (uint32_t i = 0; i < pieces.count; i++)
        if (!range_tree_add(pieces.ranges[i]))
            note_limit(WIRE_LIMIT_RANGES_LOST, 0);
}

bool ranges_next(uint64_t address, struct wire_range *range)
{
    const struct wire_range *found = range_tree_above(address);
    if (found)
        *range = *found;
    return found;
}

// The pages of a file that were written stay, whatever its protection becomes.
static void amend(const struct change *change)
{
    struct wire_range part;
    for (uint64_t at = change->range.start;
         at < change->range.end && ranges_next(at, &part) && part.start < change->range.end;
         at = part.end) {
        part.start = part.start > at ? part.start : at;
        part.end = part.end < change->range.end ? part.end : change->range.end;
        if (change->type == CHANGE_LABEL)
            part.arena = change->range.arena;
        else if (change->type == CHANGE_MAKE_WRITABLE || !part.is_file)
            part.accessible = change->range.accessible;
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

void ranges_put(struct wire_range range)
{
    submit(CHANGE_MAP, range);
}

void ranges_map(uint64_t start, uint64_t end, enum wire_owner owner, bool accessible,
                unsigned arena)
{
    ranges_put((struct wire_range){start, end, arena, owner, .accessible = accessible});
}

void ranges_unmap(uint64_t start, uint64_t end)
{
    submit(CHANGE_UNMAP, (struct wire_range){.start = start, .end = end});
}

void ranges_protect(uint64_t start, uint64_t end, int protection)
{
    submit(protection & PROT_WRITE ? CHANGE_MAKE_WRITABLE : CHANGE_PROTECT,
           (struct wire_range){.start = start, .end = end, .accessible = protection != PROT_NONE});
}

void ranges_label(uint64_t start, uint64_t end, unsigned arena)
{
    submit(CHANGE_LABEL, (struct wire_range){.start = start, .end = end, .arena = arena});
}

void ranges_reindex(void)
{
    range_tree_reindex();
    work_off_queue();
    while (applied != queued) {
        applied++;
        work_off_queue();
    }
    try_lock_release(&lock);
}

void ranges_reset(void)
{
    system_discard(queue, sizeof queue);
    queued = applied = 0;
}
