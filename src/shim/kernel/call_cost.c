#include "shim/kernel/call_cost.h"

#include "shim/base/clock.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/sample/sites.h"
#include "wire/less.h"

// Reading a thread's CPU time is a system call, so a reading serves for this long, and a call that
// is over sooner counts with its wall time. No call's cost is thus too high by more than this.
static const uint64_t FRESH_NS = 200 * US_NS;

static const uint64_t CHARGE_NS = MS_NS;

static PER_THREAD struct reading {
    uint64_t stale_ns, cpu_ns;
} last;

static uint64_t thread_cpu_ns(void)
{
    return load_relaxed(&system_is_forbidden) ? 0 : clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID);
}

// The kernel may take the core away as that system call returns, which costs no CPU time.
void call_cost_begin(uint64_t start_ns)
{
    // A reading may also be of an earlier trace, whose clock was ahead.
    if (start_ns >= last.stale_ns || start_ns + FRESH_NS < last.stale_ns)
        last = (struct reading){start_ns + FRESH_NS, thread_cpu_ns()};
}

uint64_t call_cost_end(uint64_t wall_ns)
{
    if (wall_ns <= FRESH_NS)
        return wall_ns;
    uint64_t cpu_ns = wire_less(thread_cpu_ns(), last.cpu_ns);
    return cpu_ns < wall_ns ? cpu_ns : wall_ns;
}

void call_cost_charge(uint64_t *total_ns, enum wire_cost cost, uint64_t ns)
{
    uint64_t after_ns = add_shared(total_ns, ns);
    uint64_t steps = after_ns / CHARGE_NS - (after_ns - ns) / CHARGE_NS;
    if (steps && load_relaxed(&trace.header->sample_bytes) && section_extend(WIRE_SITES, 1))
        add_shared(&trace.sites[sites_find_current()].cost_ns[cost], steps * CHARGE_NS);
}

void call_cost_after_fork(void)
{
    last = (struct reading){0};
}
