// Pages given back with MADV_FREE count in RSS until the kernel runs short of memory.
#include "findings/blame.h"
#include "findings/cures.h"
#include "findings/rules.h"

static void advise(struct finding *finding, const struct analysis *analysis)
{
    struct figure bytes = finding->bytes_at_stake;
    switch (analysis->model->backend.allocator) {
    case WIRE_JEMALLOC:
        finding_setting(finding, analysis, "MALLOC_CONF=muzzy_decay_ms:0", bytes,
                        "jemalloc then uses MADV_DONTNEED, which lowers RSS at once. Reusing such "
                        "a page costs a fault.");
        break;
    case WIRE_MIMALLOC:
        finding_setting(finding, analysis, "MIMALLOC_PAGE_RESET=0 MIMALLOC_ALLOW_DECOMMIT=1",
                        figure_bound(bytes.value),
                        "mimalloc then uses MADV_DONTNEED, which lowers RSS. A thread that goes "
                        "idle still keeps its pages, unless it calls mi_collect(true) first.");
        break;
    case WIRE_TCMALLOC:
        finding_cure(finding, CURE_ACTION, "upgrade to gperftools 2.7 or later", bytes,
                     "It uses MADV_DONTNEED, unless it is built with TCMALLOC_USE_MADV_FREE.");
        break;
    default:
        cure_by_jemalloc(finding, analysis, bytes,
                         "Since 5.2 it uses MADV_DONTNEED, which lowers RSS at once.");
    }
}

bool rule_lazy_free(const struct analysis *analysis, struct finding *finding)
{
    struct blame blame;
    if (!blame_find(analysis, CAUSE_LAZY_FREE, finding, &blame))
        return false;
    const struct model_releases *releases = analysis->model->kernel.releases_by_origin;
    bool by_allocator =
        (double)releases[WIRE_BY_ALLOCATOR].advised_bytes >= finding->bytes_at_stake.value / 2;
    finding_summary(finding, "%s of RSS was given back with MADV_FREE, and only looks used.",
                    FIGURE(finding->bytes_at_stake));
    finding_evidence(
        finding,
        "%s gave those pages back. The kernel takes them when it runs short, before it swaps "
        "or kills anything; until then they count in RSS and in the cgroup's usage.",
        by_allocator ? analysis->model->backend.name : "The program itself");
    finding_measure(finding, "lazy_free_bytes", UNIT_BYTES, finding->bytes_at_stake);
    if (by_allocator)
        advise(finding, analysis);
    else
        finding_cure(finding, CURE_ACTION, "use MADV_DONTNEED in the program",
                     finding->bytes_at_stake,
                     "It lowers RSS at once. A Go program does so with GODEBUG=madvdontneed=1.");
    finding_cure(finding, CURE_ACTION, "or leave it", NOT_OBSERVED,
                 "Have the monitoring subtract LazyFree, from /proc/PID/smaps_rollup, from RSS.");
    return true;
}
