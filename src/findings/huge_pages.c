// Touching one byte makes a whole transparent huge page resident.
#include "analysis/settings.h"
#include "findings/blame.h"
#include "findings/rules.h"
#include "findings/suspects.h"

#include <sys/mman.h>

// Returns the setting by which the allocator asks for huge pages, having advised against it.
static const char *advise_on_allocator(struct finding *finding, const struct analysis *analysis)
{
    static const char note[] = "The allocator then no longer asks for huge pages.";
    enum wire_allocator allocator = analysis->model->backend.allocator;
    struct figure bytes = finding->bytes_at_stake;
    g_autofree char *thp = settings_option(analysis->model, "MALLOC_CONF", "thp");
    if (allocator == WIRE_GLIBC && settings_glibc(analysis->model, "hugetlb") > 0 &&
        finding_setting(finding, analysis, "GLIBC_TUNABLES=glibc.malloc.hugetlb=0", bytes, note))
        return "the tunable glibc.malloc.hugetlb";
    if (allocator == WIRE_MIMALLOC && analysis_setting(analysis, "MIMALLOC_LARGE_OS_PAGES") &&
        finding_setting(finding, analysis, "MIMALLOC_LARGE_OS_PAGES=0", bytes, note))
        return "MIMALLOC_LARGE_OS_PAGES";
    bool asks = g_strcmp0(thp, "always") == 0;
    bool in_heap = finding->ledger->survey->blank_pages[WIRE_OWNER_ALLOCATOR] > 0;
    if (allocator == WIRE_JEMALLOC && in_heap &&
        (asks || analysis->model->process.huge_pages == WIRE_THP_ALWAYS))
        finding_setting(finding, analysis, "MALLOC_CONF=thp:never", bytes,
                        "jemalloc then keeps huge pages out of its heap.");
    return allocator == WIRE_JEMALLOC && asks ? "thp:always in MALLOC_CONF" : NULL;
}

bool rule_huge_pages(const struct analysis *analysis, struct finding *finding)
{
    struct blame blame;
    if (!blame_find(analysis, CAUSE_HUGE_PAGES, finding, &blame))
        return false;
    struct figure huge = suspects_huge_page_bytes(analysis, blame.ledger);
    finding_summary(finding, "Transparent huge pages keep %s resident that was never written.",
                    FIGURE(finding->bytes_at_stake));
    finding_evidence(
        finding,
        "%s%s is in huge pages, where one touched byte brings in the whole page, and "
        "%s of RSS holds only zeros. Memory that the program cleared itself looks the same.",
        huge.error > 0 ? "At least " : "", BYTES(huge.value), FIGURE(blame.ledger->blank_bytes));
    finding_measure(finding, "huge_page_bytes", UNIT_BYTES, huge);
    finding_measure(finding, "blank_bytes", UNIT_BYTES, blame.ledger->blank_bytes);

    const char *setting = advise_on_allocator(finding, analysis);
    if (setting) {
        finding_evidence(finding, "They are asked for by %s.", setting);
    } else if (analysis->model->process.huge_pages == WIRE_THP_ALWAYS) {
        finding_evidence(finding, "This system gives huge pages to every process.");
        finding_cure(finding, CURE_ACTION,
                     "echo madvise >/sys/kernel/mm/transparent_hugepage/enabled",
                     finding->bytes_at_stake,
                     "As root, then restart the program. Only programs that ask then get them.");
    } else {
        uint64_t calls = analysis->model->kernel.by_advice[MADV_HUGEPAGE].calls;
        finding_evidence(finding, "They were asked for by %s call%s of madvise(MADV_HUGEPAGE).",
                         COUNT(calls), PLURAL(calls));
    }
    finding_cure(finding, CURE_ACTION, "call prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)",
                 finding->bytes_at_stake,
                 "At start-up, or in a wrapper, since it survives exec. Densely used memory gets a "
                 "little slower.");
    return true;
}
