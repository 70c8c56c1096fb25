// Pages given back with MADV_FREE count in RSS until the kernel runs short of memory.
#include "findings/advice.h"
#include "findings/rules.h"

bool rule_lazy_free(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_LAZY_FREE, &causes))
        return false;
    const struct model_releases *releases = analysis->model->kernel.releases_by_origin;
    // glibc never does that. Of another allocator, only a trace tells.
    bool may_be_either =
        !model_is_traced(analysis->model) && !model_allocator(analysis->model)->is_libc;
    bool by_allocator =
        (double)releases[WIRE_BY_ALLOCATOR].advised_bytes >= finding->bytes_at_stake.value / 2;
    finding_summary(finding, "%s of RSS was given back with MADV_FREE, and only looks used.",
                    FIGURE(finding->bytes_at_stake));
    finding_evidence(
        finding,
        "%s gave those pages back. The kernel takes them when it runs short, before it swaps "
        "or kills anything; until then they count in RSS and in the cgroup's usage.",
        by_allocator    ? analysis->model->backend.name
        : may_be_either ? "The allocator or the program"
                        : "The program itself");
    finding_measure(finding, "lazy_free_bytes", UNIT_BYTES, finding->bytes_at_stake);
    if (by_allocator || may_be_either)
        advise(finding, analysis, AIL_LAZY_FREE, finding->bytes_at_stake);
    if (!by_allocator)
        finding_cure(finding, CURE_ACTION, "use MADV_DONTNEED in the program",
                     finding->bytes_at_stake,
                     "It lowers RSS at once. A Go program does so with GODEBUG=madvdontneed=1.");
    finding_cure(finding, CURE_ACTION, "or leave it", NOT_OBSERVED,
                 "Have the monitoring subtract LazyFree, from /proc/PID/smaps_rollup, from RSS.");
    return true;
}
