// Pages are given back to the kernel and needed again at once, so each round pays for a call, a
// fault and a zeroed page, and saves no memory for long.
#include "findings/advice.h"
#include "findings/payers.h"
#include "findings/rules.h"
#include "wire/names.h"

// A program that drops its heap between a few phases is not churning. A call that also covers idle
// pages counts as readvising, however many it refaults.
static bool is_habit(const struct kernel_analysis *kernel)
{
    enum { LEAST_CALLS = 16 };
    const struct model_releases *releases = &kernel->detail.releases;
    uint64_t calls = kernel->has_detail ? releases->refaulting_calls + releases->readvising_calls
                                        : kernel->calls;
    return calls >= LEAST_CALLS && (double)kernel->refaulted_bytes >= FINDING_MIN_BYTES;
}

// Then the same calls are quadratic-decommit's, whose cost includes these faults.
static bool is_part_of_storm(const struct kernel_analysis *kernel)
{
    return kernel_is_storm(kernel) && kernel->readvising_ns + kernel->reuse_fault_ns >=
                                          kernel->refaulting_ns + kernel->refault_fault_ns;
}

bool rule_refault_churn(const struct analysis *analysis, struct finding *finding)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    if (kernel->not_observed || !is_habit(kernel) || is_part_of_storm(kernel))
        return false;
    uint64_t cost_ns = kernel->refaulting_ns + kernel->refault_fault_ns;
    if (!finding_costs_time(finding, (double)cost_ns, (double)kernel->cpu_ns))
        return false;

    finding_summary(
        finding, "%s gives back pages that are needed again at once, which takes ~%s of CPU time.",
        releaser_name(analysis), PERCENT(cost_ns, kernel->cpu_ns));
    finding_evidence(finding,
                     "In %s, %s went back to the kernel, was faulted in, and went back again "
                     "within a second: mostly by %s%s, %s at a time.",
                     DURATION(kernel->to_ns - kernel->from_ns), BYTES(kernel->refaulted_bytes),
                     wire_kernel_call_name(kernel->releaser.call), releaser_place(analysis),
                     BYTES(kernel->releaser.mean_bytes));
    finding_evidence(finding,
                     "Of %s of CPU time, those calls took %s and the faults ~%s. The process had "
                     "%s page faults in all.",
                     DURATION(kernel->cpu_ns), DURATION(kernel->refaulting_ns),
                     DURATION(kernel->refault_fault_ns), COUNT(kernel->minor_faults));
    const struct model_releases *whole = &analysis->model->kernel.releases;
    payers_list(finding, analysis,
                whole->refaulting_calls >= whole->readvising_calls ? WIRE_COST_REFAULTING
                                                                   : WIRE_COST_READVISING);
    finding_measure(finding, "refaulted_bytes", UNIT_BYTES,
                    figure_exact((double)kernel->refaulted_bytes));
    finding_measure(finding, "refaulting_ns", UNIT_NS, figure_exact((double)kernel->refaulting_ns));
    finding_measure(finding, "minor_faults", UNIT_COUNT,
                    figure_exact((double)kernel->minor_faults));
    advise_keeping_pages(finding, analysis);
    return true;
}
