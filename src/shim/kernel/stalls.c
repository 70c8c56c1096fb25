#include "shim/kernel/stalls.h"

#include "shim/base/thread.h"
#include "shim/base/try_lock.h"

// The kernel calls of this thread's latest call of the allocator.
static PER_THREAD struct wire_stall stall;
static PER_THREAD uint64_t stall_id;

static struct try_lock longest_lock;

static enum wire_stall_place place_of(enum wire_inside inside)
{
    switch (inside) {
    case WIRE_INSIDE_FREE:
        return WIRE_STALL_IN_FREE;
    case WIRE_INSIDE_MALLOC:
        return WIRE_STALL_IN_MALLOC;
    case WIRE_INSIDE_REALLOC:
        return WIRE_STALL_IN_REALLOC;
    case WIRE_INSIDE_TRIM:
        return WIRE_STALL_IN_TRIM;
    default:
        return WIRE_STALL_PLACES;
    }
}

// Each call counts its block either before the backend runs or after, so these stand still during
// a call, and differ from those of the next one of its kind.
static uint64_t id_of_call(enum wire_stall_place place)
{
    const struct wire_slot *slot = self.slot;
    uint64_t bytes =
        slot->allocated.until - slot->allocated.left + slot->freed.until - slot->freed.left;
    return bytes * WIRE_STALL_PLACES + place;
}

static void keep_if_longest(struct wire_stall *longest)
{
    if (stall.duration_ns <= load_relaxed(&longest->duration_ns) ||
        !try_lock_insist(&longest_lock, 0))
        return;
    if (stall.duration_ns > longest->duration_ns)
        wire_write_sealed(longest, &stall, sizeof stall);
    try_lock_release(&longest_lock);
}

void stalls_add(const struct wire_event *event, struct call_work work)
{
    struct wire_kernel_totals *totals = &trace.header->kernel;
    enum wire_stall_place place = place_of(event->inside);
    if (place == WIRE_STALL_PLACES)
        return;
    uint64_t id = id_of_call(place);
    if (id != stall_id || !stall.calls)
        stall = (struct wire_stall){.time_ns = event->time_ns, .tid = self.tid};
    stall_id = id;

    uint64_t before_ns = stall.duration_ns, long_ns = wire_long_stall_ns(place);
    stall.duration_ns += work.cpu_ns;
    stall.bytes += work.bytes;
    stall.calls++;
    struct wire_stalls *stalls = &totals->stalls_in[place];
    if (stall.duration_ns >= WIRE_STALL_NS) {
        bool is_new = before_ns < WIRE_STALL_NS;
        add_shared(&stalls->count, is_new);
        call_cost_charge(&stalls->ns, WIRE_COST_STALL, is_new ? stall.duration_ns : work.cpu_ns);
    }
    if (before_ns < long_ns && stall.duration_ns >= long_ns)
        add_shared(&totals->long_stalls, 1);
    keep_if_longest(&stalls->longest);
}

void stalls_separate(void)
{
    stall.calls = 0;
}

void stalls_after_fork(void)
{
    stalls_separate();
    try_lock_release(&longest_lock);
}
