// One call of the allocator gives back so much that its thread is in the kernel for milliseconds.
// Stalls are in CPU time, so a thread that waits for a core has none.
#include "findings/advice.h"
#include "findings/payers.h"
#include "findings/rules.h"
#include "wire/less.h"

// Any short program that frees what it touched spends a tenth of its time doing so.
enum { LEAST_STALL_NS = 50 * 1000 * 1000 };

struct stalled {
    uint64_t ns, long_stalls;
};

static struct stalled without_teardown(const struct analysis *analysis)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    const struct model_kernel *whole = &analysis->model->kernel;
    const struct model_tick *end = analysis->timeline.end;
    struct stalled stalled = {kernel->stall_ns, kernel->long_stalls};
    if (end && analysis->timeline.teardown_ns <= kernel->to_ns) {
        stalled.ns = wire_less(stalled.ns, wire_less(whole->stall_ns, end->stall_ns));
        stalled.long_stalls =
            wire_less(stalled.long_stalls, wire_less(whole->long_stalls, end->long_stalls));
    }
    stalled.ns = MIN(stalled.ns, kernel->calls_cpu_ns);
    return stalled;
}

static double badness(const struct model_kernel *whole, enum wire_stall_place place, bool is_long)
{
    const struct model_stalls *stalls = &whole->stalls[place];
    return is_long ? (double)stalls->longest.duration_ns / (double)wire_long_stall_ns(place)
                   : (double)stalls->ns;
}

static enum wire_stall_place worst_place(const struct model_kernel *whole, bool is_long)
{
    enum wire_stall_place worst = 0;
    for (enum wire_stall_place place = 1; place < WIRE_STALL_PLACES; place++)
        if (badness(whole, place, is_long) > badness(whole, worst, is_long))
            worst = place;
    return worst;
}

static void describe(struct finding *finding, const struct analysis *analysis,
                     enum wire_stall_place place)
{
    const struct model_stalls *stalls = &analysis->model->kernel.stalls[place];
    const struct model_stall *longest = &stalls->longest;
    const char *call = wire_stall_place_name(place);
    finding_summary(finding, "a single %s waits up to %s while %s gives memory back to the kernel.",
                    call, DURATION(longest->duration_ns), analysis->model->backend.name);
    finding_evidence(finding,
                     "In the whole run, %s call%s of %s spent %s or more in the kernel, %s in all.",
                     COUNT(stalls->count), PLURAL(stalls->count), call, DURATION(WIRE_STALL_NS),
                     DURATION(stalls->ns));
    finding_evidence(finding, "The longest, at %s on thread %u, covered %s in %s call%s.",
                     DURATION(longest->time_ns), longest->tid, BYTES(longest->bytes),
                     COUNT(longest->calls), PLURAL(longest->calls));
    payers_list(finding, analysis, WIRE_COST_STALL);
    finding_measure(finding, "stalls", UNIT_COUNT, figure_exact((double)stalls->count));
    finding_measure(finding, "longest_stall_ns", UNIT_NS,
                    figure_exact((double)longest->duration_ns));
    finding_measure(finding, "longest_stall_bytes", UNIT_BYTES,
                    figure_exact((double)longest->bytes));
}

static void advise_on(struct finding *finding, const struct analysis *analysis,
                      enum wire_stall_place place)
{
    if (place == WIRE_STALL_IN_TRIM) {
        finding_cure(finding, CURE_ACTION, "call malloc_trim on a spare thread", NOT_OBSERVED,
                     "Other threads then wait only while it holds the lock of their arena.");
    } else if (place == WIRE_STALL_IN_MALLOC) {
        advise(finding, analysis, AIL_ALLOCATION_STALL, NOT_OBSERVED);
        if (finding->cures->len == 0)
            advise_keeping_pages(finding, analysis);
    } else {
        advise(finding, analysis, AIL_EAGER_RELEASE, NOT_OBSERVED);
        advise(finding, analysis, AIL_RELEASE_STALL, NOT_OBSERVED);
        finding_cure(finding, CURE_ACTION, "reuse large blocks, or free them on a spare thread",
                     NOT_OBSERVED,
                     "The thread that does the work then never waits for the kernel.");
    }
}

// Many stalls count by their share of CPU time, and a long one whatever its share.
bool rule_release_stall(const struct analysis *analysis, struct finding *finding)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    const struct model_kernel *whole = &analysis->model->kernel;
    // A storm's late calls are slow too, and quadratic-decommit names their cause.
    if (kernel->not_observed ||
        (kernel_is_storm(kernel) && kernel->readvising_ns >= kernel->calls_cpu_ns / 2))
        return false;
    struct stalled stalled = without_teardown(analysis);
    bool is_costly = finding_costs_time(finding, (double)stalled.ns, (double)kernel->cpu_ns) &&
                     stalled.ns >= LEAST_STALL_NS;
    enum wire_stall_place place = worst_place(whole, !is_costly);
    if ((!is_costly && !stalled.long_stalls) ||
        (double)whole->stalls[place].longest.bytes < FINDING_MIN_BYTES)
        return false;
    describe(finding, analysis, place);
    advise_on(finding, analysis, place);
    return true;
}
