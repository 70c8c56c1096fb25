#include "shim/base/visits.h"

#include "shim/base/thread.h"
#include "shim/base/tracing.h"

#include <sys/mman.h>
#include <time.h>

// Threads are spread over cache lines, so that they seldom meet.
enum { STRIPE_BITS = 6, STRIPES = 1 << STRIPE_BITS };

// The waiting thread is the host's, so the tool is left to ask again.
enum { MOST_NAPS = 200 };
static const struct timespec NAP = {.tv_nsec = 500 * US_NS};

static struct stripe {
    _Alignas(64) uint32_t visitors;
} *stripes;

uint32_t visits_trace_number;

// A child that skips the fork handlers has none of its parent's visitors either.
long visits_start(void)
{
    long address = system_map_private(STRIPES * sizeof *stripes);
    if (system_failed(address))
        return address;
    system_call(madvise, address, STRIPES * sizeof *stripes, MADV_WIPEONFORK);
    stripes = (struct stripe *)address;
    return 0;
}

// The shared slot serves it until it next counts a block.
static void leave_earlier_trace(void)
{
    self.slot = &trace.slots[WIRE_SHARED_SLOT];
    self.shares_slot = self.awaits_slot = true;
    self.trace_number = visits_trace_number;
}

// The count is raised before the flag is read here, and the flag is cleared before the counts are
// read there, so one of the two sides sees the other.
uint32_t *visits_begin(void)
{
    self.is_shut_out = true;
    if (!load_relaxed(tracing))
        return NULL;
    uint32_t *count =
        &stripes[(uintptr_t)&self * 0x9e3779b97f4a7c15 >> (64 - STRIPE_BITS)].visitors;
    __atomic_add_fetch(count, 1, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(tracing, __ATOMIC_SEQ_CST)) {
        visits_end(count);
        return NULL;
    }
    if (unlikely(self.trace_number != visits_trace_number))
        leave_earlier_trace();
    self.is_shut_out = false;
    return count;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
void visits_end(uint32_t *count)
{
    __atomic_sub_fetch(count, 1, __ATOMIC_RELEASE);
}

bool visits_are_over(void)
{
    unsigned naps = 0;
    for (const struct stripe *stripe = stripes; stripe < stripes + STRIPES; stripe++)
        while (__atomic_load_n(&stripe->visitors, __ATOMIC_SEQ_CST)) {
            if (++naps > MOST_NAPS)
                return false;
            system_call(nanosleep, &NAP, NULL);
        }
    return true;
}
