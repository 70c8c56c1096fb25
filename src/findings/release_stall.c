// A free gives back so much at once that its thread waits in the kernel for milliseconds.
#include "findings/advice.h"
#include "findings/rules.h"
#include "wire/less.h"

// Any short program that frees what it touched spends a tenth of its time doing so.
enum { LEAST_STALL_NS = 50 * 1000 * 1000 };

// The most that one free is seen to have given back. The slowest free alone is not enough, since it
// may be a small one that lost its core.
static uint64_t large_release_bytes(const struct analysis *analysis)
{
    const struct model_kernel *detail = &analysis->kernel.detail;
    uint64_t bytes = detail->longest_stall.bytes;
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++) {
        const struct model_calls *made =
            &detail->by_place[call][WIRE_BY_ALLOCATOR][WIRE_INSIDE_FREE];
        if (made->calls && made->ns >= detail->stall_ns / 2)
            bytes = MAX(bytes, made->bytes / made->calls);
    }
    uint64_t peak_rss_bytes = analysis->timeline.peak_rss_bytes;
    return peak_rss_bytes ? MIN(bytes, peak_rss_bytes) : bytes;
}

// Takes every call of the teardown to have been a stall, so it errs towards silence.
static double working_stall_ns(const struct analysis *analysis, uint64_t release_bytes)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    const struct timeline *timeline = &analysis->timeline;
    uint64_t stall_ns = kernel->detail.stall_ns;
    if (timeline->teardown_ns != UINT64_MAX && timeline->end)
        stall_ns = wire_less(stall_ns, wire_less(kernel->ns, timeline->end->kernel_ns));
    return fmin((double)MIN(stall_ns, kernel->calls_cpu_ns), (double)kernel->detail.stalls *
                                                                 (double)release_bytes / 1024 *
                                                                 KERNEL_COSTLY_NS_PER_KIB);
}

bool rule_release_stall(const struct analysis *analysis, struct finding *finding)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    const struct model_kernel *detail = &kernel->detail;
    uint64_t release_bytes = large_release_bytes(analysis);
    if (kernel->not_observed || !kernel->has_detail || (double)release_bytes < FINDING_MIN_BYTES)
        return false;
    // A storm's late calls are slow too, and quadratic-decommit names their cause.
    if (kernel_is_storm(kernel) && kernel->readvising_ns >= kernel->calls_cpu_ns / 2)
        return false;
    double cost_ns = working_stall_ns(analysis, release_bytes);
    if (cost_ns < LEAST_STALL_NS || !finding_costs_time(finding, cost_ns, (double)kernel->cpu_ns))
        return false;

    const struct model_stall *longest = &detail->longest_stall;
    finding_summary(finding,
                    "a single free waits up to %s while %s gives memory back to the kernel.",
                    DURATION(longest->duration_ns), analysis->model->backend.name);
    finding_evidence(finding,
                     "%s free%s spent %s or more in the kernel, %s in all. Without the teardown "
                     "at exit, that is %s of CPU time.",
                     COUNT(detail->stalls), PLURAL(detail->stalls), DURATION(WIRE_STALL_NS),
                     DURATION(detail->stall_ns), PERCENT(cost_ns, kernel->cpu_ns));
    finding_evidence(finding, "The longest, at %s on thread %u, gave back %s in %s call%s.",
                     DURATION(longest->time_ns), longest->tid, BYTES(longest->bytes),
                     COUNT(longest->calls), PLURAL(longest->calls));
    finding_measure(finding, "stalls", UNIT_COUNT, figure_exact((double)detail->stalls));
    finding_measure(finding, "longest_stall_ns", UNIT_NS,
                    figure_exact((double)longest->duration_ns));
    finding_measure(finding, "longest_stall_bytes", UNIT_BYTES,
                    figure_exact((double)longest->bytes));
    advise(finding, analysis, AIL_EAGER_RELEASE, NOT_OBSERVED);
    advise(finding, analysis, AIL_RELEASE_STALL, NOT_OBSERVED);
    finding_cure(finding, CURE_ACTION, "reuse large blocks, or free them on a spare thread",
                 NOT_OBSERVED, "The thread that does the work then never waits for the kernel.");
    return true;
}
