// Pages that were given back already are advised again and again. Call counts cannot tell this from
// an allocator that is merely eager; the bytes advised again can.
//
// This rule counts the teardown too: freeing everything in order is the usual way into the storm.
#include "findings/advice.h"
#include "findings/payers.h"
#include "findings/rules.h"

#include <inttypes.h>

static void describe_climb(struct finding *finding, const struct kernel_climb *climb)
{
    finding_evidence(finding,
                     "From call %s to call %s, one range %s at 0x%" PRIx64
                     " was advised over and over while it grew from %s to %s. Each freed piece is "
                     "merged with a neighbour that was given back before, and the whole is advised "
                     "again, so the cost grows with the square of the range.",
                     COUNT(climb->first_number + 1), COUNT(climb->last_number + 1),
                     climb->grows_down ? "ending" : "starting", climb->fixed_address,
                     BYTES(climb->first_bytes), BYTES(climb->last_bytes));
    finding_measure(finding, "longest_range_bytes", UNIT_BYTES,
                    figure_exact((double)climb->last_bytes));
}

bool rule_quadratic_decommit(const struct analysis *analysis, struct finding *finding)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    if (kernel->not_observed || !kernel_is_storm(kernel) ||
        (double)kernel->readvised_bytes < FINDING_MIN_BYTES)
        return false;
    // An allocator that keeps the pages saves the faults on them as well as the calls.
    uint64_t cost_ns = kernel->readvising_ns + kernel->reuse_fault_ns;
    if (!finding_costs_time(finding, (double)cost_ns, (double)kernel->cpu_ns))
        return false;

    const char *about = kernel->readvised_estimated ? "~" : "";
    finding_summary(finding,
                    "%s gives the same pages back over and over, which takes %s of CPU time.",
                    releaser_name(analysis), PERCENT(cost_ns, kernel->cpu_ns));
    finding_evidence(
        finding,
        "In %s madvise calls%s it advised %s%s again that nothing had used in "
        "between, to give back %s%s. Those calls took %s of %s of CPU time, any teardown included.",
        COUNT(kernel->madvise.calls), releaser_place(analysis), about,
        BYTES(kernel->readvised_bytes), about, BYTES(kernel->fresh_bytes),
        DURATION(kernel->readvising_ns), DURATION(kernel->cpu_ns));
    if (kernel->reuse_fault_ns > cost_ns / 20)
        finding_evidence(finding, "Faulting pages back in took ~%s more.",
                         DURATION(kernel->reuse_fault_ns));
    if (kernel->climb.found)
        describe_climb(finding, &kernel->climb);
    payers_list(finding, analysis, WIRE_COST_READVISING);
    finding_measure(finding, "madvise_calls", UNIT_COUNT,
                    figure_exact((double)kernel->madvise.calls));
    finding_measure(finding, "madvise_bytes", UNIT_BYTES,
                    figure_exact((double)kernel->madvise.bytes));
    finding_measure(finding, "readvising_ns", UNIT_NS, figure_exact((double)kernel->readvising_ns));
    advise_keeping_pages(finding, analysis);
    return true;
}
