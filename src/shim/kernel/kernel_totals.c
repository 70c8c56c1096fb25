#include "shim/kernel/kernel_totals.h"

#include "shim/base/thread.h"
#include "shim/kernel/call_cost.h"
#include "shim/kernel/stalls.h"

enum { FIRST_POINTS = 512, POINTS_PER_DOUBLING = 256, DOUBLINGS_KEPT = 6 };

static void add_call(struct wire_call_totals *totals, uint64_t bytes, uint64_t ns)
{
    add_shared(&totals->calls, 1);
    add_shared(&totals->bytes, bytes);
    add_shared(&totals->ns, ns);
}

// One call is picked from each stretch, by a hash, since long and short calls often alternate.
static uint32_t place_in_series(uint64_t number)
{
    if (number < FIRST_POINTS)
        return number;
    unsigned doubling = 63 - __builtin_clzll(number / FIRST_POINTS);
    uint64_t stretch_calls = (uint64_t)FIRST_POINTS / POINTS_PER_DOUBLING << doubling;
    uint64_t stretch = number / stretch_calls;
    if (number % stretch_calls != ((stretch + doubling) * 0x9e3779b97f4a7c15 >> 24) % stretch_calls)
        return NO_RECORD;
    return FIRST_POINTS + doubling % DOUBLINGS_KEPT * POINTS_PER_DOUBLING +
           stretch % POINTS_PER_DOUBLING;
}

static void add_to_series(const struct wire_event *event, uint64_t readvised_bytes)
{
    uint64_t number = add_shared(&trace.header->kernel.release_calls, 1) - 1;
    uint32_t place = place_in_series(number);
    struct wire_release_point point = {
        0, number, event->time_ns, event->address, event->kernel.bytes, readvised_bytes};
    if (place != NO_RECORD && section_extend(WIRE_RELEASES, place + 1))
        wire_write_sealed(&trace.releases[place], &point, sizeof point);
}

static void add_if_any(uint64_t *total, uint64_t amount)
{
    if (amount)
        add_shared(total, amount);
}

static void add_release(const struct wire_event *event, const struct wire_release_totals *judgement,
                        uint64_t cpu_ns)
{
    struct wire_release_totals *totals = &trace.header->kernel.releases[event->origin];
    add_if_any(&totals->refaulted_bytes, judgement->refaulted_bytes);
    if (judgement->refaulted_bytes > judgement->advised_bytes / 2) {
        add_shared(&totals->refaulting_calls, 1);
        call_cost_charge(&totals->refaulting_ns, WIRE_COST_REFAULTING, cpu_ns);
    }
    if (event->call != WIRE_MADVISE)
        return;
    add_shared(&totals->advised_bytes, judgement->advised_bytes);
    add_if_any(&totals->first_bytes, judgement->first_bytes);
    add_if_any(&totals->reused_bytes, judgement->reused_bytes);
    add_if_any(&totals->readvised_bytes, judgement->readvised_bytes);
    add_if_any(&totals->unjudged_bytes, judgement->unjudged_bytes);
    add_if_any(&totals->estimated_bytes, judgement->estimated_bytes);
    if (judgement->readvised_bytes > judgement->advised_bytes / 2) {
        add_shared(&totals->readvising_calls, 1);
        call_cost_charge(&totals->readvising_ns, WIRE_COST_READVISING, cpu_ns);
    }
    add_to_series(event, judgement->readvised_bytes);
}

void kernel_totals_add(const struct wire_event *event, const struct wire_release_totals *judgement,
                       struct call_work work)
{
    struct wire_kernel_totals *totals = &trace.header->kernel;
    uint64_t ns = event->kernel.duration_ns, bytes = event->kernel.bytes;
    if (event->call == WIRE_BRK && (int64_t)bytes < 0)
        bytes = -bytes;
    add_call(&totals->calls[event->call][event->origin][event->inside], bytes, ns);
    add_shared(&totals->latencies[event->call][wire_latency_bucket(ns)], 1);
    add_if_any(&totals->failures[event->call], event->kernel.error != 0);
    if (event->call == WIRE_MADVISE) {
        uint32_t advice = event->kernel.argument;
        add_call(&totals->by_advice[advice < WIRE_ADVICES ? advice : WIRE_ADVICES - 1], bytes, ns);
    }
    if (judgement)
        add_release(event, judgement, work.cpu_ns);
    stalls_add(event, work);
}

void kernel_totals_after_fork(void)
{
    call_cost_after_fork();
    stalls_after_fork();
}
